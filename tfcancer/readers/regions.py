"""Lists of genes and regions: a panel, or the genes for DeepCNA."""

import re
from collections import defaultdict
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, STRIDE, Build, locus
from tfcancer.genome.genes import TERT_PROMOTER, TERT_PROMOTER_LOCI, exons, genes, middles, symbol_of
from tfcancer.genome.liftover import lift_loci
from tfcancer.readers.builds import build_by_ends, build_by_exons, build_named
from tfcancer.readers.columns import simplified
from tfcancer.readers.mutations.variants import REPEATED
from tfcancer.readers.reading import UNKNOWN_GENE, Reading
from tfcancer.readers.tables import MOST_TITLE_LINES, cells, head, lines
from tfcancer.readers.values import chromosome_number

BED_ROW = re.compile(r"([^\s#@]+)\s+(\d+)\s+(\d+)(\s|$)")
GTF_GENE = re.compile(r"([^\s#]+)\t[^\t]*\tgene\t(\d+)\t(\d+)\t(.*)")
GENE_LIST = "gene_list:"
STABLE_ID = re.compile(r"stable_id:\s*(\S+)")
GENE_HEADERS = {"gene", "genes", "symbol", "genesymbol", "genename", "hugosymbol", "hgncsymbol"}
TERT_WORDS = re.compile(r"\bTERT[ (_-]+promoter( only)?\)?", re.IGNORECASE)
# Words with spaces between them are a list if so many are genes, and else a description.
LEAST_SHARE_OF_GENES = 0.75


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
    """A BED's build: by its positions, or else its file's name, or else as `given` by --build."""
    by_exons = build_by_exons(middles(table))
    by_ends = build_by_ends(table.chromosome.to_numpy(), table.start.to_numpy())
    return by_exons or by_ends or build_named(path.name) or given


def regions_on_grch37(path: Path, given: Build | None) -> pd.DataFrame:
    """A BED's regions. On GRCh38 each is lifted by its middle, and keeps its length. `given` is from --build."""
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
    lifted = pd.DataFrame({"chromosome": middle // STRIDE, "start": start, "end": start + table.end - table.start})
    return lifted[middle > 0].reset_index(drop=True)


def read_panel(path: Path, given: Build | None = None) -> Reading:
    """A panel's genes, as a table with the column `gene`. Its name is in `format`."""
    reading = Reading(path, "panel", path.name)
    if is_bed(head(path)):
        reading.table = pd.DataFrame({"gene": _genes_in(regions_on_grch37(path, given))})
    else:
        text = [line for line in lines(path) if line.strip() and not line.startswith("#")]
        if identifier := next(filter(None, map(STABLE_ID.match, text)), None):
            reading.format = identifier[1]
        listed = [line.removeprefix(GENE_LIST).replace(",", " ").split() for line in text if line.startswith(GENE_LIST)]
        symbols = [_panel_symbol(name) for name in (listed[0] if listed else _listed_names(text))]
        reading.keep(np.array(list(map(bool, symbols)), bool), UNKNOWN_GENE)
        reading.table = pd.DataFrame(
            {"gene": sorted(filter(None, symbols), key=lambda gene: (gene == TERT_PROMOTER, gene))}
        )
        reading.drop(reading.table.duplicated(), REPEATED)
    if reading.table.empty:
        raise UserError(f"{path} holds no known gene. Give gene symbols, one on each line, or a BED of the targets.")
    return reading


def _panel_symbol(name: str) -> str:
    return TERT_PROMOTER if simplified(name) == simplified(TERT_PROMOTER) else symbol_of(name)


def _listed_names(text: list[str]) -> list[str]:
    """The names in a list or a table of genes, but no word of its titles and descriptions, such as "met" or "large"."""
    delimiter = next((mark for mark in "\t;," if any(mark in line for line in text)), "\t")
    rows = [[TERT_WORDS.sub(TERT_PROMOTER, cell) for cell in cells(line, delimiter)] for line in text]
    header = next(
        (n for n, row in enumerate(rows[:MOST_TITLE_LINES]) if GENE_HEADERS & set(map(simplified, row))), None
    )
    columns: dict[int, list[list[str]]] = defaultdict(list)
    for row in rows[0 if header is None else header + 1 :]:
        for place, cell in enumerate(row):
            # A remark in brackets, or a footnote's mark, may follow a name.
            if names := re.findall(r"[\w.-]+", cell.partition("(")[0]):
                columns[place].append(names)
    if header is not None:
        columns = {place: columns[place] for place, name in enumerate(rows[header]) if simplified(name) in GENE_HEADERS}
    capitals = any(name.isupper() and symbol_of(name) for column in columns.values() for name, *_ in column)

    def is_gene(name: str) -> bool:
        return bool(_panel_symbol(name)) and (not capitals or any(map(str.isdigit, name)) or name[:4].isupper())

    found: list[str] = []
    for place, column in columns.items():
        is_list = [sum(map(is_gene, names)) >= LEAST_SHARE_OF_GENES * len(names) for names in column]
        if 2 * sum(is_list) >= len(column) or len(rows) == 1:
            found += chain.from_iterable(
                names for names, kept in zip(column, is_list, strict=True) if kept or not names[1:]
            )
        elif place == 0 and sum(is_gene(names[0]) for names in column) > len(column) / 2:
            found += [names[0] for names in column]
    return [name if is_gene(name) else "" for name in found]


def _genes_in(regions: pd.DataFrame) -> list[str]:
    starts, ends = (np.sort(locus(regions.chromosome, regions[edge])) for edge in ("start", "end"))

    def touched(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return np.searchsorted(starts, last, side="right") > np.searchsorted(ends, first)

    covered = exons().gene[touched(exons().start.to_numpy(), exons().end.to_numpy())]
    promoter = touched(TERT_PROMOTER_LOCI[:1], TERT_PROMOTER_LOCI[1:]).any()
    return sorted(set(genes().symbol.iloc[covered.unique()])) + [TERT_PROMOTER] * bool(promoter)
