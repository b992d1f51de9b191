"""Chromosomes, builds and loci.

Inside tfcancer a chromosome is a number (X is 23, Y is 24), and positions are 1-based, inclusive and on GRCh37.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Build = Literal["GRCh37", "GRCh38"]

NAMES = (*(str(number) for number in range(1, 23)), "X", "Y")
X, Y = 23, 24

# fmt: off
# Indexed by chromosome number, so each starts with a spare 0.
LENGTHS: dict[Build, NDArray[np.int64]] = {
    "GRCh37": np.array([
        0, 249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022, 141213431,
        135534747, 135006516, 133851895, 115169878, 107349540, 102531392, 90354753, 81195210, 78077248, 59128983,
        63025520, 48129895, 51304566, 155270560, 59373566,
    ]),
    "GRCh38": np.array([
        0, 248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636, 138394717,
        133797422, 135086622, 133275309, 114364328, 107043718, 101991189, 90338345, 83257441, 80373285, 58617616,
        64444167, 46709983, 50818468, 156040895, 57227415,
    ]),
}
# Where the p arm ends on GRCh37, from the UCSC cytobands.
CENTROMERES = 100_000 * np.array([
    0, 1250, 933, 910, 504, 484, 610, 599, 456, 490, 402, 537, 358, 179, 176, 190, 366, 240, 172, 265, 275, 132, 147,
    606, 125,
])
# fmt: on

# A locus is one sortable integer for a chromosome and a position. The stride exceeds the longest chromosome.
STRIDE = 1 << 28
CHROMOSOME_SLOTS = 32
# A locus between segments takes the nearer one's value, up to this far. Beyond it nothing is known.
REACH = 5_000_000


def locus(chromosome: ArrayLike, position: ArrayLike) -> NDArray[np.int64]:
    """A chromosome and a position as one number, which sorts in genome order."""
    return np.asarray(chromosome, np.int64) * STRIDE + np.asarray(position, np.int64)


def sample_locus(table: Any, column: str) -> NDArray[np.int64]:
    """For a table whose `sample` is categorical: a locus on one long genome, in which each sample follows the last."""
    owner = table["sample"].array.codes.astype(np.int64)
    return locus(owner * CHROMOSOME_SLOTS + table.chromosome.to_numpy(), table[column].to_numpy())


def repeated_places(loci: NDArray[np.int64]) -> NDArray[np.intp]:
    """The places in these sorted loci of those that stand more than once."""
    return np.flatnonzero((np.diff(loci, prepend=-1) == 0) | (np.diff(loci, append=-1) == 0))


def arm_of(loci: NDArray[np.int64]) -> NDArray[np.int64]:
    """Twice the chromosome's number for its p arm, and one more for its q arm."""
    return np.asarray(2 * (loci // STRIDE) + (loci % STRIDE > CENTROMERES[loci // STRIDE]))


def neighbouring_places(grid: NDArray[np.int64], loci: NDArray[np.int64], steps: int) -> NDArray[np.int64]:
    """For each locus, its nearest place in a sorted grid, with those up to `steps` away. That place also stands in for
    any on another chromosome."""
    nearest = np.searchsorted((grid[:-1] + grid[1:]) // 2, loci)
    places = np.clip(nearest[:, None] + np.arange(-steps, steps + 1), 0, len(grid) - 1)
    return np.where(grid[places] // STRIDE == (loci // STRIDE)[:, None], places, nearest[:, None])


def containing_interval(starts: NDArray[Any], ends: NDArray[Any], loci: NDArray[Any]) -> NDArray[np.int64]:
    """For each locus, the index of the sorted, disjoint, inclusive interval that holds it, or -1."""
    if len(starts) == 0:
        return np.full(len(loci), -1)
    index = np.searchsorted(starts, loci, side="right") - 1
    return np.where(loci <= ends[index], index, -1)


def nearest_interval(starts: NDArray[Any], ends: NDArray[Any], loci: NDArray[Any]) -> NDArray[np.int64]:
    """For each locus, the nearest of the sorted, disjoint intervals on its own chromosome, or -1."""
    if len(starts) == 0:
        return np.full(len(loci), -1)
    next_chromosome = starts[1:] // STRIDE * STRIDE
    borders = np.where(ends[:-1] < next_chromosome, next_chromosome, (ends[:-1] + starts[1:]) // 2)
    index = np.searchsorted(borders, loci)
    return np.where(starts[index] // STRIDE == loci // STRIDE, index, -1)
