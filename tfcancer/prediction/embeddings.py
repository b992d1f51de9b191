"""Each tumour's learned representation."""

from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.models import family_named
from tfcancer.serving.answers import Model, ask, load_model


def embed(cohort: Cohort, model: Model | str | Path | None = None) -> pd.DataFrame:
    """The network's last hidden layer, in which tumours that it takes for alike lie close together.

    Args:
        cohort: what `read_cohort` returned.
        model: a loaded model or its folder. Without one, the shipped model.

    Returns:
        `sample` and a column for each dimension, with a row for every sample that has data for the model.
    """
    model = load_model(model)
    family = family_named(model.description.family)
    usable = cohort.take(np.flatnonzero(family.usable(cohort, model.description.inputs)))
    if not len(usable):
        raise UserError(f"No sample has any {family.needs}, so none has an embedding. Give such a file.")
    answer = ask(model, usable)
    if "embedding" not in answer:
        raise UserError(f"{model.name} was exported without embeddings. Train it again, or fine-tune it.")
    table = pd.DataFrame(answer["embedding"]).rename(columns=lambda number: f"e{number + 1}")
    return pd.concat([usable.samples[["sample"]], table], axis=1)
