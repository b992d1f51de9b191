"""Readings, on GRCh37 and under their final names, joined into one Cohort."""

import logging
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from tfcancer.cohort import CONSEQUENCES, MUTATION_COLUMNS, SEGMENT_COLUMNS, WHOLE_ASSAYS, Cohort
from tfcancer.cohort.tables import LOOKED_FOR
from tfcancer.errors import UserError
from tfcancer.genome.panels import PANELS
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.clinical.assays import settle_assays
from tfcancer.readers.clinical.samples import KEYS
from tfcancer.readers.clinical.sites import biopsy_site
from tfcancer.readers.copy_number.cosmic import with_normal_gaps
from tfcancer.readers.grouping import DATA_KINDS, Study, covered
from tfcancer.readers.mutations.consequences import CODES
from tfcancer.readers.mutations.variants import repeats
from tfcancer.readers.names import tcga_patient
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import categorical

log = logging.getLogger(__name__)


def join(studies: Sequence[Study], assay: str | None, notes: Sequence[tuple[str, str]]) -> Cohort:
    # Sample tables go first: their order is the one that the user expects.
    readings = sorted((one for study in studies for one in study.readings), key=lambda one: one.kind != "samples")

    def of(*kinds: str) -> list[Reading]:
        return [reading for reading in readings if reading.kind in kinds]

    def names(*kinds: str) -> set[str]:
        return {name for reading in of(*kinds) for name in reading.samples}

    measured, listed = names(*DATA_KINDS), names("samples")
    _require_overlap(of("samples"), of(*DATA_KINDS), measured)
    if listed and measured - listed:
        log.info("%d samples have data but are not in the sample table.", len(measured - listed))
    if of("mutations") and of("segments") and not names("mutations") & names("segments"):
        log.info("No sample has both mutations and copy number. If these files are one tumour's, add --as-sample NAME.")

    samples = _sample_table(readings)
    stated = samples.get("assay", pd.Series("", samples.index)).fillna("")
    panels = {reading.format: tuple(reading.table.gene) for reading in of("panel") if reading.format not in PANELS}
    samples["assay"] = settle_assays(stated, panels, assay)
    samples["study"] = _study_names(samples, studies)
    samples = samples.assign(**_looked_for(samples, studies))
    if "biopsy_site" in samples:
        samples["biopsy_site"] = _biopsy_sites(samples)

    mutations = _mutations(of("mutations"))
    events = {kind: _events(of(kind)) for kind in ("protein_changes", "gene_calls", "rearrangements")}
    spectra = _spectra(mutations, of("spectra"))
    return Cohort.of(samples, mutations, _segments(of("segments")), spectra, panels, notes, **events)


def _study_names(samples: pd.DataFrame, studies: Sequence[Study]) -> pd.Series:
    folders = {name: study.name for study in reversed(studies) if study.name for name in study.names()}
    by_folder = samples["sample"].map(folders)
    return samples.study.where(samples.study.notna(), by_folder) if "study" in samples else by_folder


def _looked_for(samples: pd.DataFrame, studies: Sequence[Study]) -> dict[str, pd.Series]:
    """The columns that tell "none found" from "not looked for"."""
    # A panel often finds nothing, so its sample may be absent from a MAF. An exome that is absent is missing.
    may_be_silent = {
        "mutations": set(samples["sample"][~samples.assay.isin(["", *WHOLE_ASSAYS])]),
        "protein_changes": set(samples["sample"][~samples.assay.isin(WHOLE_ASSAYS)]),
    }
    columns = LOOKED_FOR | {"protein_changes": "sequenced"}
    found: dict[str, set[str]] = {column: set() for column in columns.values()}
    for study in studies:
        for reading in study.of(*columns):
            found[columns[reading.kind]].update(reading.samples)
            if reading.format != "VCF":
                names = covered(study, reading, studies)
                found[columns[reading.kind]] |= names & may_be_silent.get(reading.kind, names)
    return {column: samples["sample"].isin(names) for column, names in found.items()}


def _biopsy_sites(samples: pd.DataFrame) -> pd.Series:
    """A site is that of a metastasis: a primary tumour's would give its type away."""
    texts = samples.biopsy_site.fillna("")
    if "sample_type" in samples:
        texts = texts.mask(samples.sample_type.fillna("").str.contains("primary", case=False), "")
    sites = {text: biopsy_site(text) if text else "" for text in texts.unique()}
    if unknown := sorted(text for text, site in sites.items() if text and not site):
        log.info("These biopsy sites are not known, and are ignored: %s.", ", ".join(unknown))
    return texts.map(sites)


def _events(readings: Sequence[Reading]) -> pd.DataFrame | None:
    tables = [reading.table.astype({"sample": object}) for reading in readings if len(reading.table)]
    return pd.concat(tables, ignore_index=True) if tables else None


def _require_overlap(tables: Sequence[Reading], data: Sequence[Reading], measured: set[str]) -> None:
    listing = [table for table in tables if table.samples]
    if listing and measured and not any(measured.intersection(table.samples) for table in listing):
        other = next(reading for reading in data if reading.samples)
        raise UserError(
            f"{listing[0].path} and {other.path} have no sample in common: one has {listing[0].samples[0]!r}, the "
            f"other {other.samples[0]!r}. Make the names agree."
        )


