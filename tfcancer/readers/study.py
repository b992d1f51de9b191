"""Everything that the user named, as one Cohort."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, Build
from tfcancer.genome.genes import TERT_PROMOTER
from tfcancer.genome.panels import PANELS, panel_genes
from tfcancer.progress import with_progress
from tfcancer.readers.builds import FROM_GENES
from tfcancer.readers.clinical.assays import assay_named, settle_assays
from tfcancer.readers.clinical.breakpoints import UnknownBuildError
from tfcancer.readers.clinical.samples import details_given
from tfcancer.readers.folders import studies_in
from tfcancer.readers.grouping import DATA_KINDS, Study, place_nameless_lists, separate_studies
from tfcancer.readers.joining import join
from tfcancer.readers.lifting import to_grch37
from tfcancer.readers.mutations.contexts import add_channels
from tfcancer.readers.names import as_one_tumour, hint_at_joining, join_barcodes, separate_namesakes
from tfcancer.readers.reading import Reading
from tfcancer.readers.regions import read_panel
from tfcancer.readers.sample_sheet import SampleSheet
from tfcancer.readers.sources import require_tumours
from tfcancer.readers.streams import HeldFile, held_frame, held_pipe, is_pipe, size_of
from tfcancer.readers.summary import announce, listing, printable, summary
from tfcancer.readers.vcf.batches import read_small_vcfs

log = logging.getLogger(__name__)

File: TypeAlias = str | Path
Input: TypeAlias = File | pd.DataFrame
Inputs: TypeAlias = Input | Sequence[Input]

BUILDS: dict[str, Build] = {"grch37": "GRCh37", "hg19": "GRCh37", "grch38": "GRCh38", "hg38": "GRCh38"}
# Decompressing and parsing release the interpreter, so files of this mean size gain by being read side by side.
LARGE_FILE_BYTES = 200_000
# A panel with more genes than this is an exome's target.
MOST_PANEL_GENES = 10_000
# A filtered file is of the same calls as a raw one if the raw one has more than this share of them.
SAME_CALLS_SHARE = 0.5
# The name of a tumour that was only typed.
TYPED_TUMOUR = "tumour"
OTHER_FILES = "the other files"


def read_cohort(
    *paths: Input,
    mutations: Inputs = (),
    segments: Inputs = (),
    gene_calls: Inputs = (),
    fusions: Inputs = (),
    spectra: Inputs = (),
    samples: Inputs = (),
    alterations: str | Sequence[str] | None = None,
    sex: str | None = None,
    age: float | str | None = None,
    biopsy_site: str | None = None,
    fasta: File | None = None,
    build: str | None = None,
    assay: str | None = None,
    panel: File | Sequence[File] | None = None,
    tumours: Sequence[str] = (),
    as_sample: str | None = None,
) -> Cohort:
    """Read files, folders and typed alterations. The keywords are the command line's options.

    Wherever a file is taken, so are a list of files, a pipe, and a DataFrame with the columns of such a file.

    Args:
        paths: files of any known kind, and folders.
        mutations: VCFs, MAFs, or tables of genes and protein changes.
        segments: copy number along the genome.
        gene_calls: copy number by gene.
        fusions: gene fusions and other rearrangements.
        spectra: SBS96 matrices.
        samples: tables about samples or patients.
        alterations: one tumour's, as in "KRAS G12D, CDKN2A loss, EML4::ALK". They add to its files, if it has any.
        sex: of one tumour's patient.
        age: of one tumour's patient, in years.
        biopsy_site: where one tumour's metastasis was.
        fasta: the mutations' reference genome, to count spectra from.
        build: GRCh37 or GRCh38, for files that do not show theirs.
        assay: exome, genome or a built-in panel.
        panel: gene lists or BEDs. Each of several is named after an assay of the sample table.
        tumours: the tumours' columns, for VCFs that do not say.
        as_sample: a name under which all the files are one tumour.

    Raises:
        UserError: an input cannot be read, or the inputs contradict each other.

    Example:
        >>> cohort = read_cohort(alterations="KRAS G12D, TP53 R175H", sex="female", biopsy_site="liver")
    """
    if build and build.lower() not in BUILDS:
        raise UserError(f"There is no build {build!r}. Choose GRCh37 or GRCh38.")
    genome = BUILDS[build.lower()] if build else None
    if assay and panel:
        raise UserError("--assay and --panel both say what was sequenced. Give one of them.")
    assay = assay_named(assay) if assay else None
    details = details_given(sex, age, biopsy_site)
    typed = alterations if isinstance(alterations, str) else ", ".join(alterations or ())
    by_kind: dict[str | None, Inputs] = {
        None: paths,
        "samples": samples,
        "mutations": mutations,
        "segments": segments,
        "gene_calls": gene_calls,
        "rearrangements": fusions,
        "spectra": spectra,
    }
    studies = _studies(by_kind)
    _read(studies, genome, tumours)
    data = [reading for study in studies for reading in study.of(*DATA_KINDS)]
    if not data and not typed.strip():
        raise UserError(
            "No mutations, copy number or other alterations were given. Name a VCF, a MAF, a segment file or a "
            "folder, or type them with --alterations."
        )
    require_tumours(data, tumours)
    _place(data, fasta)
    _settle_names(studies, as_sample)
    _prefer_filtered(data)

    files = [Path(file) if isinstance(file, str) else file for file in _each(panel or ())]
    given = [read_panel(held_pipe(file) if is_pipe(file) else file, genome) for file in files]
    announce([*(reading for study in studies for reading in study.readings), *given])
    hint_at_joining(data)
    notes = [(reading.samples[0] if len(reading.samples) == 1 else "", summary(reading)) for reading in data]
    tumour = _only_tumour(studies, as_sample) if typed.strip() or details else ""
    if typed.strip():
        studies.append(Study(Path(), readings=_read_typed(typed, tumour)))
        data += studies[-1].readings
        notes += [(tumour, printable(note)) for reading in studies[-1].readings for note in reading.notes]

    sheet = SampleSheet(studies)
    if details:
        sheet.set_details(tumour, details)
    notes += sheet.settle_sites()
    assays, panels = _assays(sheet.texts("assay"), studies, given, assay)
    cohort = join(data, sheet.table(assays), panels, notes)
    # Arrow would keep the files' text in its pool for as long as the process lives.
    pa.default_memory_pool().release_unused()
    return cohort


def _each(given: Inputs) -> list[Any]:
    return [given] if isinstance(given, str | Path | pd.DataFrame) else list(given)


def _studies(by_kind: Mapping[str | None, Inputs]) -> list[Study]:
    """The inputs by their folder. A file that is named twice, or also lies in a named folder, is read once."""
    studies: dict[Path, Study] = {}
    seen: dict[object, tuple[Study, int]] = {}
    for kind, given in by_kind.items():
        for one in _each(given):
            path = held_frame(f"{kind or 'a'} DataFrame", one) if isinstance(one, pd.DataFrame) else one
            for found in studies_in(Path(path) if isinstance(path, str) else path, kind):
                study = studies.setdefault(found.folder, replace(found, sources=[]))
                if found.name and not study.name:
                    study.name, study.cases, study.panel = found.name, found.cases, found.panel
                for source in found.sources:
                    identity = _identity(source.path)
                    if identity not in seen:
                        seen[identity] = study, len(study.sources)
                        study.sources.append(source)
                    elif not found.name:
                        # Naming a file says more than finding it does.
                        owner, place = seen[identity]
                        earlier = owner.sources[place]
                        owner.sources[place] = replace(earlier, kind=kind or earlier.kind, optional=False)
    return list(studies.values())


def _identity(path: Path) -> object:
    return id(path) if isinstance(path, HeldFile) else path.resolve()


def _read(studies: Sequence[Study], build: Build | None, tumours: Sequence[str]) -> None:
    """Read every source into its study. Breakpoints that show no build are read last, on that of the other files."""
    sources = [source for study in studies for source in study.sources]
    owners = [study for study in studies for _ in study.sources]
    waiting: dict[int, UnknownBuildError] = {}

    def read(place: int, ready: Reading | None = None) -> list[Reading]:
        source = sources[place]
        try:
            return source.read(build, tumours, ready if source.kind in (None, "mutations") else None)
        except UnknownBuildError as error:
            waiting[place] = error
            return []

    are_large = sum(size_of(source.path) for source in sources) > LARGE_FILE_BYTES * len(sources)
    places, small_vcfs = range(len(sources)), read_small_vcfs([source.path for source in sources], build, tumours)
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(read, places) if are_large else map(read, places, small_vcfs)
        for study, readings in zip(owners, with_progress(results, "Reading", len(sources)), strict=True):
            study.readings += readings

    shared = _shared_build([reading for study in studies for reading in study.of("mutations", "segments")])
    for place, error in sorted(waiting.items()):
        if shared is None:
            raise error
        late = sources[place].read(shared, tumours)
        late[0].build_evidence = OTHER_FILES
        owners[place].readings += late


def _place(data: Sequence[Reading], fasta: File | None) -> None:
    """Bring coordinates to GRCh37. Contexts are looked up first, on the file's own build."""
    placed = [reading for reading in data if reading.kind in ("mutations", "segments")]
    shared = _shared_build(placed)
    for reading in placed:
        if reading.build is None and shared:
            reading.build, reading.build_evidence = shared, OTHER_FILES
        if reading.kind == "mutations":
            add_channels(reading, Path(fasta) if fasta else None)
        to_grch37(reading)


