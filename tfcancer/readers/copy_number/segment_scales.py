"""What the values of segments are, where their column's name misleads: `Segment_Mean` also heads ratios and copies."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.genome.chromosomes import X
from tfcancer.readers.copy_number.profiles import LOWEST_LOG2
from tfcancer.readers.reading import Reading

# Fewer segments than this cannot contradict their column's name.
FEWEST_TO_JUDGE = 10
# A genome's mean is under the first as log2 ratios, between the first two as plain ratios, and then up to the third
# as copies. Above that it is the logarithm of a depth.
LEAST_RATIO_LEVEL, LEAST_COPIES_LEVEL, MOST_COPIES_LEVEL = 0.7, 1.4, 5.5
# Ratios to the genome's own mean or median are this close to 1 on average.
MOST_RATIO_OFFSET = 0.15
# A few extreme segments must not move that mean.
JUDGED_RANGE = (-2, 6)
# Copies and plain ratios are below 0 in less than this share of segments, and near 0 in less of the genome.
RARE, NEAR_ZERO = 0.02, 0.2
# A list of gains, whose log2 ratios are all positive too, covers fewer bases of a tumour than this.
LEAST_PROFILE_BASES = 1_000_000_000


def log2_of(ratios: NDArray[Any]) -> NDArray[np.float64]:
    """Plain ratios as log2 ratios, which are finite even for 0."""
    return np.asarray(np.log2(np.maximum(ratios, 2.0**LOWEST_LOG2)))


def read_depth(path: Path) -> UnknownKindError:
    """The refusal of a file of read depth."""
    return UnknownKindError(
        f"{path} holds read depth, which is no copy number. Give the caller's segments, such as CNVkit's .cns."
    )


def by_their_values(reading: Reading, binned: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """The log2 ratios and the copies, as their values show them to be. A change is noted in the reading.

    Args:
        reading: its table has `log2` and `copies` as the headers said.
        binned: whether its rows are bins.
    """
    table = reading.table
    log2, copies = table.log2.to_numpy(), table.copies.to_numpy()
    has_log2, has_copies = (not np.isnan(values).all() for values in (log2, copies))
    values = log2 if has_log2 else copies
    known = ~np.isnan(values) & (table.chromosome.to_numpy() < X)
    if known.sum() < FEWEST_TO_JUDGE:
        return log2, copies
    values, lengths = values[known], abs(table.end - table.start).to_numpy()[known] + 1
    level, signed = np.average(np.clip(values, *JUDGED_RANGE), weights=lengths), np.mean(values < 0) > RARE

    def taken_for(scale: str, log2: NDArray[Any], copies: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        reading.notes.append(f"its values are {scale}, whatever their column's name")
        return log2, copies

    # rascal's and QDNAseq's bins have relative "copy numbers". A haploid tumour's absolute ones come as segments.
    if not has_log2 and binned and abs(level - 1) < MOST_RATIO_OFFSET and (values % 1).any():
        return taken_for("plain ratios", log2_of(copies), log2)
    if not has_log2:
        return taken_for("log2 ratios", copies, log2) if signed and level < LEAST_RATIO_LEVEL else (log2, copies)
    if not has_copies:
        if level > MOST_COPIES_LEVEL or (binned and level >= LEAST_COPIES_LEVEL):
            raise read_depth(reading.path)
        if 0 < values.min() <= values.max() <= 0.5 and level > NEAR_ZERO:
            raise UnknownKindError(
                f"{reading.path} has values between 0 and 0.5 only, like allele fractions. Give the copy ratios."
            )
    if signed or level <= LEAST_RATIO_LEVEL:
        return log2, copies

    is_profile = lengths.sum() > LEAST_PROFILE_BASES * len(reading.samples)
    if level >= LEAST_COPIES_LEVEL and (is_profile or not has_copies):
        return taken_for("copies", np.full(len(log2), np.nan), copies if has_copies else log2)
    # A doubled genome's log2 ratios to 2 copies lie around 1 too, but are 0 wherever it has 2.
    if is_profile and np.average(values < NEAR_ZERO, weights=lengths) < RARE and (values % 1).any():
        return taken_for("plain ratios", log2_of(log2), copies)
    if has_copies:
        return log2, copies
    raise UserError(
        f"{reading.path} has values around 1 and none below 0 in its log2 column, so they may be plain ratios. "
        "Name that column `depth.ratio` if they are, or `total_cn` if they are copies."
    )