def _sample_table(readings: Sequence[Reading]) -> pd.DataFrame:
    """A row for every sample. Tables about samples add to it first, then those about patients or phenotypes."""
    names = list(dict.fromkeys(name for reading in readings for name in reading.samples))
    samples = pd.DataFrame({"sample": pd.Series(names, dtype=object)})
    tables = [(reading.path, reading.table) for reading in readings if reading.kind == "samples"]
    tables += [(reading.path, reading.about) for reading in readings if reading.about is not None]
    for key in KEYS:
        if key == "patient":
            stated = samples.get("patient", pd.Series("", samples.index)).fillna("")
            samples["patient"] = [own or tcga_patient(name) or name for own, name in zip(stated, names, strict=True)]
        for path, table in tables:
            if key in samples and key == next(name for name in KEYS if name in table):
                added = table.astype({key: object}).set_index(key).reindex(samples[key]).reset_index(drop=True)
                for column, values in added.items():
                    samples[column] = _combined(samples.get(column), values.where(values != ""), path, column)
    return samples


def _combined(old: pd.Series | None, new: pd.Series, path: object, column: str) -> pd.Series:
    if old is None:
        return new
    if column in ("sex", "cancer_type", "fold") and (clash := old.notna() & new.notna() & (old != new)).any():
        raise UserError(f"{path} gives {clash.sum()} samples another {column} than an earlier table. Keep one.")
    return old.where(old.notna(), new)


def _blank(rows: int) -> pd.Categorical:
    return categorical([""], np.zeros(rows, np.int8))


def _stacked(tables: Sequence[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    def column(name: str) -> object:
        parts = [table[name].values if name in table else _blank(len(table)) for table in tables]
        if not isinstance(parts[0], pd.Categorical):
            return np.concatenate(parts)
        # pandas' own union is slow on thousands of small files.
        texts = [part.categories.tolist() for part in parts]
        offsets = np.cumsum([0, *map(len, texts[:-1])])
        codes = np.concatenate(
            [part.codes.astype(np.int32) + int(offset) for part, offset in zip(parts, offsets, strict=True)]
        )
        return categorical(list(chain.from_iterable(texts)), codes)

    return tables[0] if len(tables) == 1 else pd.DataFrame({name: column(name) for name in columns}, copy=False)


def _mutations(readings: Sequence[Reading]) -> pd.DataFrame | None:
    if not readings:
        return None
    tables = [reading.table for reading in readings]
    protein = ["protein"] if any("protein" in table for table in tables) else []
    table = _stacked(tables, [*MUTATION_COLUMNS[:-1], "severity", "channel", *protein])
    names = [name for reading in readings for name in reading.samples]
    if shared := len(names) - len(set(names)):
        log.info("%d samples have mutations in several files; each variant counts once.", shared)
    if shared or any(reading.build != "GRCh37" for reading in readings):
        table = table[~repeats(table)]
    codes = np.array(CODES, np.int8)[table.severity]
    return table.assign(consequence=pd.Categorical.from_codes(codes, CONSEQUENCES))


def _segments(readings: Sequence[Reading]) -> pd.DataFrame | None:
    # A study often has one profile as segments and as several gene matrices. The finest form is used.
    def coarseness(reading: Reading) -> tuple[bool, bool]:
        return reading.format == "gene matrix", (reading.scale or "").startswith("calls")

    tables = []
    sources: dict[str, object] = {}
    for reading in sorted(readings, key=coarseness):
        taken = [name for name in reading.samples if name in sources]
        if taken and reading.format != "gene matrix":
            raise UserError(
                f"{sources[taken[0]]} and {reading.path} both have segments of {taken[0]}. Give one of them."
            )
        table = reading.table[~reading.table["sample"].isin(taken)] if taken else reading.table
        tables.append(with_normal_gaps(table) if reading.format == "COSMIC" else table)
        sources |= {name: reading.path for name in reading.samples if name not in sources}
    return _stacked(tables, SEGMENT_COLUMNS) if tables else None


def _spectra(mutations: pd.DataFrame | None, readings: Sequence[Reading]) -> pd.DataFrame | None:
    """A matrix that the user gave goes before counts from the mutations' contexts."""
    tables = [reading.table.astype({"sample": object}).set_index("sample") for reading in readings]
    if mutations is not None and (known := mutations.channel.to_numpy() >= 0).any():
        owner = mutations["sample"].array
        cells = owner.codes[known].astype(int) * len(CHANNELS) + mutations.channel.to_numpy()[known]
        counts = np.bincount(cells, minlength=len(owner.categories) * len(CHANNELS)).reshape(-1, len(CHANNELS))
        tables.append(pd.DataFrame(counts, owner.categories, CHANNELS))
    if not tables:
        return None
    spectra = pd.concat(tables)
    return spectra[spectra.sum(axis=1) > 0].pipe(lambda table: table[~table.index.duplicated()])
