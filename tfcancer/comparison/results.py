"""Out-of-fold predictions of several models, with bootstrap intervals and paired differences."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.evaluation.metrics import Scored
from tfcancer.readers.detect import read_file
from tfcancer.storage.staging import written
from tfcancer.storage.tsv import write_tsv

RESAMPLES = 2000


@dataclass(frozen=True)
class Results:
    """Several models' predictions for the same tumours.

    Attributes:
        tumours: `sample`, `patient`, `truth` and `fold`, for the folds that every model has finished.
        predictions: Each model's `p_<CLASS>` columns for those rows. A tumour that was not predicted has NaN, and
            counts as wrong.
    """

    tumours: pd.DataFrame
    predictions: Mapping[str, pd.DataFrame]

    @cached_property
    def scored(self) -> dict[str, Scored]:
        true_types = {f"p_{truth}" for truth in self.tumours.truth.unique()}
        tables = {
            name: table.reindex(columns=sorted({*table, *true_types})) for name, table in self.predictions.items()
        }
        return {name: Scored.of(table.assign(call=""), self.tumours.truth) for name, table in tables.items()}

    @cached_property
    def accuracies(self) -> pd.DataFrame:
        """A column for each model: its accuracy, and below that its accuracy in each resample of the patients."""
        right = pd.DataFrame({name: scored.right for name, scored in self.scored.items()})
        by_patient = right.groupby(self.tumours.patient.to_numpy())
        counts, random = np.column_stack([by_patient.sum(), by_patient.size()]).astype(float), np.random.default_rng(0)
        draws = (
            np.bincount(random.integers(len(counts), size=len(counts)), None, len(counts)) for _ in range(RESAMPLES)
        )
        totals = np.array([counts.sum(0), *(times @ counts for times in draws)])
        return pd.DataFrame(totals[:, :-1] / totals[:, -1:], columns=right.columns)

    def summary(self) -> pd.DataFrame:
        """A row for each model: its accuracy with a 95% interval, and its other figures."""
        rows = []
        for name, scored in self.scored.items():
            figures, (_, low, high) = scored.summary(), with_interval(self.accuracies[name])
            others = {key: figures[key] for key in ("balanced_accuracy", "top3", "macro_auc", "tumours")}
            rows.append({"model": name, "accuracy": figures["accuracy"], "low": low, "high": high} | others)
        return pd.DataFrame(rows)

    def differences(self) -> pd.DataFrame:
        """A row for each pair of models: their difference in accuracy on the same tumours, with a 95% interval."""
        pairs = combinations(self.predictions, 2)
        rows = [(one, other, *with_interval(self.accuracies[one] - self.accuracies[other])) for one, other in pairs]
        return pd.DataFrame(rows, columns=["model", "against", "difference", "low", "high"])

    def write(self, folder: Path) -> None:
        """Write summary.tsv, differences.tsv and predictions.tsv into a folder."""
        long = pd.concat({name: self.tumours.join(table) for name, table in self.predictions.items()}, names=["model"])
        tables = {
            "summary": self.summary(),
            "differences": self.differences(),
            "predictions": long.reset_index("model"),
        }
        for name, table in tables.items():
            with written(folder / f"{name}.tsv", overwrite=True) as stream:
                write_tsv(table, stream)


def with_interval(figures: pd.Series) -> tuple[float, float, float]:
    """From rows like those of `Results.accuracies`: the figure, and the ends of its 95% bootstrap interval."""
    low, high = np.quantile(figures.iloc[1:], [0.025, 0.975])
    return float(figures.iloc[0]), float(low), float(high)


def read_predictions(path: Path, samples: pd.Series) -> pd.DataFrame:
    """Another tool's table, by sample: its `p_<CLASS>` columns, or else its `prediction`."""
    table = read_file(path, "samples").table
    if "sample" not in table or not any(name == "prediction" or name[:2] == "p_" for name in table):
        raise UserError(f"{path} needs the columns `sample` and either `prediction` or `p_<CLASS>`. Add them.")
    if not table["sample"].isin(samples).any():
        raise UserError(f"{path} and the cohort have no sample in common. Make the names agree.")
    table = table.set_index("sample")
    probabilities = table.filter(regex="^p_").apply(pd.to_numeric, errors="coerce")
    return pd.get_dummies(table.prediction, prefix="p", dtype=float) if probabilities.columns.empty else probabilities
