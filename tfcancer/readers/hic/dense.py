"""Hi-C maps as square matrices of text, as the Ren lab wrote them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, NAMES, Build
from tfcancer.readers.builds import build_by_ends, build_named
from tfcancer.readers.streams import damage_named, is_gzipped
from tfcancer.readers.tables import head
from tfcancer.readers.values import chromosome_number

# Finer maps have too many bins to hold, and too few contacts in each.
FINEST_RESOLUTION = 25_000
RESOLUTIONS = (25_000, 40_000, 50_000, 100_000, 200_000, 250_000, 500_000, 1_000_000)
# No chromosome's length differs by this share between NCBI36 and GRCh37.
MOST_LENGTH_ERROR = 0.1
LONGEST_ROW_JUDGED = 20_000


@dataclass(frozen=True)
class RawMap:
    """Bins (chromosome, start, end; 1-based) on the file's own build, and the symmetric contacts between them."""

    format: str
    build: str | None
    bins: pd.DataFrame
    contacts: sparse.csr_matrix | None = None
    resolution: int | None = None


def is_dense_matrix(top: list[str]) -> bool:
    """Whether a file's first line is many numbers, perhaps after a chromosome."""
    return bool(re.fullmatch(r"((chr\w+|[XY])[\s,])?([-+.\deE]+[\s,]+|NaN?[\s,]+){20,}[^\s,]*\s*", _first_row(top)))


def _first_row(top: list[str]) -> str:
    return next((line[:LONGEST_ROW_JUDGED] for line in top if line.strip() and not line.startswith("#")), "")


def read_dense(files: list[Path], given: Build | None) -> RawMap:
    """Read matrices as one map.

    Args:
        files: each has its bins' chromosome, start and end in three leading columns, or else is one whole chromosome
            that its name gives.
        given: the build that the user gave.
    """
    if not files:
        raise UserError("A folder given to --hic is empty. It needs a dense matrix for each chromosome.")
    parts, blocks = zip(*map(_matrix, files), strict=True)
    bins = pd.concat(parts, ignore_index=True)
    resolution = int((bins.end - bins.start).median()) + 1
    if resolution < FINEST_RESOLUTION:
        raise UserError(f"{files[0]} has bins finer than {FINEST_RESOLUTION:,} bases. Coarsen it.")
    if bins.duplicated(["chromosome", "start"])[bins.chromosome > 0].any():
        raise UserError(f"{files[0].parent} has several matrices of one chromosome. Keep one map in a folder.")
    build = build_named(files[0].name) or _build_of(bins[bins.chromosome > 0], resolution, given)
    return RawMap("dense matrix", build, bins, sparse.block_diag(blocks, "csr"), resolution)


def _matrix(path: Path) -> tuple[pd.DataFrame, sparse.csr_matrix]:
    delimiter = "," if re.fullmatch(r"\S*,\S*", _first_row(head(path)).strip()) else r"\s+"
    try:
        with damage_named(path):
            compression: Literal["gzip"] | None = "gzip" if is_gzipped(path) else None
            table = pd.read_csv(path, sep=delimiter, header=None, comment="#", compression=compression)
        count = len(table)
        if table.shape[1] not in (count, count + 3):
            raise ValueError(f"{count:,} rows and {table.shape[1]:,} columns")
        contacts = sparse.csr_matrix(np.nan_to_num(table.iloc[:, -count:].to_numpy(np.float32)))
        edges = table.iloc[:, 1:3].to_numpy(np.int64) if table.shape[1] > count else None
    except ValueError as error:
        raise UserError(f"{path} is no square matrix of numbers ({error}). Check it.") from error
    if (contacts.data < 0).any():
        raise UserError(f"{path} has values below 0, as correlations and logarithms do. Give the counts of contacts.")
    if edges is None:
        return _whole_chromosome(path, count), contacts
    # A bin that counts from 0 starts where the one before it ends.
    start = edges[:, 0] + (edges[:, 0].min() == 0 or bool(np.isin(edges[:, 0], edges[:, 1]).any()))
    if (start > edges[:, 1]).any():
        raise UserError(f"{path} has bins that end before they start. Check its second and third columns.")
    chromosome = [chromosome_number(str(name)) for name in table[0]]
    return pd.DataFrame({"chromosome": chromosome, "start": start, "end": edges[:, 1]}), contacts


def _whole_chromosome(path: Path, count: int) -> pd.DataFrame:
    named = re.search(r"chr(\d+|X)(?![a-z\d])", path.name, re.IGNORECASE)
    if not named or not (chromosome := chromosome_number(named[1])):
        raise UserError(f"{path} is a matrix without its chromosome in its name, like nij.chr21. Rename it.")
    length = LENGTHS["GRCh37"][chromosome]
    resolution = min(RESOLUTIONS, key=lambda size: abs(np.log(size * count / length)))
    if abs(resolution * count / length - 1) > MOST_LENGTH_ERROR:
        raise UserError(
            f"{path} has {count:,} bins, which do not span chromosome {NAMES[chromosome - 1]} at any usual resolution "
            "from 25 kb to 1 Mb. Put each bin's chromosome, start and end in three leading columns."
        )
    starts = np.arange(count) * resolution + 1
    return pd.DataFrame({"chromosome": chromosome, "start": starts, "end": starts + resolution - 1})


def _build_of(bins: pd.DataFrame, resolution: int, given: Build | None) -> str | None:
    """The build whose chromosomes end where the bins do."""
    ends = bins.groupby("chromosome").end.max()
    fitting = [build for build, lengths in LENGTHS.items() if (abs(lengths[ends.index] - ends) < resolution).all()]
    if not fitting and (ends < (1 - MOST_LENGTH_ERROR) * LENGTHS["GRCh37"][ends.index]).any():
        # A part of a chromosome does not show its length.
        return build_by_ends(bins.chromosome.to_numpy(), bins.start.to_numpy()) or given
    if not fitting:
        return "another genome"
    # One chromosome's length fits several builds, older ones included, so only a few together tell.
    return fitting[0] if len(fitting) == 1 and len(ends) > 2 else given if given in fitting else None
