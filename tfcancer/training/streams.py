"""What a network is fed: the endless training stream, and single passes for scoring."""

import os
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.errors import UserError
from tfcancer.models.family import Family
from tfcancer.models.random import Purpose, RandomGenerator
from tfcancer.shards.pipeline import Source, deal
from tfcancer.shards.schema import Batch
from tfcancer.shards.store import write_records
from tfcancer.training.devices import Devices
from tfcancer.training.splits import Fold

FOREVER = 1 << 30
# What calibration reads of a scored tumour.
CALIBRATED = ("row", "label", "kind", "logits", "known_logit", "doubt", "source_logits", "sources_used")
FEEDING_THREADS = min(os.cpu_count() or 1, 16)


def encoded(family: Family[Any], source: Source, scratch: Path) -> Source:
    """The source after the family's encoder. That is kept on disk, so that memory does not grow with the cohort."""
    if (encoder := family.encoder) is None:
        return replace(source, length=family.length)
    size = ceil(source.wanted.sum() / len(source.files))
    scratch.mkdir(exist_ok=True)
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
    # A coarse label has the usual weight.
    weights = np.pad(weights, (0, max(source.labels.max() + 1 - len(weights), 0)), constant_values=1)

    def epoch(number: tf.Tensor) -> tf.data.Dataset:
        key = ((seed * where.workers + where.worker) << 16) + number + 1
        batches = own.batches(size * max((family.prediction_batch or size) // size, 1), key)
        return batches.enumerate().map(lambda step, batch: (tf.stack([key, step]), batch))

    def augmented(key: tf.Tensor, batch: Batch) -> Batch:
        return fed(family, batch, RandomGenerator(key, "training")) | {"weight": tf.gather(weights, batch["label"])}

    stream = (
        tf.data.Dataset.range(first_epoch, FOREVER).flat_map(epoch).map(augmented, num_parallel_calls=FEEDING_THREADS)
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
        """Each wanted tumour exactly once or, for a purpose, this many augmented copies of it."""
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
        return self._family.read(self._family.run(batch), batch) | {"row": batch["row"], "label": batch["label"]}


class Fitted:
    """A trained network, with the encoded tumours that it can score. `source` wants those that it was trained on."""

    def __init__(self, family: Family[Any], source: Source) -> None:
        self.family, self._source, self._scorer = family, source, Scorer(family)

    def learn_afterwards(self) -> None:
        family, source = self.family, self._source
        weights = family.settings.weights_of(family.classes, source.labels[source.wanted])
        family.tables = family.tables | family.learn_afterwards(lambda why: self._scorer.batches(source, why), weights)

    def score(self, rows: NDArray[np.bool_], purpose: Purpose | None = None, copies: int = 1) -> Batch:
        return self._scorer(self._scorer.batches(replace(self._source, wanted=rows), purpose, copies))

    def score_copies(self, fold: Fold, copies: int) -> Batch:
        """What calibration needs of a fold's validation tumours: as they are, and for an open-set family augmented."""
        purposes: tuple[Purpose | None, ...] = (None, "plain", "shifted") if self.family.open_set else (None,)
        parts = [self.score(fold.validation, purpose, copies) for purpose in purposes]
        scored = {name: np.concatenate([part[name] for part in parts]) for name in CALIBRATED if name in parts[0]}
        shifted = np.repeat([purpose == "shifted" for purpose in purposes], [len(part["row"]) for part in parts])
        masks = {"unknown": fold.unknown[scored["row"]], "new_study": fold.new_study[scored["row"]]}
        return scored | masks | {"shifted": shifted}