def _settle_names(studies: Sequence[Study], as_sample: str | None) -> None:
    tables = [reading for study in studies for reading in study.of("samples")]
    data = [reading for study in studies for reading in study.of(*DATA_KINDS)]
    if as_sample:
        as_one_tumour(data, tables, as_sample)
    else:
        place_nameless_lists(studies)
        # A study's own sample table says what its nameless files are called.
        separate_namesakes([reading for study in studies if not study.is_whole for reading in study.of(*DATA_KINDS)])
        for study in (study for study in studies if study.is_whole):
            listed = study.names("samples")
            separate_namesakes([reading for reading in study.of(*DATA_KINDS) if listed.isdisjoint(reading.samples)])
        separate_studies(studies)
    # Sample tables go first: their spelling of a name is the one that the user expects.
    join_barcodes([*tables, *data])


def _only_tumour(studies: Sequence[Study], as_sample: str | None) -> str:
    """The tumour that typed alterations and the patient's details are about."""
    measured = {name for study in studies for name in study.names(*DATA_KINDS)}
    listed = {name for study in studies for name in study.names("samples")}
    names = sorted(measured or ({as_sample} if as_sample else listed) or {TYPED_TUMOUR})
    if len(names) > 1:
        raise UserError(
            f"--alterations, --sex, --age and --biopsy-site are for one tumour, but the inputs have {listing(names)}. "
            "If those are one tumour, add --as-sample NAME. For several, use files and a sample table."
        )
    return names[0]


