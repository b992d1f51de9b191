"""Folds that every model in a comparison shares."""

import warnings
from collections.abc import Sequence

import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from tfcancer.cohort.taxonomy import OTHER
from tfcancer.errors import UserError
from tfcancer.readers.clinical.labels import labels_of


def assign_folds(
    samples: pd.DataFrame,
    label: str = "cancer_type",
    count: int = 10,
    group: str = "patient",
    classes: Sequence[str] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """Split the labelled tumours into folds that are stratified by label.

    Args:
        samples: A Cohort's sample table.
        label: The column of true types.
        count: How many folds.
        group: A column whose values each stay whole in one fold. Where it has no more values than there are folds,
            each value is a fold, under its own name.
        classes: The labels to keep, if not all.
        seed: The same seed gives the same folds.

    Returns:
        `sample`, `truth` and `fold` for each labelled tumour.
    """
    truth = labels_of(samples, label)
    if group not in samples:
        raise UserError(f"The sample table has no column {group!r}. Add it, or name another with --group.")
    table = pd.DataFrame({"sample": samples["sample"], "truth": truth, "fold": samples[group].astype(str)})
    table = table[truth.isin(classes) if classes else ~truth.isin(["", OTHER])].sort_values("sample")
    if table.truth.nunique() < 2 or table.fold.nunique() < 2 or (table.fold == "").any():
        raise UserError(
            f"Cross-validation needs two classes in {label!r}, two groups in {group!r}, and a group for all."
        )
    if table.fold.nunique() > count:
        if table.truth.value_counts().max() < count:
            raise UserError(f"No class has {count} tumours, so they cannot fill {count} folds. Lower --folds.")
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            parts = list(splitter.split(table, table.truth, table.fold))
        for number, (_, rows) in enumerate(parts):
            table.iloc[rows, 2] = str(number)
    return table.reset_index(drop=True)
