"""A VCF's line within each row of a table: under its own headers, or under ANNOVAR's Otherinfo1 and on."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.readers.columns import simplified
from tfcancer.readers.mutations.evidence import Evidence, passes
from tfcancer.readers.mutations.variants import trimmed
from tfcancer.readers.parts import KeyValues, Parts
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import mapped
from tfcancer.readers.vcf.calls import evidence_by_tumour, tumour_votes
from tfcancer.readers.vcf.fields import Alleles, Sample
from tfcancer.readers.vcf.header import FIXED
from tfcancer.readers.vcf.samples import FORMAT, GENOTYPE, Roles

OTHER_INFO = re.compile(r"otherinfo(\d*)")
# CHROM, POS, ID, REF and ALT. ANNOVAR puts a few numbers of its own before them.
LINE_START = re.compile(r"[^\t]+\t\d[^\t]*\t[^\t]*\t[ACGTN]+\t[ACGTN*<.][^\t]*", re.IGNORECASE)
# Of two nameless columns, the tumour's has this many times more variants of its own than the other.
LEAST_EXCESS = 3


def embedded_columns(text: TextTable) -> tuple[TextTable, dict[str, int]]:
    """The table with a header for every cell, and the places of the VCF's columns in it, if it has any.

    Their names are those of FIXED and `format` after "vcf ", and "vcf sample 0" and on.
    """
    names = list(map(simplified, text.header))
    numbered = {int(found[1] or 0): place for place, name in enumerate(names) if (found := OTHER_INFO.fullmatch(name))}
    places = [numbered[number] for number in sorted(numbered)]
    if "info" in names and (first := names.index("info") - FIXED["info"]) >= 0 and names[first + FIXED["ref"]] == "ref":
        places = [*range(first, len(names))]
    if not places or not (rows := text.top_rows()):
        return text, {}
    if 0 in numbered:
        # Before 2019, all of these cells stood under one header.
        width = max(len(names), *map(len, rows))
        text, places = replace(text, header=text.header + [""] * (width - len(names))), [*range(numbered[0], width)]
    for row in rows:
        line = [row[place] for place in places if place < len(row)]
        for start in range(len(line) - FORMAT + 1):
            if LINE_START.fullmatch("\t".join(line[start : start + 5])):
                return text, _vcf_columns(line[start:], places[start:])
    return text, {}


def _vcf_columns(line: list[str], places: list[int]) -> dict[str, int]:
    columns = {f"vcf {name}": places[FIXED[name]] for name in ("ref", "alt", "filter", "info")}
    keys, *rest = line[FORMAT:] or [""]
    for number, cell in enumerate(rest):
        if not (cell.count(":") == keys.count(":") > 0 or (keys.startswith("GT") and GENOTYPE.match(cell))):
            break
        columns |= {"vcf format": places[FORMAT], f"vcf sample {number}": places[FORMAT + 1 + number]}
    return columns


def embedded_evidence(text: TextTable, table: Mapping[str, Any], sample: NDArray[Any]) -> Evidence:
    """What each row's VCF line says of it.

    Args:
        text: the table.
        table: its `ref`, `alt` and `embedded_columns`.
        sample: the number of each row's sample.
    """
    line = {name[4:]: column.combine_chunks() for name, column in table.items() if name.startswith("vcf ")}
    alts = Parts(line["alt"], ",")
    number = np.ones(len(alts.counts), np.int64)
    for row in np.flatnonzero(alts.counts > 1).tolist():
        own = trimmed(table["ref"][row].as_py(), table["alt"][row].as_py())
        changes = (trimmed(line["ref"][row].as_py(), alt) for alt in line["alt"][row].as_py().split(","))
        number[row] = next((n for n, one in enumerate(changes, 1) if one and own and one[1:] == own[1:]), 1)
    alleles = Alleles(line["ref"], alts[number - 1], KeyValues(line["info"]), number, alts.counts)
    failed = ~mapped(line["filter"], passes, bool)

    columns = [column for name, column in line.items() if name.startswith("sample")]
    if len(columns) > 1:
        columns = _tumour_first(text, columns, line["format"], alleles, np.where(failed, -1, sample))
    samples = {place: Sample(column, line["format"], alleles) for place, column in enumerate(columns)}
    roles = (Roles((), (), None), Roles((0,), ((),), None), Roles((0,), ((1,),), True))[len(columns)]
    return next(evidence_by_tumour(alleles, samples, roles)) | Evidence(failed=failed)


def _tumour_first(
    text: TextTable, columns: list[pa.Array], formats: pa.Array, alleles: Alleles, sample: NDArray[Any]
) -> list[pa.Array]:
    """The columns have no names, so each sample's passing calls must show which is its tumour."""
    votes = tumour_votes(*(Sample(column, formats, alleles) for column in columns[:2]))
    first, second = (np.bincount(sample + 1, votes == side) for side in (1, -1))
    unclear = np.minimum(first, second) * LEAST_EXCESS > np.maximum(first, second)
    if len(columns) > 2 or unclear[1:].any():
        raise UserError(
            f"{text.path} has {len(columns)} of a VCF's sample columns, and does not say which is the tumour. Give the "
            "VCF itself; ANNOVAR writes one beside its table."
        )
    swapped = (second > first)[sample + 1]
    return [pc.if_else(swapped, columns[1], columns[0]), pc.if_else(swapped, columns[0], columns[1])]
