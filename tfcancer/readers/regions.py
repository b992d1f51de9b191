"""Lists of genes and regions: a panel, or the genes for DeepCNA."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, STRIDE, Build, locus
from tfcancer.genome.genes import TERT_PROMOTER, TERT_PROMOTER_LOCI, exons, find_genes, genes, middles
from tfcancer.genome.liftover import lift_loci
from tfcancer.readers.builds import build_by_ends, build_by_exons, build_named
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import head, lines
from tfcancer.readers.values import chromosome_number

BED_ROW = re.compile(r"([^\s#@]+)\s+(\d+)\s+(\d+)(\s|$)")
GTF_GENE = re.compile(r"([^\s#]+)\t[^\t]*\tgene\t(\d+)\t(\d+)\t(.*)")
GENE_LIST = "gene_list:"


def is_bed(top: list[str]) -> bool:
    rows = [line for line in top if line.strip() and not line.startswith(("#", "@", "track", "browser"))]
    return bool(rows) and all(map(BED_ROW.match, rows[1:] or rows))


def read_regions(path: Path) -> pd.DataFrame:
    """A BED's regions, or a GTF's genes (the protein-coding ones, where it tells), 1-based on the file's own build."""
    pattern = BED_ROW if is_bed(head(path)) else GTF_GENE
    rows = [match.groups() for line in lines(path) if (match := pattern.match(line))]
    rows = [row for row in rows if "protein_coding" in row[3]] or rows
    table = pd.DataFrame(
        [(chromosome_number(name), int(start) + (pattern is BED_ROW), int(end)) for name, start, end, _ in rows],
        columns=["chromosome", "start", "end"],
        dtype=np.int64,
    )
    table = table[(table.chromosome > 0) & (table.start <= table.end) & (table.end < STRIDE)]
    if table.empty:
        raise UserError(f"{path} has no region on chromosomes 1 to 22, X or Y. Give a BED, or a GTF with gene rows.")
    return table.reset_index(drop=True)


def build_of_regions(path: Path, table: pd.DataFrame, given: Build | None) -> str | None:
    by_exons = build_by_exons(middles(table))
    by_ends = build_by_ends(table.chromosome.to_numpy(), table.start.to_numpy())
    return by_exons or by_ends or build_named(path.name) or given


def regions_on_grch37(path: Path, given: Build | None) -> pd.DataFrame:
    table = read_regions(path)
    build = build_of_regions(path, table, given)
    if build not in LENGTHS:
        fix = "Lift it to one of them" if build else "Add --build GRCh37 or --build GRCh38"
        raise UserError(f"{path} is not clearly on GRCh37 or GRCh38. {fix}.")
    if build == "GRCh37":
        return table
    half = (table.end - table.start).to_numpy() // 2
    middle = lift_loci(middles(table))[0]
    start = np.maximum(middle % STRIDE - half, 1)
    return pd.DataFrame({"chromosome": middle // STRIDE, "start": start, "end": start + table.end - table.start})


def read_panel(path: Path, given: Build | None = None) -> Reading:
    """A panel's genes, as a table with the column `gene`. Its name is in `format`."""
    reading = Reading(path, "panel", path.name)
    if is_bed(head(path)):
        reading.table = pd.DataFrame({"gene": _genes_in(regions_on_grch37(path, given))})
    else:
        text = "\n".join(line for line in lines(path) if not line.startswith("#"))
        if identifier := re.search(r"^stable_id:\s*(\S+)", text, re.MULTILINE):
            reading.format = identifier[1]
        names = re.findall(r"[\w.-]+", text.partition(GENE_LIST)[2].partition("\n")[0] if GENE_LIST in text else text)
        rows, promoter = find_genes(names), np.array([name.lower() == TERT_PROMOTER.lower() for name in names], bool)
        reading.keep((rows >= 0) | promoter, "not a known gene on 1 to 22 or X")
        symbols = sorted(set(genes().symbol.iloc[rows[rows >= 0]])) + [TERT_PROMOTER] * bool(promoter.any())
        reading.table = pd.DataFrame({"gene": symbols})
    if reading.table.empty:
        raise UserError(f"{path} holds no known gene. Give gene symbols, one on each line, or a BED of the targets.")
    return reading


def _genes_in(regions: pd.DataFrame) -> list[str]:
    starts, ends = (np.sort(locus(regions.chromosome, regions[edge])) for edge in ("start", "end"))

    def touched(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return np.searchsorted(starts, last, side="right") > np.searchsorted(ends, first)

    covered = exons().gene[touched(exons().start.to_numpy(), exons().end.to_numpy())]
    promoter = touched(TERT_PROMOTER_LOCI[:1], TERT_PROMOTER_LOCI[1:]).any()
    return sorted(set(genes().symbol.iloc[covered.unique()])) + [TERT_PROMOTER] * bool(promoter)
