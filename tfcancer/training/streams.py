"""What a network is fed: the endless training stream, and single passes for scoring."""

import os
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.errors import UserError
from tfcancer.models.family import Family
from tfcancer.models.random import Purpose, RandomGenerator
from tfcancer.shards.pipeline import Source, deal
from tfcancer.shards.schema import Batch
from tfcancer.shards.store import write_records
from tfcancer.training.devices import Devices

FOREVER = 1 << 30
FEEDING_THREADS = min(os.cpu_count() or 1, 16)


def encoded(family: Family[Any], source: Source, scratch: Path) -> Source:
    """The source after the family's encoder. That is kept on disk, so that memory does not grow with the cohort."""
    if (encoder := family.encoder) is None:
        return replace(source, length=family.length)
    size = ceil(source.wanted.sum() / len(source.files))
    batches = source.batches(size).map(lambda batch: encoder.encode(batch) | {"row": batch["row"]}).prefetch(1)
    files = write_records(scratch, batches.as_numpy_iterator(), encoder.schema)
    return replace(source, files=files, schema=encoder.schema, length=family.length)


def fed(family: Family[Any], batch: Batch, random: RandomGenerator | None) -> Batch:
    return family.feed(batch, random) | {"row": batch["row"], "label": batch["label"]}


def training_stream(
    family: Family[Any], source: Source, where: Devices, first_epoch: int, seed: int
) -> tf.data.Dataset:
    """This worker's share of every batch from `first_epoch` on, as one element for each of its replicas."""
    if len(source.files) < where.workers:
        raise UserError(f"{len(source.files)} shards cannot be shared by {where.workers} workers. Use fewer workers.")
    own = replace(source, files=source.files[where.worker :: where.workers])
    size = ceil(family.settings.batch_size / where.workers)
    weights = family.settings.weights_of(family.classes, source.labels[source.wanted])

    def epoch(number: tf.Tensor) -> tf.data.Dataset:
        key = ((seed * where.workers + where.worker) << 16) + number + 1
        batches = own.batches(size * family.batches_fed_together, key)
        return batches.enumerate().map(lambda step, batch: (tf.stack([key, step]), batch))

    def altered(key: tf.Tensor, batch: Batch) -> Batch:
        return fed(family, batch, RandomGenerator(key, "training")) | {"weight": tf.gather(weights, batch["label"])}

    stream = (
        tf.data.Dataset.range(first_epoch, FOREVER).flat_map(epoch).map(altered, num_parallel_calls=FEEDING_THREADS)
    )
    stream = stream.flat_map(lambda batches: tf.data.Dataset.from_tensors(batches).rebatch(size))
    if where.local_replicas > 1:
        stream = stream.flat_map(lambda batch: deal(batch, where.local_replicas))
    return stream.prefetch(2 * where.local_replicas)


class Scorer:
    """Runs a network over tumours without training it."""

    def __init__(self, family: Family[Any]) -> None:
        self._family = family
        self._score = tf.function(self._score_batch, reduce_retracing=True, autograph=False)

    def batches(self, source: Source, purpose: Purpose | None = None, copies: int = 1) -> tf.data.Dataset:
        """Each wanted tumour exactly once or, for a purpose, this many altered copies of it."""
        family = self._family
        batches = source.batches(family.prediction_batch or family.settings.batch_size)
        if purpose is None:
            return batches.map(lambda batch: fed(family, batch, None)).prefetch(1)
        numbered = batches.repeat(copies).enumerate()
        return numbered.map(
            lambda step, batch: fed(family, batch, RandomGenerator(tf.stack([0, step]), purpose))
        ).prefetch(1)

    def __call__(self, batches: tf.data.Dataset) -> Batch:
        """What the family reads off its network, with `row` and `label`, as numpy arrays."""
        parts = [self._score(batch) for batch in batches]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _score_batch(self, batch: Batch) -> Batch:
        reading = self._family.read(self._family.run(batch), batch)
        return reading | {"row": batch["row"], "label": batch["label"]}
