"""Small tensor operations that several models and inputs use."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.models.random import RandomGenerator

HASH_BUCKETS = 1 << 62


def as_float(values: Any) -> tf.Tensor:
    return tf.cast(values, tf.float32)


def as_int(values: Any) -> tf.Tensor:
    return tf.cast(values, tf.int32)


def as_bytes(texts: Any) -> NDArray[np.object_]:
    """A column of text as the array of bytes that a record holds."""
    texts = pd.Categorical(texts)
    codes, used = pd.factorize(texts.codes)
    return np.asarray(np.array([text.encode() for text in texts.categories[used].tolist()], object)[codes])


def as_stored(values: Any) -> tf.Tensor:
    """Rounded to float16 as training's cache stores them, so that prediction sees exactly the same."""
    return as_float(tf.cast(values, tf.float16))


def coded(words: tf.Tensor, codes: dict[str, int], otherwise: int) -> tf.Tensor:
    """Each word's code. A hash table is avoided, because it would be state for TF Serving to initialise."""
    distinct, index = tf.unique(words)
    matches = as_int(tf.equal(distinct[:, None], list(codes)))
    return tf.gather(otherwise + tf.reduce_sum(matches * [code - otherwise for code in codes.values()], 1), index)


def looked_up(keys: tf.Tensor, known: NDArray[Any], values: NDArray[Any], otherwise: int = 0) -> tf.Tensor:
    """Look integers up in a table.

    Args:
        keys: a vector of int64.
        known: the table's keys, sorted.
        values: one for each of those.
        otherwise: the value of any other key.
    """
    padded = np.append(known.astype(np.int64), np.iinfo(np.int64).max)
    place = tf.searchsorted(padded, keys)
    found = tf.gather(np.append(values, otherwise).astype(np.int32), place)
    return tf.where(tf.gather(padded, place) == keys, found, otherwise)


def place_in(vocabulary: NDArray[np.str_], words: tf.Tensor) -> tf.Tensor:
    """Each word's place in a long vocabulary, or -1."""
    with tf.init_scope():
        hashes = tf.strings.to_hash_bucket_fast(tf.constant(vocabulary.tolist(), tf.string), HASH_BUCKETS).numpy()
    order = np.argsort(hashes)
    return looked_up(tf.strings.to_hash_bucket_fast(words, HASH_BUCKETS), hashes[order], order, -1)


def count_matrix(rows: Any, columns: Any, shape: tuple[Any, Any], counted: Any = True, values: Any = None) -> tf.Tensor:
    """How many items fall in each cell of a matrix.

    Args:
        rows: each item's row.
        columns: each item's column. An item with one below 0 is not counted.
        shape: of the matrix.
        counted: a mask of the items to count.
        values: to sum, in place of 1 for each item.
    """
    cells = tf.where(counted & (columns >= 0), rows * shape[1] + columns, -1)
    values = tf.ones_like(cells, tf.float32) if values is None else values
    return tf.reshape(tf.math.unsorted_segment_sum(values, cells, shape[0] * shape[1]), shape)


def row_sums(values: Any) -> tf.Tensor:
    return tf.reduce_sum(values, 1, keepdims=True)


def take_columns(values: Any, places: Any) -> tf.Tensor:
    """`values[:, places]`. TensorFlow gathers whole rows several times as fast as single numbers."""
    return tf.transpose(tf.gather(tf.transpose(values), places))


def ramps(values: Any, low: float, high: float, steps: int) -> tf.Tensor:
    """A piecewise linear encoding of each column, on which a dense layer can set thresholds.

    Args:
        values: tumours by columns.
        low: where the first ramp starts to rise from 0.
        high: where the last ramp reaches 1.
        steps: how many ramps each column becomes.
    """
    climbed = (values[..., None] - low) / (high - low) * steps - np.arange(steps, dtype=np.float32)
    return tf.reshape(tf.clip_by_value(climbed, 0, 1), (-1, values.shape[1] * steps))


def dropped_out(values: Any, rate: float, random: RandomGenerator | None) -> tf.Tensor:
    """Dropout, when the tumours are being augmented for training."""
    if random is None or random.purpose != "training" or not rate:
        return values
    kept = tf.reshape(random.chance(1 - rate, tf.size(values)), tf.shape(values))
    return tf.where(kept, values / (1 - rate), 0.0)
