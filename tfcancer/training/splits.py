"""Which tumours train, validate and test. Splits are by patient, and stratified by class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort.taxonomy import OTHER
from tfcancer.errors import UserError
from tfcancer.readers.clinical.labels import in_folds, labels_of

FEWEST_PATIENTS = 3


@dataclass(frozen=True)
class Split:
    """`labels` index `classes`; an OTHER tumour has the next number, and an unlabelled one -1."""

    classes: list[str]
    labels: NDArray[np.int32]
    training: NDArray[np.bool_]
    validation: NDArray[np.bool_]
    test: NDArray[np.bool_]

    @property
    def developing(self) -> NDArray[np.bool_]:
        return self.training | self.validation


def split(
    samples: pd.DataFrame,
    label: str,
    classes: Sequence[str] = (),
    test_folds: Sequence[str | int] = (),
    validation_share: float = 0.1,
    seed: int = 0,
    with_other: bool = False,
) -> Split:
    stated, test = labels_of(samples, label), in_folds(samples, test_folds)
    # A patient with one tumour in a test fold is kept out of training altogether.
    available = ~samples.patient.isin(samples.patient[test]).to_numpy()
    names = sorted(set(classes or stated[available]) - {"", OTHER})
    _require_splittable(samples.patient[available].groupby(stated[available]).nunique(), names, label)

    numbers = {name: number for number, name in enumerate([*names, OTHER])}
    labels = stated.map(numbers).fillna(-1).to_numpy(np.int32)
    known = (labels >= 0) & (labels < len(names))
    available = available & (known | (with_other & (labels == len(names))))

    patients = pd.Series(labels[available]).groupby(samples.patient[available].to_numpy()).min()
    by_class = patients.sample(frac=1, random_state=seed).pipe(lambda shuffled: shuffled.groupby(shuffled, sort=False))
    held_out = by_class.cumcount() < np.maximum(1, np.round(by_class.transform("size") * validation_share))
    validation = available & samples.patient.isin(held_out.index[held_out]).to_numpy()
    return Split(names, labels, available & ~validation, validation, test & known)


def _require_splittable(patients: pd.Series, names: list[str], label: str) -> None:
    if len(names) < 2:
        raise UserError(
            f"The sample table's column {label!r} gives only {', '.join(names) or 'empty labels'} to train on, and "
            "training needs two classes or more. Add tumours of another class, or name another column with --label."
        )
    small = {name: patients.get(name, 0) for name in names if patients.get(name, 0) < FEWEST_PATIENTS}
    if small:
        listed = ", ".join(f"{name} has {count}" for name, count in list(small.items())[:8])
        raise UserError(
            f"In the sample table's column {label!r}, {len(small)} of {len(names)} classes are too small to split: "
            f"{listed}, and each needs {FEWEST_PATIENTS} usable patients outside the test folds. Merge them, or name "
            "the classes to keep with --classes."
        )
