"""Copy number as another platform would measure it, and with chromosomes from other tumours."""

from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.genome.chromosomes import Y
from tfcancer.models.fusion.tumours import (
    LEAST_SPREAD,
    Tumours,
    arm_numbers,
    as_float,
    chromosomes,
    in_impact,
    spread,
)
from tfcancer.models.random import RandomGenerator
from tfcancer.storage.formats import Tables


class ProfileShifts:
    def __init__(self, tables: Tables) -> None:
        bins = tables["bin_loci"]
        probed = np.unique(np.abs(tables["gene_middles"][in_impact(tables)][:, None] - bins).argmin(1))
        self._nearest_probed = probed[np.abs(bins[:, None] - bins[probed]).argmin(1)]
        self._arms, self._bin_chromosomes = arm_numbers(tables), chromosomes(bins)
        self._focal_chromosomes = chromosomes(tables["gene_middles"][tables["focal_genes"]])

    def swap_chromosomes(self, tumours: Tumours, labels: tf.Tensor, random: RandomGenerator) -> None:
        """Take some chromosomes from another tumour of the same type, at this tumour's own amplitude."""
        count = tumours.count
        mate = random.mates(labels, tumours.has_profile)
        swapped = random.chance(0.6 * random.uniform(count, 1), count, Y + 1)
        amplitude = tf.maximum(spread(tumours.bins), LEAST_SPREAD)
        ratio = amplitude / tf.gather(amplitude, mate)

        def mixed(values: tf.Tensor, chromosome: Any) -> tf.Tensor:
            return tf.where(_columns(swapped, chromosome), tf.gather(values, mate) * ratio, values)

        tumours.bins = mixed(tumours.bins, self._bin_chromosomes)
        tumours.focal = mixed(tumours.focal, self._focal_chromosomes)

    def segment_differently(self, tumours: Tumours, random: RandomGenerator) -> None:
        """A panel's coarse view, another purity, missed focal events, waves, and the flat levels of absolute copies."""
        count = tumours.count
        coarse = tf.where(random.chance(0.1, count))
        probed = _columns(tf.gather_nd(tumours.bins, coarse), self._nearest_probed)
        amplitude = tf.exp(0.3 * random.normal(count, 1))
        waves = _columns(random.normal(count, self._arms.max() + 1) * 0.06 * random.uniform(count, 1) ** 2, self._arms)
        missed = random.chance(0.4 * random.uniform(count, 1), count, len(self._focal_chromosomes))
        faint = as_float(random.chance(0.25, count, 1)) * (0.06 + 0.14 * random.uniform(count, 1))
        bins = tf.tensor_scatter_nd_update(tumours.bins, coarse, probed) * amplitude + waves
        focal = tumours.focal * amplitude
        tumours.bins = tf.where(tf.abs(bins) < faint, 0.0, bins)
        tumours.focal = tf.where(missed | (tf.abs(focal) < faint), 0.0, focal)


def _columns(values: tf.Tensor, places: Any) -> tf.Tensor:
    """`values[:, places]`. TensorFlow gathers whole rows several times as fast as single numbers."""
    return tf.transpose(tf.gather(tf.transpose(values), places))
