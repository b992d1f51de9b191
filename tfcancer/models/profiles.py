"""Segments as flat arrays, and their values at fixed loci in TensorFlow operations that an export can hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import CHROMOSOME_SLOTS, REACH, STRIDE
from tfcancer.shards.schema import Batch, owners


def segment_places(cohort: Cohort, kept: Any = slice(None)) -> Batch:
    segments = cohort.segments
    counts = np.bincount(segments["sample"].array.codes[kept], minlength=len(cohort))
    places = {f"segment_{name}": segments[name].to_numpy(np.int32)[kept] for name in ("chromosome", "start", "end")}
    return places | {"segment_count": counts.astype(np.int32)}


def segment_facts(cohort: Cohort) -> Batch:
    """The segments' places and values, on each tumour's `scale`: log2 ratios where it has them, and else copies."""
    segments, owner = cohort.segments, cohort.segments["sample"].array.codes
    with_log2, with_copies = (np.bincount(owner, segments[name].notna(), len(cohort)) for name in ("log2", "copies"))
    uses_log2 = 2 * with_log2 >= with_copies
    value = np.where(uses_log2[owner], segments.log2, segments.copies).astype(np.float32)
    kept, scale = ~np.isnan(value), np.where(uses_log2, b"log2", b"copies").astype(object)
    return segment_places(cohort, kept) | {"segment_value": value[kept], "scale": scale}


def tensor_locus(chromosome: Any, position: Any) -> tf.Tensor:
    return tf.cast(chromosome, tf.int64) * STRIDE + tf.cast(position, tf.int64)


def values_at(loci: NDArray[np.int64], segments: Batch, value: Any) -> tf.Tensor:
    """A tumours-by-loci matrix of the segments' values, NaN where there is none."""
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
