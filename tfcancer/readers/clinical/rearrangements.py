"""Fusions and other rearrangements in a table: cBioPortal's, a fusion caller's, BEDPE, or a plain list."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.genome.chromosomes import Build
from tfcancer.readers.builds import declare_build
from tfcancer.readers.clinical.breakpoints import broken_genes
from tfcancer.readers.clinical.findings import DASHES, NEGATIVE_RESULT, reason_to_leave_out
from tfcancer.readers.clinical.fusions import fusion_gene, fusion_genes
from tfcancer.readers.clinical.protein_changes import PROTEIN_CHANGES, read_protein_changes
from tfcancer.readers.clinical.rows import filled_rows, owners_of, symbol_in
from tfcancer.readers.columns import BUILD, OWNER, Layout, simplified
from tfcancer.readers.copy_number.gene_tables import STATISTICS
from tfcancer.readers.mutations.evidence import FAILED, passes
from tfcancer.readers.mutations.variants import REPEATED
from tfcancer.readers.owners import settle_owner
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable, cells
from tfcancer.readers.values import MISSING, chromosome_number, distinct, lenient_numbers, mapped, numbers

HEADERS = {
    "sample": OWNER,
    "gene": """site1_hugo_symbol gene_name1 gene1 gene_a left_gene gene1_symbol gene_1_symbol_5end_fusion_partner
        5_gene gene_5 five_prime_gene 5_prime_gene gene_5prime gene_a_name site1_entrez_gene_id""",
    "partner": """site2_hugo_symbol gene_name2 gene2 gene_b right_gene gene2_symbol gene_2_symbol_3end_fusion_partner
        3_gene gene_3 three_prime_gene 3_prime_gene gene_3prime gene_b_name partner partner_gene fusion_partner
        site2_entrez_gene_id""",
    "symbol": "hugo_symbol gene gene_symbol",
    "pair": "fusion_name gene_pair fusion_pair",
    "fusion": "fusion fusions gene_fusion fusion_gene fusion_genes rearrangement",
    "chromosome1": "chrom1 chr1 chrom_a chr_a chromosome1 site1_chromosome",
    "start1": "start1 start_a pos1 position1 site1_position",
    "end1": "end1 end_a",
    "chromosome2": "chrom2 chr2 chrom_b chr_b chromosome2 site2_chromosome",
    "start2": "start2 start_b pos2 position2 site2_position",
    "end2": "end2 end_b",
    "build": BUILD,
    "status": "sv_status fusion_status somatic_status mutation_status",
    "result": "result status reported keep_fusion",
    "filter": "filter",
    "confidence": "confidence classification",
    "score": "eric_score probability",
    "break": "left_breakpoint base1",
}
# Each way in which a table can say what is rearranged.
REARRANGEMENTS = (
    Layout("rearrangements", HEADERS, needs=("gene|symbol", "partner")),
    Layout("rearrangements", HEADERS, needs=("gene", "status")),
    Layout("rearrangements", HEADERS, needs=("pair",)),
    Layout("rearrangements", HEADERS, needs=("symbol", "fusion")),
    Layout("rearrangements", HEADERS, needs=("chromosome1", "start1", "chromosome2", "start2")),
    Layout("rearrangements", HEADERS, needs=("fusion", "break")),
    # LINX calls the pair just `name`, as in TMPRSS2_ERG.
    Layout("rearrangements", HEADERS | {"pair": "name", "id": "five_prime_breakend_id"}, needs=("pair", "id")),
)
# A sample table may have a column `fusion` too, so this is tried after it.
FUSION_NAMES = Layout("rearrangements", HEADERS, needs=("fusion|gene",))
BEDPE_COLUMNS = ("chromosome1", "start1", "end1", "chromosome2", "start2", "end2")
# One end: a contig, or a dot where it is not known, and an interval.
BEDPE_END = r"(?:chr\w+|[1-9]|1\d|2[0-4]|[XY.]|MT|[GK][LI]\d[\w.]+|hs37d5)\t(?:-?\d+|\.)\t(?:-?\d+|\.)"
BEDPE_ROW = re.compile(rf"{BEDPE_END}\t{BEDPE_END}(\t|$)")
# svtools writes a VCF's SVTYPE in the eleventh column, and its FILTER in the next.
BEDPE_FILTER = 11
SV_TYPES = ("DEL", "DUP", "INV", "INS", "BND")
# A break is known to a few hundred bases. Pairs of wider regions are loops or bins of a contact map.
WIDEST_BREAK = 4_000
# Arriba's word, and JAFFA's.
LOW_CONFIDENCE = ("low", "lowconfidence", "potentialtranssplicing", "potentialregulartranscript")
UNSURE = "of low confidence"
# EricScript and deFuse write every candidate to one file, and those that score more than this to another.
HIGHEST_LOW_SCORE = 0.5
# For each column of verdicts, the reason that a cell gives to leave its row out.
VERDICTS: dict[str, Callable[[str], str]] = {
    "filter": lambda cell: "" if passes(cell) else FAILED,
    "confidence": lambda cell: UNSURE * (cell.lower() in LOW_CONFIDENCE),
    "status": lambda cell: reason_to_leave_out(cell) * (cell.lower() not in MISSING),
    "result": reason_to_leave_out,
}


def read_rearrangements(text: TextTable, columns: dict[str, int], build: Build | None = None) -> Reading:
    """Read a table with a row for each fusion or break.

    Args:
        text: the table.
        columns: its columns, as `HEADERS` names them.
        build: the build that the user gave, for a table that has positions and no genes.
    """
    if "confidence" in columns and "discarded" in text.path.name.lower():
        raise UnknownKindError(f"{text.path} has the fusions that Arriba discarded. Give its fusions.tsv.")
    # With one gene to a row, only some of a laboratory's results may be rearrangements.
    if "gene" not in columns and not PROTEIN_CHANGES.lacks(results := PROTEIN_CHANGES.match(text.header)):
        return read_protein_changes(text, results)
    if STATISTICS & set(map(simplified, text.header)) and not columns.keys() & {"sample", "pair", "start1"}:
        raise UnknownKindError(f"{text.path} has statistics for pairs of genes, and no tumour's rearrangements.")
    return rearrangements_from(text.path, filled_rows(text, settle_owner(text, columns)), text.comments, build)


def rearrangements_from(
    path: Path, found: Mapping[str, Any], comments: list[str] | None = None, build: Build | None = None
) -> Reading:
    """Read rearrangements from columns of text, such as a section of a laboratory's report.

    Args:
        path: the file that they came from.
        found: Arrow arrays of text under the keys of `HEADERS`: `gene` and `partner`, or `pair` for names like A::B.
        comments: the lines above the table, which may name its build.
        build: the build that the user gave.
    """
    reading, rows = Reading(path, "rearrangements", "table"), len(next(iter(found.values())))
    owners = owners_of(reading, found)
    reasons = np.full(rows, "", object)
    for name in (name for name in VERDICTS if name in found):
        reasons = np.where(reasons == "", mapped(found[name], VERDICTS[name], object), reasons)
    if "score" in found:
        reasons[(reasons == "") & (lenient_numbers(found["score"]) <= HIGHEST_LOW_SCORE)] = UNSURE
    gene, partner, negative = _named_genes(found, rows)
    reasons[(reasons == "") & negative] = NEGATIVE_RESULT
    if not (gene + partner).any() and found.keys() >= {"chromosome1", "start1", "chromosome2", "start2"}:
        reading.format = "BEDPE" if "end1" in found else reading.format
        declare_build(reading, comments or [], found.get("build"))
        gene, partner = broken_genes(reading, _breaks(path, found, "1"), _breaks(path, found, "2"), build)
    elif rows and not (gene + partner).any() and not reasons.any():
        raise UserError(f"{path} names no known gene. Write each fusion with gene symbols, such as EML4::ALK.")
    set_rearrangements(reading, owners, gene, partner, reasons)
    return reading


def _named_genes(found: Mapping[str, Any], rows: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]:
    """Each row's two genes, and whether its name says that nothing was found."""

    def symbols(name: str) -> NDArray[Any]:
        return mapped(found[name], _symbol, object) if name in found else np.full(rows, "", object)

    gene, partner = symbols("gene" if "gene" in found else "symbol"), symbols("partner")
    if "partner" in found or not (name := next((name for name in ("pair", "fusion") if name in found), None)):
        return gene, partner, np.zeros(rows, bool)
    texts, codes = distinct(found[name])
    pairs = np.array([fusion_genes(text.translate(DASHES)) or ("", "") for text in texts], object).reshape(-1, 2)[codes]
    negative = mapped(found[name], lambda text: reason_to_leave_out(text) or text.lower() in (*MISSING, "0"), bool)
    # cBioPortal's older table has a row for each gene, and its description need not name any.
    named = (pairs != "").any(axis=1)
    return np.where(named, pairs[:, 0], gene), pairs[:, 1], negative


