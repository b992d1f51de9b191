"""Which classes a run learns, and which of them each tumour's label allows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort.oncotree import meanings
from tfcancer.cohort.taxonomy import OTHER, tumour_types
from tfcancer.readers.clinical.labels import classes_meant_by, labels_of
from tfcancer.readers.columns import simplified

# A class needs patients to train on and one to validate on.
FEWEST_PATIENTS = 3
# In place of a list of classes, this word asks for the packaged types that the cohort has.
PACKAGED = "packaged"
TYPE_LABEL = "cancer_type"
# cBioPortal's CANCER_TYPE is often too coarse for one type. These columns then say more.
FINER_COLUMNS = ("oncotree_code", "oncotree", "cancer_type_detailed")
# Labels that studies give where they do not know the type. They are never a class that a model should gain.
NO_DIAGNOSIS = r"(?i).*unknown.*|cup(nos)?|n/?a|not (available|reported)"
MOST_LISTED = 12

# The classes that a label allows. Empty for a type outside them all, and None for a label that says nothing.
Allowed = tuple[str, ...] | None


@dataclass(frozen=True)
class Labels:
    """A column of labels in a model's terms.

    Attributes:
        classes: the classes that the model will name.
        dropped: a parent's other classes. The network still tells them apart, in order to call them unknown.
        allowed: for each row, the classes that it may be of, or OTHER; nothing if it is not trained on.
        notes: what the user should be told.
    """

    classes: list[str]
    dropped: list[str]
    allowed: list[Allowed]
    notes: list[str]


def read_labels(
    samples: pd.DataFrame, label: str, classes: Sequence[str], inherited: Sequence[str], available: NDArray[np.bool_]
) -> Labels:
    """Read a column of labels.

    Each label is a class, as it is spelled. It is translated only where something says into what: the user's
    `classes`, a parent's, or another study of the cohort that is labelled with the packaged types.

    Args:
        samples: the sample table.
        label: its column of labels.
        classes: the classes that the user named, or PACKAGED.
        inherited: the classes of the model that is being fine-tuned.
        available: the rows that may be trained on.
    """
    stated, only_packaged = labels_of(samples, label), list(classes) == [PACKAGED]
    if named := [] if only_packaged else sorted(set(classes) - {"", OTHER}):
        dropped = [name for name, meant in corresponding_classes(inherited, named).items() if not meant]
        allowed = _translated(samples, stated, [*named, *dropped])
        to_translate = np.ones(len(samples), bool)
    else:
        dropped = []
        to_translate = (
            np.ones(len(samples), bool) if inherited or only_packaged else _needs_translation(samples, stated)
        )
        allowed = _onto_types(samples, stated, to_translate, inherited, only_packaged)
        allowed = _without_rare_types(allowed, samples.patient, stated, inherited, available, only_packaged)
        found = {one[0] for one, used in zip(allowed, available, strict=True) if used and one and len(one) == 1}
        named = sorted({*inherited, *found} - {OTHER})
        allowed = [_among(one, named) for one in allowed]
    notes = _notes(stated[to_translate], [one for one, wanted in zip(allowed, to_translate, strict=True) if wanted])

    if label == TYPE_LABEL and "group" in samples:
        # An unlabelled tumour may be of any class of its group. A group of one class does not prove that class,
        # because the study would then have given it.
        of_group = classes_meant_by(samples.group, [*named, *dropped])
        coarse = [of_group[group] if len(of_group[group] or ()) > 1 else None for group in samples.group]
        allowed = [own if name or own else group for name, own, group in zip(stated, allowed, coarse, strict=True)]
    return Labels(named, dropped, allowed, notes)


def corresponding_classes(inherited: Sequence[str], classes: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """For each of a parent's classes: itself, or else the new classes that hold it or divide it, if any."""
    meant = classes_meant_by(pd.Series(inherited, dtype=str), [name for name in classes if name not in inherited])
    return {name: (name,) if name in classes else meant[name] or () for name in inherited}


def names_types(samples: pd.DataFrame, label: str, classes: Sequence[str]) -> bool:
    """Whether any label of a column is one of these classes or a tumour type."""
    stated = labels_of(samples, label)
    return any(one is not None for one in classes_meant_by(stated[stated != OTHER], classes).values())


def _needs_translation(samples: pd.DataFrame, stated: pd.Series) -> NDArray[np.bool_]:
    """The rows of studies with labels of their own, if another study has only the packaged types' codes."""
    is_packaged = stated.groupby(samples.study).transform(_is_packaged).astype(bool)
    return np.asarray(~is_packaged & is_packaged.any())


def _is_packaged(labels: pd.Series) -> bool:
    return bool(labels.isin([*tumour_types(), "", OTHER]).all() and (labels != "").any())


