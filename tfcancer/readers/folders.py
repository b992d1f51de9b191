"""A study's folder: a cBioPortal study, a cohort, or a file or two for each sample."""

import logging
import re
from pathlib import Path

from tfcancer.errors import UserError
from tfcancer.readers.clinical.samples import SAMPLES
from tfcancer.readers.copy_number.gene_calls import GENE_MATRIX
from tfcancer.readers.detect import UnknownKindError, find_table
from tfcancer.readers.tables import head

log = logging.getLogger(__name__)

DATA_FILE = re.compile(r"\.(vcf|maf|seg|cns|tsv|csv|txt|xlsx|all|exome|region)(\.b?gz)?$", re.IGNORECASE)
# A cBioPortal study's other tables, which look like ours.
UNRELATED = re.compile(r"^(meta_|cases_|~\$|data_(sv|fusions|timeline|resource|mutations_uncalled|gistic|mutsig))")
# Expression and methylation come as gene matrices too, and many tables have a column of samples.
NAMES_NEEDED = {
    GENE_MATRIX.kind: re.compile(r"cna|cnv|copy|by_genes", re.IGNORECASE),
    SAMPLES.kind: re.compile(r"sample|patient|clinical|label|meta|cohort|panel_matrix|classification", re.IGNORECASE),
}


def files_in(path: Path) -> list[Path]:
    """The file itself, or each file of a known kind in the folder and below. The others are named, and passed over."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise UserError(f"{path} is a pipe or a device, and inputs are read more than once. Save it as a file.")
    files = [file for file in sorted(path.rglob("*")) if DATA_FILE.search(file.name) and file.is_file()]
    files = [file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    wanted = {file: _is_wanted(file) for file in files}
    wanted |= dict.fromkeys(_extras(path, [file for file in files if wanted[file]]), False)
    passed_over = [file.name for file in files if not wanted[file]]
    if not any(wanted.values()):
        raise UserError(f"{path} holds no file that tfcancer reads. Try `tfcancer inspect` on one of them.")
    if passed_over:
        more = f" and {len(passed_over) - 8:,} more" if len(passed_over) > 8 else ""
        log.info("%s: passed over %s%s. Name a file to have it read.", path, ", ".join(passed_over[:8]), more)
    return [file for file in files if wanted[file]]


def _extras(folder: Path, files: list[Path]) -> list[Path]:
    """A subfolder's VCFs, where they are of only a few of the tumours whose spectra the folder itself has."""
    below = [file for file in files if file.parent != folder and ".vcf" in file.suffixes]
    tables = [find_table(file, head(file)) for file in files if below and file.parent == folder and "sbs" in file.name]
    tumours = max((len(text.header) for layout, text in tables if layout.kind == "spectra"), default=0)
    return below if len(below) < tumours / 10 else []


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
