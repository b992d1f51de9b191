"""What a network is fed in training: tumours that are encoded once, and augmented afresh in each epoch."""

import os
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.errors import UserError
from tfcancer.models.family import Family
from tfcancer.models.random import RandomGenerator
from tfcancer.shards.pipeline import Source, split_between_replicas, without_autotuning
from tfcancer.shards.schema import Batch
from tfcancer.shards.store import write_records
from tfcancer.training.devices import Devices

# The stream never runs out, because the loop counts the steps.
MOST_EPOCHS = 1 << 30
FEEDING_THREADS = min(os.cpu_count() or 1, 16)


def encoded(family: Family[Any], source: Source, scratch: Path) -> Source:
    """The source after the family's encoder. That is kept in `scratch`, so memory does not grow with the cohort."""
    if (encoder := family.encoder) is None:
        return replace(source, length=family.length)
    size = ceil(source.wanted.sum() / len(source.files))
    scratch.mkdir(exist_ok=True)
    batches = source.batches(size).map(lambda batch: encoder.encode(batch) | {"row": batch["row"]}).prefetch(1)
    files = write_records(scratch, batches.as_numpy_iterator(), encoder.schema)
    return replace(source, files=files, schema=encoder.schema, length=family.length)


def fed(family: Family[Any], batch: Batch, random: RandomGenerator | None) -> Batch:
    """The network's inputs for an encoded batch, with each tumour's `row` and `label`."""
    return family.feed(batch, random) | {"row": batch["row"], "label": batch["label"]}


def training_stream(
    family: Family[Any], source: Source, hardware: Devices, first_epoch: int, seed: int
) -> tf.data.Dataset:
    """This worker's share of every batch, as one element for each of its replicas.

    Args:
        family: augments the tumours and turns them into features.
        source: what `encoded` returned, with the training tumours selected.
        hardware: the devices, and this worker's place among them.
        first_epoch: counted from 0. A resumed run gets the batches that an unbroken one would.
        seed: the run's.
    """
    if len(source.files) < hardware.workers:
        raise UserError(
            f"{len(source.files)} shards cannot be shared by {hardware.workers} workers. Use fewer workers."
        )
    own = replace(source, files=source.files[hardware.worker :: hardware.workers])
    size = ceil(family.settings.batch_size / hardware.workers)
    weights = family.settings.weights_of(family.classes, source.labels[source.wanted])
    # A coarse label has the usual weight.
    weights = np.pad(weights, (0, max(source.labels.max() + 1 - len(weights), 0)), constant_values=1)

    def epoch(number: tf.Tensor) -> tf.data.Dataset:
        key = ((seed * hardware.workers + hardware.worker) << 16) + number + 1
        batches = own.batches(size * max((family.prediction_batch or size) // size, 1), key)
        return batches.enumerate().map(lambda step, batch: (tf.stack([key, step]), batch))

    def augmented(key: tf.Tensor, batch: Batch) -> Batch:
        return fed(family, batch, RandomGenerator(key, "training")) | {"weight": tf.gather(weights, batch["label"])}

    stream = (
        tf.data.Dataset.range(first_epoch, MOST_EPOCHS)
        .flat_map(epoch)
        .map(augmented, num_parallel_calls=FEEDING_THREADS)
    )
    stream = stream.flat_map(lambda batches: tf.data.Dataset.from_tensors(batches).rebatch(size))
    if hardware.local_replicas > 1:
        stream = stream.flat_map(lambda batch: split_between_replicas(batch, hardware.local_replicas))
    return without_autotuning(stream.prefetch(2 * hardware.local_replicas))
