"""GRCh38 to GRCh37 with nothing to download, along anchors: exons that Ensembl annotates on both builds."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import LENGTHS, STRIDE, locus, nearest_interval
from tfcancer.genome.genes import DATA

BLOCKS = DATA / "grch38_to_grch37.parquet"
# If the gap between two anchors grew or shrank by no more than this, a locus in it is known to about as much.
MOST_DRIFT = 5_000
# An exon's splice region moves with it.
FLANK = 100


@cache
def _blocks() -> Any:
    """Stretches of GRCh38 that move as one: start, end, sign, offset, and whether they keep their order (collinear)."""
    return SimpleNamespace(**{name: column.to_numpy() for name, column in pd.read_parquet(BLOCKS).items()})


def lift_loci(loci: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """GRCh37 loci for GRCh38 ones, and whether each lies where the builds run in opposite directions.

    A locus in a block moves with it, and so does one near it if the next block agrees within MOST_DRIFT. For any other
    there is no evidence, and its GRCh37 locus is 0.
    """
    blocks = _blocks()
    near = nearest_interval(blocks.start, blocks.end, loci)
    start, end, sign, offset = blocks.start[near], blocks.end[near], blocks.sign[near], blocks.offset[near]
    lifted = sign * loci + offset

    far = np.clip(near + np.where(loci < start, -1, 1), 0, len(blocks.start) - 1)
    agree = (far != near) & (blocks.sign[far] == sign) & (abs(blocks.offset[far] - offset) <= MOST_DRIFT)
    agree &= blocks.start[far] // STRIDE == loci // STRIDE
    # Where the gap shrank, a locus must not be pushed into the far block's exons.
    far_edge = sign * np.where(loci < start, blocks.end[far], blocks.start[far]) + blocks.offset[far]
    agree &= sign * (far_edge - lifted) * (far - near) > 0
    known = (near >= 0) & (agree | ((loci >= start - FLANK) & (loci <= end + FLANK)))
    return np.where(known, lifted, 0), known & (sign < 0)


def lift_intervals(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """GRCh37 loci for the ends of GRCh38 segments or bins. Order and chromosomes are kept, so segments stay whole.

    An end between two anchors is interpolated. Both ends are 0 for an interval that touches no collinear block and is
    shorter than the doubt about its place.
    """
    new, old = _anchors()
    first, last = (np.interp(edge, new, old).round().astype(np.int64) for edge in (starts, ends))
    gap = np.searchsorted(new, starts).clip(1, len(new) - 1)
    middles = lift_loci((starts + ends) // 2)[0]
    drift = abs(np.diff(old - new))[gap - 1]
    doubt = np.where(middles > 0, abs(middles - (first + last) // 2), drift)
    lost = (ends < new[gap]) & (doubt > ends - starts + MOST_DRIFT)
    return np.where(lost, 0, first), np.where(lost, 0, last)


@cache
def _anchors() -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The edges of the collinear blocks and of the chromosomes, in order, on GRCh38 and on GRCh37."""
    blocks = _blocks()
    start, end, offset = (column[blocks.collinear] for column in (blocks.start, blocks.end, blocks.offset))
    chromosomes = np.arange(1, len(LENGTHS["GRCh38"]))
    new = np.concatenate([start, end, locus(chromosomes, 0), locus(chromosomes, LENGTHS["GRCh38"][1:])])
    old = np.concatenate(
        [start + offset, end + offset, locus(chromosomes, 1), locus(chromosomes, LENGTHS["GRCh37"][1:])]
    )
    order = np.argsort(new)
    return new[order], old[order]
