"""Starting a network from an exported one."""

from typing import Any

from tfcancer.errors import UserError
from tfcancer.models.family import PER_CLASS, Family
from tfcancer.serving.saved import SavedModel


def inherit_weights(family: Family[Any], parent: SavedModel) -> None:
    """Copy the weights by name. A class that the parent knew keeps what it learned, and a new class starts afresh."""
    old_classes, values = parent.description.class_names, parent.weights()
    names = parent.description.weights or [weight.path for weight in family.network.weights]
    stored = dict(zip(names, values, strict=True))
    for weight in family.network.weights:
        if (value := stored.get(weight.path)) is None:
            continue
        if PER_CLASS in weight.path and weight.shape[:-1] == value.shape[:-1]:
            fresh = weight.numpy()
            for column, name in enumerate(family.classes):
                if name in old_classes:
                    fresh[..., column] = value[..., old_classes.index(name)]
            fresh[..., len(family.classes) :] = value[..., len(old_classes) :]
            value = fresh
        if weight.shape != value.shape:
            raise UserError(
                f"The settings change the architecture of {parent.folder}. Leave its widths and sizes alone."
            )
        weight.assign(value.astype(weight.dtype))
