"""A reading's segments as profiles: bounded, sorted and disjoint within each sample."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import CHROMOSOME_SLOTS, LENGTHS, STRIDE, X, locus, repeated_places, sample_locus
from tfcancer.readers.mutations.variants import REPEATED
from tfcancer.readers.reading import Reading

LOWEST_LOG2, HIGHEST_LOG2, MOST_COPIES = -10, 10, 10_000
GAINS_AND_LOSSES = "list of gains and losses"
# The formats that leave out what is normal. Their segments need `with_normal_gaps`.
EVENT_LISTS = ("COSMIC", GAINS_AND_LOSSES)


def require_finite(path: Path, *values: Any) -> None:
    """Refuse infinite copy numbers. Minus infinity is the logarithm of a ratio of 0, and passes."""
    if any(np.any(some == np.inf) for some in values):
        raise UserError(f"{path} has an infinite value, where a copy number belongs. Mend that row.")


def set_segments(reading: Reading, table: pd.DataFrame) -> None:
    """Make this the reading's table, without the rows that are no segments, and note its scale."""
    # PURPLE reports slightly negative copies for a deep deletion, and a ratio of 0 has no finite logarithm.
    reading.table = table.assign(
        log2=table.log2.clip(LOWEST_LOG2, HIGHEST_LOG2), copies=table.copies.clip(0, MOST_COPIES)
    )
    reading.drop(reading.table.log2.isna() & reading.table.copies.isna(), "no value")
    reading.drop(reading.table.end < reading.table.start, "ends before it starts")
    scales = {"log2": reading.table.log2.notna().any(), "absolute": reading.table.copies.notna().any()}
    reading.scale = reading.scale or " and ".join(name for name, given in scales.items() if given)


def make_disjoint(reading: Reading) -> pd.Series:
    """Sort the segments and start each after those before it. Returns the share of each sample that overlapped."""
    _sort_without_repeats(reading)
    starts, ends = sample_locus(reading.table, "start"), sample_locus(reading.table, "end")
    overlap = np.maximum(np.maximum.accumulate(np.append(-1, ends))[:-1] + 1 - starts, 0)
    if not overlap.any():
        return pd.Series([], dtype=float)
    lengths = pd.DataFrame({"shared": np.minimum(overlap, ends - starts + 1), "all": ends - starts + 1})
    lengths = lengths.groupby(reading.table["sample"], observed=True).sum()
    reading.table["start"] += overlap
    reading.drop(reading.table.start > reading.table.end, "lies inside another segment")
    return lengths["shared"] / lengths["all"]


def _sort_without_repeats(reading: Reading) -> None:
    starts = sample_locus(reading.table, "start")
    order, repeated = np.argsort(starts, kind="stable"), np.zeros(len(starts), bool)
    # Segments that start together are ordered by the rest, so that the order of a file's rows never matters.
    if len(places := repeated_places(starts[order])):
        ties = reading.table.iloc[order[places]].set_axis(order[places])
        ties = ties.sort_values(["sample", "chromosome", "start", "end", "log2", "copies"])
        order[places], repeated[places] = ties.index, ties.duplicated()
    reading.table = reading.table.iloc[order].reset_index(drop=True)
    reading.drop(repeated, REPEATED)


def with_normal_gaps(segments: pd.DataFrame) -> pd.DataFrame:
    """Disjoint GRCh37 segments, and a normal one for each stretch of an autosome that they leave out."""
    owners, listed = np.unique(segments["sample"].array.codes).astype(np.int64), segments[segments.chromosome < X]
    before_first = locus(owners[:, None] * CHROMOSOME_SLOTS + np.arange(1, X), 0)
    starts = np.sort(np.append(before_first + 1, sample_locus(listed, "end") + 1))
    ends = np.sort(np.append(before_first + LENGTHS["GRCh37"][1:X], sample_locus(listed, "start") - 1))
    starts, ends = starts[starts <= ends], ends[starts <= ends]
    gaps = {
        "sample": pd.Categorical.from_codes(starts // STRIDE // CHROMOSOME_SLOTS, dtype=segments["sample"].dtype),
        "chromosome": starts // STRIDE % CHROMOSOME_SLOTS,
        "start": starts % STRIDE,
        "end": ends % STRIDE,
        "log2": 0.0 if segments.log2.notna().any() else np.nan,
        "copies": 2.0 if segments.copies.notna().any() else np.nan,
    }
    return pd.concat([segments, pd.DataFrame(gaps)], ignore_index=True)
