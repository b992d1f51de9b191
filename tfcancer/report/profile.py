"""One tumour's copy number as people read it: log2 ratios to its own level, along the genome and by arm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import CENTROMERES, LENGTHS, REACH, STRIDE, X, locus, nearest_interval

STEP = 1_000_000
GRID = np.concatenate([locus(n, np.arange(STEP // 2, LENGTHS["GRCh37"][n], STEP)) for n in range(1, X + 1)])
GRID_ARMS = 2 * (GRID // STRIDE) + (CENTROMERES[GRID // STRIDE] < GRID % STRIDE)


@dataclass(frozen=True)
class Profile:
    """`values` are the segments' on the scale that `column` names. `levels` are the autosomes' median, and X's."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    column: str
    values: NDArray[np.float32]
    levels: tuple[float, float] = (0, 0)

    @classmethod
    def of(cls, segments: pd.DataFrame) -> "Profile":
        column = "log2" if 2 * segments.log2.count() >= segments.copies.count() else "copies"
        segments = segments.dropna(subset=column)
        starts, ends = (locus(segments.chromosome, segments[edge]) for edge in ("start", "end"))
        values = segments[column].to_numpy()
        on_grid = cls(starts, ends, column, values).at(GRID)
        parts = (on_grid[~np.isnan(on_grid) & ((GRID // STRIDE == X) == is_x)] for is_x in (False, True))
        autosomes, x = (float(np.median(part)) if len(part) else 0.0 for part in parts)
        return cls(starts, ends, column, values, (autosomes, x))

    def at(self, loci: NDArray[np.int64]) -> NDArray[Any]:
        if not len(self.starts):
            return np.full(len(loci), np.nan)
        nearest = nearest_interval(self.starts, self.ends, loci)
        near = (nearest >= 0) & (loci > self.starts[nearest] - REACH) & (loci < self.ends[nearest] + REACH)
        return np.where(near, self.values[nearest], np.nan)

    def level(self, loci: NDArray[np.int64]) -> NDArray[Any]:
        return np.where(loci // STRIDE == X, self.levels[1], self.levels[0])

    def relative(self, values: NDArray[Any], to: NDArray[Any]) -> NDArray[Any]:
        """As log2 ratios. Half a copy is added to absolute numbers, so that none is infinitely low."""
        return np.asarray(values - to if self.column == "log2" else np.log2((values + 0.5) / (to + 0.5)))

    def along_genome(self) -> NDArray[Any]:
        return self.relative(self.at(GRID), self.level(GRID))

    def flattened(self, first: int, last: int, value: float) -> "Profile":
        """With every segment between these loci, or its part there, set to `value`."""
        if first > last:
            return self
        before, after = self.starts < first, self.ends > last
        starts = np.concatenate([self.starts[before], [first], np.maximum(self.starts[after], last + 1)])
        ends = np.concatenate([np.minimum(self.ends[before], first - 1), [last], self.ends[after]])
        values = np.concatenate([self.values[before], [value], self.values[after]]).astype(np.float32)
        return Profile(starts, ends, self.column, values, self.levels)
