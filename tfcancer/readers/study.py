"""Everything that the user named, as one Cohort."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, Build
from tfcancer.progress import with_progress
from tfcancer.readers.clinical.assays import assay_named
from tfcancer.readers.detect import read_file
from tfcancer.readers.folders import files_in
from tfcancer.readers.grouping import DATA_KINDS, Study
from tfcancer.readers.joining import join
from tfcancer.readers.lifting import to_grch37
from tfcancer.readers.mutations.contexts import add_channels
from tfcancer.readers.names import as_one_tumour, join_barcodes, part_namesakes
from tfcancer.readers.reading import Reading
from tfcancer.readers.regions import read_panel
from tfcancer.readers.summary import announce, summary

Input: TypeAlias = str | Path | pd.DataFrame
Inputs: TypeAlias = Input | Sequence[Input]

FEW_FILES = 12
# A panel with more genes than this is an exome's target.
MOST_PANEL_GENES = 10_000


def read_cohort(
    *paths: str | Path,
    mutations: Inputs = (),
    segments: Inputs = (),
    samples: Inputs = (),
    spectra: Inputs = (),
    fasta: str | Path | None = None,
    build: Build | None = None,
    assay: str | None = None,
    panel: str | Path | None = None,
    tumours: Sequence[str] = (),
    as_sample: str | None = None,
) -> Cohort:
    """Read files of any known kind and study folders. The keywords are the command line's options.

    `mutations`, `segments`, `samples` and `spectra` also take DataFrames with the columns that such a file would have.
    """
    if build not in (None, *LENGTHS):
        raise UserError(f"There is no build {build!r}. Choose GRCh37 or GRCh38.")
    if assay and panel:
        raise UserError("--assay and --panel both say what was sequenced. Give one of them.")
    assay = assay_named(assay) if assay else None
    named: dict[str | None, Inputs] = {
        "samples": samples,
        "mutations": mutations,
        "segments": segments,
        "spectra": spectra,
    }
    sources: list[tuple[Path | pd.DataFrame, str | None, Study]] = []
    studies: dict[Path, Study] = {}
    for kind, given in ({None: paths} | named).items():
        for one in [given] if isinstance(given, str | Path | pd.DataFrame) else given:
            files = [one] if isinstance(one, pd.DataFrame) else files_in(Path(one))
            place = Path() if isinstance(one, pd.DataFrame) else Path(one).resolve()
            folder = place if place.is_dir() else place.parent
            study = studies.setdefault(folder, Study(folder, place.name if place.is_dir() else ""))
            sources += [(file, kind, study) for file in files]
    # A file that is named twice, or also lies in a named folder, is read once.
    sources = list({one[0].resolve() if isinstance(one[0], Path) else id(one[0]): one for one in sources}.values())

    # Decompressing and parsing release the interpreter, so a study's few large files are read side by side.
    with ThreadPoolExecutor(2 if len(sources) < FEW_FILES else 1) as pool:
        started = pool.map(lambda source: _read(source[0], source[1], build, tumours), sources)
        readings = list(with_progress(started, "Reading", len(sources)))
    for (_, _, study), reading in zip(sources, readings, strict=True):
        study.readings += [reading, *reading.companions]
    readings = [reading for study in studies.values() for reading in study.readings]
    # Sample tables go first: their order and their spelling of a name are the ones that the user expects.
    readings.sort(key=lambda reading: reading.kind != "samples")
    data = [reading for reading in readings if reading.kind in DATA_KINDS]
    if not data:
        raise UserError("No mutations, segments or spectra were given. Name a VCF, a MAF, a segment file or a folder.")
    # A column of the last two names gives its tumour another name.
    if absent := set(tumours) - {name for reading in data for name in reading.samples} - {"TUMOR", "TUMOUR"}:
        raise UserError(f"No VCF has a column {', '.join(sorted(absent))}. Check the names given to --tumour.")
    if panel:
        readings.append(read_panel(Path(panel), build))
        studies.setdefault(Path(), Study(Path())).readings.append(readings[-1])
        assay = readings[-1].format if len(readings[-1].table) <= MOST_PANEL_GENES else "exome"
    if as_sample:
        as_one_tumour(data, as_sample)
    part_namesakes(data)
    join_barcodes(readings)
    _prefer_filtered(data)

    placed = [reading for reading in data if reading.kind in ("mutations", "segments")]
    _share_builds(placed)
    for reading in placed:
        if reading.kind == "mutations":
            add_channels(reading, Path(fasta) if fasta else None)
        to_grch37(reading)
    announce(readings)
    notes = [(reading.samples[0] if len(reading.samples) == 1 else "", summary(reading)) for reading in data]
    cohort = join(list(studies.values()), assay, notes)
    # Arrow would keep the files' text in its pool for as long as the process lives.
    pa.default_memory_pool().release_unused()
    return cohort


def _read(source: Path | pd.DataFrame, kind: str | None, build: Build | None, tumours: Sequence[str]) -> Reading:
    if isinstance(source, Path):
        return read_file(source, kind, build, tumours)
    # One reader serves both, so a DataFrame may have any columns that a file may.
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"{kind} DataFrame")
        source.to_csv(path, sep="\t", index=source.index.name is not None)
        return read_file(path, kind, build, tumours)


def _prefer_filtered(readings: Sequence[Reading]) -> None:
    """A caller's raw output often lies beside the filtered, and would bring the rejected calls back."""
    filtered = defaultdict(list)
    for reading in readings:
        if reading.kind == "mutations" and not reading.unfiltered:
            filtered[tuple(reading.samples)].append(reading)
    for raw in (reading for reading in readings if reading.unfiltered):
        if any(other.table.position.isin(raw.table.position).mean() > 0.5 for other in filtered[tuple(raw.samples)]):
            raw.drop(np.ones(len(raw.table), bool), "another file has these calls filtered")
            raw.notes = []


def _share_builds(readings: Sequence[Reading]) -> None:
    """A file that shows no build takes that of the other files, where those all agree."""
    known = {reading.build for reading in readings if reading.build and reading.build_evidence != "its genes"}
    if len(known) == 1 and known <= set(LENGTHS):
        for reading in readings:
            if reading.build is None:
                reading.build, reading.build_evidence = next(iter(known)), "the other files"
