"""Starting a network from an exported one."""

from typing import Any

from tfcancer.errors import UserError
from tfcancer.models.family import PER_CLASS, Family
from tfcancer.serving.saved import SavedModel


def inherit_weights(family: Family[Any], parent: SavedModel) -> None:
    """Copy every weight. A class that the parent knew keeps what it learned, and a new class starts afresh."""
    old_classes, weights, values = parent.description.class_names, family.network.weights, parent.weights()
    mismatch = UserError(f"The settings change the architecture of {parent.folder}. Leave its widths and sizes alone.")
    if len(weights) != len(values):
        raise mismatch
    for weight, value in zip(weights, values, strict=True):
        if PER_CLASS in weight.path and weight.shape[:-1] == value.shape[:-1]:
            fresh = weight.numpy()
            for column, name in enumerate(family.classes):
                if name in old_classes:
                    fresh[..., column] = value[..., old_classes.index(name)]
            fresh[..., len(family.classes) :] = value[..., len(old_classes) :]
            value = fresh
        if weight.shape != value.shape:
            raise mismatch
        weight.assign(value)
