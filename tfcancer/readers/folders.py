"""Which files of a folder to read: a cBioPortal study, a cohort, a tool's output, or a file or two for each sample."""

import logging
import os
from collections import defaultdict
from pathlib import Path

from tfcancer.errors import UserError
from tfcancer.readers.cbioportal import Portal, read_portal
from tfcancer.readers.clinical.samples import SAMPLES
from tfcancer.readers.formats import find_table
from tfcancer.readers.grouping import Study
from tfcancer.readers.reading import name_from_path
from tfcancer.readers.sifting import NOT_NEEDED_PATTERN, SURELY_DATA, best_forms, contents_of, may_be_data
from tfcancer.readers.sources import Source
from tfcancer.readers.spectra import SPECTRA
from tfcancer.readers.streams import HeldFile, held_pipe, is_pipe
from tfcancer.readers.summary import listing
from tfcancer.readers.tables import head

log = logging.getLogger(__name__)

# Mutations of a smaller share of a cohort's tumours than this are excerpts of the calls behind its spectra.
MOST_EXCERPT_SHARE = 0.1


def studies_in(path: Path, kind: str | None = None) -> list[Study]:
    """What to read for a path that the user named. Files that are passed over are named in the log.

    Args:
        path: a file, a pipe, `-` for standard input, or a folder.
        kind: the kind of data, if an option says it.
    """
    if is_pipe(path):
        path = held_pipe(path)
    if isinstance(path, HeldFile):
        return [Study(Path.cwd(), sources=[Source(path, kind)])]
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        return [Study(path.absolute().parent.resolve(), sources=[Source(path, kind)])]
    studies, passed_over, excerpts = _scan(path, kind)
    if excerpts:
        log.warning(
            "%s has spectra of its tumours, but mutations of only %d. So that all have the same inputs, those were "
            "NOT read. To read them, name %s too.",
            path,
            len(excerpts),
            listing(sorted({str(file.parent) for file in excerpts})),
        )
    names = listing([file.name for file in passed_over])
    if not studies:
        found = f" It has {names}." if passed_over else ""
        raise UserError(f"{path} holds no file that tfcancer reads.{found} Try `tfcancer inspect` on one of its files.")
    if passed_over:
        log.info("%s: passed over %s. Name a file to have it read.", path, names)
    return studies


def data_files(folder: Path) -> list[Path]:
    """Every file that is read when this folder is named."""
    studies, *_ = _scan(folder, None)
    return [file for study in studies for file in (*(source.path for source in study.sources), *study.metadata)]


def _scan(folder: Path, kind: str | None) -> tuple[list[Study], list[Path], list[Path]]:
    """The folder's studies; the files that might have been data but are not read; and its `_excerpts`."""
    by_folder = _files_below(folder)
    portals = {
        place: read_portal([*files, *by_folder.get(place / "case_lists", [])]) for place, files in by_folder.items()
    }
    metadata = {file for portal in portals.values() for file in portal.metadata}
    described = metadata | {file for portal in portals.values() for file in portal.named}
    candidates = [file for files in by_folder.values() for file in files if may_be_data(file.name)]
    sources = {file: source for portal in portals.values() for file, source in portal.sources.items()}
    kinds = {file: source.kind for file, source in sources.items()}
    for file in best_forms([file for file in candidates if file not in described]):
        if NOT_NEEDED_PATTERN.search(file.relative_to(folder).as_posix()):
            continue
        holds = contents_of(file)
        # A study keeps older and intermediate copies of its files, which no meta file names.
        is_spare = "data_" in file.name and holds in {one.kind for one in portals[file.parent].sources.values()}
        if holds and not (is_spare and "matrix" not in file.name):
            sources[file], kinds[file] = Source(file, kind, optional=not SURELY_DATA.search(file.name)), holds
    unread = [file for file in candidates if file not in sources and file not in metadata]
    for file in (excerpts := _excerpts(folder, kinds)):
        del sources[file]
    with_tables = {file.parent for file, holds in kinds.items() if holds == SAMPLES.kind}
    return _grouped(folder, sources, with_tables, portals), unread, excerpts


def _excerpts(folder: Path, kinds: dict[Path, str | None]) -> list[Path]:
    """The VCFs below a finished cohort that only show what a few of its spectra were counted from.

    The cohort has its sample table and spectra beside each other, and no other mutations. A VCF of a tumour that the
    spectra lack shows that these are no excerpts, so no tumour is ever lost.
    """
    own = {holds: file for file, holds in kinds.items() if file.parent == folder}
    vcfs = [file for file, holds in kinds.items() if holds == "vcf"]
    if not vcfs or SAMPLES.kind not in own or SPECTRA.kind not in own or "vcf" in own or "mutations" in kinds.values():
        return []
    tumours = set(find_table(own[SPECTRA.kind], head(own[SPECTRA.kind]))[1].header)
    are_counted = all(name_from_path(file) in tumours for file in vcfs)
    return vcfs if are_counted and len(vcfs) < MOST_EXCERPT_SHARE * len(tumours) else []


def _files_below(folder: Path) -> dict[Path, list[Path]]:
    found = {}
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files = [Path(place, name) for name in sorted(names) if not name.startswith(".")]
        found[Path(place)] = [file for file in files if file.is_file()]
    return found


def _grouped(
    folder: Path, sources: dict[Path, Source], with_tables: set[Path], portals: dict[Path, Portal]
) -> list[Study]:
    """A folder with a sample table is one study, with all below it. Otherwise each subfolder may be one."""
    by_home: dict[Path, list[Source]] = defaultdict(list)
    for file in sorted(sources):
        below = file.parent.relative_to(folder).parts
        above = [folder.joinpath(*below[:depth]) for depth in range(len(below) + 1)]
        by_home[next((one for one in above if one in with_tables), above[:2][-1])].append(sources[file])
    root, studies = folder.resolve(), []
    for home, found in by_home.items():
        portal, place = portals[home], root / home.relative_to(folder)
        is_own = home in with_tables and any(source.kind != "samples" for source in found) and len(found) > 1
        name = portal.identifier or (place if is_own else root).name
        studies.append(Study(place, name, found, portal.cases, portal.panel, portal.metadata))
    return studies
