"""What a model family must say for `prepare`, `train`, export and `predict` to work with it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import keras, tf
from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.genome.contacts import ContactMap
from tfcancer.models.random import Purpose, RandomGenerator
from tfcancer.models.settings import Settings
from tfcancer.shards.schema import Batch, Schema
from tfcancer.storage.formats import Tables

OwnSettings = TypeVar("OwnSettings", bound=Settings)

# In the name of a layer whose weights' last axis runs over the classes, so that fine-tuning can match them by name.
PER_CLASS = "per_class"
TRAINING_ONLY = "training_"


@dataclass(frozen=True)
class Encoder:
    """Layers whose output is the same in every epoch, so that training computes it once."""

    schema: Schema
    encode: Callable[[Batch], Batch]


class Family(ABC, Generic[OwnSettings]):
    """The class says what a record holds. An instance is one network, with its input layers.

    A batch flows: `facts` -> `encoder` -> `feed` -> `network` -> `read`. All but the first are inside the export.
    """

    presets: ClassVar[Mapping[str, Settings]]
    fine_tuning: ClassVar[Mapping[str, Any]] = {"learning_rate": 3e-4}
    # What a tumour must have for the family to say anything about it, in words. Families with the same
    # needs store the same records, and so can share shards.
    needs: ClassVar[str]
    # Whether `reference` makes use of the user's genes and Hi-C maps.
    takes_maps: ClassVar[bool] = False
    # The tables that `facts` and the report read, which a client of TF Serving is therefore sent.
    client_tables: ClassVar[tuple[str, ...]] = ()
    # Each kind of input is calibrated by itself, on the validation tumours or on this many copies of them.
    kinds: ClassVar[tuple[str, ...]]
    calibration_copies: ClassVar[int] = 0
    # In these kinds each confident call must be likely enough by itself, and not only on average with the others.
    kinds_judged_singly: ClassVar[tuple[str, ...]] = ()
    # Whether tumours labelled OTHER are trained on, as examples of no known type. Their label is the class count.
    learns_other: ClassVar[bool] = False
    # Reasons against a confident call. `read` may return `doubt`: 0, or a place among these counted from 1.
    doubts: ClassVar[tuple[str, ...]] = ()
    # Tumours a request, where the training batch's size would be wastefully small.
    prediction_batch: ClassVar[int | None] = None
    # Training feeds this many batches at a time, which pays where `feed` is many small operations.
    batches_fed_together: ClassVar[int] = 1

    network: keras.Model
    encoder: Encoder | None = None
    length: Callable[[Batch], tf.Tensor] | None = None

    def __init__(self, settings: OwnSettings, tables: Tables, classes: Sequence[str]) -> None:
        self.settings, self.tables, self.classes = settings, tables, list(classes)

    @classmethod
    def reference(cls, genes: pd.DataFrame | None, maps: Sequence[ContactMap]) -> Tables:
        """Tables that `prepare` fixes. They are made of annotation, never of the cohort."""
        if genes is not None or maps:
            raise UserError("Only the DeepCNA models take --hic and --genes. Leave them out, or choose one of those.")
        return {}

    @classmethod
    @abstractmethod
    def schema(cls, tables: Tables) -> Schema:
        """What a record holds, which is also what the export takes."""

    @classmethod
    @abstractmethod
    def usable(cls, cohort: Cohort) -> NDArray[np.bool_]:
        """Which tumours have what the family needs."""

    @classmethod
    @abstractmethod
    def facts(cls, cohort: Cohort, tables: Tables) -> Batch:
        """The cohort as numpy arrays that follow `schema`. Strings are bytes."""

    @classmethod
    def learn(cls, settings: OwnSettings, training: Iterable[Batch], classes: Sequence[str]) -> Tables:
        """Tables counted from the training tumours before the network is built, such as a vocabulary.

        Those whose names start with TRAINING_ONLY are not exported.
        """
        return {}

    def learn_afterwards(self, copy: Callable[[Purpose], Iterable[Batch]], class_weights: NDArray[Any]) -> Tables:
        """Further tables, once the network is trained. `copy` gives one fed pass over the training tumours."""
        return {}

    def feed(self, batch: Batch, random: RandomGenerator | None = None) -> Batch:
        """The network's inputs, with a row for each tumour. With `random`, the tumours are augmented."""
        return {name: batch[name] for name in self.network.input}

    def run(self, fed: Batch, training: bool = False) -> Any:
        return self.network({name: fed[name] for name in self.network.input}, training=training)

    def loss(self, outputs: Any, fed: Batch) -> tf.Tensor:
        """Each tumour's loss."""
        truth = tf.one_hot(fed["label"], len(self.classes))
        return keras.losses.categorical_crossentropy(truth, outputs, True, self.settings.label_smoothing)

    def read(self, outputs: Any, fed: Batch) -> Batch:
        """`logits`, `kind` (an index of `kinds`) and `familiarity` (the chance that the tumour is of a known type).

        Whatever else is returned becomes an output of the export too.
        """
        ones = tf.ones_like(outputs[:, 0])
        return {"logits": outputs, "kind": tf.zeros_like(ones, tf.int32), "familiarity": ones}
