"""Tumours' copy number as people read it: log2 ratios to each one's own level, along the genome and by arm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import LENGTHS, STRIDE, X, arm_of, locus
from tfcancer.models.copy_number import segment_records, values_at

STEP = 1_000_000
GRID = np.concatenate([locus(n, np.arange(STEP // 2, LENGTHS["GRCh37"][n], STEP)) for n in range(1, X + 1)])
GRID_ARMS = arm_of(GRID)


def known_median(values: NDArray[Any]) -> NDArray[Any]:
    """Along the last axis, without NaNs. numpy's own takes ten times as long on many short rows."""
    ordered, known = np.sort(values), np.sum(~np.isnan(values), -1, keepdims=True)
    return np.asarray(np.take_along_axis(ordered, np.concatenate([(known - 1) // 2, known // 2], -1), -1).mean(-1))


@dataclass(frozen=True)
class Profiles:
    """Matrices with a row for each tumour, on its own scale, and NaN where it has no segment.

    `on_grid` and `at_genes` are the values there. `levels` are the autosomes' median, and X's.
    """

    is_log2: NDArray[np.bool_]
    on_grid: NDArray[np.float32]
    at_genes: NDArray[np.float32]
    levels: NDArray[np.float32]

    @classmethod
    def of(cls, cohort: Cohort, gene_loci: NDArray[np.int64]) -> "Profiles":
        facts = segment_records(cohort)
        values = values_at(np.append(GRID, gene_loci), facts, facts["segment_value"]).numpy()
        autosomes, x, at_genes = np.split(values, [int(np.sum(GRID // STRIDE < X)), len(GRID)], axis=1)
        levels = np.stack([known_median(autosomes), known_median(x)], 1)
        return cls(facts["scale"][:, None] == b"log2", values[:, : len(GRID)], at_genes, levels)

    def relative(self, values: NDArray[Any], to: NDArray[Any]) -> NDArray[Any]:
        """As log2 ratios. Half a copy is added to absolute numbers, so that none is infinitely low."""
        return np.where(self.is_log2, values - to, np.log2((values.clip(0) + 0.5) / (to.clip(0) + 0.5)))

    def along_genome(self) -> NDArray[Any]:
        return self.relative(self.on_grid, self.levels[:, (GRID // STRIDE == X).astype(int)])

    def by_arm(self) -> dict[int, NDArray[Any]]:
        """Each arm's median, where most of the arm has data."""
        ratios = self.along_genome()
        arms = {arm: ratios[:, arm == GRID_ARMS] for arm in np.unique(GRID_ARMS).tolist()}
        return {arm: np.where(np.isnan(own).mean(1) < 0.5, known_median(own), np.nan) for arm, own in arms.items()}
