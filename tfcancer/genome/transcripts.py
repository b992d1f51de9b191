"""Each gene's main transcript and protein, on GRCh37. `scripts/derive_transcripts.py` makes the tables."""

from bisect import bisect_right
from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.genes import DATA


@cache
def coding_exons() -> pd.DataFrame:
    """The coding exons of one transcript a gene: MANE Select, or Ensembl's longest where MANE has none on GRCh37.

    Returns:
        A row an exon, each gene's together and in the order that it reads: `gene` (a symbol of `genes`), `start` and
        `end` (loci, inclusive, the smaller first), `forward`, and `cds_start` (the c. position of the exon's first base
        as the gene reads). The stop codon is included. Genes may overlap.
    """
    return pd.read_parquet(DATA / "coding_exons.parquet")


@cache
def proteins() -> dict[str, str]:
    """The protein that `coding_exons` encode, without its stop, for about a thousand cancer genes."""
    table = pd.read_parquet(DATA / "proteins.parquet")
    return dict(zip(table.gene.tolist(), table.protein.tolist(), strict=True))


def coding_length(gene: str) -> int:
    """The bases in a gene's coding sequence, with the stop codon; 0 for a gene that has none."""
    exons = _exons_of(gene)
    return sum(end - start + 1 for _, start, end, _ in exons)


def coding_locus(gene: str, position: int) -> int:
    """The locus of a c. position, which must be from 1 to the gene's `coding_length`."""
    exons = _exons_of(gene)
    cds_start, start, end, forward = exons[bisect_right(exons, position, key=lambda exon: exon[0]) - 1]
    return start + position - cds_start if forward else end - position + cds_start


@cache
def _exons_of(gene: str) -> list[list[int]]:
    rows, table = _exon_rows()
    return list(table[rows.get(gene, slice(0))].tolist())


@cache
def _exon_rows() -> tuple[dict[str, slice], NDArray[np.int64]]:
    exons = coding_exons()
    edges = [*np.flatnonzero(exons.cds_start == 1).tolist(), len(exons)]
    rows = dict(zip(exons.gene.iloc[edges[:-1]].tolist(), map(slice, edges, edges[1:]), strict=True))
    return rows, exons[["cds_start", "start", "end", "forward"]].to_numpy(np.int64)


def other_codons(gene: str, number: int) -> list[int]:
    """The codons of a cancer gene's main transcript that have this number in its other transcripts, likeliest first."""
    return [number + shift for first, last, shift in _other_numberings().get(gene, ()) if first <= number <= last]


@cache
def _other_numberings() -> dict[str, list[tuple[int, int, int]]]:
    runs = defaultdict(list)
    for gene, first, last, shift in pd.read_parquet(DATA / "other_numberings.parquet").to_numpy().tolist():
        runs[gene].append((first, last, shift))
    return dict(runs)
