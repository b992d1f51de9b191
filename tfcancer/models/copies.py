"""Segments on either scale to the copies of each gene, which is what DeepCNA reads."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import X
from tfcancer.models.profiles import segment_places, values_at

MOST_COPIES = 10


def gene_copies(cohort: Cohort, loci: NDArray[np.int64]) -> NDArray[np.float32]:
    """A tumours-by-genes matrix of copies, clipped to [0, 10]. A gene with no segment near it has the normal 2."""
    segments, samples = cohort.segments, cohort.samples
    owner, on_x = segments["sample"].array.codes, (segments.chromosome == X).to_numpy()
    purity, ploidy = samples.purity.to_numpy()[owner], samples.ploidy.to_numpy()[owner]

    ratio = 2 ** _without_x_offset(segments)
    in_tumour = (ratio * (purity * ploidy + 2 * (1 - purity)) - 2 * (1 - purity)) / purity
    from_ratio = np.where(np.isnan(in_tumour), 2 * ratio, in_tumour)
    # X is counted against the patient's own normal, so a man's one copy is as much as a woman's two.
    absolute = segments.copies.to_numpy() * (1 + (on_x & (samples.sex == "male").to_numpy()[owner]))
    copies = np.where(np.isnan(absolute), from_ratio, absolute).clip(0, MOST_COPIES)
    # Rounded as the shards store them, so that prediction sees exactly what training did.
    copies = copies.astype(np.float16).astype(np.float32)

    matrix = values_at(loci, segment_places(cohort), copies).numpy()
    return np.where(np.isnan(matrix), np.float32(2), matrix)


def _without_x_offset(segments: pd.DataFrame) -> NDArray[np.float64]:
    """Log2 ratios with X moved to the autosomes' level: some tools offset all of X by their reference's sex."""
    length = (segments.end - segments.start + 1).where(segments.log2.notna(), 0).to_numpy(float)
    log2, on_x = segments.log2.to_numpy(float), (segments.chromosome == X).to_numpy()
    group = 2 * segments["sample"].array.codes.astype(int) + on_x
    order = np.lexsort((log2, group))
    totals = np.bincount(group, length, 2 * len(segments["sample"].array.categories))
    middle = np.searchsorted(np.cumsum(length[order]), np.cumsum(totals) - totals / 2)
    medians = np.where(totals > 0, np.append(log2[order], 0)[middle], 0)
    return log2 - on_x * (medians[group] - medians[group - on_x])
