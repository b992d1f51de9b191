"""What an export says about itself, and where it is found. Never imports TensorFlow."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tfcancer.errors import UserError
from tfcancer.storage.formats import Header

# TF Serving ignores this folder of a SavedModel.
DESCRIPTION, TABLES = (Path("assets.extra", name) for name in ("tfcancer.json", "tables.npz"))
CONFIDENCE_EDGES = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 1.001)

PACKAGE = Path(__file__).parent.parent


class Calibration(BaseModel):
    """For one kind of input. `calls` and `right` count held-out predictions between CONFIDENCE_EDGES."""

    kind: str
    temperature: float
    threshold: float
    tumours: int
    calls: list[int]
    right: list[int]


class ClassSummary(BaseModel):
    """Each training tumour of the class had `weight` in the loss. `only_sex` is set if all were of one sex."""

    name: str
    tumours: int
    weight: float
    only_sex: str = ""


class Description(Header):
    label: str
    classes: list[ClassSummary]
    settings: dict[str, Any]
    seed: int
    simulated: bool = False
    calibration: list[Calibration]
    client_tables: dict[str, list[Any]]

    @property
    def class_names(self) -> list[str]:
        return [summary.name for summary in self.classes]


def shipped_model() -> Path:
    """A wheel holds it inside the package, and a checkout beside it."""
    installed = PACKAGE / "saved_models" / "pancancer"
    return installed if installed.exists() else PACKAGE.parent / "saved_models" / "pancancer"


def versions(folder: Path) -> list[int]:
    return sorted(int(entry.name) for entry in folder.glob("[0-9]*") if entry.name.isdecimal())


def find_export(folder: str | Path | None) -> Path:
    """The SavedModel in `folder`, or its newest version. Without one, or by its name, the shipped model."""
    shipped = folder is None or (str(folder) == "pancancer" and not Path(folder).exists())
    folder = shipped_model() if folder is None or shipped else Path(folder)
    if not (folder / DESCRIPTION).exists() and versions(folder):
        folder = folder / str(versions(folder)[-1])
    if not (folder / DESCRIPTION).exists():
        raise UserError(f"{folder} holds no exported model. Name the folder that `tfcancer train --out` wrote.")
    return folder


def read_description(export: Path) -> Description:
    return Description.parse((export / DESCRIPTION).read_bytes(), export / DESCRIPTION)
