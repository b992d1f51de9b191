"""Whether a file that was found in a folder is of use, judged by its name and its first lines."""

import re
from collections.abc import Sequence
from pathlib import Path

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.readers.clinical.samples import SAMPLES
from tfcancer.readers.copy_number.gene_tables import GENE_MATRIX
from tfcancer.readers.formats import find_table
from tfcancer.readers.regions import GENE_LIST
from tfcancer.readers.tables import head

# These endings always hold data, so a file that cannot be read is an error. With the others, the header decides.
SURELY_DATA = re.compile(r"\.(vcf|maf|seg|cns|bedpe)(\.b?gz)?$", re.IGNORECASE)
MAYBE_DATA = re.compile(r"(\.(tsv|csv|txt|xlsx|all|exome|region|snp|indel)|_CNVs)(\.b?gz)?$", re.IGNORECASE)
# Files that look like ours, but hold no tumour's somatic alterations. Matched to the path inside the folder.
NOT_NEEDED = {
    "inherited variants": r"^(?!.*(somatic[^/]*$|(non?|without)[._-]?germline|germline[._-]?(filt|remov))).*germline",
    "GATK's inherited copy number": r"genotyped.(segments|intervals)",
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
    "Control-FREEC's normal sample": r"_normal_(ratio\.txt|CNVs)",
    "LINX's data for plots": r"\.linx\.vis_",
    "Battenberg": r"_subclones_\d\.txt",
    "GISTIC's parts of a profile": r"(broad|focal)_data_by_genes",
    "Arriba": r"\.discarded\.tsv",
    "cBioPortal": r"(^|/)(meta_|cases_|data_(timeline|resource|mutations_uncalled|gistic|mutsig))|pd_annotations",
    "Excel's lock files": r"(^|/)~\$",
}
NOT_NEEDED_PATTERN = re.compile("|".join(NOT_NEEDED.values()), re.IGNORECASE)
# Tools write one result in several forms. Of the files that differ only in these endings, the first is read.
FORMS = (
    (".somatic.call.cns", ".call.cns", ".segmetrics.cns", ".cns", ".seg"),
    ("_hisens.cncf.txt", "_purity.cncf.txt", "_hisens.seg", "_purity.seg"),
    ("_copynumber_extended.txt", "_copynumber.txt", "_subclones.txt"),
    (".called.seg", ".modelFinal.seg", ".cr.seg", ".modelBegin.seg"),
    (".seg.txt", ".seg", ".cna.seg"),
    (
        ".titan.ichor.seg.txt",
        ".titan.ichor.seg.noSNPs.txt",
        ".titan.ichor.segIGV.txt",
        ".titan.ichor.cna.txt",
        ".segs.txt",
        ".seg",
    ),
    (".segments.txt", ".cnvs.txt"),
    ("_ratio.txt", "_CNVs"),
    ("_dnacopy.seg", "_loh.csv", "_genes.csv", "_variants.csv"),
    (".copynumber.caveman.csv", ".copynumber.caveman.vcf", ".copynumber.txt"),
    (".fusion_predictions.abridged.tsv", ".abridged.tsv", ".fusion_predictions.tsv"),
    ("results.filtered.tsv", "results.classify.tsv", "results.total.tsv", "results.tsv"),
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


def may_be_data(name: str) -> bool:
    return bool(SURELY_DATA.search(name) or MAYBE_DATA.search(name))


def best_forms(files: Sequence[Path]) -> list[Path]:
    """Of the forms of one result, the first in `FORMS`; and of a file and its gzipped copy, the plain one."""
    by_name = {str(file).removesuffix(".gz"): file for file in sorted(files, key=lambda file: file.suffix != ".gz")}

    def has_better(name: str, endings: tuple[str, ...]) -> bool:
        own = max((ending for ending in endings if name.endswith(ending)), key=len)
        return any(name.removesuffix(own) + better in by_name for better in endings[: endings.index(own)])

    return [
        file
        for name, file in by_name.items()
        if not any(name.endswith(endings) and has_better(name, endings) for endings in FORMS)
    ]


def contents_of(path: Path) -> str:
    """The kind of table that a file seems to be, or its ending if that is sure; nothing if it is to be passed over."""
    if surely := SURELY_DATA.search(path.name):
        return {"maf": "mutations", "seg": "segments"}.get(ending := surely[1].lower(), ending)
    if path.suffix.lower() == ".xlsx" or not path.stat().st_size:
        return SAMPLES.kind if NAMES_NEEDED[SAMPLES.kind].search(path.name) else ""
    try:
        top = head(path)
        if any(line.startswith(GENE_LIST) for line in top):
            return "panel"
        if "\0" in top[0] and MEANT_AS_DATA.search(path.name):
            raise UserError(f"{path} is not UTF-8 text. Save it again as that, or take it out of the folder.")
        kind = find_table(path, top)[0].kind
    except UnknownKindError:
        # A plain list of fusions has no header.
        return "rearrangements" if "fusion" in path.name.lower() else ""
    except UserError:
        if MEANT_AS_DATA.search(path.name):
            raise
        return ""
    return kind if kind not in NAMES_NEEDED or NAMES_NEEDED[kind].search(path.name) else ""
