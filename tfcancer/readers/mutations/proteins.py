"""An annotator's protein change in its short form, such as G12D, for reports to show."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tfcancer.readers.clinical.hgvs import ONE_LETTER
from tfcancer.readers.values import Texts, encoded

# In order. Each is a regular expression and what replaces it.
REWRITES = (
    # Up to the first change, as in ANNOVAR's KRAS:NM_004985:exon2:c.G35A:p.G12D, and all after it.
    (r"^.*?\bp\.[(\[]?([^,;:/&|)\]]*).*", r"\1"),
    # bcftools csq writes 12G>12D, and 12G where nothing changes.
    (r"^(\d+)([A-Z*])>\d+([A-Z*])$", r"\2\1\3"),
    (r"^(\d+)([A-Z*])$", r"\2\1="),
    ("%3D", "="),
)
CHANGE = r"^[A-Z*]\d+[A-Za-z\d_*=?>]{0,40}$"


def short_changes(column: Any) -> Texts:
    """Each row's protein change, or empty text where it has none that can be understood."""
    written, codes = encoded(column)
    changes = pc.utf8_ltrim(written, "p. ")
    # Most files have the short form already, and rewriting is slow.
    others = pc.invert(pc.match_substring_regex(changes, r"^[A-Z*]\d+[A-Z*=]$"))
    changes, shortened = encoded(pc.replace_with_mask(changes, others, _rewritten(written.filter(others))))
    return changes.to_pylist(), shortened[codes]


def _rewritten(changes: pa.Array) -> pa.Array:
    changes = pc.utf8_trim_whitespace(changes)
    for pattern, replacement in REWRITES:
        changes = pc.replace_substring_regex(changes, pattern, replacement, max_replacements=1)
    if pc.any(pc.match_substring_regex(changes, r"[A-Z][a-z]{2}")).as_py():
        for name, letter in ONE_LETTER.items():
            changes = pc.replace_substring(changes, name.title(), letter)
    return pc.if_else(pc.match_substring_regex(changes, CHANGE), changes, "")


def change_from_residues(residues: Any, position: Any) -> pa.Array:
    """From VEP's Amino_acids (G/D) and Protein_position (12, or 12/189), which it gives even without --hgvs."""
    both = pc.binary_join_element_wise(residues, position, " ")
    substituted = pc.replace_substring_regex(both, r"^([A-Z*])/([A-WYZ*]) (\d+)(/\d+)?$", r"\1\3\2")
    return pc.replace_substring_regex(substituted, r"^([A-Z*]) (\d+)(/\d+)?$", r"\1\2=")
