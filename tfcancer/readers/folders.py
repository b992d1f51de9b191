"""A study's folder: a cBioPortal study, a cohort, or a file or two for each sample."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import Build
from tfcancer.progress import with_progress
from tfcancer.readers.columns import GENE_MATRIX, SAMPLES
from tfcancer.readers.detect import UnknownKindError, find_table, read_file
from tfcancer.readers.reading import Reading
from tfcancer.readers.text import head

log = logging.getLogger(__name__)

DATA_FILE = re.compile(r"\.(vcf|maf|seg|cns|tsv|csv|txt|xlsx|all|exome|region)(\.b?gz)?$", re.IGNORECASE)
# A cBioPortal study's other tables, which look like ours.
UNRELATED = re.compile(r"^(meta_|cases_|~\$|data_(sv|fusions|timeline|resource|mutations_uncalled|gistic|mutsig))")
# Expression and methylation come as gene matrices too, and many tables have a column of samples.
NAMES_NEEDED = {
    GENE_MATRIX.kind: re.compile(r"cna|cnv|copy|by_genes", re.IGNORECASE),
    SAMPLES.kind: re.compile(r"sample|patient|clinical|label|meta|cohort|panel_matrix|classification", re.IGNORECASE),
}


def read_folder(folder: Path, build: Build | None, tumours: Sequence[str]) -> list[Reading]:
    """Every file of a known kind in the folder and below. The others are named, and passed over."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and DATA_FILE.search(path.name)]
    paths = [path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    readings, passed_over = [], []
    for path in with_progress(paths, f"Reading {len(paths):,} files"):
        if _is_wanted(path):
            readings.append(read_file(path, None, build, tumours))
        else:
            passed_over.append(path.name)
    if not readings:
        raise UserError(f"{folder} holds no file that tfcancer reads. Try `tfcancer inspect` on one of them.")
    if passed_over:
        more = f" and {len(passed_over) - 8:,} more" if len(passed_over) > 8 else ""
        log.info("%s: passed over %s%s. Name a file to have it read.", folder, ", ".join(passed_over[:8]), more)
    return readings


def _is_wanted(path: Path) -> bool:
    if UNRELATED.match(path.name):
        return False
    if re.search(r"\.(vcf|maf|seg|cns)(\.b?gz)?$|^data_gene_panel_", path.name, re.IGNORECASE):
        return True
    try:
        empty = path.stat().st_size == 0
        kind = SAMPLES.kind if path.suffix == ".xlsx" or empty else find_table(path, head(path))[0].kind
    except UnknownKindError:
        return False
    return kind not in NAMES_NEEDED or bool(NAMES_NEEDED[kind].search(path.name))
