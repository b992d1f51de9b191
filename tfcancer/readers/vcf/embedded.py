"""The VCF line that ANNOVAR copies to the end of each row of its table, under the headers Otherinfo1 and on."""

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
from tfcancer.readers.tables import TextTable, cells
from tfcancer.readers.values import chromosome_number, mapped
from tfcancer.readers.vcf.calls import evidence_by_tumour, leaning
from tfcancer.readers.vcf.fields import Alleles, Sample
from tfcancer.readers.vcf.header import FIXED
from tfcancer.readers.vcf.samples import FORMAT, GENOTYPE, Roles

# Of two nameless columns, the tumour's has this many times more variants of its own than the other.
LEAST_EXCESS = 3


def embedded_columns(text: TextTable) -> tuple[TextTable, dict[str, int]]:
    """The table with a header for every cell, and the places of the VCF's columns in it, if it has any.

    Their names are those of FIXED and `format` after "vcf ", and "vcf sample 0" and on.
    """
    first = next((place for place, name in enumerate(text.header) if simplified(name).startswith("otherinfo")), None)
    rows = [cells(line, text.delimiter) for line in text.top[text.header_line + 1 :] if text.is_data(line)]
    if first is None or not rows:
        return text, {}
    # Before 2019, all of these cells stood under one header.
    text = replace(text, header=text.header + [""] * (max(map(len, rows)) - len(text.header)))
    row = max(rows, key=lambda one: chromosome_number(one[0]) > 0)
    for start in range(first, len(row) - FORMAT + 1):
        _, position, _, ref, alt = row[start : start + 5]
        if position.isdecimal() and ref.isalpha() and alt and row[start] in row[:first]:
            columns = {f"vcf {name}": start + FIXED[name] for name in ("ref", "alt", "filter", "info")}
            keys, *rest = row[start + FORMAT :] or [""]
            fits = [
                cell.count(":") == keys.count(":") > 0 or (keys[:2] == "GT" and GENOTYPE.match(cell)) for cell in rest
            ]
            samples = [*map(bool, fits), False].index(False)
            columns |= {f"vcf sample {number}": start + FORMAT + 1 + number for number in range(samples)}
            return text, columns | ({"vcf format": start + FORMAT} if samples else {})
    return text, {}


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
    leans = leaning(*(Sample(column, formats, alleles) for column in columns[:2]))
    first, second = (np.bincount(sample + 1, leans == side) for side in (1, -1))
    unclear = np.minimum(first, second) * LEAST_EXCESS > np.maximum(first, second)
    if len(columns) > 2 or unclear[1:].any():
        raise UserError(
            f"{text.path} has {len(columns)} samples in its Otherinfo columns, and does not say which is the tumour. "
            "Give the VCF that ANNOVAR wrote beside it."
        )
    swapped = (second > first)[sample + 1]
    return [pc.if_else(swapped, columns[1], columns[0]), pc.if_else(swapped, columns[0], columns[1])]
