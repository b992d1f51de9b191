"""Cells that hold several values, split a whole column at a time. A part that a row lacks is empty text."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.values import distinct, shares


class Fields(Protocol):
    """Columns of text by name: a table's own, or those inside a VCF's INFO or sample column."""

    def __iter__(self) -> Iterator[str]: ...

    def __getitem__(self, name: str, /) -> Any: ...


class Parts:
    """Each cell of a column, split at a separator. `all` has the parts end to end, and `rows` the row of each."""

    def __init__(self, column: Any, separator: str, most_splits: int | None = None) -> None:
        column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        lists = pc.split_pattern(column, separator, max_splits=most_splits)
        self.all, self._offsets = lists.values, lists.offsets.to_numpy()
        self.counts = np.diff(self._offsets)

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def places(self) -> NDArray[np.int64]:
        """Of each part within its cell, from 0."""
        return np.asarray(np.arange(len(self.all)) - self._offsets[self.rows])

    def __getitem__(self, place: Any) -> pa.Array:
        """One part of each cell: the same place in all, or a place for each."""
        return picked(self.all, np.where((place >= 0) & (place < self.counts), self._offsets[:-1] + place, -1))

    def any(self, flags: Any) -> NDArray[np.bool_]:
        """For each cell, whether any of its parts is flagged."""
        return np.bincount(self.rows, flags, len(self.counts)) > 0


def picked(texts: pa.Array, places: NDArray[Any]) -> pa.Array:
    """The texts at these places, and empty text where the place is -1."""
    return pa.concat_arrays([pa.array([""], texts.type), texts]).take(places + 1)


def for_allele(values: Any, allele: NDArray[np.int64] | None) -> NDArray[np.float64]:
    """The numbers in a field that has one, or one for each alternative allele.

    Args:
        values: the field's text.
        allele: each row's allele, from 1. None for a table, where a comma is a decimal mark.
    """
    if allele is None:
        return shares(values)
    parts = Parts(values, ",")
    return shares(parts[np.minimum(allele, parts.counts) - 1])


class KeyValues:
    """The Fields in a column like `DP=30;SOMATIC`: a VCF's INFO, or VEP's Extra."""

    def __init__(self, column: Any) -> None:
        self._items = Parts(column, ";")
        self._pairs = Parts(self._items.all, "=", 1)
        self._keys, self._key = distinct(self._pairs[0])

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def has(self, key: str) -> NDArray[np.bool_]:
        """Which rows have the key, with a value or without."""
        return self._places(key) >= 0

    def __getitem__(self, key: str) -> pa.Array:
        return picked(self._values, self._places(key))

    @cached_property
    def _values(self) -> pa.Array:
        return self._pairs[1]

    def _places(self, key: str) -> NDArray[np.int64]:
        places = np.full(len(self._items.counts), -1)
        if key in self._keys:
            items = np.flatnonzero(self._key == self._keys.index(key))
            places[self._items.rows[items]] = items
        return places
