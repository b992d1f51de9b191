"""Shards to `tf.data`. Only a bounded buffer of records is ever in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.shards.schema import Batch, Schema, parse
from tfcancer.shards.store import ROW

SHUFFLE_BUFFER = 2048
OPEN_SHARDS = 8
# Tumours are sorted by length within this many batches.
BUCKET_WINDOW = 16


@dataclass(frozen=True)
class Source:
    """Some tumours of some shards, to be streamed.

    Attributes:
        files: the shards.
        schema: the fields to parse.
        wanted: a mask over the sample table: the rows to stream.
        labels: each row's label.
        length: gives each tumour's length, for a family whose batches are padded.
    """

    files: Sequence[str]
    schema: Schema
    wanted: NDArray[np.bool_]
    labels: NDArray[np.int32]
    length: Callable[[Batch], tf.Tensor] | None = None

    def batches(self, size: int, seed: Any = None) -> tf.data.Dataset:
        """One pass, in batches that carry `row` and `label`. A seed shuffles it, for training.

        Otherwise, where `length` is given, tumours of like length share a batch. Training must not do that: length
        follows the type, so batch normalisation would take away what tells the types apart.
        """
        files = tf.data.Dataset.from_tensor_slices(_shuffled(tf.constant(self.files), seed))
        records = files.interleave(tf.data.TFRecordDataset, OPEN_SHARDS, block_length=8)
        # `Dataset.shuffle` takes no seed that is a tensor, and each epoch needs its own for a resumed run to repeat.
        records = records.batch(SHUFFLE_BUFFER).map(lambda buffer: self._wanted_of(buffer, seed)).prefetch(1)
        if self.length is None or seed is not None:
            return without_autotuning(records.rebatch(size).map(self._parse))
        windows = records.rebatch(size * BUCKET_WINDOW)
        return without_autotuning(windows.flat_map(lambda window: self._buckets(window, size)))

    def _wanted_of(self, records: tf.Tensor, seed: Any) -> tf.Tensor:
        places = tf.where(tf.gather(self.wanted, parse(records, ROW)["row"]))[:, 0]
        return tf.gather(records, _shuffled(places, seed))

    def _parse(self, records: tf.Tensor) -> Batch:
        batch = parse(records, {**self.schema, **ROW})
        return batch | {"label": tf.gather(self.labels, batch["row"])}

    def _buckets(self, window: tf.Tensor, size: int) -> tf.data.Dataset:
        assert self.length is not None
        order = tf.argsort(self.length(parse(window, self.schema)), stable=True)
        return tf.data.Dataset.from_tensor_slices(tf.gather(window, order)).batch(size).map(self._parse)


def without_autotuning(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """The autotuner's thread can miss the signal to stop, and freeing the iterator then waits for up to a minute."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)


def _shuffled(values: tf.Tensor, seed: Any) -> tf.Tensor:
    """Without a seed, as they are."""
    if seed is None:
        return values
    return tf.random.experimental.stateless_shuffle(values, tf.stack([tf.cast(seed, tf.int64), 0]))


def split_between_replicas(batch: Batch, replicas: int) -> tf.data.Dataset:
    """Split a batch with a row for each tumour evenly between replicas.

    A replica with no rows would turn batch normalisation's statistics to NaN, so a short batch is filled up with
    repeated rows whose `weight` is 0.
    """
    count = tf.shape(batch["label"])[0]
    places = tf.reshape(tf.range((count + replicas - 1) // replicas * replicas), (replicas, -1))
    shares = {name: tf.gather(values, places % count) for name, values in batch.items()}
    shares["weight"] *= tf.cast(places < count, tf.float32)
    return tf.data.Dataset.from_tensor_slices(shares)
