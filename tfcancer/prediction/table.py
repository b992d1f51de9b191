"""A cohort's predictions as a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.models import family_named
from tfcancer.prediction.calls import Beliefs, label_check, objections, reweighted
from tfcancer.readers.clinical.labels import labels_of
from tfcancer.serving.answers import Model, ask, load_model


def predict(
    cohort: Cohort,
    model: Model | str | Path | None = None,
    *,
    label: str | None = None,
    exclude: Sequence[str] = (),
    prior: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """A row for every sample: sample, prediction, probability, call, reason, input, and `p_<CLASS>` for each class.

    `label` names a column of stated types to check, which adds stated, stated_probability and mismatch. `exclude`
    rules types out, and `prior` gives the user's own weight for each type.
    """
    stated = labels_of(cohort.samples, label) if label else None
    model = load_model(model)
    description, family = model.description, family_named(model.description.family)
    classes, factors = np.array(description.class_names), Beliefs(exclude, prior).factors(description)
    usable = family.usable(cohort)
    has_data = usable | (cohort.mutation_counts + cohort.segment_counts > 0)

    table = pd.DataFrame({"sample": cohort.samples["sample"], "prediction": "", "probability": np.nan})
    table["call"], table["input"] = "no_call", ""
    table.insert(4, "reason", np.where(has_data, f"it has no {family.needs}", "it has no mutations or segments"))
    # With nothing that the model can use, all that is known is how common each type was.
    probabilities = np.tile(
        reweighted(np.array([[one.tumours for one in description.classes]]), factors), (len(table), 1)
    )
    probabilities[~has_data] = np.nan
    if stated is not None:
        table = table.assign(stated=stated, stated_probability=np.nan, mismatch="")

    if usable.any():
        asked = cohort if usable.all() else cohort.take(np.flatnonzero(usable))
        answer = ask(model, asked)
        probabilities[usable] = reweighted(answer["probabilities"], factors)
        applies, sentences = zip(*objections(asked, answer, description, family.doubts, factors), strict=True)
        reasons = ["; ".join(np.array(sentences)[row]) for row in np.transpose(applies)]
        table.loc[usable, "reason"] = reasons
        table.loc[usable, "call"] = np.where(np.any(applies, axis=0), "uncertain", "confident")
        table.loc[usable, "input"] = np.array([kind.kind for kind in description.calibration])[answer["kind"]]
        if stated is not None:
            checked = label_check(stated[usable], asked.samples.sex, answer, description)
            table.loc[usable, checked.columns] = checked

    table["prediction"] = np.where(has_data, classes[probabilities.argmax(1)], "")
    table["probability"] = probabilities.max(1)
    return pd.concat([table, pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes])], axis=1)
