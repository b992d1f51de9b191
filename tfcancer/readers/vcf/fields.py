"""The parts of a VCF's cells, a whole column at a time. A part that a row lacks is empty text."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.values import distinct, lenient_numbers, mapped

# Called alleles are kept as the bits of one integer.
MOST_ALLELES = 62


class Parts:
    """Each cell of a column, split at a separator. `all` has the parts end to end, and `rows` the row of each."""

    def __init__(self, column: pa.Array, separator: str, most_splits: int | None = None) -> None:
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
    """Empty where the place is -1."""
    return pa.concat_arrays([pa.array([""], texts.type), texts]).take(places + 1)


def for_allele(values: pa.Array, allele: NDArray[np.int64]) -> NDArray[np.float64]:
    """From a field that has one number, or one for each alternative allele."""
    parts = Parts(values, ",")
    texts = parts[np.minimum(allele, parts.counts) - 1]
    return np.asarray(lenient_numbers(pc.utf8_rtrim(texts, "%")) / np.where(pc.ends_with(texts, "%"), 100, 1))


class Info:
    """The INFO column by key."""

    def __init__(self, column: pa.Array) -> None:
        self._items = Parts(column, ";")
        self._pairs = Parts(self._items.all, "=", 1)
        self.keys, self._key = distinct(self._pairs[0])

    def has(self, key: str) -> NDArray[np.bool_]:
        return self._places(key) >= 0

    def __getitem__(self, key: str) -> pa.Array:
        return picked(self._values, self._places(key))

    @cached_property
    def _values(self) -> pa.Array:
        return self._pairs[1]

    def _places(self, key: str) -> NDArray[np.int64]:
        places = np.full(len(self._items.counts), -1)
        if key in self.keys:
            items = np.flatnonzero(self._key == self.keys.index(key))
            places[self._items.rows[items]] = items
        return places


class Sample:
    """A sample's column by the keys of FORMAT."""

    def __init__(self, column: pa.Array, formats: pa.Array) -> None:
        self._cells, (texts, self._format) = Parts(column, ":"), distinct(formats)
        self._formats = [text.split(":") for text in texts]
        self.keys = {key for keys in self._formats for key in keys}

    def __getitem__(self, key: str) -> pa.Array:
        places = np.array([keys.index(key) if key in keys else -1 for keys in self._formats], int)
        return self._cells[places[self._format]]

    def genotype(self) -> NDArray[np.int64]:
        """A bit for each allele called, from the reference's. 0 where the caller gives no genotype."""

        def bits(text: str) -> int:
            return sum({1 << int(allele) for allele in re.findall(r"\d+", text) if int(allele) <= MOST_ALLELES})

        return mapped(self["GT"], bits, np.int64)

    def share_of_reads(self, allele: NDArray[np.int64], in_line: NDArray[np.int64]) -> NDArray[np.float64]:
        """NaN unless reads are given for the reference and for every allele in the line."""
        depths = Parts(self["AD"], ",")
        total = np.bincount(depths.rows, lenient_numbers(depths.all), len(allele))
        return np.where(depths.counts == in_line + 1, lenient_numbers(depths[allele]) / np.maximum(total, 1), np.nan)
