"""The packaged genes and coding exons, on GRCh37. `scripts/derive_annotation.py` makes them from Ensembl."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import containing_interval, locus

DATA = Path(__file__).parent / "data"

# Exomes miss this stretch, so it has a name and a coverage of its own.
TERT_PROMOTER = "TERT_promoter"
TERT_PROMOTER_LOCI = locus(5, [1_295_162, 1_295_361])
# What clinicians call some genes, and the meaning in oncology of former symbols that two genes have had.
EVERYDAY_NAMES = {
    "HER2": "ERBB2", "HER-2": "ERBB2", "HER2/NEU": "ERBB2", "HER3": "ERBB3", "HER4": "ERBB4", "P53": "TP53",
    "P16": "CDKN2A", "P16INK4A": "CDKN2A", "CDKN2AP16INK4A": "CDKN2A", "CDKN2AP14ARF": "CDKN2A", "K-RAS": "KRAS",
    "N-RAS": "NRAS", "H-RAS": "HRAS", "B-RAF": "BRAF", "C-KIT": "KIT", "CKIT": "KIT", "C-MET": "MET", "CMET": "MET",
    "C-MYC": "MYC", "CMYC": "MYC", "N-MYC": "MYCN", "LKB1": "STK11", "INI1": "SMARCB1", "BRG1": "SMARCA4",
    "PD-L1": "CD274", "PDL1": "CD274", "PD-L2": "PDCD1LG2", "MEK1": "MAP2K1", "MEK2": "MAP2K2", "NRF2": "NFE2L2",
    "EWS": "EWSR1", "NUT": "NUTM1", "RB": "RB1", "MLL2": "KMT2D", "MLL3": "KMT2C", "MLL4": "KMT2B",
    "H3": "H3-3A", "H3.3": "H3-3A", "H3.1": "HIST1H3B",
}  # fmt: skip


@cache
def genes() -> pd.DataFrame:
    """29,915 genes in genome order: ensembl, symbol, aliases, chromosome, start, end, forward, coding."""
    return pd.read_parquet(DATA / "genes.parquet")


@cache
def exons() -> pd.DataFrame:
    """Sorted, disjoint coding exons with their splice sites: start and end as loci, and gene as a row of `genes`."""
    return pd.read_parquet(DATA / "exons.parquet")


def middles(regions: pd.DataFrame) -> NDArray[np.int64]:
    """The locus in the middle of each row, which has a chromosome, a start and an end."""
    return locus(regions.chromosome, (regions.start + regions.end) // 2)


def gene_at(loci: NDArray[np.int64]) -> NDArray[np.int64]:
    """The row of `genes` whose coding sequence holds each locus, or -1."""
    starts, ends, gene = _exon_columns()
    exon = containing_interval(starts, ends, loci)
    return np.where(exon >= 0, gene[exon], -1)


@cache
def _exon_columns() -> list[NDArray[np.int64]]:
    return [exons()[name].to_numpy() for name in ("start", "end", "gene")]


def in_territory(loci: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each locus is in a coding exon or the TERT promoter."""
    return np.asarray((gene_at(loci) >= 0) | ((loci >= TERT_PROMOTER_LOCI[0]) & (loci <= TERT_PROMOTER_LOCI[1])))


def find_genes(names: Iterable[str]) -> NDArray[np.int64]:
    """The row of `genes` for each symbol (current, former or everyday) or Ensembl id, or -1."""
    return np.array(list(map(_row_of, names)), np.int64)


def symbol_of(name: str) -> str:
    """The symbol in `genes` for a name that `find_genes` knows, and an empty text for any other."""
    return _symbols()[_row_of(name)]


def symbols_of(names: Iterable[str]) -> list[str]:
    """`symbol_of` for each name."""
    return list(map(symbol_of, names))


def _row_of(name: str) -> int:
    # An Ensembl id may end in its version.
    return _rows_by_name().get(name.partition(".")[0] if name.startswith("ENSG") else name.upper(), -1)


@cache
def _symbols() -> list[str]:
    return [*genes().symbol.tolist(), ""]


@cache
def _rows_by_name() -> dict[str, int]:
    table = genes()
    # Later entries win: a current symbol over a former one, and a gene with exons over its namesake without.
    table = table.iloc[np.argsort(np.bincount(exons().gene, minlength=len(table)), kind="stable")]
    rows = table.index.tolist()
    aliases = table.aliases.str.upper().tolist()
    former = {name: row for row, names in zip(rows, aliases, strict=True) for name in names.split()}
    # XK was once called NA, which in a table means no gene.
    del former["NA"]
    identifiers = dict(zip(table.ensembl.tolist(), rows, strict=True))
    current = dict(zip(table.symbol.str.upper().tolist(), rows, strict=True))
    newer = dict(line.split() for line in (DATA / "newer_symbols.tsv").read_text().upper().splitlines())
    others = {name: current[symbol] for name, symbol in (newer | EVERYDAY_NAMES).items()}
    return former | others | identifiers | current
