"""What a user asks of a training run, checked before any work starts."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.models import family_named
from tfcancer.models.family import Family, TrainingSet
from tfcancer.models.settings import Settings
from tfcancer.serving.patients import UnknownPatientsError, was_trained_on
from tfcancer.serving.saved import SavedModel
from tfcancer.shards.pipeline import Source
from tfcancer.shards.store import Shards
from tfcancer.storage.formats import Tables
from tfcancer.training.classes import corresponding_classes, names_types
from tfcancer.training.fine_tuning.parent import Parent
from tfcancer.training.splits import Split, split


@dataclass(frozen=True)
class Plan:
    """What to train, and on which tumours.

    Attributes:
        model: the family.
        preset: its settings.
        config: a file of settings that replace the preset's.
        overrides: further ones, which replace those.
        label: the sample table's column to learn.
        classes: the classes to keep. `["packaged"]` is those of the packaged types that the cohort has.
        test_folds: values of the column `fold` to hold out and test on.
        seed: sets the split, the first weights, the order and the augmentation.
        start_from: an export to fine-tune. Its family, architecture, tables and classes stay.
    """

    model: str = "fusion"
    preset: str = "default"
    config: Path | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    label: str = "cancer_type"
    classes: Sequence[str] = ()
    test_folds: Sequence[str | int] = ()
    seed: int = 0
    start_from: SavedModel | None = None

    @property
    def family_name(self) -> str:
        return self.start_from.description.family if self.start_from else self.model

    @property
    def family(self) -> type[Family[Any]]:
        return family_named(self.family_name)

    @cached_property
    def parent(self) -> Parent | None:
        return Parent(self.start_from) if self.start_from else None

    @cached_property
    def settings(self) -> Settings:
        presets = self.family.presets
        if self.preset not in presets:
            raise UserError(f"{self.family_name} has no preset {self.preset!r}. Choose from {', '.join(presets)}.")
        settings = presets[self.preset]
        if self.parent:
            settings = self._for_fine_tuning(self.parent.settings, settings)
        if self.config:
            settings = settings.changed(_read_config(self.config), self.config)
        return settings.changed(self.overrides)

    def _for_fine_tuning(self, parent: Settings, preset: Settings) -> Settings:
        """The parent's architecture, with the preset's training.

        The preset's epochs and learning rate shrink by the factors by which fine-tuning shrinks the default's.
        """
        default, tuning = self.family.presets["default"], dict(self.family.fine_tuning)
        scales = {
            name: tuning.get(name, getattr(default, name)) / getattr(default, name)
            for name in ("epochs", "learning_rate")
        }
        tuning |= {"epochs": ceil(preset.epochs * scales["epochs"]), "steps": preset.steps}
        tuning["learning_rate"] = preset.learning_rate * scales["learning_rate"]
        return parent.changed(preset.model_dump(include=set(Settings.model_fields)) | tuning)

    def inherited_classes(self, samples: pd.DataFrame) -> list[str]:
        """The parent's classes, unless the label is another column than it learned and names no tumour types."""
        if not self.parent:
            return []
        names = self.parent.description.class_names
        asks_the_same = self.label == self.parent.description.label or names_types(samples, self.label, names)
        return names if asks_the_same else []

    def seen(self, samples: pd.DataFrame) -> NDArray[np.bool_] | None:
        """The rows that the parent was trained on, or None if that cannot be told."""
        try:
            return was_trained_on(self.start_from.folder, samples) if self.start_from else np.zeros(len(samples), bool)
        except UnknownPatientsError:
            return None

    def split(self, samples: pd.DataFrame) -> Split:
        """Read a sample table's labels, and divide its rows as this plan asks."""
        share, open_set = self.settings.validation_share, self.family.open_set
        inherited, seen = self.inherited_classes(samples), self.seen(samples)
        classes = self.classes
        # The classes that the parent dropped stay dropped.
        if self.start_from and not classes and inherited[len(named := self.start_from.description.class_names) :]:
            classes = split(samples, self.label, (), self.test_folds, share, self.seed, open_set, named, seen).classes
        parts = split(samples, self.label, classes, self.test_folds, share, self.seed, open_set, inherited, seen)
        if self.start_from and seen is None:
            note = (
                f"It cannot be told which patients {self.start_from.folder} was trained on. If any are in this cohort, "
                "the accuracy below is too high. No threshold is lowered on their account."
            )
            return replace(parts, notes=(*parts.notes, note))
        return parts

    def class_mapping(self, parts: Split) -> NDArray[np.float64]:
        """A matrix of the parent's outcomes by the new model's: the share of each that goes to each.

        The outcomes are the classes, and for an open-set family OTHER after them.
        """
        assert self.parent is not None
        names, other = self.parent.description.class_names, int(self.family.open_set)
        shares = np.zeros((len(names) + other, len(parts.classes) + other))
        if parts.inherits:
            for place, targets in enumerate(corresponding_classes(names, parts.classes).values()):
                shares[place, [parts.classes.index(name) for name in targets]] = 1 / len(targets)
            shares[len(names) :, len(parts.classes) :] = 1
        return shares

    def source(self, shards: Shards, parts: Split, wanted: NDArray[np.bool_]) -> Source:
        """These rows of the shards, with the fields of today's records."""
        schema = self.family.schema(shards.tables)
        if any(name not in shards.manifest.fields and not one.optional for name, one in schema.items()):
            raise UserError(f"These shards are for {shards.manifest.family}. Prepare others for {self.family_name}.")
        return Source(shards.files, schema, wanted, parts.labels)

    def tables(self, shards: Shards, parts: Split, training: NDArray[np.bool_]) -> Tables:
        """The shards' tables, or the parent's, with what the family learns from the `training` rows."""
        inherited: Tables = {}
        if self.parent:
            tables, shares = self.parent.tables, self.class_mapping(parts)[: len(self.parent.description.classes)]
            if not all(np.array_equal(tables.get(name, ()), one) for name, one in shards.tables.items()):
                raise UserError(
                    f"These shards have other genes or maps than {self.parent.model.folder}. Train from the files."
                )
            inherited = self.family.handed_down(tables, np.where(shares.max(1) == 1, shares.argmax(1), -1))
        tumours = TrainingSet(self.source(shards, parts, training), shards.samples, parts.classes, parts.label_sets)
        return shards.tables | self.family.learn(self.settings, tumours, inherited)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text("utf-8-sig")
        # JSON is a subset of YAML.
        changes = tomllib.loads(text) if path.suffix == ".toml" else yaml.safe_load(text)
    except (tomllib.TOMLDecodeError, yaml.YAMLError, UnicodeDecodeError) as error:
        raise UserError(
            f"{path} is not valid {'TOML' if path.suffix == '.toml' else 'YAML or JSON'}: {error}"
        ) from error
    if not isinstance(changes, dict):
        raise UserError(f"{path} holds no settings. Write them like `batch_size: 32`, or name the file *.toml.")
    return changes
