"""The shapes in which copy number by gene comes, and how to tell them from other tables of genes."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.genome.genes import DATA, find_genes
from tfcancer.readers.columns import Layout, simplified
from tfcancer.readers.copy_number.calls import call_named
from tfcancer.readers.copy_number.scales import COPY_NUMBER_NAME
from tfcancer.readers.copy_number.segments import PLACE, SAMPLE_COLUMN, SEGMENTS
from tfcancer.readers.headers import first_rows
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import MISSING, lenient_numbers

GENE = {
    "gene": "hugo_symbol gene_symbol hgnc_symbol gene_name gene genes symbol",
    "identifier": "entrez_gene_id entrez_id entrez locus_id gene_id ensembl_gene_id ensembl_id",
}
# The columns that may hold a long table's values. A laboratory's own call goes before its numbers.
VALUES = {
    "call": """copy_number_alteration cna cnv scna cn_call cna_call cnv_call gene_call call cn_status cnv_status
        cna_type cnv_type gistic gistic_value gistic_call discrete_cna""",
    "copies": """copy_number total_copy_number total_cn cn tcn tcn_em copies copy_num absolute_copy_number absolute_cn
        gene_copy_number estimated_copy_number min_copy_number""",
    "ratio": "fold_change fc ratio copy_ratio copy_number_ratio",
    "log2": "log2 log2_ratio log2_copy_ratio logr log_ratio segment_mean seg_mean",
    "event": "alteration alteration_type variant_type event status type change result",
    "value": "value",
}
# What may speak against a row.
EVIDENCE = {
    "filter": "filter filters",
    "method": "method test assay technique",
    "origin": "origin variant_origin somatic_germline somatic_status mutation_status",
}
GENE_CALLS = Layout("gene calls", SAMPLE_COLUMN | GENE | VALUES | EVIDENCE, needs=("gene|identifier", "|".join(VALUES)))
GENE_MATRIX = Layout(
    "gene matrix",
    GENE
    | PLACE
    | {
        "band": "cytoband",
        "strand": "strand",
        "description": "description gene_description remarks comment comments notes",
    },
    needs=("gene|identifier",),
)
TURNED_GENE_MATRIX = Layout("gene matrix", SAMPLE_COLUMN | {"study": "study_id"}, needs=("sample",))

# Columns of expression, and of summaries over a cohort.
OTHER_DATA = {"tpm", "fpkm", "rpkm", "basemean", "logcpm", "aveexpr", "expression", "zscore", "freq", "frequency"}
# Columns of differential expression and of qPCR, which a few tables of copy number have too.
STATISTICS = {"pvalue", "pval", "padj", "adjpval", "fdr", "qvalue", "dct", "ddct", "deltact", "deltadeltact"}
MEASURES = {"length", "depth", "coverage", "meancoverage", "count", "counts", "score", "weight", "exon", "tier", "rank"}
# No tumour's column of a matrix has one of these headers.
NO_TUMOUR = OTHER_DATA | STATISTICS | MEASURES | set(SAMPLE_COLUMN["sample"].replace("_", "").split())
NO_TUMOUR -= {"tumor", "tumour"}
# What cBioPortal's downloads write where a gene was not profiled.
NOT_PROFILED = "NP"
STAINED = "from immunohistochemistry"
# No gene is longer.
LONGEST_GENE = 2_500_000
# A table's first rows may have a few odd cells.
LEAST_FITTING_SHARE = 0.8
# A table of all genes starts with pseudogenes, which tfcancer does not know.
LEAST_KNOWN_SHARE = 0.1
# A matrix is judged by this many columns.
MOST_COLUMNS_JUDGED = 50


def gene_rows(names: Sequence[str]) -> NDArray[np.int64]:
    """The row of `genes` for each symbol, Entrez id or Ensembl id, or -1.

    What tools append is ignored: GISTIC's `|chr1`, DepMap's ` (7157)` and Ensembl's version.
    """
    names = [name.partition("." if name.startswith("ENSG") else "|")[0].partition(" (")[0] for name in names]
    rows = find_genes(names)
    for place in np.flatnonzero(rows < 0):
        if (digits := names[place].removesuffix(".0")).isdecimal():
            rows[place] = _rows_by_entrez_id().get(digits, -1)
    return rows


def genes_in_cell(text: str) -> list[str]:
    """The genes of a cell such as `CDK4, MDM2` or `CDKN2A/B`. Any other text is one name."""
    first, *others = re.split(r"\s*[,;/]\s*", text)
    names = [first, *(first[:-1] + name if len(name) == 1 else name for name in others)]
    return names if others and (find_genes(names) >= 0).any() else [text]


def is_stain(method: str) -> bool:
    """Whether a row's method is a stain. The "loss" of a protein in a section is no deletion of its gene."""
    return bool(re.match(r"ihc$|immunohisto", method, re.IGNORECASE))


