"""Which tumours train, validate and test. Splits are by patient, and stratified by class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort.studies import in_small_study
from tfcancer.cohort.taxonomy import OTHER
from tfcancer.errors import UserError
from tfcancer.readers.clinical.labels import classes_meant_by, in_folds, labels_of

FEWEST_PATIENTS = 3
# Each fold of cross-fitting hides this share of the classes, to see how a type that was never learned is called. Only
# classes with at most the second share of the tumours are hidden, so that the fold's model stays like the final one.
HIDDEN_CLASS_SHARE, LARGEST_HIDDEN_CLASS = 0.05, 0.01
# A class that a fold leaves with fewer training tumours than this counts as unknown in it.
FEWEST_TO_KNOW = 10


@dataclass(frozen=True)
class Split:
    """Masks over the rows of a sample table, with each row's label.

    Attributes:
        classes: the names of the classes.
        labels: an index of `classes`. OTHER has the next number, coarse labels those after it, and no label is -1.
        label_sets: labels by outcomes: which of the classes and OTHER each label allows.
    """

    classes: list[str]
    labels: NDArray[np.int32]
    label_sets: NDArray[np.bool_]
    training: NDArray[np.bool_]
    validation: NDArray[np.bool_]
    test: NDArray[np.bool_]

    @property
    def developing(self) -> NDArray[np.bool_]:
        return self.training | self.validation


@dataclass(frozen=True)
class Fold:
    """One model that is trained in order to calibrate.

    Attributes:
        new_study: the validation tumours whose whole study was kept from it.
        unknown: the validation tumours of a type that it did not learn.
    """

    training: NDArray[np.bool_]
    validation: NDArray[np.bool_]
    new_study: NDArray[np.bool_]
    unknown: NDArray[np.bool_]


def split(
    samples: pd.DataFrame,
    label: str,
    classes: Sequence[str] = (),
    test_folds: Sequence[str | int] = (),
    validation_share: float = 0.1,
    seed: int = 0,
    open_set: bool = False,
) -> Split:
    """Divide a sample table.

    Args:
        samples: the table.
        label: its column of labels.
        classes: the classes to learn. Other spellings of them count. Without them, each label is a class.
        test_folds: the values of the column `fold` to hold out.
        validation_share: of the remaining patients, in each class.
        seed: chooses the validation patients.
        open_set: whether OTHER tumours and coarse labels are trained on.
    """
    stated, test = labels_of(samples, label), in_folds(samples, test_folds)
    # A patient with one tumour in a test fold is kept out of training altogether.
    available = ~samples.patient.isin(samples.patient[test]).to_numpy()
    names = sorted(set(classes or stated[available]) - {"", OTHER})
    labels, label_sets = _numbered(stated, samples.get("group") if label == "cancer_type" else None, names)
    known = (labels >= 0) & (labels < len(names))
    patients = samples.patient[available & known].groupby(np.array(names)[labels[available & known]]).nunique()
    _require_splittable(patients, names, label)
    available = available & (known | (open_set & (labels >= 0)))

    patients = pd.Series(labels[available]).groupby(samples.patient[available].to_numpy()).min()
    by_class = patients.sample(frac=1, random_state=seed).pipe(lambda shuffled: shuffled.groupby(shuffled, sort=False))
    held_out = by_class.cumcount() < np.maximum(1, np.round(by_class.transform("size") * validation_share))
    validation = available & samples.patient.isin(held_out.index[held_out]).to_numpy()
    return Split(names, labels, label_sets, available & ~validation, validation, test & known)


def calibration_folds(parts: Split, samples: pd.DataFrame, count: int, seed: int, open_set: bool) -> list[Fold]:
    """One fold is the split itself. More divide its training and validation tumours between them: each small study
    whole, the others by patient, and for an open-set family with a few types hidden from each."""
    classes, labels, used = len(parts.classes), parts.labels, parts.developing
    if count == 1:
        return [Fold(parts.training, parts.validation, np.zeros_like(used), labels == classes)]
    random = np.random.default_rng(seed)
    small = in_small_study(samples.study, np.where(used & (labels < classes), labels, -1)) & used
    unit = samples.groupby([samples.study.where(small, ""), samples.patient.where(~small, "")]).ngroup().to_numpy()
    # Dealt out in order of their commonest class, so that the studies and the patients of a class reach every fold.
    units = pd.DataFrame({"unit": unit, "label": labels, "small": small})[used].value_counts().reset_index()
    units = units.drop_duplicates("unit").assign(draw=lambda table: random.random(len(table)))
    order = units.sort_values(["small", "label", "draw"]).unit
    fold_of = pd.Series(np.arange(len(order)) % count, order).reindex(unit, fill_value=-1).to_numpy()

    sizes = np.bincount(labels[used], minlength=classes)[:classes]
    rare = random.permutation(np.flatnonzero(sizes <= LARGEST_HIDDEN_CLASS * sizes.sum()))
    hidden_in_each = int(HIDDEN_CLASS_SHARE * classes) if open_set else 0
    folds = []
    for number in range(count):
        validation = used & ((fold_of == number) | np.isin(labels, rare[number::count][:hidden_in_each]))
        training = used & ~samples.patient.isin(samples.patient[validation]).to_numpy()
        learned = np.bincount(labels[training], minlength=classes)[:classes] >= np.minimum(FEWEST_TO_KNOW, sizes / 4)
        unknown = np.isin(labels, [*np.flatnonzero(~learned), classes])
        folds.append(Fold(training, validation, small & validation, unknown))
    return folds


def _numbered(
    stated: pd.Series, groups: pd.Series | None, names: list[str]
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Each row's label and the labels' sets. Where a row has no label, its group stands in."""
    sets: list[tuple[str, ...]] = [(name,) for name in [*names, OTHER]]
    meant = classes_meant_by(stated, names) | {name: (name,) for name in [*names, OTHER]}
    allowed = [meant[name] for name in stated]
    if groups is not None:
        of_group = classes_meant_by(groups, names)
        # A tumour of a group with one class is not thereby of that class, or it would have been given it.
        coarse = [of_group[group] if len(of_group[group] or ()) > 1 else None for group in groups]
        allowed = [own if name else group for name, own, group in zip(stated, allowed, coarse, strict=True)]
    sets += sorted({one for one in allowed if one and len(one) > 1})
    numbers = {one: number for number, one in enumerate(sets)}
    labels = np.array([numbers.get(one or (), -1) for one in allowed], np.int32)
    return labels, np.array([np.isin([*names, OTHER], one) for one in sets])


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
