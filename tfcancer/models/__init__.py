"""Model families. Adding one takes a module that defines a `Family`, and a row here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tfcancer.errors import UserError

if TYPE_CHECKING:
    from tfcancer.models.family import Family

FAMILIES = {
    "fusion": ("fusion", "Fusion"),
    "deepcna-2d": ("deepcna", "DeepCna2D"),
    "deepcna-1d": ("deepcna", "DeepCna1D"),
    "charcnn": ("charcnn.network", "CharCnn"),
    "alexnet": ("charcnn.image_nets", "AlexNet"),
    "resnet18": ("charcnn.image_nets", "ResNet18"),
    "resnet34": ("charcnn.image_nets", "ResNet34"),
}


def family_named(name: str) -> "type[Family[Any]]":
    if name not in FAMILIES:
        raise UserError(f"There is no model family {name!r}. Choose from {', '.join(FAMILIES)}.")
    module, attribute = FAMILIES[name]
    family: type[Family[Any]] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return family
