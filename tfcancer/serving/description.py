"""What an export says about itself, and where it is found. Never imports TensorFlow."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from tfcancer.cohort.taxonomy import full_name, group_of
from tfcancer.errors import UserError
from tfcancer.storage.formats import Header
from tfcancer.storage.migrations import upgraded_description

# TF Serving ignores this folder of a SavedModel.
DESCRIPTION, TABLES = (Path("assets.extra", name) for name in ("tfcancer.json", "tables.npz"))
DEFAULT_SIGNATURE, FULL_SIGNATURE = "serving_default", "all_inputs"
# The bands of probability in which held-out calls are counted, for the report's track record.
CONFIDENCE_EDGES = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 1.001)

PACKAGE = Path(__file__).parent.parent


class Calibration(BaseModel):
    """For one kind of input: the `inputs` that are present, and the `assay` of the mutations.

    Attributes:
        kind: its name in the predictions table.
        temperature: the logits are divided by it.
        threshold: a confident type needs its probability times the familiarity to reach this. Above 1 none does.
        group_threshold: the same for a group.
        shortlist_threshold: a type is on the shortlist from this probability on.
        shortlist_coverage: how often such a list held the true type of a held-out tumour.
        mismatch_threshold: a stated type is doubted below this probability.
        tumours: how many held-out tumours were of this kind.
        calls: held-out predictions with a probability between each two CONFIDENCE_EDGES.
        right: how many of those were right.
    """

    kind: str
    assay: str = ""
    inputs: list[str]
    temperature: float
    threshold: float
    group_threshold: float
    shortlist_threshold: float
    shortlist_coverage: float | None = None
    mismatch_threshold: float = 0.02
    tumours: int
    calls: list[int]
    right: list[int]


class Guard(BaseModel):
    """The check for unknown types: a logistic regression for the log-odds that a tumour is of one of the classes.

    It weighs the network's own log-odds of that, and the log-probability of its top class.
    """

    known_weight: float = 1
    probability_weight: float = 0
    intercept: float = 0

    def log_odds(self, known_logit: Any, top_log_probability: Any) -> Any:
        return self.known_weight * known_logit + self.probability_weight * top_log_probability + self.intercept


class ClassSummary(BaseModel):
    """A class, with its place in the taxonomy and what training saw of it.

    Attributes:
        name: its code.
        full_name: the type in words.
        group: the types that it is counted with when only a group can be told.
        tumours: in training.
        weight: of each of those in the loss.
        only_sex: set if they were of one sex.
        assays: how many came from each assay.
    """

    name: str
    full_name: str = ""
    group: str = ""
    tumours: int
    weight: float
    only_sex: str = ""
    assays: dict[str, int] = Field(default_factory=dict)

    def model_post_init(self, _: Any) -> None:
        self.full_name, self.group = self.full_name or full_name(self.name), self.group or group_of(self.name)


class Description(Header):
    """What an export says about itself, in tfcancer.json and through its `describe` signature.

    Attributes:
        label: the column that it learned.
        classes: in the order of its probabilities.
        inputs: the named inputs that it reads. A client sends only these.
        signature: the signature that takes all of them.
        weights: the names of the network's weights, in their stored order.
        simulated: whether it was trained on simulated tumours.
        calibration: one for each kind of input. The output `kind` indexes it.
        guard: gives the familiarity.
        least_agreement: inputs that agree less than this may be from two tumours.
        client_tables: the tables that a client needs to make records and reports.
    """

    label: str
    classes: list[ClassSummary]
    inputs: list[str]
    signature: str = DEFAULT_SIGNATURE
    weights: list[str] = Field(default_factory=list)
    settings: dict[str, Any]
    seed: int
    simulated: bool = False
    calibration: list[Calibration]
    guard: Guard = Guard()
    least_agreement: float = 0
    client_tables: dict[str, list[Any]]

    @classmethod
    def upgraded(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return upgraded_description(fields)

    @property
    def class_names(self) -> list[str]:
        return [summary.name for summary in self.classes]


def class_shares(classes: Sequence[ClassSummary]) -> NDArray[np.float64]:
    """The mix of types that a model's probabilities assume."""
    weights = np.array([summary.tumours * summary.weight for summary in classes])
    return np.asarray(weights / weights.sum())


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
