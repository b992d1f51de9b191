"""Which files of a folder to read: a cBioPortal study, a cohort, a tool's output, or a file or two for each sample."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tfcancer.errors import UserError
from tfcancer.readers.cbioportal import Portal, read_portal
from tfcancer.readers.clinical.samples import SAMPLES
from tfcancer.readers.copy_number.gene_tables import GENE_MATRIX
from tfcancer.readers.detect import find_table
from tfcancer.readers.grouping import Study
from tfcancer.readers.regions import GENE_LIST
from tfcancer.readers.sources import Source
from tfcancer.readers.spectra import SPECTRA
from tfcancer.readers.streams import HeldFile, held_pipe, is_pipe
from tfcancer.readers.summary import listing
from tfcancer.readers.tables import head
from tfcancer.readers.unknown import UnknownKindError

log = logging.getLogger(__name__)

# These endings always hold data, so a file that cannot be read is an error. With the others, the header decides.
SURELY_DATA = re.compile(r"\.(vcf|maf|seg|cns|bedpe)(\.b?gz)?$", re.IGNORECASE)
MAYBE_DATA = re.compile(r"(\.(tsv|csv|txt|xlsx|all|exome|region|snp|indel)|_CNVs)(\.b?gz)?$", re.IGNORECASE)
# Files that look like ours, but hold no tumour's somatic alterations. Matched to the path inside the folder.
NOT_NEEDED = {
    "inherited variants": r"^(?!.*(somatic[^/]*$|(non?|without)[._-]?germline|germline[._-]?(filt|remov))).*germline",
    "germline callers": r"haplotypecaller|deepvariant|strelka\.variants|(\.g|(^|[./])genome(\.S\d+)?)\.vcf|\.gvcf",
    "a somatic caller's other calls": r"\.germline(\.(call|hc))?\.(vcf|cns|maf|tsv)|\.(snp|indel)\.LOH\.",
    "lists of known variants": r"(^|[/._-])(pon|panel_of_normals|dbsnp\d*|af-only-gnomad)[._-][^/]*vcf(\.gz)?$",
    "Manta": r"diploid_?SV|candidate_?(SV|Small_?Indels)",
    "PURPLE": r"\.purple\.(?!(cnv\.somatic|purity)\.tsv|(somatic|sv)\.vcf)|driver\.catalog|chromosomearm|(^|/)circos/",
    "PURPLE's inputs": r"\.(amber|cobalt)\.",
    "CNVkit": r"\.bintest\.cns|\.cnvcall\.vcf|[._]genemetrics\.",
    "GATK": r"\.(af|cr|called)\.igv\.seg|\.(denoisedCR|standardizedCR|hets|hets\.normal|allelicCounts)\.tsv",
    "ichorCNA and ASCAT": r"\.correctedDepth\.txt|(tumou?r|normal)_?(LogR|BAF)[^/]*\.txt|\.segments_raw\.txt",
    "TIDDIT": r"\.tiddit\.normal\.vcf|_sv_merge\.tiddit\.",
    "Nextflow's records of a run": r"(^|/)(pipeline_info|multiqc)/",
    "Arriba": r"\.discarded\.tsv",
    "cBioPortal": r"(^|/)(meta_|cases_|data_(timeline|resource|mutations_uncalled|gistic|mutsig))|pd_annotations",
    "Excel's lock files": r"(^|/)~\$",
}
NOT_NEEDED_PATTERN = re.compile("|".join(NOT_NEEDED.values()), re.IGNORECASE)
# Tools write one result in several forms. Of the files that differ only in these endings, the first is read.
FORMS = (
    (".somatic.call.cns", ".call.cns", ".cns"),
    (".called.seg", ".modelFinal.seg", ".cr.seg", ".modelBegin.seg"),
    (".seg.txt", ".seg", ".cna.seg"),
    (".segments.txt", ".cnvs.txt"),
    ("_ratio.txt", "_CNVs"),
    ("_dnacopy.seg", "_loh.csv", "_genes.csv", "_variants.csv"),
    (".copynumber.caveman.csv", ".copynumber.caveman.vcf", ".copynumber.txt"),
    (".fusion_predictions.abridged.tsv", ".fusion_predictions.tsv"),
)
# Expression and methylation come as large gene matrices too, and many tables have a column of genes or of samples.
NAMES_NEEDED = {
    GENE_MATRIX.kind: re.compile(r"cna|cnv|copy|by_genes|call|gistic", re.IGNORECASE),
    "mutated genes": re.compile("mut", re.IGNORECASE),
    SAMPLES.kind: re.compile(
        r"sample|patient|clinical|label|meta|cohort|(panel|gene)_matrix|classification|purity", re.IGNORECASE
    ),
}
# A table with such a name was meant to be read, so a fault in its header or its encoding is an error.
MEANT_AS_DATA = re.compile(r"mutations|maf|seg|gene_calls|data_cna|samples|clinical", re.IGNORECASE)
# A subfolder's VCFs are examples if the folder itself has spectra of this many times as many tumours.
TUMOURS_PER_EXAMPLE = 10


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
    studies, passed_over = _scan(path, kind)
    names = listing([file.name for file in passed_over])
    if not studies:
        found = f" It has {names}." if passed_over else ""
        raise UserError(f"{path} holds no file that tfcancer reads.{found} Try `tfcancer inspect` on one of its files.")
    if passed_over:
        log.info("%s: passed over %s. Name a file to have it read.", path, names)
    return studies


def data_files(folder: Path) -> list[Path]:
    """Every file that is read when this folder is named."""
    studies, _ = _scan(folder, None)
    return [file for study in studies for file in (*(source.path for source in study.sources), *study.metadata)]


def _scan(folder: Path, kind: str | None) -> tuple[list[Study], list[Path]]:
    """The folder's studies, and the files that might have been data but are not read."""
    by_folder = _files_below(folder)
    portals = {
        place: read_portal([*files, *by_folder.get(place / "case_lists", [])]) for place, files in by_folder.items()
    }
    metadata = {file for portal in portals.values() for file in portal.metadata}
    described = metadata | {file for portal in portals.values() for file in portal.named}
    candidates = [file for files in by_folder.values() for file in files if _may_be_data(file.name)]
    sources = {file: source for portal in portals.values() for file, source in portal.sources.items()}
    tables = {file for file, source in sources.items() if source.kind == "samples"}
    spectra = 0
    for file in _best_forms([file for file in candidates if file not in described]):
        if NOT_NEEDED_PATTERN.search(file.relative_to(folder).as_posix()):
            continue
        holds, columns = _contents(file)
        # A study keeps older and intermediate copies of its files, which no meta file names.
        is_spare = "data_" in file.name and holds in {one.kind for one in portals[file.parent].sources.values()}
        if holds and not (is_spare and "matrix" not in file.name):
            sources[file] = Source(file, kind, optional=not SURELY_DATA.search(file.name))
            tables |= {file} if holds == SAMPLES.kind else set()
            spectra = max(spectra, columns * (holds == SPECTRA.kind and file.parent == folder))
    vcfs_below = [file for file in sources if file.parent != folder and ".vcf" in file.suffixes]
    if len(vcfs_below) * TUMOURS_PER_EXAMPLE < spectra:
        sources = {file: source for file, source in sources.items() if file not in vcfs_below}
    unread = [file for file in candidates if file not in sources and file not in metadata]
    return _grouped(folder, sources, {file.parent for file in tables}, portals), unread


