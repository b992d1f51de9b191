"""Running a network over held-out tumours, to validate and to calibrate it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.models.family import Family
from tfcancer.models.random import Purpose, RandomGenerator
from tfcancer.shards.pipeline import Source
from tfcancer.shards.schema import Batch
from tfcancer.training.splits import Fold
from tfcancer.training.streams import fed

# What calibration reads of a scored tumour.
CALIBRATION_FIELDS = ("row", "label", "kind", "logits", "known_logit", "doubt", "source_logits", "sources_used")


class Scorer:
    """Runs a network over tumours without training it."""

    def __init__(self, family: Family[Any]) -> None:
        self._family = family
        self._score = tf.function(self._score_batch, reduce_retracing=True, autograph=False)

    def batches(self, source: Source, purpose: Purpose | None = None, repeats: int = 1) -> Iterator[Batch]:
        """Each wanted tumour exactly once or, for a purpose, this many times with fresh augmentation."""
        return self.fed(self.records(source), purpose, repeats)

    def records(self, source: Source) -> tf.data.Dataset:
        family = self._family
        return source.batches(family.prediction_batch or family.settings.batch_size)

    def fed(self, records: tf.data.Dataset, purpose: Purpose | None = None, repeats: int = 1) -> Iterator[Batch]:
        # The features are not part of the dataset, which would optimise their graph again for each pass.
        for step, batch in enumerate(records.repeat(repeats) if purpose else records):
            random = RandomGenerator(tf.constant([0, step], tf.int64), purpose) if purpose else None
            yield fed(self._family, batch, random)

    def __call__(self, batches: Iterable[Batch]) -> Batch:
        """What the family reads off its network, with `row` and `label`, as numpy arrays."""
        parts = [self._score(batch) for batch in batches]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _score_batch(self, batch: Batch) -> Batch:
        return self._family.read(self._family.run(batch), batch) | {"row": batch["row"], "label": batch["label"]}


class Fitted:
    """A trained network, with the encoded tumours that it can score. `source` selects its training tumours."""

    def __init__(self, family: Family[Any], source: Source) -> None:
        self.family, self._source, self._scorer = family, source, Scorer(family)

    def learn_afterwards(self) -> None:
        """Add the tables that the family learns from its trained network."""
        family, source = self.family, self._source
        weights = family.settings.weights_of(family.classes, source.labels[source.wanted])
        family.tables = family.tables | family.learn_afterwards(
            lambda purpose: self._scorer.batches(source, purpose), weights
        )

    def score(self, rows: NDArray[np.bool_], purpose: Purpose | None = None, repeats: int = 1) -> Batch:
        """What `Scorer` gives for some tumours.

        Args:
            rows: a mask over the sample table.
            purpose: how to augment them, if at all.
            repeats: how often to augment each.
        """
        return self._scorer(self._scorer.batches(replace(self._source, wanted=rows), purpose, repeats))

    def score_for_calibration(self, fold: Fold, repeats: int) -> Batch:
        """What calibration needs of a fold's validation tumours: as they are, and for an open-set family augmented."""
        purposes: tuple[Purpose | None, ...] = (None, "plain", "shifted") if self.family.open_set else (None,)
        parts = [self.score(fold.validation, purpose, repeats) for purpose in purposes]
        scored = {
            name: np.concatenate([part[name] for part in parts]) for name in CALIBRATION_FIELDS if name in parts[0]
        }
        shifted = np.repeat([purpose == "shifted" for purpose in purposes], [len(part["row"]) for part in parts])
        masks = {"unknown": fold.unknown[scored["row"]], "new_study": fold.new_study[scored["row"]]}
        return scored | masks | {"shifted": shifted}
