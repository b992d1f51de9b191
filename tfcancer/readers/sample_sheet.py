"""The Cohort's table of samples: all that the sample tables, folders and options say of each tumour."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import WHOLE_ASSAYS
from tfcancer.cohort.tables import LOOKED_FOR
from tfcancer.cohort.writers import ASSAYED_COLUMNS
from tfcancer.errors import UserError
from tfcancer.readers.clinical.samples import KEYS
from tfcancer.readers.clinical.sites import biopsy_site
from tfcancer.readers.copy_number.gene_tables import GENE_MATRIX
from tfcancer.readers.grouping import DATA_KINDS, EVENTS, Study, samples_covered
from tfcancer.readers.names import tcga_patient
from tfcancer.readers.reading import Reading
from tfcancer.readers.summary import listing, printable

log = logging.getLogger(__name__)

# Two tables that differ in one of these are not about the same tumours.
MUST_AGREE = ("sex", "cancer_type", "fold")
PRIMARY = re.compile(r"(?!.*(metasta|unknown)).*primary", re.IGNORECASE)
YES, NO = ("true", "yes", "1"), ("false", "no", "0")


class SampleSheet:
    """What is known of each sample, gathered column by column. The first value that is given counts.

    The columns are plain arrays until the end, because pandas is slow on one sample and on thousands of columns.

    Args:
        studies: all the inputs, read and under their final names.

    Raises:
        UserError: the tables contradict each other, or have no sample in common with the data.
    """

    def __init__(self, studies: Sequence[Study]) -> None:
        # Sample tables go first: their order is the one that the user expects.
        pairs = [(reading, study) for study in studies for reading in study.readings]
        pairs.sort(key=lambda pair: pair[0].kind != "samples")
        _require_overlap([reading for reading, _ in pairs])
        names = [name for reading, _ in pairs for name in reading.samples]
        names += [name for one in studies for kind, listed in one.cases.items() if one.of(kind) for name in listed]
        self.studies, self.names = studies, list(dict.fromkeys(names))
        self.columns: dict[str, NDArray[Any]] = {"sample": np.array(self.names, object)}

        tables = [(reading.table, reading, study) for reading, study in pairs if reading.kind == "samples"]
        tables += [(reading.about, reading, study) for reading, study in pairs if reading.about is not None]
        # A caller's estimates only fill in what the user's tables leave open.
        tables.sort(key=lambda found: found[1].named_after_file)
        for key in KEYS:
            if key == "patient":
                self._fill("patient", [tcga_patient(name) or name for name in self.names])
            for table, reading, study in tables:
                if key in self.columns and key == next(name for name in KEYS if name in table):
                    self._add(table, key, reading, study)
        self._fill("study", self._by_folder({study: study.name for study in studies}))
        self._fill("assay", self._by_folder({study: study.panel for study in studies}))
        if "biopsy_site" in self.columns:
            # A primary tumour's site would give its type away.
            self.columns["biopsy_site"][[bool(PRIMARY.match(text)) for text in self.texts("sample_type")]] = None

    def texts(self, column: str) -> list[str]:
        """Each sample's value, or an empty text."""
        return [text or "" for text in self.columns[column]] if column in self.columns else [""] * len(self.names)

    def set_details(self, name: str, details: Mapping[str, Any]) -> None:
        """Put what --sex, --age and --biopsy-site say into the row of this sample."""
        row = self.names.index(name)
        if (stated := self.texts("sex")[row]) and details.get("sex", stated) != stated:
            raise UserError(f"--sex is {details['sex']}, but a sample table says that {name} is {stated}. Keep one.")
        for column, value in details.items():
            self._column(column)[row] = value

    def settle_sites(self) -> list[tuple[str, str]]:
        """Turn free text into BIOPSY_SITES, and return a note for each sample whose site is not known."""
        texts = self.texts("biopsy_site")
        sites = {text: biopsy_site(text) if text else "" for text in set(texts)}
        self.columns["biopsy_site"] = np.array([sites[text] for text in texts], object)
        if unknown := sorted(text for text, site in sites.items() if text and not site):
            log.info("Biopsy sites that are not known are ignored: %s.", listing(unknown))
        return [
            (name, printable(f"The biopsy site '{text}' is not known, and was ignored"))
            for name, text in zip(self.names, texts, strict=True)
            if text and not sites[text]
        ]

    def table(self, assays: Sequence[str]) -> pd.DataFrame:
        """The table for `Cohort.of`, given each sample's settled assay."""
        columns = {name: values for name, values in self.columns.items() if name not in ASSAYED_COLUMNS.values()}
        return pd.DataFrame(columns | {"assay": list(assays)} | self._looked_for(assays), dtype=object)

    def _column(self, name: str) -> NDArray[Any]:
        return self.columns.setdefault(name, np.full(len(self.names), None, object))

    def _fill(self, name: str, values: Any) -> None:
        column = self._column(name)
        np.copyto(column, np.asarray(values, object), where=pd.isna(column))

    def _by_folder(self, texts: Mapping[Study, str]) -> list[str | None]:
        said = {name: texts[study] for study in reversed(self.studies) if texts[study] for name in study.names()}
        return [said.get(name) for name in self.names]

    def _add(self, table: pd.DataFrame, key: str, source: Reading, study: Study) -> None:
        places = {name: row for row, name in enumerate(table[key].tolist())}
        rows = np.array([places.get(name, -1) for name in self.columns[key]], int)
        if key != "sample" and study.is_whole and sum(other.is_whole for other in self.studies) > 1:
            # Another study may have a patient of the same name.
            own = study.names()
            rows[[name not in own for name in self.names]] = -1
        found = np.flatnonzero(rows >= 0)
        cells = table.to_numpy(object)[rows[found]]
        # An empty `study` counts, because a table that has the column goes before the folder's name.
        given = ~pd.isna(cells) & ((cells != "") | (table.columns == "study"))
        for name, new, is_given in zip(table.columns, cells.T, given.T, strict=True):
            column = self._column(name)
            is_open = pd.isna(old := column[found])
            if (
                name in MUST_AGREE
                and not source.named_after_file
                and (clash := is_given & ~is_open & (old != new)).any()
            ):
                raise UserError(
                    f"{source.path} gives {clash.sum()} samples another {name} than an earlier table. Keep one."
                )
            column[found[is_given & is_open]] = new[is_given & is_open]

    def _looked_for(self, assays: Sequence[str]) -> dict[str, list[bool]]:
        """The columns that tell "none found" from "not looked for"."""

        def where(texts: Sequence[str], words: Sequence[str]) -> set[str]:
            return {name for name, text in zip(self.names, texts, strict=True) if text.lower() in words}

        # A panel often finds nothing, so its sample may be absent from a MAF. An exome that is absent is missing.
        missing = {"mutations": where(assays, ("", *WHOLE_ASSAYS)), "protein_changes": where(assays, WHOLE_ASSAYS)}
        said_yes = {kind: where(self.texts(column), YES) for kind, column in ASSAYED_COLUMNS.items()}
        found: dict[str, set[str]] = {kind: set() for kind in LOOKED_FOR}
        for study in self.studies:
            with_coordinates = {reading.path for reading in study.of("mutations")}
            files = Counter(reading.kind for reading in study.readings)
            for reading in study.of(*EVENTS):
                kind = "mutations" if reading.kind == "protein_changes" else reading.kind
                found[kind].update(reading.samples)
                if reading.format in ("VCF", GENE_MATRIX.kind):
                    continue
                if kind in study.cases:
                    found[kind].update(study.cases[kind])
                # Where each tumour has a file of its own, none speaks for the others.
                elif not reading.lists_assayed and (len(reading.samples) != 1 or files[reading.kind] == 1):
                    names = samples_covered(study, reading, self.studies)
                    absent = missing.get(kind if reading.path in with_coordinates else reading.kind, set())
                    found[kind] |= (names - absent) | (names & said_yes[kind])
        found = {kind: names - where(self.texts(ASSAYED_COLUMNS[kind]), NO) for kind, names in found.items()}
        return {column: [name in found[kind] for name in self.names] for kind, column in LOOKED_FOR.items()}


def _require_overlap(readings: Sequence[Reading]) -> None:
    tables = [reading for reading in readings if reading.kind == "samples" and reading.samples]
    data = [reading for reading in readings if reading.kind in DATA_KINDS and reading.samples]
    listed, measured = ({name for reading in some for name in reading.samples} for some in (tables, data))
    if listed and measured and not listed & measured:
        raise UserError(
            f"{tables[0].path} and {data[0].path} have no sample in common: one has {tables[0].samples[0]!r}, the "
            f"other {data[0].samples[0]!r}. Make the names agree."
        )
    if listed and measured - listed:
        log.info("%d samples have data but are not in the sample table.", len(measured - listed))
