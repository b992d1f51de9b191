"""Checking the types that a cohort states against what the model sees, to find swapped samples."""

import logging

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.prediction.calls import Answer, impossible, sex_hidden
from tfcancer.readers.clinical.labels import classes_meant_by, labels_not_understood
from tfcancer.serving.description import Description

log = logging.getLogger(__name__)

# The genome contradicts the stated sex when types that are not found in it hold this much probability.
AGAINST_SEX_PROBABILITY = 0.9
LABELS_LISTED = 10


def allowed_classes(stated: pd.Series, description: Description) -> np.ndarray:
    """Tumours by classes: those that each stated label allows. Says which labels could not be checked.

    Raises:
        UserError: no label names any of the model's types.
    """
    classes = description.class_names
    meant = classes_meant_by(stated, classes)
    puzzling = labels_not_understood(stated, meant)
    outside = {label: int(count) for label, count in stated.value_counts().items() if meant[label] == ()}
    for labels, why in ((puzzling, "were not understood"), (outside, "are of types that the model does not know")):
        if labels:
            shown = ", ".join(f"{label!r} ({count:,})" for label, count in list(labels.items())[:LABELS_LISTED])
            more = f" and {len(labels) - LABELS_LISTED} more" if len(labels) > LABELS_LISTED else ""
            log.info("These labels %s, so their samples are not checked: %s%s.", why, shown, more)
    if not any(meant.values()):
        raise UserError(
            f"No label in the column {stated.name!r} names a type of the model. Name another column with --label, or "
            f"use OncoTree's codes or names, or these: {', '.join(classes)}."
        )
    rows = {label: np.isin(classes, allowed or ()) for label, allowed in meant.items()}
    return np.array([rows[label] for label in stated])


def label_check(allowed: np.ndarray, sex: pd.Series, answer: Answer, description: Description) -> pd.DataFrame:
    """`stated_probability` with sex hidden, `mismatch` (yes, no, or empty if unjudged) and `mismatch_reason`.

    A coarse label is judged at its own level: by the probability of all the classes that it allows.
    """
    hidden, ruled_out, judged = sex_hidden(answer).astype(float), impossible(description, sex), allowed.any(1)
    probability = np.where(judged, (hidden * allowed).sum(1), np.nan)
    likeliest = np.array(description.class_names)[hidden.argmax(1)]
    reason = np.select(
        [
            judged & ~(allowed & ~ruled_out).any(1),
            (hidden * ruled_out).sum(1) > AGAINST_SEX_PROBABILITY,
            probability < np.array([kind.mismatch_threshold for kind in description.calibration])[answer["kind"]],
        ],
        [
            "the stated type is not found in the stated sex",
            np.char.add("the stated sex does not fit the genome, which looks like ", likeliest),
            np.char.add("the stated type does not fit the genome, which looks like ", likeliest),
        ],
        "",
    )
    verdict = np.select([reason != "", judged], ["yes", "no"], "")
    return pd.DataFrame({"stated_probability": probability, "mismatch": verdict, "mismatch_reason": reason})
