"""GRCh38 to GRCh37 with nothing to download, along exons that Ensembl annotates on both builds."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import LENGTHS, STRIDE, locus, nearest_interval
from tfcancer.genome.genes import DATA


@cache
def _blocks() -> pd.DataFrame:
    return pd.read_parquet(DATA / "grch38_to_grch37.parquet")


def lift_loci(loci: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """GRCh37 loci for GRCh38 ones, and whether each lies where the builds run in opposite directions.

    Exact in and between exons that moved together. Elsewhere a locus moves with its nearest exon.
    """
    blocks = _blocks()
    block = nearest_interval(blocks.start.to_numpy(), blocks.end.to_numpy(), loci)
    sign, offset = blocks.sign.to_numpy()[block], blocks.offset.to_numpy()[block]
    chromosome = (sign * blocks.start.to_numpy()[block] + offset) // STRIDE
    lifted = np.clip(sign * loci + offset, locus(chromosome, 1), locus(chromosome, LENGTHS["GRCh37"][chromosome]))
    return lifted, sign < 0


def lift_boundaries(loci: NDArray[np.int64]) -> NDArray[np.int64]:
    """GRCh37 loci for the ends of GRCh38 segments. Order and chromosomes are kept, so segments stay whole."""
    blocks = _blocks()[lambda table: table.collinear]
    chromosomes = np.arange(1, len(LENGTHS["GRCh38"]))
    new = np.concatenate([blocks.start, blocks.end, locus(chromosomes, 0), locus(chromosomes, LENGTHS["GRCh38"][1:])])
    old = [blocks.start + blocks.offset, blocks.end + blocks.offset, locus(chromosomes, 1)]
    old.append(locus(chromosomes, LENGTHS["GRCh37"][1:]))
    order = np.argsort(new)
    return np.interp(loci, new[order], np.concatenate(old)[order]).round().astype(np.int64)
