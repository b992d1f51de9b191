"""Asking a model about a cohort, whether it is loaded here or served elsewhere."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.models import family_named
from tfcancer.serving.description import Description

# However many tumours a request may hold, it holds no more rows of data than this, unless one tumour has more.
MOST_ROWS = 400_000


class Model(Protocol):
    name: str
    description: Description

    def answer(self, facts: dict[str, Any]) -> dict[str, Any]: ...


def load_model(model: Model | str | Path | None = None, server: str | None = None, timeout: float = 120) -> Model:
    """A model from its folder or from TF Serving; without either, the shipped one."""
    if server:
        from tfcancer.serving.client import ServedModel

        return ServedModel(server, timeout)
    if model is None or isinstance(model, str | Path):
        from tfcancer.serving.saved import SavedModel

        return SavedModel(model)
    return model


def ask(model: Model, cohort: Cohort) -> dict[str, NDArray[Any]]:
    """The export's outputs, with a row for each tumour of a cohort that is not empty."""
    description = model.description
    family = family_named(description.family)
    tables = {name: np.array(values) for name, values in description.client_tables.items()}
    parts = list(_requests(cohort, family.prediction_batch or description.settings["batch_size"]))
    answers = [model.answer(family.facts(cohort.take(rows), tables)) for rows in parts]
    back = np.argsort(np.concatenate(parts))
    names = answers[0].keys() - {"classes"}
    return {name: np.concatenate([answer[name] for answer in answers])[back] for name in names}


def _requests(cohort: Cohort, most_tumours: int) -> Iterator[list[int]]:
    """Tumours of like size go together, so that sentences are padded little."""
    sizes = cohort.mutation_counts + cohort.segment_counts
    rows: list[int] = []
    total = 0
    for row in np.argsort(cohort.mutation_counts, kind="stable").tolist():
        if rows and (len(rows) == most_tumours or total + sizes[row] > MOST_ROWS):
            yield rows
            rows, total = [], 0
        total += sizes[row]
        rows.append(row)
    yield rows
