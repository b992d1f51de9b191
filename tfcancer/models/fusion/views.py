"""The subsets of a tumour's inputs that the head answers for.

The first view shows every input. Then comes one for each source of evidence alone, which makes every branch learn,
and shows when two sources disagree. The last is a random subset in training.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_float

SOURCES = MUTATIONS, COPY_NUMBER, REARRANGEMENTS = ("mutations", "copy number", "rearrangements")
SOURCE_VIEWS = slice(1, 1 + len(SOURCES))
# Each view's weight in the loss. Rearrangements alone seldom say anything.
VIEW_WEIGHTS = (1.0, 0.7, 0.7, 0.1, 0.5)
# The chance that the random view shows an input.
RANDOM_VIEW_SHOWS = 0.6


def views_of(present: Any, sources: Sequence[str], random: RandomGenerator | None) -> tf.Tensor:
    """A mask of tumours by views by inputs.

    Args:
        present: tumours by inputs: 1 where the tumour has the input.
        sources: each input's source of evidence.
        random: draws the last view.
    """
    alone = [present * np.array([own == source for own in sources], np.float32) for source in SOURCES]
    shown = as_float(random.chance(RANDOM_VIEW_SHOWS, tf.shape(present)[0], len(sources))) if random else 0.0
    return tf.stack([present, *alone, present * shown], 1)


def view_weights(views: Any) -> tf.Tensor:
    """Tumours by views. A view counts only if it shows something, and not just what the first shows."""
    shown = tf.reduce_sum(views, 2)
    is_first = np.arange(len(VIEW_WEIGHTS)) == 0
    return as_float((shown > 0) & ((shown < shown[:, :1]) | is_first)) * VIEW_WEIGHTS
