"""Mutations in a VCF, plain or bgzipped, from any somatic caller.

It is read as a table, because htslib refuses what users' VCFs often have: undeclared fields, a byte-order mark, and
annotation columns after the samples.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tfcancer.errors import UserError
from tfcancer.readers.builds import declare_build
from tfcancer.readers.mutations.variants import filter_tumour_only, passes, set_variants
from tfcancer.readers.reading import Reading, name_from_path
from tfcancer.readers.tables import TextTable, cells
from tfcancer.readers.values import categorical, distinct, mapped, positions
from tfcancer.readers.vcf.annotations import Annotations
from tfcancer.readers.vcf.calls import somatic_calls
from tfcancer.readers.vcf.samples import FORMAT, Roles, column_key, real_name, roles_of, sample_columns

FIXED = {"chromosome": 0, "position": 1, "ref": 3, "alt": 4, "filter": 6, "info": 7}
STRUCTURAL = re.compile(r"^<|[\[\]]|^\.$")
# Cells are split this much text at a time, because their parts take several times the room.
BLOCK_BYTES = 1 << 23


def is_vcf(top: Sequence[str]) -> bool:
    return any(line.upper().startswith(("##FILEFORMAT=VCF", "#CHROM\tPOS\tID\t")) for line in top)


def read_vcf(path: Path, top: list[str], chosen: Sequence[str] = ()) -> Reading:
    line = next((number for number, text in enumerate(top) if text.upper().startswith("#CHROM\t")), None)
    if line is None or len(cells(top[line], "\t")) < FORMAT:
        raise UserError(f"{path} has no whole, tab-separated #CHROM line, so it is cut off or altered. Copy it again.")
    text, reading = TextTable(path, top, line, "\t", cells(top[line], "\t")), Reading(path, "mutations", "VCF")
    columns = sample_columns(text)
    roles = roles_of(path, text.comments, list(columns), chosen)
    places = {column_key(name): columns[name] for name in (*roles.tumours, *roles.normals)}
    fields = reading.placed_columns(text, FIXED | places | ({"format": FORMAT} if places else {}))
    if "" in distinct(fields["filter"])[0] and "" in distinct(fields["info"])[0]:
        raise UserError(f"{path} has a row without its FILTER and INFO, so it is cut off or altered. Copy it again.")

    names = [real_name(name, text.comments) for name in roles.tumours] or [None]
    reading.named_after_file = None in names
    reading.samples = [name or name_from_path(path) for name in names]
    if len(columns) > 1:
        reading.roles = f"tumour: {', '.join(roles.tumours[:6])}; normal: {', '.join(roles.normals[:6]) or 'none'}"
    warned = any("unfiltered Mutect" in line for line in text.comments)
    reading.unfiltered = warned or distinct(fields["filter"])[0] == ["."]
    if reading.unfiltered:
        reading.notes.append("never filtered: no call is marked PASS, so none was dropped as failing")

    calls = _passing_calls(reading, fields, roles, Annotations(text.comments))
    rows, (refs, ref_codes), alt = calls.pop("line"), distinct(fields["ref"]), distinct(calls.pop("alt"))
    table = {
        "sample": categorical(reading.samples, calls.pop("tumour")),
        "chromosome": fields["chromosome"][rows],
        "position": positions(fields["position"], path, "a position")[rows],
        "grch38": declare_build(reading, text.comments),
    }
    set_variants(reading, table | calls, (refs, ref_codes[rows]), alt)
    if alt[0] and all(STRUCTURAL.search(allele) for allele in alt[0]):
        reading.notes.append("copy number and structural variants are not read from a VCF; give the caller's segments")
    filter_tumour_only(reading)
    return reading


def _passing_calls(reading: Reading, fields: dict[str, Any], roles: Roles, annotations: Annotations) -> dict[str, Any]:
    passing = np.flatnonzero(reading.keep(mapped(fields["filter"], passes, bool), "failed the caller's filters"))
    table = pa.table({name: fields[name] for name in fields.keys() - {"sample", "chromosome", "position", "filter"}})
    blocks = []
    for lines in np.array_split(passing, table.nbytes // BLOCK_BYTES + 1):
        first, last = lines[[0, -1]] if len(lines) else (0, 0)
        block = table[first : last + 1].take(lines - first)
        texts = {name: block[name].combine_chunks() for name in block.column_names}
        calls = somatic_calls(texts, roles, annotations, reading.dropped)
        blocks.append(calls | {"line": lines[calls["line"]]})
    joined = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0] if name != "alt"}
    return joined | {"alt": pa.concat_arrays([block["alt"] for block in blocks])}
