"""Mutations in VEP's own table, in its default form or from --tab. It has a row for each transcript of each allele."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfcancer.errors import UserError
from tfcancer.readers.builds import declare_build
from tfcancer.readers.columns import Layout
from tfcancer.readers.mutations.consequences import preferred_transcripts, severity
from tfcancer.readers.mutations.evidence import Evidence, drop_reasons, meaning_of, stated
from tfcancer.readers.mutations.proteins import change_from_residues, short_changes
from tfcancer.readers.mutations.variants import REPEATED, spelled_as_maf, table_of, trimmed
from tfcancer.readers.parts import KeyValues
from tfcancer.readers.reading import Reading, count_dropped
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import distinct, is_missing, mapped

VEP = Layout(
    "mutations",
    {"name": "uploaded_variation", "chromosome": "location", "alt": "allele", "consequence": "consequence"},
    needs=("name", "chromosome", "alt"),
)
# Each is a column with --tab, and otherwise a key in the column Extra.
FIELDS = (
    "REF_ALLELE",
    "GIVEN_REF",
    "IND",
    "ZYG",
    "PICK",
    "CANONICAL",
    "HGVSp",
    "Amino_acids",
    "Protein_position",
    "AF",
)
LOCATION = re.compile(r"[^:]+:(\d+)(?:-(\d+))?")
# What VEP calls a variant that came without an ID.
MADE_UP_NAME = re.compile(r".+_(\d+)_([ACGTN-]+)/(.+)", re.IGNORECASE)


def read_vep(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read VEP's table.

    Args:
        text: the table.
        columns: its columns, as `VEP` matches them.
    """
    reading = Reading(text.path, "mutations", "VEP")
    reading.notes.append("VEP's table does not say which calls failed the caller's filters; the VCF does")
    named = {name: place for place, name in enumerate(text.header) if _is_wanted(name) or name == "Extra"}
    cells = reading.placed_columns(text, columns | named | {"location": columns["chromosome"]})
    fields = {name: cells[name] for name in named}
    if "Extra" in fields:
        extra = KeyValues(fields.pop("Extra"))
        fields = {key: extra[key] for key in extra if _is_wanted(key)} | fields
    rows = len(cells["chromosome"])
    sample = reading.sample_column(fields.get("IND"), rows)
    reading.named_after_file = "IND" not in fields or reading.samples != distinct(fields["IND"])[0]

    blank = pa.chunked_array([pa.repeat("", rows)])
    given = fields.get("REF_ALLELE", fields.get("GIVEN_REF", blank))
    variants, variant = distinct(
        pc.binary_join_element_wise(cells["name"], cells["location"], cells["alt"], given, "", "|")
    )
    changes = [_change(text, *one.rsplit("|", 4)[:4]) for one in variants]
    position = np.array([change[0] for change in changes], np.int64)[variant]
    refs, alts = [ref for _, ref, _ in changes], [alt for _, _, alt in changes]
    table, unusable = spelled_as_maf(position, (refs, variant), (alts, variant))

    terms = cells.get("consequence", blank)
    flags = [fields[name] for name in ("PICK", "CANONICAL") if name in fields]
    others = {REPEATED: ~preferred_transcripts(variant, np.ones(rows, bool), terms, flags)}
    evidence = stated({"population_AF" if name == "AF" else name: column for name, column in fields.items()})
    evidence |= Evidence(uncalled=mapped(fields.get("ZYG", blank), "HOMREF".__eq__, bool))
    kept = count_dropped([reading], unusable | drop_reasons(evidence) | others, rows)

    table |= {"sample": (reading.samples, sample.codes), "chromosome": cells["chromosome"]}
    table |= {"severity": mapped(terms, severity, np.int8), "protein": short_changes(_protein(fields, blank))}
    reading.table = table_of(table | {"grch38": declare_build(reading, text.comments)}, np.flatnonzero(kept))
    return reading


def _is_wanted(name: str) -> bool:
    return name in FIELDS or meaning_of(name) == "population"


def _protein(fields: Mapping[str, Any], blank: Any) -> Any:
    written = fields.get("HGVSp", blank)
    derived = change_from_residues(fields.get("Amino_acids", blank), fields.get("Protein_position", blank))
    return pc.if_else(mapped(written, is_missing, bool), derived, written)


def _change(text: TextTable, name: str, location: str, allele: str, ref: str) -> tuple[int, str, str]:
    """A row's position and alleles. An insertion's location is the two bases around it."""
    if not (place := LOCATION.fullmatch(location)):
        raise UserError(f"{text.path} has {location[:40]!r} as a location. Give the VCF that VEP was run on.")
    start = min(int(place[1]), int(place[2] or place[1]))
    if not re.fullmatch("[ACGTN]+|-", allele):
        return start, "N", allele
    if ref and (ref != "-" or (place[2] and abs(int(place[2]) - int(place[1])) == 1)):
        return start, ref, allele
    if uploaded := MADE_UP_NAME.fullmatch(name):
        position, ref, alts = int(uploaded[1]), uploaded[2], uploaded[3].split("/")
        # Older versions name a variant by its trimmed alleles, and newer ones by the VCF's.
        if "-" in (ref, *alts) or (allele in alts and position == start):
            return start, ref, allele
        for alt in alts:
            if allele in (alt[1:] or "-", (trimmed(ref, alt) or "  -")[2]):
                return position, ref, alt
    raise UserError(
        f"{text.path} does not give the reference allele of {name[:40]!r}. Give the VCF that VEP was run on, or run "
        "VEP with --vcf or --show_ref_allele."
    )