def without_units(column: Any) -> Any:
    """Cells such as `>20`, `12 copies` and `5.2x` as bare numbers."""
    return pc.replace_substring_regex(column, r"(?i)^\s*[>≥~]=?|[\s-]*(copies|copy|fold|x|\x{d7})\s*$", "")


@cache
def _rows_by_entrez_id() -> dict[str, int]:
    table = pd.read_parquet(DATA / "entrez.parquet")
    return dict(zip(map(str, table.entrez), table.gene.tolist(), strict=True))


def lists_gene_calls(text: TextTable, columns: dict[str, int]) -> bool:
    """Whether a table that matches `GENE_CALLS` has a gene's call or copy number in each row."""
    rows, headers = first_rows(text), set(map(simplified, text.header))
    if headers & OTHER_DATA or not rows_are_genes(text, columns):
        return False
    given = {name: _filled(rows, columns[name]) for name in VALUES if name in columns}
    if any(cells and _share_of_words(cells) >= LEAST_FITTING_SHARE for cells in given.values()):
        return True
    # A column such as `type` says nothing by its name, so only its words count.
    given.pop("event", None)
    if headers & STATISTICS and not (
        given.keys() & {"call", "copies"} or COPY_NUMBER_NAME.search(text.path.name.lower())
    ):
        return False
    return any(not cells or _share_of_values(cells) >= LEAST_FITTING_SHARE for cells in given.values())


def is_gene_matrix(text: TextTable, columns: dict[str, int]) -> bool:
    """Whether each further column of a table that matches `GENE_MATRIX` may be a tumour's."""
    places = _further_columns(text, columns)
    names = {simplified(text.header[place]) for place in places}
    return not names & NO_TUMOUR and _hold_values(first_rows(text), places)


def is_turned_gene_matrix(text: TextTable, columns: dict[str, int]) -> bool:
    """Whether a table has a row for each sample and a column for each gene."""
    places = _further_columns(text, columns)
    if len(places) < 2 or not _hold_values(first_rows(text), places):
        return False
    return bool(np.mean(gene_rows([text.header[place] for place in places]) >= 0) >= LEAST_FITTING_SHARE)


def rows_are_genes(text: TextTable, columns: dict[str, int]) -> bool:
    """Whether the rows of a table with a column of genes are genes, and not segments or bins that name theirs."""
    place, rows = SEGMENTS.match(text.header), first_rows(text)
    if SEGMENTS.lacks(place) or not rows:
        return bool(SEGMENTS.lacks(place))
    gene = next(columns[name] for name in GENE if name in columns)
    names = {(row[columns["sample"]] if "sample" in columns else "", row[gene]) for row in rows}
    # Bins repeat their gene's name, and a segment lists several.
    if len(names) < LEAST_FITTING_SHARE * len(rows) or any(re.search("[,;]", name) for _, name in names):
        return False
    if np.mean(gene_rows([name for _, name in names]) >= 0) < LEAST_KNOWN_SHARE:
        return False
    start, end = (_numbers([row[place[edge]] for row in rows], whole=True) for edge in ("start", "end"))
    # A report leads with the gene, and may give the whole amplicon's place.
    return gene < place["chromosome"] or not ((end - start > LONGEST_GENE).any() or "weight" in text.header)


def _further_columns(text: TextTable, columns: dict[str, int]) -> list[int]:
    """The first of the named columns that the layout does not know."""
    places = (place for place, name in enumerate(text.header) if name and place not in columns.values())
    return list(islice(places, MOST_COLUMNS_JUDGED))


def _hold_values(rows: list[list[str]], places: list[int]) -> bool:
    columns = (_filled(rows, place) for place in places)
    return bool(places) and all(not cells or _share_of_values(cells) >= 0.5 for cells in columns)


def _filled(rows: list[list[str]], place: int) -> list[str]:
    return [row[place] for row in rows if row[place].lower() not in MISSING and row[place] != NOT_PROFILED]


def _share_of_words(cells: list[str]) -> float:
    return float(np.mean([call_named(cell) is not None for cell in cells]))


def _share_of_values(cells: list[str]) -> float:
    return float(np.mean(~np.isnan(_numbers(cells)))) + _share_of_words(cells)


def _numbers(cells: list[str], whole: bool = False) -> NDArray[np.float64]:
    return lenient_numbers(without_units(pa.array(cells, pa.string())), whole)