def _translated(samples: pd.DataFrame, stated: pd.Series, names: Sequence[str]) -> list[Allowed]:
    """`classes_meant_by` for each row. Each study has its own vocabulary, and may have a finer column."""
    finer = [column for name in FINER_COLUMNS for column in samples if simplified(column) == simplified(name)]
    allowed: list[Allowed] = [None] * len(samples)
    for rows in samples.groupby("study").indices.values():
        own = stated.iloc[rows]
        meant = classes_meant_by(own, names) | {name: (name,) for name in [*names, OTHER]}
        found = [meant[name] for name in own]
        # Packaged codes were chosen on purpose, so no other column refines them.
        if stated.name == TYPE_LABEL and not _is_packaged(own):
            for column in finer:
                details = samples[column].iloc[rows].fillna("")
                of_detail = classes_meant_by(details, names)
                found = [
                    one if name in names else _narrower(one, of_detail[detail]) if name or one else of_detail[detail]
                    for name, one, detail in zip(own, found, details, strict=True)
                ]
        for row, one in zip(rows, found, strict=True):
            allowed[row] = one
    return allowed


def _narrower(coarse: Allowed, fine: Allowed) -> Allowed:
    return fine if coarse and fine is not None and len(fine) < len(coarse) else coarse


def _onto_types(
    samples: pd.DataFrame,
    stated: pd.Series,
    to_translate: NDArray[np.bool_],
    inherited: Sequence[str],
    only_packaged: bool,
) -> list[Allowed]:
    """The labels `to_translate`, as a parent's classes or the packaged types. Any other label stands for itself."""
    if not to_translate.any():
        return [(name,) if name else None for name in stated]
    further = [name for name, meant in corresponding_classes(list(tumour_types()), inherited).items() if not meant]
    allowed = _translated(samples, stated, [*inherited, *further])
    is_type, says_nothing = classes_meant_by(stated, [*inherited, *further]), stated.str.fullmatch(NO_DIAGNOSIS)
    for row, name in enumerate(stated):
        if not to_translate[row]:
            allowed[row] = (name,) if name else None
        elif allowed[row] == ():
            # Only the finer column may have put the tumour outside the types, and then its label is not its class.
            allowed[row] = (OTHER,) if only_packaged or is_type[name] or not name else (name,)
        elif allowed[row] is None and name and not (only_packaged or says_nothing.iloc[row]):
            allowed[row] = (name,)
    return allowed


def _without_rare_types(
    allowed: list[Allowed],
    patients: pd.Series,
    stated: pd.Series,
    inherited: Sequence[str],
    available: NDArray[np.bool_],
    only_packaged: bool,
) -> list[Allowed]:
    """A downloaded study has a few tumours of many types. Those too rare to learn count as OTHER.

    That needs a cohort whose labels were translated. A class that the user spelled out is kept, so that they are told.
    """
    single = pd.Series([one[0] if one and len(one) == 1 else "" for one in allowed], patients.index)
    translated = set(single[single != stated]) - {""}
    if not (translated or only_packaged):
        return allowed
    counts = patients[available].groupby(single[available]).nunique()
    rare = set(meanings(counts.index[counts < FEWEST_PATIENTS])) - set(inherited)
    return [(OTHER,) if name in rare else one for name, one in zip(single, allowed, strict=True)]


def _among(allowed: Allowed, names: list[str]) -> Allowed:
    """A label's types that are among the classes. A coarse label that keeps only one proves nothing, and is None."""
    kept = tuple(name for name in [*names, OTHER] if name in (allowed or ()))
    return kept if len(kept) > 1 or kept == allowed else None


def _notes(stated: pd.Series, allowed: Sequence[Allowed]) -> list[str]:
    """What was translated, and what was not understood."""
    table = pd.DataFrame({"stated": stated.to_numpy(), "read": [" or ".join(one or ()) for one in allowed]}, dtype=str)
    pairs = table[(table.stated != "") & (table.stated != table.read)].value_counts().reset_index()
    pairs["understood"] = pairs.stated.isin(list(meanings(pairs.stated)))
    kinds = {
        "Labels read as": [f"{one.stated!r} as {one.read} ({one[3]})" for one in pairs.itertuples() if one.read],
        "Not trained on, as none of the classes": [
            f"{one.stated!r} ({one[3]})" for one in pairs.itertuples() if not one.read and one.understood
        ],
        "Not trained on, as labels that were not understood": [
            f"{one.stated!r} ({one[3]})" for one in pairs.itertuples() if not one.read and not one.understood
        ],
    }
    return [f"{heading}: {listed(items)}." for heading, items in kinds.items() if items]


def listed(items: Iterable[str]) -> str:
    """The first few, and how many more there are."""
    items = list(items)
    more = f", and {len(items) - MOST_LISTED} more" if len(items) > MOST_LISTED else ""
    return ", ".join(items[:MOST_LISTED]) + more
