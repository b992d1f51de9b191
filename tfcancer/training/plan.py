"""What a user asks of a training run, checked before any work starts."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from tfcancer.errors import UserError
from tfcancer.models import family_named
from tfcancer.models.family import Family
from tfcancer.models.settings import Settings
from tfcancer.serving.saved import SavedModel
from tfcancer.shards.pipeline import Source
from tfcancer.shards.store import Shards
from tfcancer.storage.formats import Tables
from tfcancer.training.splits import Split, split


@dataclass(frozen=True)
class Plan:
    """`config` is a file of settings and `overrides` are further ones; both replace the preset's. With `start_from`,
    that export is fine-tuned: its family, architecture and tables stay."""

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
    def settings(self) -> Settings:
        presets = self.family.presets
        if self.preset not in presets:
            raise UserError(f"{self.family_name} has no preset {self.preset!r}. Choose from {', '.join(presets)}.")
        settings = presets[self.preset]
        if self.start_from:
            inherited = self.start_from.description.settings | {"class_weights": settings.class_weights}
            settings = settings.changed(inherited).changed(self.family.fine_tuning)
        if self.config:
            settings = settings.changed(_read_config(self.config), self.config)
        return settings.changed(self.overrides)

    def split(self, samples: pd.DataFrame) -> Split:
        share, with_other = self.settings.validation_share, self.family.learns_other
        return split(samples, self.label, self.classes, self.test_folds, share, self.seed, with_other)

    def tables(self, shards: Shards, training: Source, classes: Sequence[str]) -> Tables:
        """The shards' tables with what the family learns from the training tumours, or else the parent's."""
        if self.start_from is None:
            return shards.tables | self.family.learn(self.settings, training.batches(1024).prefetch(1), classes)
        tables = self.start_from.tables()
        if not all(np.array_equal(tables.get(name, ()), table) for name, table in shards.tables.items()):
            raise UserError(
                f"These shards have other genes or maps than {self.start_from.folder}. Train from the files."
            )
        return tables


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