def _files_below(folder: Path) -> dict[Path, list[Path]]:
    found = {}
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files = [Path(place, name) for name in sorted(names) if not name.startswith(".")]
        found[Path(place)] = [file for file in files if file.is_file()]
    return found


def _may_be_data(name: str) -> bool:
    return bool(SURELY_DATA.search(name) or MAYBE_DATA.search(name))


def _best_forms(files: Sequence[Path]) -> list[Path]:
    names = {str(file).removesuffix(".gz") for file in files}

    def has_better(name: str) -> bool:
        for endings in FORMS:
            if own := max((ending for ending in endings if name.endswith(ending)), key=len, default=""):
                return any(name.removesuffix(own) + better in names for better in endings[: endings.index(own)])
        return False

    return [file for file in files if not has_better(str(file).removesuffix(".gz"))]


def _contents(path: Path) -> tuple[str, int]:
    """The kind of table that a file seems to be, or nothing; and its number of columns, where that was looked at."""
    if surely := SURELY_DATA.search(path.name):
        return {"maf": "mutations", "seg": "segments"}.get(surely[1].lower(), surely[1]), 0
    if path.suffix.lower() == ".xlsx" or not path.stat().st_size:
        return SAMPLES.kind if NAMES_NEEDED[SAMPLES.kind].search(path.name) else "", 0
    try:
        top = head(path)
        if any(line.startswith(GENE_LIST) for line in top):
            return "panel", 0
        if "\0" in top[0] and MEANT_AS_DATA.search(path.name):
            raise UserError(f"{path} is not UTF-8 text. Save it again as that, or take it out of the folder.")
        layout, text = find_table(path, top)
    except UnknownKindError:
        # A plain list of fusions has no header.
        return "rearrangements" if "fusion" in path.name.lower() else "", 0
    except UserError:
        if MEANT_AS_DATA.search(path.name):
            raise
        return "", 0
    if layout.kind in NAMES_NEEDED and not NAMES_NEEDED[layout.kind].search(path.name):
        return "", 0
    return layout.kind, len(text.header)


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
