"""What kind of file this is, told from its content, and the reader for it."""

from collections.abc import Sequence
from pathlib import Path

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.genome.chromosomes import Build
from tfcancer.readers.builds import settle_build
from tfcancer.readers.clinical import rearrangements
from tfcancer.readers.clinical.samples import SAMPLES, read_sample_workbook
from tfcancer.readers.clinical.structural_vcf import is_structural_vcf, read_structural_vcf
from tfcancer.readers.copy_number.calls import Scale
from tfcancer.readers.copy_number.vcf import is_copy_number_vcf, read_copy_number_vcf
from tfcancer.readers.formats import BY_GENE, Hints, find_table, table_in
from tfcancer.readers.mutations.tso500 import is_tso500, read_tso500
from tfcancer.readers.mutations.variants import REPEATED, repeats
from tfcancer.readers.reading import Reading
from tfcancer.readers.regions import GENE_LIST, read_panel
from tfcancer.readers.streams import require_within_limit
from tfcancer.readers.tables import head
from tfcancer.readers.vcf.header import is_vcf
from tfcancer.readers.vcf.reader import read_vcf
from tfcancer.readers.workbooks import sheet_as_text, sheet_rows

SCALES = {"calls": Scale.CALLS, "linear": Scale.LINEAR, "log2": Scale.LOG2}


def read_file(
    path: Path,
    kind: str | None = None,
    build: Build | None = None,
    tumours: Sequence[str] = (),
    scale: str | None = None,
) -> Reading:
    """Read a file of any known kind.

    Args:
        path: the file.
        kind: mutations, segments, gene_calls, rearrangements, spectra or samples, if an option says which.
        build: its build, for the case that it does not tell.
        tumours: the columns of a VCF that are tumours.
        scale: for a gene matrix, `calls`, `linear` or `log2`, if a study's meta file says which.

    Raises:
        UnknownKindError: it is of no kind that tfcancer reads.
        UserError: it is of a known kind, but cannot be read.
    """
    require_within_limit(path)
    if path.suffix.lower() != ".xlsx":
        return _read_text(path, kind, build, tumours, scale)
    rows = sheet_rows(path)
    sheet = sheet_as_text(path, rows)
    if kind == "samples" or (kind is None and not _holds_alterations(sheet)):
        return read_sample_workbook(path, rows)
    first = _read_text(sheet, kind, build, tumours, scale)
    for reading in (first, *first.companions):
        reading.path = path
    return first


def _holds_alterations(sheet: Path) -> bool:
    try:
        return find_table(sheet, head(sheet))[0] is not SAMPLES
    except UnknownKindError:
        return False


def _read_text(path: Path, kind: str | None, build: Build | None, tumours: Sequence[str], scale: str | None) -> Reading:
    top = head(path)
    if "\0" in top[0] + top[-1]:
        raise UnknownKindError(f"{path} is not UTF-8 text. Save it as that: a BCF as a VCF, an xls as xlsx.")
    if is_vcf(top):
        reading = _read_any_vcf(path, top, kind, build, tumours)
    elif kind in (None, "mutations", "gene_calls", "rearrangements") and is_tso500(top):
        reading = read_tso500(path)
    elif kind in (None, "rearrangements") and (plain := rearrangements.headless_rearrangements(path, top, bool(kind))):
        return rearrangements.read_rearrangements(*plain, build)
    elif kind is None and any(line.startswith(GENE_LIST) for line in top):
        return read_panel(path)
    else:
        found, text, columns = table_in(path, top, kind)
        reading = found.read(text, columns, Hints(kind, build, SCALES[scale] if scale else None))
    if reading.kind == "mutations":
        reading.drop(repeats(reading.table), REPEATED)
    if reading.kind in ("mutations", "segments"):
        settle_build(reading, build)
    return reading


def _read_any_vcf(path: Path, top: list[str], kind: str | None, build: Build | None, tumours: Sequence[str]) -> Reading:
    if kind in (None, "mutations", *BY_GENE) and is_copy_number_vcf(top):
        return read_copy_number_vcf(path, top, tumours)
    if kind == "rearrangements" or (kind in (None, "mutations") and is_structural_vcf(top)):
        return read_structural_vcf(path, top, tumours, build)
    if kind not in (None, "mutations"):
        raise UserError(f"{path} is a VCF with no {kind.replace('_', ' ')} in it. Give it without the option.")
    return read_vcf(path, top, tumours)
