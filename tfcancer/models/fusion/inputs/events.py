"""What an input can name in a tumour, and take away again so that a report can weigh it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tfcancer.cohort import Cohort

ClientTables = Mapping[str, Sequence[Any]]


@dataclass(slots=True, kw_only=True)
class Event:
    """One finding in one tumour. An event of this plain class is only listed; a subclass knows how to take it away.

    Attributes:
        tumour: its row in the cohort.
        name: such as `KRAS` or `loss of 1p`. A tumour's events of one name are weighed together.
        kind: such as `mutation`. The report's table of alterations has a row for each kind, and leaves out "".
        detail: such as `G12D`.
        priority: about 1 for what often decides a type, and 0 for what the model does not read. A tumour with many
            events has only those of the highest priority weighed.
    """

    tumour: int
    name: str
    kind: str = ""
    detail: str = ""
    priority: float = 0

    @classmethod
    def take_away(cls, duplicates: Cohort, removals: Sequence[tuple[int, Self]]) -> Cohort:
        """The duplicates without these events.

        Args:
            duplicates: the cohort's tumours, which may repeat. Each table's index holds its rows' original numbers.
            removals: a duplicate's row and the event to take from it. No row is named twice.
        """
        return duplicates


@dataclass(slots=True, kw_only=True)
class TableRows(Event):
    """An event that is some `rows` of the cohort's `table`."""

    table: str
    rows: Sequence[int] | NDArray[np.intp]

    @classmethod
    def take_away(cls, duplicates: Cohort, removals: Sequence[tuple[int, Self]]) -> Cohort:
        for name in {event.table for _, event in removals}:
            table, own = (
                getattr(duplicates, name),
                [(duplicate, event.rows) for duplicate, event in removals if event.table == name],
            )
            owners, rows = zip(*own, strict=True)
            # A duplicate and an original row make one key, and a table is sorted by it.
            keys = (table["sample"].array.codes.astype(np.int64) << 32) + table.index.to_numpy()
            gone = (np.repeat(np.array(owners, np.int64), list(map(len, rows))) << 32) + np.concatenate(rows)
            places, kept = np.searchsorted(keys, gone), np.ones(len(table), bool)
            kept[places[np.append(keys, -1)[places] == gone]] = False
            duplicates = replace(duplicates, **{name: table[kept]})
        return duplicates


@dataclass(slots=True, kw_only=True)
class SampleValue(Event):
    """An event that is a value in a `column` of the sample table. `unknown` takes its place."""

    column: str
    unknown: Any

    @classmethod
    def take_away(cls, duplicates: Cohort, removals: Sequence[tuple[int, Self]]) -> Cohort:
        columns = {event.column: duplicates.samples[event.column].to_numpy(copy=True) for _, event in removals}
        for duplicate, event in removals:
            columns[event.column][duplicate] = event.unknown
        return replace(duplicates, samples=duplicates.samples.assign(**columns))


def rows_of(table: Any, *columns: str) -> Any:
    """For each row of one of a cohort's tables: its number, its tumour's row, and these columns."""
    values = (table[name].tolist() for name in columns)
    return zip(table.index.tolist(), table["sample"].array.codes.tolist(), *values, strict=True)
