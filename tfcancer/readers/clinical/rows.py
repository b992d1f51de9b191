"""The rows of data in a table that has no column of chromosomes to tell them by."""

import numpy as np
import pyarrow as pa

from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import distinct


def filled_rows(text: TextTable, columns: dict[str, int]) -> dict[str, pa.ChunkedArray]:
    """Some columns as text, without blank rows or the repeated headers of joined files."""
    cells, filled = text.read(columns), []
    for name, place in columns.items():
        texts, codes = distinct(cells[name])
        filled.append(np.array([cell not in ("", text.header[place]) for cell in texts], bool)[codes])
    return {name: column.filter(np.any(filled, axis=0)) for name, column in cells.items()}
