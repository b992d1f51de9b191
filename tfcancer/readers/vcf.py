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
from tfcancer.readers.reading import Reading, name_from_path
from tfcancer.readers.text import TextTable, cells
from tfcancer.readers.values import categorical, distinct, mapped, positions
from tfcancer.readers.variants import filter_tumour_only, passes, set_variants
from tfcancer.readers.vcf_annotations import Annotations
from tfcancer.readers.vcf_calls import somatic_calls
from tfcancer.readers.vcf_samples import real_name, tumours_and_normal

FIXED = {"chromosome": 0, "position": 1, "ref": 3, "alt": 4, "filter": 6, "info": 7}
FORMAT = 8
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
    columns = _sample_columns(text)
    tumours, normal = tumours_and_normal(path, text.comments, list(columns), chosen) if columns else ([], None)
    places = {f"tumour {name}": columns[name] for name in tumours} | ({"normal": columns[normal]} if normal else {})
    fields = reading.placed_columns(text, FIXED | places | ({"format": FORMAT} if places else {}))
    if "" in distinct(fields["filter"])[0] and "" in distinct(fields["info"])[0]:
        raise UserError(f"{path} has a row without its FILTER and INFO, so it is cut off or altered. Copy it again.")

    names = [real_name(name, text.comments) for name in tumours] or [None]
    reading.named_after_file = None in names
    reading.samples = [name or name_from_path(path) for name in names]
    if len(columns) > 1:
        reading.notes.append(f"tumour: {', '.join(tumours[:6])}; normal: {normal or 'none'}")
    warned = any("unfiltered Mutect" in line for line in text.comments)
    reading.unfiltered = warned or distinct(fields["filter"])[0] == ["."]
    if reading.unfiltered:
        reading.notes.append("never filtered: no call is marked PASS, so all were kept")

    calls = _passing_calls(reading, fields, tumours, Annotations(text.comments), paired=len(columns) > len(tumours))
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


def _passing_calls(
    reading: Reading, fields: dict[str, Any], tumours: list[str], annotations: Annotations, paired: bool
) -> dict[str, Any]:
    passing = np.flatnonzero(reading.keep(mapped(fields["filter"], passes, bool), "failed the caller's filters"))
    tumours = [f"tumour {name}" for name in tumours]
    table = pa.table(
        {name: fields[name] for name in ("ref", "alt", "info", "format", "normal", *tumours) if name in fields}
    )
    blocks = []
    for lines in np.array_split(passing, table.nbytes // BLOCK_BYTES + 1):
        first, last = lines[[0, -1]] if len(lines) else (0, 0)
        block = table[first : last + 1].take(lines - first)
        cells = {name: block[name].combine_chunks() for name in block.column_names}
        calls = somatic_calls(cells, tumours, annotations, paired, reading.dropped)
        blocks.append(calls | {"line": lines[calls["line"]]})
    joined = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0] if name != "alt"}
    return joined | {"alt": pa.concat_arrays([block["alt"] for block in blocks])}


def _sample_columns(text: TextTable) -> dict[str, int]:
    """The columns after FORMAT, up to the first that an annotator has appended."""
    if len(text.header) <= FORMAT or text.header[FORMAT].upper() != "FORMAT":
        return {}
    rows = [line.split("\t") for line in text.top[text.header_line + 1 :] if line.count("\t") > FORMAT]

    def follows_format(row: list[str], place: int) -> bool:
        cell = row[place].strip() if place < len(row) else ""
        if row[FORMAT].startswith("GT"):
            return bool(cell) and set(cell.partition(":")[0]) <= set("0123456789./|")
        return cell == "." or cell.count(":") == row[FORMAT].count(":")

    columns: dict[str, int] = {}
    for place, name in list(enumerate(text.header))[FORMAT + 1 :]:
        plausible = [follows_format(row, place) for row in rows]
        shaped = [":" in row[place] or "/" in row[place] or "|" in row[place] for row in rows if place < len(row)]
        if not name or (columns and rows and not (all(plausible) and any(shaped))):
            break
        columns[name] = place
    return columns
