"""Many small VCFs, read together. Much of the work costs as much for ten lines as for ten thousand."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tfcancer.genome.chromosomes import Build
from tfcancer.readers.builds import settle_build
from tfcancer.readers.clinical.structural_vcf import is_structural_vcf
from tfcancer.readers.copy_number.vcf import is_copy_number_vcf
from tfcancer.readers.reading import Reading
from tfcancer.readers.streams import size_of
from tfcancer.readers.tables import head
from tfcancer.readers.vcf.header import is_vcf
from tfcancer.readers.vcf.reader import read_vcfs

# Larger files gain little. Together these bound the text that is held at once.
SMALL_BYTES, FILES_AT_A_TIME = 100_000, 100


def read_small_vcfs(paths: Sequence[Path], build: Build | None, tumours: Sequence[str]) -> Iterator[Reading | None]:
    """For each path in turn, what `read_file` would give if it is a small VCF of mutations, and else None.

    Args:
        paths: files of any kind.
        build, tumours: as for `read_file`.
    """
    for first in range(0, len(paths), FILES_AT_A_TIME):
        some = paths[first : first + FILES_AT_A_TIME]
        tops = {place: head(path) for place, path in enumerate(some) if _may_be_small_vcf(path)}
        files = {place: (some[place], top) for place, top in tops.items() if _has_small_variants(top)}
        readings = dict(zip(files, read_vcfs(list(files.values()), tumours), strict=True))
        for reading in readings.values():
            settle_build(reading, build)
        yield from map(readings.get, range(len(some)))


def _has_small_variants(top: list[str]) -> bool:
    return is_vcf(top) and not is_structural_vcf(top) and not is_copy_number_vcf(top)


def _may_be_small_vcf(path: Path) -> bool:
    return path.name.lower().endswith((".vcf", ".vcf.gz", ".vcf.bgz")) and 0 < size_of(path) <= SMALL_BYTES
