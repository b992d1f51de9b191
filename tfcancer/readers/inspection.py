"""What each file is taken for, in plain facts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfcancer.genome.chromosomes import Build
from tfcancer.readers.detect import UnknownKindError, read_file
from tfcancer.readers.folders import files_in
from tfcancer.readers.hic.maps import is_contact_file, is_dense_matrix, read_raw_map
from tfcancer.readers.lifting import to_grch37
from tfcancer.readers.reading import Reading
from tfcancer.readers.regions import is_bed, read_panel
from tfcancer.readers.tables import head

MOST_NAMES = 5
# Regions this long on average are Hi-C domains, and not a panel's targets.
DOMAIN_LENGTH = 100_000


def inspect(paths: Sequence[Path], build: Build | None = None, tumours: Sequence[str] = ()) -> list[dict[str, Any]]:
    return [_facts(_reading(file, build, tumours)) for path in paths for file in files_in(path)]


def _reading(path: Path, build: Build | None, tumours: Sequence[str]) -> Reading:
    if is_contact_file(path):
        return _contact_map(path, build)
    try:
        return read_file(path, None, build, tumours)
    except UnknownKindError:
        if (other := _headless(path, build)) is None:
            raise
        return other


def _headless(path: Path, build: Build | None) -> Reading | None:
    top = head(path)
    if is_dense_matrix(top):
        return _contact_map(path, build)
    if is_bed(top):
        regions = _contact_map(path, build)
        return regions if (regions.table.end - regions.table.start).mean() > DOMAIN_LENGTH else read_panel(path, build)
    is_list = all(line[:1] == "#" or (len(line.split()) <= 1 and not line[:1].isdecimal()) for line in top)
    return read_panel(path) if is_list else None


def _contact_map(path: Path, build: Build | None) -> Reading:
    raw = read_raw_map(path, build=build)
    notes = [] if raw.contacts is None else [f"bins of {raw.resolution:,} bases, {raw.contacts.nnz:,} pairs in contact"]
    return Reading(path, "hic", raw.format, raw.bins, build=raw.build, notes=notes)


def _facts(reading: Reading) -> dict[str, Any]:
    if reading.kind in ("mutations", "segments") and reading.build:
        to_grch37(reading)
    return {
        "path": str(reading.path),
        "kind": reading.kind,
        "format": reading.format,
        "build": reading.build,
        "build_from": reading.build_evidence or None,
        "samples": len(reading.samples),
        "sample_names": reading.samples[:MOST_NAMES],
        "scale": reading.scale,
        "rows_kept": len(reading.table),
        "rows_dropped": dict(reading.dropped),
        "notes": reading.notes,
    }
