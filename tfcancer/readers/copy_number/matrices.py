"""Tables with a column for each sample, such as copy number by gene."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import numbers

# Columns are converted together, because a panel's are too short to be worth a call each.
CELLS_AT_A_TIME = 1 << 20
Converter = Callable[[Any, Path, str], NDArray[np.float64]]


def read_matrix(
    text: TextTable, keys: dict[str, int], skipped: Collection[int] = (), convert: Converter = numbers
) -> tuple[dict[str, pa.ChunkedArray], list[str], NDArray[np.float32]]:
    """Read a table in which every other named column holds numbers.

    Args:
        text: the table.
        keys: the columns that say what a row is, by meaning.
        skipped: further columns that hold no values.
        convert: turns cells into numbers, as `numbers` does.

    Returns:
        The key columns as text, the other columns' names, and their values with a row for each of those columns.
    """
    places = [place for place, name in enumerate(text.header) if name and place not in (*skipped, *keys.values())]
    names = [text.header[place] for place in places]
    if not places or len(set(names)) < len(places):
        raise UserError(f"{text.path} needs a column for each sample, under a name of its own. Mend its header.")
    cells = text.read(keys | {str(place): place for place in places})
    rows = len(cells[str(places[0])])
    values, step = np.empty((len(places), rows), np.float32), CELLS_AT_A_TIME // max(rows, 1) + 1
    for first in range(0, len(places), step):
        block = {text.header[place]: cells.pop(str(place)) for place in places[first : first + step]}
        # A value too large for 32 bits becomes infinite, which the readers refuse.
        with np.errstate(over="ignore"):
            values[first : first + step] = _end_to_end(block, text.path, convert).reshape(len(block), rows)
    return cells, names, values


def _end_to_end(columns: dict[str, pa.ChunkedArray], path: Path, convert: Converter) -> NDArray[np.float64]:
    joined = pa.chunked_array([chunk for column in columns.values() for chunk in column.chunks], pa.string())
    try:
        return convert(joined.combine_chunks(), path, "a sample's value")
    except UserError:
        # One at a time, so that the message names the sample.
        for sample, column in columns.items():
            convert(column, path, sample)
        raise
