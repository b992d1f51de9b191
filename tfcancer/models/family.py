"""What a model family must say for `prepare`, `train`, export and `predict` to work with it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import keras, tf
from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.genome.contacts import ContactMap
from tfcancer.models.random import Purpose, RandomGenerator
from tfcancer.models.settings import Settings
from tfcancer.shards.pipeline import Source
from tfcancer.shards.schema import Batch, Schema
from tfcancer.storage.formats import Tables

OwnSettings = TypeVar("OwnSettings", bound=Settings)

# In the name of a layer whose weights' last axis runs over the classes, so that fine-tuning can match them by name.
PER_CLASS = "per_class"
# Starts the name of a table that only training reads, and that is not exported.
TRAINING_ONLY = "training_"
# How many tumours are read at once in a pass that only counts, as for a vocabulary.
SURVEY_BATCH = 1024


class Kind(NamedTuple):
    """A kind of input, which is calibrated by itself: the inputs that are present, and the assay of the mutations.

    A kind that training knows only from simulation takes the calibration of its `stand_in`, which comes before it.
    """

    name: str
    assay: str = ""
    inputs: tuple[str, ...] = ()
    stand_in: "Kind | None" = None


@dataclass(frozen=True)
class Encoder:
    """Layers whose output is the same in every epoch, so that training computes it once."""

    schema: Schema
    encode: Callable[[Batch], Batch]


@dataclass(frozen=True)
class TrainingSet:
    """The tumours that a family may learn its vocabularies from.

    Attributes:
        source: their records and labels. Only its `wanted` rows are training tumours.
        samples: the whole sample table, which a batch's `row` indexes.
        classes: the classes' names. The label after the last is OTHER, and those beyond it are coarse labels.
        label_sets: a labels-by-outcomes matrix: which of the classes and OTHER each label allows.
    """

    source: Source
    samples: pd.DataFrame
    classes: Sequence[str]
    label_sets: NDArray[np.bool_]

    def batches(self, fields: Schema) -> Iterable[Batch]:
        """One pass, with these fields, `row` and `label`."""
        batches: Iterable[Batch] = replace(self.source, schema=fields).batches(SURVEY_BATCH).prefetch(1)
        return batches


class Family(ABC, Generic[OwnSettings]):
    """The class says what a record holds. An instance is one network, with its input layers.

    A batch flows: `records` -> `encoder` -> `feed` -> `network` -> `read`. All but the first are inside the export.
    What `feed` returns is called `fed`. The network's outcomes are the classes, and for an open-set family OTHER.

    Args:
        settings: a preset, with the user's changes.
        tables: what `reference` and `learn` returned.
        classes: the names of the network's outputs.
    """

    presets: ClassVar[Mapping[str, Settings]]
    # What fine-tuning changes in the default preset.
    fine_tuning: ClassVar[Mapping[str, Any]] = {"learning_rate": 3e-4}
    # What a tumour must have for the family to say anything about it, in words.
    needs: ClassVar[str]
    kinds: ClassVar[tuple[Kind, ...]]
    # Whether `reference` makes use of the user's genes and Hi-C maps.
    takes_maps: ClassVar[bool] = False
    # The tables that `records` and the report read, which a client of TF Serving is therefore sent.
    client_tables: ClassVar[tuple[str, ...]] = ()
    # Whether the family is meant for other laboratories' tumours. It then also trains on OTHER tumours and coarse
    # labels, and is calibrated on augmented validation tumours.
    open_set: ClassVar[bool] = False
    # How many tumours to pass through `feed` at once, where one training batch would be wastefully few.
    prediction_batch: ClassVar[int | None] = None

    network: keras.Model
    encoder: Encoder | None = None
    # Each tumour's length in a batch, for a family that pads its batches.
    length: Callable[[Batch], tf.Tensor] | None = None

    def __init__(self, settings: OwnSettings, tables: Tables, classes: Sequence[str]) -> None:
        self.settings, self.tables, self.classes = settings, tables, list(classes)

    @classmethod
    def for_export(cls, settings: OwnSettings, tables: Tables, classes: Sequence[str]) -> Self:
        """An instance that will be given trained weights, and is never trained itself."""
        return cls(settings, tables, classes)

    def for_training(self) -> Self:
        """A twin with a new network to train, made under the current strategy and precision."""
        return type(self)(self.settings, self.tables, self.classes)

    @property
    def input_names(self) -> list[str]:
        """The named inputs that this network reads, which its export declares."""
        return list(self.kinds[0].inputs)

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
    def usable(cls, cohort: Cohort, inputs: Sequence[str] = ()) -> NDArray[np.bool_]:
        """Which tumours have what the family needs, or what an export that declares these `inputs` does."""

    @classmethod
    @abstractmethod
    def records(cls, cohort: Cohort, tables: Tables, inputs: Sequence[str] = ()) -> Batch:
        """The cohort as numpy arrays that follow `schema`, for an export with these `inputs`. Strings are bytes."""

    @classmethod
    def learn(cls, settings: OwnSettings, training: TrainingSet, inherited: Tables) -> Tables:
        """Tables counted from the training tumours before the network is built, such as a vocabulary.

        `inherited` has the tables of the model that is being fine-tuned, if any. They are among those returned.
        """
        return inherited

    @classmethod
    def handed_down(cls, tables: Tables, places: NDArray[Any]) -> Tables:
        """What a fine-tuned model inherits of an export's tables. `places` has each class's new number, or -1."""
        return tables

    @classmethod
    def known_drivers(cls, tables: Tables) -> pd.DataFrame | None:
        """The drivers that a model with these tables knows, for fine-tuning's `TumourGenerator`."""
        return None

    def learn_afterwards(self, one_pass: Callable[[Purpose], Iterable[Batch]], class_weights: NDArray[Any]) -> Tables:
        """Further tables, once the network is trained. `copy` feeds the training tumours once, augmented."""
        return {}

    def feed(self, batch: Batch, random: RandomGenerator | None = None) -> Batch:
        """The network's inputs, with a row for each tumour. With `random`, the tumours are augmented."""
        return {name: batch[name] for name in self.network.input}

    def run(self, fed: Batch, training: bool = False) -> Any:
        """The network's outputs."""
        return self.network({name: fed[name] for name in self.network.input}, training=training)

    def classifier(self) -> keras.Model:
        """The network as a model that gives each class's logit, and so trains with Keras' own `fit`."""
        return self.network

    def weight_decay(self, weight: keras.Variable) -> float:
        """How fast one of the network's weights decays. Only kernels do."""
        return self.settings.weight_decay if weight.name.endswith("kernel") else 0

    def answers(self, outputs: Any, fed: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """Every answer that fine-tuning trains: logits as tumours by answers by outcomes, and their weights."""
        return outputs[:, None], tf.ones_like(outputs[:, :1])

    def loss(self, outputs: Any, fed: Batch) -> tf.Tensor:
        """Each tumour's loss."""
        truth = tf.one_hot(fed["label"], len(self.classes))
        return keras.losses.categorical_crossentropy(truth, outputs, True, self.settings.label_smoothing)

    def read(self, outputs: Any, fed: Batch) -> Batch:
        """`logits`, and each tumour's `kind` as an index of `kinds`.

        An open-set family adds `known_logit`: the log-odds that the tumour is of one of the classes. Whatever else is
        returned becomes an output of the export, with `logits` in a name turned to calibrated `probabilities`.
        """
        return {"logits": outputs, "kind": tf.zeros_like(outputs[:, 0], tf.int32)}
