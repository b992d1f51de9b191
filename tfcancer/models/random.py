"""The random draws with which tumours are augmented."""

from typing import Any, Literal

from tfcancer.backend import tf

# Why tumours are being augmented. Calibration has two purposes. "plain" only hides inputs or gives them in another
# form. "shifted" simulates a distribution shift: the tumours differ as other laboratories' data would.
Purpose = Literal["training", "plain", "shifted"]


class RandomGenerator:
    """Random draws that follow from one seed, however the batches are scheduled.

    Args:
        seed: two int64s.
        purpose: tells each input how far to augment.
    """

    def __init__(self, seed: tf.Tensor, purpose: Purpose) -> None:
        self.seed, self._draws, self.purpose = seed, 0, purpose

    def _next(self) -> tf.Tensor:
        self._draws += 1
        return self.seed + tf.constant([self._draws << 40, 0], tf.int64)

    def uniform(self, *shape: Any) -> tf.Tensor:
        return tf.raw_ops.StatelessRandomUniform(shape=shape, seed=self._next())

    def between(self, low: float, high: float, *shape: Any) -> tf.Tensor:
        return low + (high - low) * self.uniform(*shape)

    def normal(self, *shape: Any) -> tf.Tensor:
        return tf.raw_ops.StatelessRandomNormal(shape=shape, seed=self._next())

    def chance(self, probability: Any, *shape: Any) -> tf.Tensor:
        """A mask of this shape, in which each place is true with this probability."""
        return self.uniform(*shape) < probability

    def mates(self, labels: tf.Tensor, eligible: Any = True) -> tf.Tensor:
        """For each eligible tumour, another eligible one of its class in the batch; itself where there is none."""
        groups = tf.where(eligible, labels, -1)
        order = tf.argsort(groups, stable=True)
        first, end = (tf.searchsorted(tf.gather(groups, order), groups, side) for side in ("left", "right"))
        onwards = 1 + tf.cast(self.uniform(tf.size(labels)) * tf.cast(end - first - 1, tf.float32), tf.int32)
        return tf.gather(order, first + (tf.math.invert_permutation(order) - first + onwards) % (end - first))
