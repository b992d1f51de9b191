"""What each file is taken for, as `tfcancer inspect` shows it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfcancer.errors import UnknownKindError
from tfcancer.genome.chromosomes import Build
from tfcancer.readers.folders import studies_in
from tfcancer.readers.formats import find_table
from tfcancer.readers.hic.dense import is_dense_matrix
from tfcancer.readers.hic.maps import is_contact_file, read_raw_map
from tfcancer.readers.lifting import to_grch37
from tfcancer.readers.reading import Reading
from tfcancer.readers.regions import is_bed, read_panel, read_regions
from tfcancer.readers.sources import Source, require_tumours
from tfcancer.readers.tables import head

MOST_NAMES = 5
# Regions this long on average are Hi-C domains, and not a panel's targets.
DOMAIN_LENGTH = 100_000


def inspect(paths: Sequence[Path], build: Build | None = None, tumours: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Each file's kind, build, samples and rows, with an entry for each kind of data in it.

    Args:
        paths: files, pipes and folders.
        build: that of files that do not show theirs.
        tumours: the tumours' columns, for VCFs that do not say.
    """
    sources = [source for path in paths for study in studies_in(path) for source in study.sources]
    readings = [reading for source in sources for reading in _readings(source, build, tumours)]
    require_tumours(readings, tumours)
    return [_entry(reading) for reading in readings]


def _readings(source: Source, build: Build | None, tumours: Sequence[str]) -> list[Reading]:
    if is_contact_file(source.path):
        return [_contact_map(source.path, build)]
    try:
        return source.read(build, tumours)
    except UnknownKindError:
        if (other := _headless(source.path, build)) is None:
            raise
        return [other]


def _headless(path: Path, build: Build | None) -> Reading | None:
    top = head(path)
    if is_dense_matrix(top):
        return _contact_map(path, build)
    if is_bed(top) and not _has_known_header(path, top):
        regions = read_regions(path)
        are_domains = (regions.end - regions.start).mean() > DOMAIN_LENGTH
        return _contact_map(path, build) if are_domains else read_panel(path, build)
    is_list = all(line[:1] == "#" or (len(line.split()) <= 1 and not line[:1].isdecimal()) for line in top)
    return read_panel(path) if is_list else None


def _has_known_header(path: Path, top: list[str]) -> bool:
    """Tables of read depth, and many others, start with the columns of a BED."""
    try:
        return bool(find_table(path, top))
    except UnknownKindError:
        return False


def _contact_map(path: Path, build: Build | None) -> Reading:
    raw = read_raw_map(path, build=build)
    notes = [] if raw.contacts is None else [f"bins of {raw.resolution:,} bases, {raw.contacts.nnz:,} pairs in contact"]
    return Reading(path, "hic", raw.format, raw.bins, build=raw.build, notes=notes)


def _entry(reading: Reading) -> dict[str, Any]:
    if reading.kind in ("mutations", "segments") and reading.build:
        to_grch37(reading)
    return {
        "path": str(reading.path),
        "kind": "mutations" if reading.kind == "protein_changes" else reading.kind,
        "format": reading.format,
        "needs_build": reading.kind in ("mutations", "segments", "hic"),
        "build": reading.build,
        "build_from": reading.build_evidence or None,
        "samples": len(reading.samples),
        "sample_names": reading.samples[:MOST_NAMES],
        "scale": reading.scale,
        "rows_kept": len(reading.table),
        "rows_dropped": dict(reading.dropped),
        "notes": [reading.roles, *reading.notes] if reading.roles else reading.notes,
    }
