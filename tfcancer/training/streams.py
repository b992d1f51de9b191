"""What a network is fed: the endless training stream, and single passes for scoring."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.errors import UserError
from tfcancer.models.family import Dice, Family
from tfcancer.shards.pipeline import Source, deal
from tfcancer.shards.schema import Batch
from tfcancer.shards.store import write_records
from tfcancer.training.devices import Devices

FOREVER = 1 << 30


def encoded(family: Family[Any], source: Source, scratch: Path) -> Source:
    """The source after the family's encoder. That is kept on disk, so that memory does not grow with the cohort."""
    if (encoder := family.encoder) is None:
        return replace(source, length=family.length)
    size = ceil(source.wanted.sum() / len(source.files))
    batches = source.batches(size).map(lambda batch: encoder.encode(batch) | {"row": batch["row"]}).prefetch(1)
    files = write_records(scratch, batches.as_numpy_iterator(), encoder.schema)
    return replace(source, files=files, schema=encoder.schema, length=family.length)


def fed(family: Family[Any], batch: Batch, dice: Dice | None) -> Batch:
    return family.feed(batch, dice) | {"row": batch["row"], "label": batch["label"]}


def training_stream(
    family: Family[Any], source: Source, where: Devices, first_epoch: int, seed: int
) -> tf.data.Dataset:
    """This worker's share of every batch from `first_epoch` on, as one element for each of its replicas."""
    if len(source.files) < where.workers:
        raise UserError(f"{len(source.files)} shards cannot be shared by {where.workers} workers. Use fewer workers.")
    own = replace(source, files=source.files[where.worker :: where.workers])
    size = ceil(family.settings.batch_size / where.workers)
    weights = _class_weights(family, source.labels[source.wanted])

    def epoch(number: tf.Tensor) -> tf.data.Dataset:
        key = ((seed * where.workers + where.worker) << 16) + number + 1
        return own.batches(size, key).enumerate().map(lambda step, batch: (tf.stack([key, step]), batch))

    def altered(key: tf.Tensor, batch: Batch) -> Batch:
        return fed(family, batch, Dice(key, training=True)) | {"weight": tf.gather(weights, batch["label"])}

    stream = tf.data.Dataset.range(first_epoch, FOREVER).flat_map(epoch).map(altered, num_parallel_calls=2)
    if where.local_replicas > 1:
        stream = stream.flat_map(lambda batch: deal(batch, where.local_replicas))
    return stream.prefetch(2 * where.local_replicas)


def _class_weights(family: Family[Any], labels: NDArray[np.int32]) -> NDArray[np.float32]:
    given = family.settings.class_weights
    counts = np.bincount(labels, minlength=len(family.classes) + 1)
    if given == "balanced":
        return (len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1)).astype(np.float32)
    named = {} if given == "none" else given
    if unknown := sorted(set(named) - set(family.classes)):
        raise UserError(f"class_weights names {', '.join(unknown)}. Choose from {', '.join(family.classes)}.")
    return np.array([*(named.get(name, 1) for name in family.classes), 1], np.float32)


class Scorer:
    """Runs a network, without training it, over each wanted tumour exactly once."""

    def __init__(self, family: Family[Any]) -> None:
        self._family = family
        self._passes: dict[tuple[int, int], tuple[Source, tf.data.Dataset]] = {}
        self._score = tf.function(self._score_batch, reduce_retracing=True, autograph=False)

    def __call__(self, source: Source, altered_copies: int = 0) -> Batch:
        """What the family reads off its network, with `row` and `label`, as numpy arrays."""
        parts = list(self._parts(source, altered_copies))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _parts(self, source: Source, copies: int) -> Iterator[Batch]:
        if (id(source), copies) not in self._passes:
            self._passes[id(source), copies] = source, self._pass(source, copies)
        for batch in self._passes[id(source), copies][1]:
            yield {name: values.numpy() for name, values in self._score(batch).items()}

    def _pass(self, source: Source, copies: int) -> tf.data.Dataset:
        family = self._family
        batches = source.batches(family.prediction_batch or family.settings.batch_size)
        if not copies:
            return batches.map(lambda batch: fed(family, batch, None)).prefetch(1)
        numbered = batches.repeat(copies).enumerate()
        return numbered.map(lambda step, batch: fed(family, batch, Dice(tf.stack([0, step]), training=False))).prefetch(1)

    def _score_batch(self, batch: Batch) -> Batch:
        reading = self._family.read(self._family.run(batch), batch)
        return reading | {"row": batch["row"], "label": batch["label"]}
