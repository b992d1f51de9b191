"""Which tumours train, validate and test. Splits are by patient, and stratified by class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort.studies import in_small_study
from tfcancer.cohort.taxonomy import OTHER
from tfcancer.errors import UserError
from tfcancer.readers.clinical.labels import in_folds
from tfcancer.training.classes import FEWEST_PATIENTS, read_labels

# Each fold of cross-fitting hides this share of the classes, to see how a type that was never learned is called. Only
# classes with at most the second share of the tumours are hidden, so that the fold's model stays like the final one.
HIDDEN_CLASS_SHARE, LARGEST_HIDDEN_CLASS = 0.05, 0.01
# A class that a fold leaves with fewer training tumours than this counts as unknown in it.
FEWEST_TO_KNOW = 10
# A held-out study is scored for the types that the fold saw this many times on the same assay.
FEWEST_ALIKE = 20
MOST_CLASSES_NAMED = 8


@dataclass(frozen=True)
class Split:
    """Masks over the rows of a sample table, with each row's label.

    Attributes:
        classes: the names of the classes.
        labels: an index of `classes`. OTHER has the next number, coarse labels those after it, and no label is -1.
        label_sets: labels by outcomes: which of the classes and OTHER each label allows.
        training: the rows to train on.
        validation: the rows to validate and calibrate on.
        test: the rows of the test folds.
        inherits: whether a parent's classes are among them.
        dropped: how many of the last classes are a parent's that the user did not keep.
        notes: what the user should be told of the labels and the split.
    """

    classes: list[str]
    labels: NDArray[np.int32]
    label_sets: NDArray[np.bool_]
    training: NDArray[np.bool_]
    validation: NDArray[np.bool_]
    test: NDArray[np.bool_]
    inherits: bool = False
    dropped: int = 0
    notes: tuple[str, ...] = ()

    @property
    def development(self) -> NDArray[np.bool_]:
        """The rows that shape the model, by training or by calibration."""
        return self.training | self.validation


@dataclass(frozen=True)
class Fold:
    """One model that is trained in order to calibrate.

    Attributes:
        training: the rows that it is trained on.
        validation: the rows that it scores.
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
    inherited: Sequence[str] = (),
    seen: NDArray[np.bool_] | None = None,
) -> Split:
    """Divide a sample table.

    Args:
        samples: the table.
        label: its column of labels.
        classes: the classes to learn. `read_labels` says what they are without any.
        test_folds: the values of the column `fold` to hold out.
        validation_share: of the remaining patients, in each class.
        seed: chooses the validation patients.
        open_set: whether OTHER tumours and coarse labels are trained on.
        inherited: the classes of the model that is being fine-tuned. They need no tumours.
        seen: the rows that this model was trained on. Their patients neither validate nor test.
    """
    test, seen = in_folds(samples, test_folds), _of_patients(samples, seen)
    # A patient with one tumour in a test fold is kept out of training altogether.
    available = ~_of_patients(samples, test)
    read = read_labels(samples, label, classes, inherited, available)
    names, notes = [*read.classes, *read.dropped], list(read.notes)
    labels, label_sets = _numbered(read.allowed, names)
    known = (labels >= 0) & (labels < len(names))
    patients = samples.patient[available & known].groupby(np.array(names)[labels[available & known]]).nunique()
    _require_splittable(patients, read.classes, inherited, label)
    available = available & (known | (open_set & (labels >= 0)))
    if (used := seen & (available | test)).any():
        notes.append(
            f"{used.sum():,} tumours are of patients that the parent was trained on, so none validates or tests."
        )

    fresh = available & ~seen
    patients = pd.Series(labels[fresh]).groupby(samples.patient[fresh].to_numpy()).min()
    by_class = patients.sample(frac=1, random_state=seed).pipe(lambda shuffled: shuffled.groupby(shuffled, sort=False))
    sizes = by_class.transform("size")
    held_out = by_class.cumcount() < np.maximum(sizes >= FEWEST_PATIENTS, np.round(sizes * validation_share))
    validation = available & samples.patient.isin(held_out.index[held_out]).to_numpy()
    test = test & ~seen & (labels >= 0) & (labels < len(read.classes))
    masks = available & ~validation, validation, test
    return Split(names, labels, label_sets, *masks, bool(inherited), len(read.dropped), tuple(notes))


