"""A cohort's predictions as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.models import family_named
from tfcancer.prediction.calls import WARNINGS, Answer, Prior, Reason, group_matrix, reasons_against, reweighted
from tfcancer.prediction.label_check import allowed_classes, label_check
from tfcancer.readers.clinical.labels import labels_of
from tfcancer.serving.answers import Model, ask, end_to_end, load_model
from tfcancer.serving.description import Description

# The columns before the classes' probabilities, with their values for a sample that gets no call.
FIRST_COLUMNS = {"prediction": "", "probability": np.nan, "call": "no_call", "reason": "", "input": ""}
LABEL_COLUMNS = {"stated_probability": np.nan, "mismatch": "", "mismatch_reason": ""}
LAST_COLUMNS = {
    "group": "",
    "group_probability": np.nan,
    "group_call": "uncertain",
    "shortlist": "",
    "familiarity": np.nan,
}

# Judging a cohort takes several times its own memory, so a large one is judged in parts.
TUMOURS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Predictions:
    """The table, with what it was made from.

    Attributes:
        table: what `predict` returns.
        answered: the table's rows that the model answered for.
        answer: the export's outputs, with a row for each of those.
        reasons: for each reason against a confident call, which of those it applies to.
    """

    table: pd.DataFrame
    answered: NDArray[np.intp]
    answer: Answer
    reasons: Mapping[Reason, NDArray[np.bool_]]


def predict(
    cohort: Cohort,
    model: Model | str | Path | None = None,
    *,
    label: str | None = None,
    exclude: Sequence[str] = (),
    prior: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Tell each sample's type.

    Args:
        cohort: what `read_cohort` returned.
        model: a loaded model or its folder. Without one, the shipped model.
        label: a column of stated types to check. It adds `stated`, `stated_probability`, `mismatch` and
            `mismatch_reason`.
        exclude: types that are ruled out.
        prior: a weight for each type, in place of the training cohort's. Other types are ruled out.

    Returns:
        A row for every sample: `sample`, `prediction`, `probability`, `call`, `reason`, `input`, `group`,
        `group_probability`, `group_call`, `shortlist`, `familiarity`, and `p_<CLASS>` for each class.

    Example:
        >>> predict(read_cohort(alterations="IDH1 R132H, TP53 R273C, ATRX R1426*")).group[0]
        'glioma'
    """
    return predictions_of(cohort, load_model(model), label, Prior(exclude, prior)).table


def predictions_of(cohort: Cohort, model: Model, label: str | None, prior: Prior) -> Predictions:
    """Like `predict`, but also returns the model's outputs, so that a report need not ask again.

    Args:
        cohort: the tumours.
        model: a loaded model.
        label: a column of stated types to check, if any.
        prior: the types that the user ruled out or weighted.
    """
    description, family = model.description, family_named(model.description.family)
    factors, usable = prior.factors(description), family.usable(cohort, description.inputs)
    has_data = usable | (cohort.counts() > 0)
    columns: dict[str, Any] = FIRST_COLUMNS | {
        "reason": np.where(has_data, f"it has no {family.needs}", "it has no mutations or segments")
    }
    if label:
        stated = labels_of(cohort.samples, label)
        allowed = allowed_classes(stated, description)
        columns |= {"stated": stated.to_numpy()} | LABEL_COLUMNS
    cells = {
        name: np.full(len(cohort), value, float if value is np.nan else object)
        for name, value in (columns | LAST_COLUMNS).items()
    }
    # With nothing that the model can use, all that is known is how common each type was.
    probabilities = np.tile(
        reweighted(np.array([one.tumours for one in description.classes]), factors), (len(cohort), 1)
    )
    probabilities[~has_data] = np.nan

    answered, asked_rows = np.zeros(len(cohort), bool), np.flatnonzero(usable)
    answers, all_reasons = [], []
    for first in range(0, len(asked_rows), TUMOURS_AT_ONCE):
        rows = asked_rows[first : first + TUMOURS_AT_ONCE]
        asked = cohort if len(rows) == len(cohort) else cohort.take(rows)
        answer = ask(model, asked)
        sound = np.all([np.isfinite(values.reshape(len(rows), -1)).all(1) for values in answer.values()], 0)
        if not sound.all():
            cells["reason"][rows[~sound]] = "the model's answer was not a number; check its values"
            probabilities[rows[~sound]] = np.nan
            if not sound.any():
                continue
            rows, asked = rows[sound], cohort.take(rows[sound])
            answer = {name: values[sound] for name, values in answer.items()}
        answered[rows], probabilities[rows] = True, reweighted(answer["probabilities"], factors)
        reasons = reasons_against(asked, answer, description, factors)
        found = _calls(probabilities[rows], answer, reasons, description)
        found |= dict(label_check(allowed[rows], asked.samples.sex, answer, description).items()) if label else {}
        for name, values in found.items():
            cells[name][rows] = values
        answers.append(answer)
        all_reasons.append(reasons)

    cells["probability"] = probabilities.max(1)
    cells["prediction"] = np.where(
        np.isnan(cells["probability"]), "", np.array(description.class_names)[probabilities.argmax(1)]
    )
    by_class = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in description.class_names])
    table = pd.DataFrame({"sample": cohort.samples["sample"].to_numpy()} | cells).infer_objects()
    table = pd.concat([table, by_class], axis=1)
    return Predictions(table, np.flatnonzero(answered), end_to_end(answers), end_to_end(all_reasons))


def _calls(
    probabilities: NDArray[Any], answer: Answer, reasons: Mapping[Reason, NDArray[np.bool_]], description: Description
) -> dict[str, Any]:
    """The answer at each level: the type's call, the group with its call, and the shortlist."""
    kinds = [description.calibration[kind] for kind in answer["kind"]]
    applies, sentences = np.transpose(list(reasons.values())), np.array([reason.value for reason in reasons])
    confident, warned = ~applies.any(1), np.any([reasons[reason] for reason in WARNINGS], 0)
    groups, to_groups = group_matrix(description.classes)
    by_group = probabilities @ to_groups
    likely = by_group.max(1) * answer["familiarity"] >= [kind.group_threshold for kind in kinds]

    ranked = np.array(description.class_names)[np.argsort(-probabilities, axis=1, kind="stable")]
    lengths = np.sum(probabilities >= np.array([[kind.shortlist_threshold] for kind in kinds]), 1).clip(1)
    return {
        "call": np.where(confident, "confident", "uncertain"),
        "reason": ["; ".join(sentences[row]) for row in applies],
        "input": [kind.kind for kind in kinds],
        "group": groups[by_group.argmax(1)],
        "group_probability": by_group.max(1),
        "group_call": np.where(confident | (likely & ~warned), "confident", "uncertain"),
        "shortlist": [",".join(codes[:length]) for codes, length in zip(ranked, lengths, strict=True)],
        "familiarity": answer["familiarity"],
    }
