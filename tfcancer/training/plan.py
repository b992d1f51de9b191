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
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.models import family_named
from tfcancer.models.family import Family, TrainingSet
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
        share, open_set = self.settings.validation_share, self.family.open_set
        return split(samples, self.label, self.classes, self.test_folds, share, self.seed, open_set)

    def source(self, shards: Shards, parts: Split, wanted: NDArray[np.bool_]) -> Source:
        """These rows of the shards, with the fields of today's records."""
        schema = self.family.schema(shards.tables)
        if any(name not in shards.manifest.fields and not one.optional for name, one in schema.items()):
            raise UserError(f"These shards are for {shards.manifest.family}. Prepare others for {self.family_name}.")
        return Source(shards.files, schema, wanted, parts.labels)

    def tables(self, shards: Shards, parts: Split, training: NDArray[np.bool_]) -> Tables:
        """The shards' tables, or the parent's, with what the family learns from the `training` rows."""
        inherited = self.start_from.tables() if self.start_from else {}
        if self.start_from and not all(
            np.array_equal(inherited.get(name, ()), one) for name, one in shards.tables.items()
        ):
            raise UserError(
                f"These shards have other genes or maps than {self.start_from.folder}. Train from the files."
            )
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
