"""Out-of-fold predictions of several models, with bootstrap intervals and paired differences."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.evaluation.metrics import Scored
from tfcancer.outputs import written
from tfcancer.readers.detect import read_file
from tfcancer.tables import write_tsv

RESAMPLES = 2000


def interval(values: NDArray[Any], patients: pd.Series) -> tuple[float, float]:
    """The 95% bootstrap interval of a mean, resampling patients. Every call draws the same resamples."""
    by_patient = pd.Series(values, dtype=float).groupby(patients.to_numpy()).agg(["sum", "size"]).to_numpy()
    random = np.random.default_rng(0)
    totals = np.array(
        [by_patient[random.integers(len(by_patient), size=len(by_patient))].sum(0) for _ in range(RESAMPLES)]
    )
    low, high = np.quantile(totals[:, 0] / totals[:, 1], [0.025, 0.975])
    return float(low), float(high)


@dataclass(frozen=True)
class Results:
    """`tumours` (sample, patient, truth, fold) are those of the folds that every model has finished. Each table of
    `predictions` has their rows, and `p_<CLASS>` columns. A tumour that was not predicted has NaN, and is wrong."""

    tumours: pd.DataFrame
    predictions: Mapping[str, pd.DataFrame]

    def scored(self, name: str) -> Scored:
        columns = sorted({*self.predictions[name], *(f"p_{truth}" for truth in self.tumours.truth)})
        return Scored.of(self.predictions[name].reindex(columns=columns).assign(call=""), self.tumours.truth)

    def summary(self) -> pd.DataFrame:
        rows = []
        for name in self.predictions:
            scored = self.scored(name)
            figures, (low, high) = scored.summary(), interval(scored.right, self.tumours.patient)
            others = {key: figures[key] for key in ("balanced_accuracy", "top3", "macro_auc", "tumours")}
            rows.append({"model": name, "accuracy": figures["accuracy"], "low": low, "high": high} | others)
        return pd.DataFrame(rows)

    def differences(self) -> pd.DataFrame:
        right = {name: self.scored(name).right.astype(int) for name in self.predictions}
        gaps = {pair: right[pair[0]] - right[pair[1]] for pair in combinations(right, 2)}
        rows = [(*pair, gap.mean(), *interval(gap, self.tumours.patient)) for pair, gap in gaps.items()]
        return pd.DataFrame(rows, columns=["model", "against", "difference", "low", "high"])

    def write(self, folder: Path) -> None:
        long = pd.concat({name: self.tumours.join(table) for name, table in self.predictions.items()}, names=["model"])
        tables = {
            "summary": self.summary(),
            "differences": self.differences(),
            "predictions": long.reset_index("model"),
        }
        for name, table in tables.items():
            with written(folder / f"{name}.tsv", overwrite=True) as stream:
                write_tsv(table, stream)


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
