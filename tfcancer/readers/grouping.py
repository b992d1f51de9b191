"""Which files belong to one study, and which samples of different studies only share a name."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from os.path import commonpath
from pathlib import Path
from typing import Any

import pandas as pd

from tfcancer.errors import UserError
from tfcancer.readers.names import rename, tcga_patient
from tfcancer.readers.reading import Reading
from tfcancer.readers.sources import Source
from tfcancer.readers.summary import listing

log = logging.getLogger(__name__)

# The kinds that list events, and the columns that tell one event from another.
EVENTS = {
    "mutations": ["chromosome", "position"],
    "protein_changes": ["gene", "change"],
    "gene_calls": ["gene"],
    "rearrangements": ["gene"],
}
DATA_KINDS = (*EVENTS, "segments", "spectra")
# Two callers share more than this of the shorter list of a tumour's mutations. Two tumours share almost none.
LEAST_AGREEMENT = 0.5


@dataclass(eq=False)
class Study:
    """The inputs that lie in one folder.

    Attributes:
        folder: where they lie.
        name: cBioPortal's identifier or the folder's name. It is empty for files that were named singly.
        sources: the files to read.
        cases: for each kind of data, the samples that a case list says were assayed for it.
        panel: the assay of its samples, where a meta file says it.
        metadata: its meta files and case lists.
        readings: what the files hold, once they are read.
    """

    folder: Path
    name: str = ""
    sources: list[Source] = field(default_factory=list)
    cases: dict[str, list[str]] = field(default_factory=dict)
    panel: str = ""
    metadata: set[Path] = field(default_factory=set)
    readings: list[Reading] = field(default_factory=list)

    def of(self, *kinds: str) -> list[Reading]:
        return [reading for reading in self.readings if reading.kind in kinds]

    def names(self, *kinds: str) -> set[str]:
        """The samples that its files of these kinds speak of; without any, all of them."""
        return {name for reading in (self.of(*kinds) if kinds else self.readings) for name in reading.samples}

    @property
    def is_whole(self) -> bool:
        """Whether it has both data and a sample table, and so stands alone."""
        return any(table.samples for table in self.of("samples")) and bool(self.of(*DATA_KINDS))

    def stated(self, column: str) -> dict[str, str]:
        """What its sample tables say in this column, by sample."""
        tables = [one.table for one in reversed(self.of("samples")) if {"sample", column} <= set(one.table.columns)]
        return {
            name: text for table in tables for name, text in zip(table["sample"], table[column], strict=True) if text
        }


def samples_covered(study: Study, reading: Reading, studies: Sequence[Study]) -> set[str]:
    """The samples that a list of events speaks for: a cohort's list also speaks for those that had none.

    Args:
        study: the study that the list belongs to.
        reading: the list.
        studies: all that are being read.
    """
    own = set(reading.samples)
    if not own:
        return study.names() if reading.path.absolute().parent.resolve() == study.folder else own
    if len(own) == 1:
        # In a study's folder this is a cohort with one event, unless the file is named after the tumour.
        place = reading.path.absolute()
        own_file = reading.named_after_file or reading.samples[0] in f"{place.parent.name}/{place.name}"
        if own_file or not (study.name and study.is_whole):
            return own
    if study.is_whole:
        return study.names()
    # Otherwise it speaks for the subfolders beside it, and for the other inputs that it shares a sample with.
    measured = {other: other.names(*DATA_KINDS) for other in studies}
    below = [other for other in studies if study.name and other.folder.is_relative_to(study.folder)]
    related = [other.names() for other in studies if measured[other] & own] + [other.names() for other in below]
    only_listed = [other.names().difference(*measured.values()) for other in studies if other.names("samples") & own]
    return own.union(*related, *only_listed)


def place_nameless_lists(studies: Sequence[Study]) -> None:
    """Settle whose they are, for lists of events that name no sample and whose file's name is no sample's either.

    Named beside one tumour's files, such a list is that tumour's. An empty one in a study is the whole cohort's.
    """
    lists = [(one, study) for study in studies for one in study.of(*EVENTS) if one.named_after_file]
    known = {name for study in studies for name in study.names("samples")}
    for reading, study in lists:
        is_empty = reading.format != "VCF" and not len(reading.table) and not reading.dropped
        if is_empty and known.isdisjoint(reading.samples) and study.names("samples"):
            reading.samples = []

    # A list that came with a file's mutations already has their name.
    with_mutations = {id(one.path) for study in studies for one in study.of("mutations", "protein_changes")}
    extra = [one for one, study in lists if not study.name and one.samples and id(one.path) not in with_mutations]
    files = {id(reading.path) for reading in extra}
    tumours = {
        name for study in studies for one in study.of(*DATA_KINDS) if id(one.path) not in files for name in one.samples
    }
    if len(tumours) == 1 and len({reading.kind for reading in extra}) == len(extra):
        tumour = tumours.pop()
        for reading in (one for study in studies for one in study.readings if id(one.path) in files):
            if tumour not in reading.samples and known.isdisjoint(reading.samples):
                log.info("%s names no sample, and is taken to be of %s.", reading.path.name, tumour)
                rename(reading, dict.fromkeys(reading.samples, tumour))


def separate_studies(studies: Sequence[Study]) -> None:
    """Put its folder's name before that of each sample that has a namesake in another study.

    A TCGA barcode means one tumour everywhere, and is left as it is.

    Raises:
        UserError: it is not clear which of two namesakes a file speaks of.
    """
    holders: dict[str, list[Study]] = defaultdict(list)
    for study in studies:
        _refuse_mixed_studies(study)
        for name in sorted(study.names()) if len(studies) > 1 else ():
            holders[name].append(study)
    shared: dict[tuple[Study, ...], list[str]] = defaultdict(list)
    for name, places in holders.items():
        if len(places) > 1 and not tcga_patient(name):
            shared[tuple(places)].append(name)

    new: dict[Study, dict[str, str]] = defaultdict(dict)
    for group, names in shared.items():
        if not (rivals := next((pair for pair in combinations(group, 2) if _differ(*pair, names)), None)):
            continue
        first, second = (study.folder for study in rivals)
        for study in group:
            if not any(_differ(study, other, names) for other in group if other is not study):
                raise UserError(
                    f"{first} and {second} each have a tumour {names[0]}, and {_file_with(study, names[0])} does not "
                    "say which it means. Put each study's files in a folder of their own. If they are one tumour, "
                    "add --as-sample NAME."
                )
        depth = len(Path(commonpath([study.folder for study in group])).parts)
        for study in group:
            prefix = "_".join(study.folder.parts[depth:]) or study.folder.name
            new[study] |= {name: f"{prefix}_{name}" for name in names}
        log.info(
            "%s and %s both have %s. They are kept apart, as %s. To join them, give both sample tables the same "
            "`study`, or for one tumour add --as-sample NAME.",
            first,
            second,
            listing(names),
            " and ".join(new[study][names[0]] for study in rivals),
        )
    uses = Counter([*holders, *(name for names in new.values() for name in names.values())])
    if taken := [name for name, count in uses.items() if count > 1]:
        raise UserError(f"Two studies' samples cannot be told apart, because {taken[0]} is taken. Rename that sample.")
    for study, renamed in new.items():
        _rename_study(study, renamed)


def _file_with(study: Study, name: str) -> Path:
    return next(reading.path for reading in study.readings if name in reading.samples)


def _differ(one: Study, other: Study, names: Sequence[str]) -> bool:
    """Whether these names mean other tumours in one study than in the other."""

    def pairs(column: str) -> list[bool]:
        ours, theirs = one.stated(column), other.stated(column)
        return [ours[name] == theirs[name] for name in names if name in ours and name in theirs]

    if one.is_whole and other.is_whole:
        if same_study := pairs("study"):
            return not all(same_study)
        # One cohort's mutations and copy number may lie in two folders, each with a copy of the sample table.
        kinds = [{reading.kind for reading in study.of(*DATA_KINDS)} for study in (one, other)]
        listed = one.names("samples") == other.names("samples")
        agree = all(same for column in ("patient", "sex", "cancer_type") for same in pairs(column))
        return bool(kinds[0] & kinds[1]) or not listed or not agree
    return any(
        _disagree(_events(one.of(kind), names), _events(other.of(kind), names))
        for kind in ("mutations", "protein_changes", "gene_calls")
        if one.of(kind) and other.of(kind)
    )


def _events(readings: Iterable[Reading], names: Sequence[str]) -> set[tuple[Any, ...]]:
    """These samples' events. Indels are left out, because one tumour's often come in a file of their own."""
    found: set[tuple[Any, ...]] = set()
    for reading in readings:
        if not set(names).isdisjoint(reading.samples) and len(table := reading.table):
            table = table[table["sample"].isin(names)]
            if reading.kind == "mutations":
                table = table[(table.ref.str.len() == 1) & (table.ref != "-") & (table.alt != "-")]
            found.update(zip(*(table[column].tolist() for column in ("sample", *EVENTS[reading.kind])), strict=True))
    return found


def _disagree(ours: set[tuple[Any, ...]], theirs: set[tuple[Any, ...]]) -> bool:
    return len(ours & theirs) < LEAST_AGREEMENT * min(len(ours), len(theirs))


def _refuse_mixed_studies(study: Study) -> None:
    """Two studies that lie in one folder have no folders to name their namesakes after."""
    listings = Counter(name for table in study.of("samples") for name in table.samples)
    twice = {name for name, count in listings.items() if count > 1}
    # A sample that just one table lists is one tumour.
    tables = [one for one in study.of("mutations") if one.format != "VCF"]
    holders = defaultdict(list)
    for number, reading in enumerate(tables):
        for name in reading.samples:
            if name in twice or (name not in listings and len(reading.samples) > 1):
                holders[name].append(number)
    shared = defaultdict(list)
    for name, numbers in holders.items():
        for pair in pairwise(numbers) if not tcga_patient(name) else ():
            shared[pair].append(name)
    for (first, second), names in shared.items():
        one, other = tables[first], tables[second]
        ours, theirs = _events([one], names), _events([other], names)
        # One table that was cut in two has at most one chromosome of a sample in both parts.
        in_both = {event[:2] for event in ours} & {event[:2] for event in theirs}
        if _disagree(ours, theirs) and len(in_both) > 1:
            raise UserError(
                f"{one.path} and {other.path} both have {listing(names)}, with other mutations. If they are two "
                "studies, put each in a folder of its own. If they are the same tumours, join the two tables."
            )


def _rename_study(study: Study, names: dict[str, str]) -> None:
    study.cases = {kind: [names.get(name, name) for name in listed] for kind, listed in study.cases.items()}
    # A patient who is only called after the sample is no more the other study's than the sample is.
    patients = study.stated("patient")
    own = {name: new for name, new in names.items() if patients.get(name, name) == name}
    for reading in study.readings:
        rename(reading, names)
        if reading.kind == "samples" and "patient" in reading.table:
            reading.table["patient"] = pd.Series([own.get(name, name) for name in reading.table.patient], dtype=object)
