"""The one place where segments become a copy-number profile: for the fusion model, for DeepCNA and for reports.

The look-ups are TensorFlow operations, so that an export can hold them.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import CHROMOSOME_SLOTS, REACH, STRIDE, X
from tfcancer.shards.schema import Batch, owners

# Absolute copies are diluted to this purity where none is given, to match what log2 ratios usually show.
USUAL_PURITY = 0.6
# A ratio is never taken below this, so that a complete loss has a finite logarithm.
LEAST_RATIO = 0.05
# Far beyond any real log2 ratio.
EXTREME = 100.0
# The DeepCNA paper clips copy numbers here.
MOST_COPIES = 10


class Profile(NamedTuple):
    """Log2 ratios to each tumour's own level, as tumours-by-loci matrices. `values` is 0 where `known` is false."""

    values: Any
    known: Any


def segment_places(cohort: Cohort, kept: Any = slice(None)) -> Batch:
    """The chromosomes, starts and ends of the `kept` segments, with each tumour's count of them."""
    segments = cohort.segments
    counts = np.bincount(segments["sample"].array.codes[kept], minlength=len(cohort))
    places = {f"segment_{name}": segments[name].to_numpy(np.int32)[kept] for name in ("chromosome", "start", "end")}
    return places | {"segment_count": counts.astype(np.int32)}


def segment_records(cohort: Cohort) -> Batch:
    """The segments' places and values, with each tumour's `scale` and `purity`.

    The values are log2 ratios where a tumour has them, and else absolute copy numbers. An unknown purity is -1.
    """
    segments, owner = cohort.segments, cohort.segments["sample"].array.codes
    with_log2, with_copies = (np.bincount(owner, segments[name].notna(), len(cohort)) for name in ("log2", "copies"))
    uses_log2 = 2 * with_log2 >= with_copies
    value = np.where(uses_log2[owner], segments.log2, segments.copies).astype(np.float32)
    kept, scale = ~np.isnan(value), np.where(uses_log2, b"log2", b"copies").astype(object)
    purity = cohort.samples.purity.fillna(-1).to_numpy(np.float32)
    return segment_places(cohort, kept) | {"segment_value": value[kept], "scale": scale, "purity": purity}


def tensor_locus(chromosome: Any, position: Any) -> tf.Tensor:
    """`genome.chromosomes.locus` for tensors: a chromosome and a position as one number."""
    return tf.cast(chromosome, tf.int64) * STRIDE + tf.cast(position, tf.int64)


def values_at(loci: NDArray[np.int64], segments: Batch, value: Any) -> tf.Tensor:
    """A tumours-by-loci matrix of the segments' values, NaN where there is none.

    Each segment also holds for up to REACH bases of the gaps beside it, as far as halfway to the next.

    Args:
        loci: where to look.
        segments: what `segment_places` gives.
        value: one for each segment.
    """
    counts, chromosome, start, end = (segments[f"segment_{name}"] for name in ("count", "chromosome", "start", "end"))
    owner = owners(counts)
    order = tf.argsort(tensor_locus(owner * CHROMOSOME_SLOTS + chromosome, start))
    chromosome, value = tf.gather(chromosome, order), tf.gather(value, order)
    start, end = (tensor_locus(chromosome, tf.gather(edge, order)) for edge in (start, end))

    line = owner * CHROMOSOME_SLOTS + chromosome
    follows = tf.concat([[-1], line], 0)[:-1] == line
    halfway = tf.minimum((tf.roll(end, 1, 0) + start) // 2 + 1, start)
    low = tf.maximum(start - REACH, tf.where(follows, halfway, tensor_locus(chromosome, 0)))
    next_low = tf.where(tf.roll(follows, -1, 0), tf.roll(low, -1, 0), tensor_locus(chromosome + 1, 0))
    high = tf.minimum(end + REACH + 1, next_low)

    # Each segment's number is added where its loci begin and taken away where they stop, then summed along the row.
    distinct, column = np.unique(loci, return_inverse=True)
    width = len(distinct) + 1
    number = tf.range(tf.size(owner)) + 1
    places = tf.tile(owner * width, [2]) + tf.searchsorted(distinct, tf.concat([low, high], 0))
    steps = tf.math.unsorted_segment_sum(tf.concat([number, -number], 0), places, tf.size(counts) * width)
    segment = tf.reshape(tf.cumsum(steps), (-1, width))[:, :-1]
    segment = segment if np.array_equal(distinct, loci) else tf.gather(segment, column, axis=1)
    return tf.gather(tf.concat([[np.nan], value], 0), segment)


def median(values: tf.Tensor) -> tf.Tensor:
    """Along the last axis, which is kept. Of two middle values, the higher."""
    return tf.raw_ops.NthElement(input=values, n=values.shape[-1] // 2)[..., None]


def log2_profile(records: Batch, bins: NDArray[np.int64], genes: NDArray[np.int64]) -> Profile:
    """The profile that the fusion model sees.

    The autosomes are centred on their median, which removes ploidy. X is centred on its own, which removes sex.

    Args:
        records: what `segment_records` gives.
        bins: sorted loci across the genome, over which the medians are taken. They are the first columns.
        genes: the loci of the further columns.
    """
    owner, loci = owners(records["segment_count"]), np.append(bins, genes)
    purity = tf.gather(tf.where(records["purity"] > 0, records["purity"], USUAL_PURITY), owner)
    from_copies = tf.math.log(tf.maximum(purity * records["segment_value"] / 2 + 1 - purity, LEAST_RATIO)) / np.log(2)
    log2 = tf.where(tf.gather(records["scale"] == "copies", owner), from_copies, records["segment_value"])
    values = values_at(loci, records, log2)

    known, first_x = ~tf.math.is_nan(values), int(np.sum(bins // STRIDE < X))
    # Bins without data are sent to the high and the low extreme in turn, so that they leave the median where it is.
    turn = tf.cast(tf.cumsum(tf.cast(~known[:, : len(bins)], tf.int32), 1) % 2, tf.float32)
    balanced = tf.where(known[:, : len(bins)], values[:, : len(bins)], EXTREME * (2 * turn - 1))
    level = tf.where(loci // STRIDE < X, median(balanced[:, :first_x]), median(balanced[:, first_x:]))
    return Profile(tf.where(known & (tf.abs(level) < EXTREME), values - level, 0.0), known)


def gene_copies(cohort: Cohort, loci: NDArray[np.int64]) -> NDArray[np.float32]:
    """A tumours-by-genes matrix of copies, clipped to [0, 10]. A gene with no segment near it has the normal 2."""
    segments, samples = cohort.segments, cohort.samples
    owner, on_x = segments["sample"].array.codes, (segments.chromosome == X).to_numpy()
    purity, ploidy = samples.purity.to_numpy()[owner], samples.ploidy.to_numpy()[owner]

    ratio = 2 ** _without_x_offset(segments)
    in_tumour = (ratio * (purity * ploidy + 2 * (1 - purity)) - 2 * (1 - purity)) / purity
    from_ratio = np.where(np.isnan(in_tumour), 2 * ratio, in_tumour)
    # A man's absolute copies of X are doubled, so that normal is 2 in both sexes. Log2 ratios need no doubling.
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
