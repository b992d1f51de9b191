"""Starting a network from an exported one. Weights load by name."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import keras
from tfcancer.errors import UserError
from tfcancer.models import family_named
from tfcancer.models.family import PER_CLASS, Family
from tfcancer.models.settings import Settings
from tfcancer.serving.description import Description
from tfcancer.serving.saved import SavedModel
from tfcancer.storage.formats import Tables
from tfcancer.storage.migrations import named_fusion_weights, upgraded_tables
from tfcancer.training.fine_tuning.narrowing import whole_description


@dataclass(frozen=True)
class Parent:
    """An export of any format, in today's terms."""

    model: SavedModel

    @cached_property
    def _stored(self) -> Tables:
        return upgraded_tables(self.model.tables())

    @cached_property
    def description(self) -> Description:
        """With every class that its network tells apart, also those that `--classes` dropped."""
        return whole_description(self.model.description, self._stored)[0]

    @cached_property
    def tables(self) -> Tables:
        return whole_description(self.model.description, self._stored)[1]

    @property
    def settings(self) -> Settings:
        return family_named(self.description.family).presets["default"].changed(self.description.settings)

    @cached_property
    def checksum(self) -> str:
        """Tells apart two parents of one name."""
        digest = sha256(self.description.model_dump_json().encode())
        for value in self.model.weights():
            digest.update(value.tobytes())
        return digest.hexdigest()

    def rebuilt(self, tables: Tables | None = None) -> Family[Any]:
        """The parent's network. It answers as its export does, except that it has no boosted trees.

        Args:
            tables: in place of its own. An input or a block of features that the parent lacked has no effect.
        """
        description, settings = self.description, self.settings
        if "boosting_rounds" in description.settings:
            settings = settings.changed({"boosting_rounds": 0})
        family = family_named(description.family)(settings, tables or self.tables, description.class_names)
        values, weights = self.model.weights(), family.network.weights
        if description.format == 1 and description.family == "fusion":
            stored = named_fusion_weights(values, self.tables, description.settings)
        else:
            # Format 1 has no names, but the other families' networks have kept their order.
            stored = dict(zip(description.weights or [weight.path for weight in weights], values, strict=True))
        layers = {_layer_of(name) for name in stored}
        for weight in weights:
            if weight.path in stored:
                weight.assign(stored[weight.path].astype(weight.dtype))
            elif _layer_of(weight.path) in layers:
                # A new block of an inherited layer starts at zero, and so changes no answer. A wholly new layer
                # keeps its random weights, so that it can learn.
                weight.assign(np.zeros(weight.shape, weight.dtype))
        return family


def _layer_of(path: str) -> str:
    return path.rpartition("/")[0]


def inherit_weights(child: keras.Model, parent: keras.Model, class_mapping: NDArray[Any], source: object) -> None:
    """Copy a rebuilt parent's weights.

    Args:
        child: the network to fine-tune.
        parent: the parent's.
        class_mapping: the parent's outcomes by the child's: the share of each that goes to each.
        source: names the parent in an error.
    """
    stored = {weight.path: weight.numpy() for weight in parent.weights}
    # A new class starts as the average class. That is far behind the likeliest, and so changes no answer.
    sources = np.where(class_mapping.any(0), class_mapping, 1)
    for weight in child.weights:
        value = stored.pop(weight.path, np.zeros(0))
        if PER_CLASS in weight.path and value.size:
            value = value @ (sources / sources.sum(0)) if class_mapping.any() else weight.numpy()
        if value.shape != tuple(weight.shape):
            stored[weight.path] = value
            break
        weight.assign(value.astype(weight.dtype))
    if stored:
        raise UserError(f"The settings change the architecture of {source}. Leave its widths and sizes alone.")
