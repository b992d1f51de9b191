"""The labels and folds of a sample table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort.tables import LOOKED_FOR
from tfcancer.cohort.taxonomy import OTHER
from tfcancer.errors import UserError
from tfcancer.readers.clinical.samples import SAMPLES
from tfcancer.readers.columns import simplified


def labels_of(samples: pd.DataFrame, label: str) -> pd.Series:
    """The column is found as the readers find it: whatever its case, and under any usual name."""
    spellings = {simplified(name): name for name in samples}
    label = label if label in samples else spellings.get(simplified(label)) or next(iter(SAMPLES.match([label])), label)
    if label not in samples:
        raise UserError(
            f"The sample table has no column {label!r}. Give a table that has it with --samples, or name the label's "
            f"column with --label. Its columns are {', '.join(samples.columns.drop(LOOKED_FOR.values()))}."
        )
    stated = samples[label].fillna("").astype(str)
    return stated.where(stated.str.upper() != OTHER, OTHER)


def in_folds(samples: pd.DataFrame, chosen: Sequence[str | int]) -> NDArray[np.bool_]:
    if not (folds := [str(fold) for fold in chosen]):
        return np.zeros(len(samples), bool)
    if "fold" not in samples:
        raise UserError("--test-folds needs a column `fold` in the sample table. Add it, or leave the option out.")
    if absent := sorted(set(folds) - set(samples.fold)):
        known = ", ".join(sorted(set(samples.fold) - {""}))
        raise UserError(f"No sample is in fold {', '.join(absent)}. Choose --test-folds from {known}.")
    return np.asarray(samples.fold.isin(folds))
