"""What an input of the fusion model must say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.models.family import TrainingSet
from tfcancer.models.fusion.inputs.events import ClientTables, Event
from tfcancer.models.fusion.layers import Blocks, Member
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.random import RandomGenerator
from tfcancer.shards.schema import Batch, Schema
from tfcancer.storage.formats import Tables


class Input(ABC):
    """One named input, from its fields in a record to the features that the network reads.

    A batch flows: `records` -> `encode` -> `unpack` -> `augment` -> `features`. Inputs take their turns in the order
    of `INPUTS`, so each may read what an earlier one left in the batch. `random` is None outside training and
    calibration, and `tumours` is the encoded batch.

    Args:
        tables: the territory, and what each input's `learn` returned.
        settings: the run's settings.
    """

    name: ClassVar[str]
    # Its fields in a record and in a request. A new one must be `optional`, so that earlier shards still train.
    fields: ClassVar[Schema] = {}
    # Its tables that the report reads, and what it adds to the export's outputs from its `features`.
    client_tables: ClassVar[tuple[str, ...]] = ()
    outputs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        self.tables, self.settings = tables, settings

    @classmethod
    @abstractmethod
    def records(cls, cohort: Cohort) -> Batch:
        """The cohort's values of `fields`, as numpy arrays. Strings are bytes."""

    @classmethod
    def found_in(cls, cohort: Cohort) -> NDArray[np.bool_]:
        """Which tumours have enough of this input to be given an answer."""
        return np.zeros(len(cohort), bool)

    @classmethod
    @abstractmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        """Count this input's vocabulary, before the network is built.

        Args:
            training: the tumours to count in.
            tables: the territory, and what earlier inputs learned.
            settings: the run's settings.

        Returns:
            Its own tables, or None if the training tumours lack this input. The model then does not take it.
        """

    @property
    def encoded_fields(self) -> Schema:
        """What `encode` returns."""
        return {}

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        """Records in the model's own terms, given what earlier inputs `encoded`. Training does this only once."""
        return {}

    def unpack(self, tumours: Batch) -> None:  # noqa: B027
        """Put the encoded batch into the form that `augment` and `features` work on."""

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:  # noqa: B027
        """Alter the batch in place, as far as `random.purpose` asks."""

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        """Arrays with a row for each tumour: `has_<name>`, and the network's blocks, named `<name>.<block>`.

        Weights load by a block's name, so a block whose meaning changes must get a new one.
        """
        return {}

    @staticmethod
    def events(cohort: Cohort, tables: ClientTables) -> Iterable[Event]:
        """What a report can list of this input, and take away to weigh it. `tables` are the export's client tables."""
        return ()

    def named(self, present: Any, blocks: Blocks) -> Batch:
        """What `features` returns, from whether each tumour has the input and the blocks by their short names."""
        filled = {f"{self.name}.{name}": values for name, values in blocks.items() if values.shape[1]}
        return filled | {f"has_{self.name}": present}


class Measurement(Input):
    """Something measured in the tumour's genome. It has a branch of the network.

    Its `features` also say whether it holds any finding at all (`<name>_measured`), and whether one of them is unlike
    a normal sample (`<name>_abnormal`).
    """

    # Which of `views.SOURCES` it belongs to.
    source: ClassVar[str]
    # Calibration needs every kind of input, so it hides this one from this share of its augmented tumours.
    hidden_in_calibration: ClassVar[float] = 0.25
    # Its blocks that are nearly all zeros. They are multiplied as sparse matrices, and their weights decay faster.
    sparse_blocks: ClassVar[tuple[str, ...]] = ()

    def evidence(self, blocks: Blocks) -> Blocks:
        """Those of its blocks from which the type is told. Any others serve only its `quality_flags`."""
        return blocks

    def branch(self, blocks: Blocks, member: Member) -> Any:
        """The layers from its `evidence` to the vector that the head reads."""
        return member.small_branch(blocks, self.name)

    def quality_flags(self, blocks: Blocks, member: Member) -> dict[str, Any]:
        """Further outputs of the network: logits that the data is at fault."""
        return {}

    def findings(self, measured: Any, abnormal: Any) -> Batch:
        """What `features` returns as `<name>_measured` and `<name>_abnormal`, each a flag for each tumour."""
        return {f"{self.name}_measured": measured, f"{self.name}_abnormal": abnormal}


class Detail(Input):
    """Something known of the patient. Each of its blocks adds straight to the logits."""

    # Whether merely having it must favour no type. It otherwise would, since only some types' studies record it.
    is_neutral: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def known(cls, samples: pd.DataFrame) -> NDArray[np.bool_]:
        """For which rows of a sample table it is given."""

    @classmethod
    def simulated_for(cls) -> tuple[str, ...]:
        """The classes for which `augment` makes values up."""
        return ()

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        return {} if cls.known(training.samples)[training.source.wanted].any() else None