def calibration_folds(
    parts: Split, samples: pd.DataFrame, count: int, seed: int, open_set: bool, seen: NDArray[np.bool_] | None = None
) -> list[Fold]:
    """The models to train in order to calibrate.

    Args:
        parts: the split. One fold is the split itself.
        samples: the sample table.
        count: more folds than one divide the training and validation tumours between them: each small study whole,
            and the others by patient.
        seed: chooses the folds.
        open_set: whether to hide a few types from each fold.
        seen: as for `split`.
    """
    classes, labels, used = len(parts.classes), parts.labels, parts.development
    if count == 1:
        return [Fold(parts.training, parts.validation, np.zeros_like(used), labels == classes)]
    random = np.random.default_rng(seed)
    # Only the studies in use count, or the one that there is to train on could be held out whole.
    small = np.zeros_like(used)
    small[used] = in_small_study(
        samples.study[used].reset_index(drop=True), np.where(labels < classes, labels, -1)[used]
    )
    unit = samples.groupby([samples.study.where(small, ""), samples.patient.where(~small, "")]).ngroup().to_numpy()
    # Folds are filled in turn, in order of commonest class, so that each class's studies and patients reach them all.
    units = pd.DataFrame({"unit": unit, "label": labels, "small": small})[used].value_counts().reset_index()
    units = units.drop_duplicates("unit").assign(draw=lambda table: random.random(len(table)))
    order = units.sort_values(["small", "label", "draw"]).unit
    fold_of = pd.Series(np.arange(len(order)) % count, order).reindex(unit, fill_value=-1).to_numpy()

    sizes = np.bincount(labels[used], minlength=classes)[:classes]
    rare = random.permutation(np.flatnonzero(sizes <= LARGEST_HIDDEN_CLASS * sizes.sum()))
    hidden_in_each = int(HIDDEN_CLASS_SHARE * classes) if open_set and not parts.inherits else 0
    folds = []
    for number in range(count):
        validation = used & ((fold_of == number) | np.isin(labels, rare[number::count][:hidden_in_each]))
        validation &= ~_of_patients(samples, seen)
        training = used & ~samples.patient.isin(samples.patient[validation]).to_numpy()
        learned = np.bincount(labels[training], minlength=classes)[:classes] >= np.minimum(FEWEST_TO_KNOW, sizes / 4)
        unknown = np.isin(labels, [*np.flatnonzero(~learned & (not parts.inherits)), classes])
        # A study may be its type's only source on its assay. Without it the fold lacks what the final model has, so
        # its tumours say nothing of how that model fares in a new laboratory.
        alike = (
            pd.Series(training)
            .groupby([labels, samples.assay.to_numpy(), samples.sequenced.to_numpy()])
            .transform("sum")
        )
        validation &= (
            ~small | unknown | (alike.to_numpy() >= np.minimum(FEWEST_ALIKE, sizes[labels.clip(0, classes - 1)] / 4))
        )
        folds.append(Fold(training, validation, small & validation, unknown))
    return folds


def _of_patients(samples: pd.DataFrame, rows: NDArray[np.bool_] | None) -> NDArray[np.bool_]:
    """Every row of the patients that have one of these."""
    return np.asarray(samples.patient.isin([] if rows is None else samples.patient[rows]))


def _numbered(
    allowed: Sequence[tuple[str, ...] | None], names: list[str]
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Each row's label, and the labels' sets."""
    sets: list[tuple[str, ...]] = [(name,) for name in [*names, OTHER]]
    sets += sorted({one for one in allowed if one and len(one) > 1})
    numbers = {one: number for number, one in enumerate(sets)}
    labels = np.array([numbers.get(one or (), -1) for one in allowed], np.int32)
    return labels, np.array([np.isin([*names, OTHER], one) for one in sets])


def _require_splittable(patients: pd.Series, names: list[str], inherited: Sequence[str], label: str) -> None:
    if len(names) < 2:
        raise UserError(
            f"The sample table's column {label!r} gives only {', '.join(names) or 'empty labels'} to train on, and "
            "training needs two classes or more. Add tumours of another class, or name another column with --label."
        )
    small = {
        name: patients.get(name, 0)
        for name in names
        if name not in inherited and patients.get(name, 0) < FEWEST_PATIENTS
    }
    if small:
        listed = ", ".join(f"{name} has {count}" for name, count in list(small.items())[:MOST_CLASSES_NAMED])
        raise UserError(
            f"In the sample table's column {label!r}, {len(small)} of {len(names)} classes are too small to split: "
            f"{listed}, and each needs {FEWEST_PATIENTS} usable patients outside the test folds. Merge them, or name "
            "the classes to keep with --classes."
        )
    if patients.empty:
        raise UserError(
            f"The sample table's column {label!r} gives no tumour outside the test folds a class to train on. Name the "
            "label's column with --label."
        )
