"""A profile scaled so that dense layers learn from it. The bare numbers here only bring features to about unit size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.models.tensors import as_float, ramps, row_sums
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

# A flatter profile than this is noise, and is not scaled up further. Single genes are noisier than bins.
LEAST_SPREAD, LEAST_FOCAL_SPREAD = 0.08, 0.12
# A scaled change smaller than this is no event.
NOISE = 0.3
# The network sees the bins in runs of this many.
POOLED_BINS = 3


def spread(bins: Any) -> tf.Tensor:
    """A profile's root mean square. Dividing by it removes purity and the platform's compression."""
    return tf.sqrt(tf.reduce_mean(tf.minimum(tf.square(bins), 1), 1, keepdims=True))


def arm_numbers(tables: Tables) -> NDArray[np.int32]:
    """Each bin's chromosome arm, counted from 0."""
    return np.unique(tables["bin_arms"], return_inverse=True)[1].astype(np.int32)


class ProfileFeatures:
    """`bins` and `focal`: gains and losses, apart. `summary`: each arm's level and breaks, and overall instability."""

    def __init__(self, tables: Tables) -> None:
        arms = arm_numbers(tables)
        self._arm_of_bin = np.eye(arms.max() + 1, dtype=np.float32)[arms]
        self._within_arm = (arms[1:] == arms[:-1]).astype(np.float32)

    def __call__(self, bins: Any, focal: Any) -> Batch:
        amplitude = spread(bins)
        level = tf.tanh(bins * (0.7 / tf.maximum(amplitude, LEAST_SPREAD)))
        standing_out = focal / tf.maximum(amplitude, LEAST_FOCAL_SPREAD)
        events = [tf.tanh(0.4 * tf.nn.relu(one - NOISE)) for one in (standing_out, -standing_out)]
        breaks = tf.clip_by_value(2 * tf.abs(level[:, 1:] - level[:, :-1]) - NOISE, 0, 1) * self._within_arm
        arms = level @ (self._arm_of_bin / self._arm_of_bin.sum(0))
        summary = [
            0.7 * tf.math.log1p(breaks @ self._arm_of_bin[1:]),
            1.5 * arms,
            1.5 * tf.nn.relu(arms),
            ramps(tf.math.log(amplitude + 0.01), -4, 0, 8),
            ramps(tf.math.log1p(row_sums(breaks)), 0, 5.5, 8),
            ramps(tf.reduce_mean(as_float(tf.abs(level) > NOISE), 1, keepdims=True), 0, 0.8, 6),
            ramps(tf.math.log1p(tf.concat([row_sums(one) for one in events], 1)), 0, 3.5, 6),
        ]
        runs = level.shape[1] // POOLED_BINS
        in_runs = tf.reshape(level[:, : runs * POOLED_BINS], (-1, POOLED_BINS))
        pooled = [tf.nn.relu(one) @ np.full((POOLED_BINS, 1), 0.29, np.float32) for one in (in_runs, -in_runs)]
        return {
            "bins": tf.reshape(tf.concat(pooled, 1), (-1, 2 * runs)),
            "focal": 2 * tf.concat(events, 1),
            "summary": tf.concat(summary, 1),
        }
