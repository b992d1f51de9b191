"""GRCh38 to GRCh37 with nothing to download, along exons that Ensembl annotates on both builds."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import LENGTHS, STRIDE, locus, nearest_interval
from tfcancer.genome.genes import DATA

BLOCKS = DATA / "grch38_to_grch37.parquet"


@cache
def _blocks() -> Any:
    """Stretches of GRCh38 that move as one: start, end, sign, offset, and whether they keep their order (collinear)."""
    return SimpleNamespace(**{name: column.to_numpy() for name, column in pd.read_parquet(BLOCKS).items()})


def lift_loci(loci: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """GRCh37 loci for GRCh38 ones, and whether each lies where the builds run in opposite directions.

    Exact in and between exons that moved together. Elsewhere a locus moves with its nearest exon.
    """
    blocks = _blocks()
    block = nearest_interval(blocks.start, blocks.end, loci)
    sign, offset = blocks.sign[block], blocks.offset[block]
    chromosome = (sign * blocks.start[block] + offset) // STRIDE
    lifted = np.clip(sign * loci + offset, locus(chromosome, 1), locus(chromosome, LENGTHS["GRCh37"][chromosome]))
    return lifted, sign < 0


def lift_boundaries(loci: NDArray[np.int64]) -> NDArray[np.int64]:
    """GRCh37 loci for the ends of GRCh38 segments. Order and chromosomes are kept, so segments stay whole."""
    blocks = _blocks()
    start, end, offset = (column[blocks.collinear] for column in (blocks.start, blocks.end, blocks.offset))
    chromosomes = np.arange(1, len(LENGTHS["GRCh38"]))
    new = np.concatenate([start, end, locus(chromosomes, 0), locus(chromosomes, LENGTHS["GRCh38"][1:])])
    old = [start + offset, end + offset, locus(chromosomes, 1)]
    old.append(locus(chromosomes, LENGTHS["GRCh37"][1:]))
    order = np.argsort(new)
    return np.interp(loci, new[order], np.concatenate(old)[order]).round().astype(np.int64)
