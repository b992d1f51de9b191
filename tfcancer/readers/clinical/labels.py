"""The labels and folds of a sample table."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort.oncotree import Meaning, meanings
from tfcancer.cohort.tables import LOOKED_FOR
from tfcancer.cohort.taxonomy import OTHER, class_named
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


def classes_meant(label: str, classes: Sequence[str]) -> tuple[str, ...] | None:
    """The classes that a stated label allows. For a whole column, `classes_meant_by` knows better.

    Args:
        label: A class's code or name; a code or name of OncoTree, cBioPortal, TCGA or PCAWG; a group; or a tissue.
        classes: A model's classes.

    Returns:
        One class for a label at or below a class, and several for a coarse label, in the order of `classes`. No class
        for a type that is none of them. None for a label that is empty, not understood or says nothing, as
        "unknown primary" does.
    """
    return classes_meant_by(pd.Series([label]), classes)[label]


def classes_meant_by(labels: pd.Series, classes: Sequence[str]) -> dict[str, tuple[str, ...] | None]:
    """`classes_meant` for each distinct label of a column.

    A label that vocabularies disagree on is read as the column's name and its other labels suggest.

    Args:
        labels: A column of stated labels, as `labels_of` gives it.
        classes: A model's classes.
    """
    distinct = labels.dropna().unique().tolist()
    of_label = meanings(distinct, is_oncotree="oncotree" in simplified(str(labels.name)))
    of_class = meanings(classes)
    return {label: _allowed(class_named(label.strip(), classes), of_label.get(label), of_class) for label in distinct}


def _allowed(namesake: str | None, meaning: Meaning | None, of_class: dict[str, Meaning]) -> tuple[str, ...] | None:
    """`namesake` is the class that is spelled as the label is. It is meant, unless it is plainly another tumour."""
    if namesake and not (meaning and namesake in of_class and meaning.isdisjoint(of_class[namesake])):
        return (namesake,)
    if meaning is None:
        return None
    # A user's classes may lie inside one another. A label then means the narrowest that holds it.
    if holding := [name for name, codes in of_class.items() if meaning <= codes]:
        return (min(holding, key=lambda name: len(of_class[name])),)
    return tuple(name for name, codes in of_class.items() if meaning & codes)


def labels_not_understood(labels: pd.Series, meant: Mapping[str, tuple[str, ...] | None]) -> dict[str, int]:
    """How many tumours have each label that `classes_meant_by` could make nothing of, the commonest first."""
    return {label: int(count) for label, count in labels.value_counts().items() if label and meant[label] is None}


def in_folds(samples: pd.DataFrame, chosen: Sequence[str | int]) -> NDArray[np.bool_]:
    """Which rows of a sample table are in the `chosen` folds. A fold that no sample is in is refused."""
    if not (folds := [str(fold) for fold in chosen]):
        return np.zeros(len(samples), bool)
    if "fold" not in samples:
        raise UserError("--test-folds needs a column `fold` in the sample table. Add it, or leave the option out.")
    if absent := sorted(set(folds) - set(samples.fold)):
        known = ", ".join(sorted(set(samples.fold) - {""}))
        raise UserError(f"No sample is in fold {', '.join(absent)}. Choose --test-folds from {known}.")
    return np.asarray(samples.fold.isin(folds))