def _symbol(cell: str) -> str:
    """Arriba's "A(120),B(340)" are the neighbours of a break between genes, and "A,B" are genes that overlap."""
    return "" if re.search(r"\w\(\d+\)", cell) else symbol_in(cell) or fusion_gene(cell.partition(",")[0])


def _breaks(path: Path, found: Mapping[str, Any], side: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The chromosome and position of one end of each row. The chromosome is 0 where the end is not known."""
    start = numbers(found[f"start{side}"], path, "a position", whole=True)
    if f"end{side}" in found:
        end = numbers(found[f"end{side}"], path, "a position", whole=True)
        if len(end) and (end - start > WIDEST_BREAK).all():
            raise UnknownKindError(f"{path} pairs wide regions, as Hi-C loops do. Give a caller's breakpoints.")
        start = np.floor((start + 1 + end) / 2)
    known = (start > 0) & (start < 2**31)
    chromosome = mapped(found[f"chromosome{side}"], chromosome_number, np.int64)
    return chromosome * known, np.where(known, start, 0).astype(int)


def set_rearrangements(reading: Reading, owners: Any, gene: NDArray[Any], partner: NDArray[Any], reasons: Any) -> None:
    """Make a reading's table, and count the rows that are left out.

    Args:
        reading: an empty reading.
        owners: each row's sample.
        gene: each row's symbol at one end, or an empty text.
        partner: the same for its other end.
        reasons: why each row is to be left out, or an empty text.
    """
    gene, partner = np.where(gene == "", partner, gene), np.where((gene == "") | (gene == partner), "", partner)
    reading.table = pd.DataFrame({"sample": owners, "gene": gene, "partner": partner})
    reading.dropped.update(reasons[reasons != ""].tolist())
    reading.table = reading.table[reasons == ""].reset_index(drop=True)
    reading.drop(reading.table.gene == "", "breaks no known gene")
    reading.drop(reading.table.duplicated(), REPEATED)


def headless_rearrangements(path: Path, top: list[str], vouched: bool) -> tuple[TextTable, dict[str, int]] | None:
    """The table and columns of a file that no header marks as rearrangements, if its rows do: BEDPE, or a list.

    Args:
        path: the file.
        top: its first lines.
        vouched: whether the user said that it holds rearrangements. Any names of genes will then do.
    """
    lines = [line for line in top if line.strip() and not line.startswith("#")]
    if not lines:
        return None
    delimiter = "," if "," in lines[0] and "\t" not in lines[0] else "\t"
    # Most files are neither, and some have very long lines.
    if not BEDPE_ROW.match(lines[0]) and len(cells(lines[0], delimiter)) > 2:
        return None
    rows, above = [cells(line, delimiter) for line in lines], top.index(lines[0]) - 1
    width = max(map(len, rows))
    if all(map(BEDPE_ROW.match, lines)):
        if above >= 0 and "start1" in FUSION_NAMES.match(cells(top[above], "\t")):
            return None
        columns = dict(zip(BEDPE_COLUMNS, range(width), strict=False))
        if all(len(row) > BEDPE_FILTER and row[BEDPE_FILTER - 1] in SV_TYPES for row in rows):
            columns["filter"] = BEDPE_FILTER
    elif width > 2:
        return None
    elif len(named := FUSION_NAMES.match(rows[0])) == width and not FUSION_NAMES.lacks(named):
        # A table of samples and fusions alone is no sample table, if it does name fusions.
        has_fusions = any(_is_fusion(row[-1], vouched) or _is_fusion(row[0], False) for row in rows[1:])
        if "fusion" not in named or not has_fusions:
            return None
        return TextTable(path, top, above + 1, delimiter, rows[0]), named
    elif FUSION_NAMES.match(rows[0]):
        return None
    elif width == 2 and vouched and all(map(fusion_gene, rows[0])):
        columns = {"gene": 0, "partner": 1}
    elif _is_fusion(rows[0][-1], vouched) and (vouched or all(_is_fusion(row[-1], vouched) for row in rows)):
        columns = {"sample": 0, "fusion": 1} if width == 2 else {"fusion": 0}
    else:
        return None
    return TextTable(path, top, above, delimiter, [f"column {place + 1}" for place in range(width)]), columns


def _is_fusion(name: str, vouched: bool) -> bool:
    pair = fusion_genes(name.translate(DASHES), strict=not vouched and not re.search("::|--", name))
    return pair is not None and (vouched or not fusion_gene(name))