def _read_typed(text: str, tumour: str) -> list[Reading]:
    from tfcancer.readers.clinical.alterations import read_alterations

    readings = read_alterations(text, tumour)
    for note in (note for reading in readings for note in reading.notes):
        log.info("%s", note)
    return readings


def _assays(
    stated: list[str], studies: Sequence[Study], given: Sequence[Reading], assay: str | None
) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """Each sample's assay, and the genes of the panels that are not built in."""
    panels: dict[str, tuple[str, ...]] = {}
    for reading in (*(reading for study in studies for reading in study.of("panel")), *given):
        name, genes = reading.format, tuple(reading.table.gene)
        # A study's list of genes cannot say that the TERT promoter was covered too.
        if name in PANELS and TERT_PROMOTER in panel_genes(name) and TERT_PROMOTER not in genes:
            genes += (TERT_PROMOTER,)
        if panels.setdefault(name, genes) != genes:
            raise UserError(f"{reading.path} and another panel are both called {name}, but differ. Rename one.")
    names = list(dict.fromkeys(reading.format for reading in given))
    assays = settle_assays(pd.Series(stated, dtype=object), panels, assay, names).tolist()
    exomes = [name for name, genes in panels.items() if len(genes) > MOST_PANEL_GENES]
    built_in = [name for name, genes in panels.items() if name in PANELS and set(genes) == set(panel_genes(name))]
    own = {name: genes for name, genes in panels.items() if name not in (*exomes, *built_in)}
    return ["exome" if name in exomes else name for name in assays], own


def _prefer_filtered(readings: Sequence[Reading]) -> None:
    """A caller's raw output often lies beside the filtered, and would bring the rejected calls back."""
    filtered = defaultdict(list)
    for reading in readings:
        if reading.kind == "mutations" and not reading.unfiltered:
            filtered[tuple(reading.samples)].append(reading)
    for raw in (reading for reading in readings if reading.unfiltered):
        if any(
            other.table.position.isin(raw.table.position).mean() > SAME_CALLS_SHARE
            for other in filtered[tuple(raw.samples)]
        ):
            raw.drop(np.ones(len(raw.table), bool), "another file has these calls filtered")
            raw.notes = []


def _shared_build(readings: Sequence[Reading]) -> Build | None:
    """The build of the files that show theirs, where those all agree. A file that shows none takes it."""
    known = {reading.build for reading in readings if reading.build and reading.build_evidence != FROM_GENES}
    return next((build for build in LENGTHS if known == {build}), None)
