"""A table's rows with several variant alleles, such as `T,G`, split into a row for each as `bcftools norm` does."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.mutations.evidence import meaning_of

# The start of the key of a column that is read under its own header.
NAMED = "column "
# Nothing says which of a row's alleles these are about.
ANNOTATIONS = ("consequence", "protein")
# With a decimal comma, 0,25 is one number and not two.
DECIMAL_COMMA = re.compile(r"\d+,\d+(e-?\d+)?%?", re.IGNORECASE)


def one_allele_each(cells: dict[str, Any]) -> tuple[dict[str, Any], NDArray[np.int64]]:
    """Give each allele a row, with its own reads, fractions, genotypes and filter.

    Args:
        cells: a table's columns, under the keys of `MUTATIONS` and `support_columns`, or NAMED and their header.

    Returns:
        The columns, and for each of their rows the row that it came from. Where the tumour's genotype has some of a
        row's alleles, the others get no row, as in a VCF.
    """
    rows = len(cells["ref"])
    if "alt" not in cells or not (several := np.asarray(pc.match_substring(cells["alt"], ","))).any():
        return cells, np.arange(rows)
    split = [_split(row) for row in pa.table(cells).filter(several).to_pylist()]
    counts = np.ones(rows, np.int64)
    counts[several] = list(map(len, split))
    source = np.repeat(np.arange(rows), counts)
    # The new rows go after the old ones, and are then taken into their places.
    order = np.where(several[source], rows + np.cumsum(several[source]) - 1, source)
    added = pa.Table.from_pylist([one for each in split for one in each], pa.table(cells).schema)
    table = pa.concat_tables([pa.table(cells), added]).take(order)
    return {name: table[name] for name in cells}, source


def _split(row: Mapping[str, str]) -> list[dict[str, str]]:
    alleles = [allele.strip() for allele in row["alt"].split(",")]
    genotype = _called(row.get("tumour genotype", ""))
    numbers = [number for number, allele in enumerate(alleles, 1) if {str(number), allele} & set(genotype)]
    return [
        {name: _own(name, cell, alleles, number) for name, cell in row.items()}
        for number in numbers or range(1, len(alleles) + 1)
    ]


def _called(genotype: str) -> list[str]:
    return re.split("[/|]", genotype.strip())


def _own(name: str, cell: str, alleles: list[str], number: int) -> str:
    """What a cell says of one of its row's alleles, which are numbered from 1."""
    if name == "alt":
        return alleles[number - 1]
    if name in ANNOTATIONS:
        return ""
    meaning, parts = meaning_of(name.removeprefix(NAMED)) if name.startswith(NAMED) else None, cell.split(",")
    if name.endswith(" genotype"):
        renumbered = {str(other): str(int(other == number)) for other in range(1, len(alleles) + 1)}
        return "/".join(renumbered.get(called, called) for called in _called(cell))
    if name.endswith(" depths") and len(parts) == len(alleles) + 1 and all(map(str.isdecimal, parts)):
        # The other alleles' reads join the reference's, so that the depth stays whole.
        return f"{sum(map(int, parts)) - int(parts[number])},{parts[number]}"
    if meaning == "allele filter":
        parts = cell.split("|")
    elif name.endswith(" fraction") or meaning in ("population", "log population"):
        parts = [cell] if DECIMAL_COMMA.fullmatch(cell) else parts
    elif not name.endswith(" reads"):
        return cell
    return parts[number - 1] if len(parts) == len(alleles) else cell
