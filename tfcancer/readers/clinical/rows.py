"""The rows and genes of a table that has no column of chromosomes."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tfcancer.genome.genes import genes, symbol_of
from tfcancer.readers.copy_number.gene_tables import gene_rows
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import distinct, is_total, mapped


def filled_rows(text: TextTable, columns: dict[str, int]) -> dict[str, pa.ChunkedArray]:
    """Some columns as text, without blank rows, rows of sums or the repeated headers of joined files."""
    cells, filled = text.read(columns), []
    for name, place in columns.items():
        texts, codes = distinct(cells[name])
        filled.append(np.array([cell not in ("", text.header[place]) for cell in texts], bool)[codes])
    kept = np.any(filled, axis=0) & ~(mapped(cells["sample"], is_total, bool) if "sample" in cells else np.False_)
    return {name: column.filter(kept) for name, column in cells.items()}


def owners_of(reading: Reading, cells: Mapping[str, Any]) -> pd.Categorical:
    """Each row's sample. A table with a column of samples and no rows speaks of none."""
    rows = len(next(iter(cells.values())))
    return pd.Categorical([]) if "sample" in cells and not rows else reading.sample_column(cells.get("sample"), rows)


@lru_cache(maxsize=1 << 16)
def symbol_in(cell: str) -> str:
    """The symbol for a cell of a column of genes, which may hold an Entrez id; or an empty text."""
    if symbol := symbol_of(cell):
        return symbol
    return str(genes().symbol[row]) if (row := gene_rows([cell])[0]) >= 0 else ""
