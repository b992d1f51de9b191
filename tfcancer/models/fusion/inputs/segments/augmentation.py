"""Copy number as another platform would measure it, and with chromosomes from other tumours."""

from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.genome.chromosomes import STRIDE, Y
from tfcancer.models.fusion.inputs.segments.features import LEAST_SPREAD, arm_numbers, spread
from tfcancer.models.fusion.territory import in_impact
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_float, take_columns
from tfcancer.storage.formats import Tables

# At most this share of a tumour's chromosomes is taken from another.
MOST_SWAPPED = 0.6
# The share of profiles seen only at a panel's genes, and the share whose faint changes are rounded away.
COARSE_SHARE, ROUNDED_SHARE = 0.1, 0.25
# The log2 ratio below which a change is faint is drawn from this range.
FAINT_LOG2 = (0.06, 0.2)
# The spread of the amplitude's logarithm, as purity varies; and the largest spread of an arm's offset.
AMPLITUDE_SPREAD, MOST_WAVE = 0.3, 0.06
# At most this share of a tumour's focal events is lost.
MOST_FOCAL_MISSED = 0.4
# Exome segments follow GC content and capture, so some profiles get false focal events and ripples up to this large.
NOISY_SHARE, MOST_RIPPLE, FALSE_FOCAL_SHARE = 0.25, 0.12, 0.03
# A ripple is this many bins long, and a false focal event's log2 ratio has this standard deviation.
RIPPLE_BINS, FALSE_FOCAL_SPREAD = 3, 0.6


class ProfileAugmentation:
    """Each method takes and returns `bins` and `focal`, with a row for each tumour that has a profile."""

    def __init__(self, tables: Tables) -> None:
        bins = tables["bin_loci"]
        probed = np.unique(np.abs(tables["gene_middles"][in_impact(tables)][:, None] - bins).argmin(1))
        self._nearest_probed = probed[np.abs(bins[:, None] - bins[probed]).argmin(1)]
        self._arms, self._bin_chromosomes = arm_numbers(tables), bins // STRIDE
        self._focal_chromosomes = tables["gene_middles"][tables["focal_genes"]] // STRIDE

    def swap_chromosomes(self, bins: Any, focal: Any, labels: Any, random: RandomGenerator) -> tuple[Any, Any]:
        """Take some chromosomes from another tumour of the same type, at this tumour's own amplitude."""
        count, mate = tf.size(labels), random.mates(labels)
        swapped = random.chance(MOST_SWAPPED * random.uniform(count, 1), count, Y + 1)
        amplitude = tf.maximum(spread(bins), LEAST_SPREAD)
        ratio = amplitude / tf.gather(amplitude, mate)

        def mixed(values: tf.Tensor, chromosome: Any) -> tf.Tensor:
            return tf.where(take_columns(swapped, chromosome), tf.gather(values, mate) * ratio, values)

        return mixed(bins, self._bin_chromosomes), mixed(focal, self._focal_chromosomes)

    def vary_platform(self, bins: Any, focal: Any, random: RandomGenerator) -> tuple[Any, Any]:
        """A panel's coarse view, another purity, missed and false events, and the flat levels of absolute copies."""
        count, genes = tf.shape(bins)[0], len(self._focal_chromosomes)
        coarse = tf.where(random.chance(COARSE_SHARE, count))
        bins = tf.tensor_scatter_nd_update(bins, coarse, take_columns(tf.gather_nd(bins, coarse), self._nearest_probed))
        amplitude = tf.exp(AMPLITUDE_SPREAD * random.normal(count, 1))
        waves = random.normal(count, self._arms.max() + 1) * MOST_WAVE * random.uniform(count, 1) ** 2
        bins, focal = bins * amplitude + take_columns(waves, self._arms), focal * amplitude

        noisy = tf.where(random.chance(NOISY_SHARE, count))
        noisy_count, runs = tf.shape(noisy)[0], np.arange(len(self._arms)) // RIPPLE_BINS
        size = random.uniform(noisy_count, 1)
        ripples = take_columns(random.normal(noisy_count, runs.max() + 1) ** 3 * size * MOST_RIPPLE / 4, runs)
        false = (
            as_float(random.chance(FALSE_FOCAL_SHARE * size, noisy_count, genes))
            * FALSE_FOCAL_SPREAD
            * random.normal(noisy_count, genes)
        )
        bins, focal = tf.tensor_scatter_nd_add(bins, noisy, ripples), tf.tensor_scatter_nd_add(focal, noisy, false)

        missed = random.chance(MOST_FOCAL_MISSED * random.uniform(count, 1), count, genes)
        faint = as_float(random.chance(ROUNDED_SHARE, count, 1)) * random.between(*FAINT_LOG2, count, 1)
        return tf.where(tf.abs(bins) < faint, 0.0, bins), tf.where(missed | (tf.abs(focal) < faint), 0.0, focal)
