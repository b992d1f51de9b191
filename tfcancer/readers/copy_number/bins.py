"""Bins of copy number, joined into segments. A bin's own value is mostly noise, which a model would take for events."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import REACH, sample_locus
from tfcancer.readers.reading import Reading

# Any real profile has a longer segment, and callers' bins are no longer than 1 Mb.
LONGEST_BIN = 2_000_000
# Fewer rows than this say too little about their noise.
FEWEST_BINS = 20
# Two stretches stay apart if their means differ by this many standard errors. Noise alone reaches about 5 somewhere
# among 100,000 bins.
LEAST_ERRORS_APART = 6
# Waves of GC content move long stretches by less than this log2 ratio.
LEAST_LOG2_APART = 0.08
# A bin counts as no further than this many standard deviations from the median of it and its neighbours.
MOST_DEVIATIONS = 2
# A genome's bins of a few hundred bases share their noise with their neighbours, so windows are segmented instead.
WINDOW, FEWEST_BINS_IN_WINDOW = 50_000, 10
# The median distance between two draws of a standard normal distribution.
MEDIAN_STEP = 0.954


def are_bins(table: pd.DataFrame) -> bool:
    """Whether these rows, which have a start and an end, are all short."""
    return len(table) >= FEWEST_BINS and bool((table.end - table.start).max() < LONGEST_BIN)


def join_bins(reading: Reading) -> None:
    """Replace the reading's sorted, disjoint bins by segments with their mean values."""
    count, bins = len(reading.table), _coarse(reading.table)
    starts, ends = sample_locus(bins, "start"), sample_locus(bins, "end")
    apart = starts[1:] - ends[:-1] > 2 * REACH
    values = bins.log2.fillna(np.log2(np.maximum(bins.copies, 0.1) / 2)).to_numpy(float)
    steps = pd.Series(np.append(np.nan, np.where(apart, np.nan, abs(np.diff(values)))))
    noise = steps.groupby(bins["sample"].array.codes).transform("median").fillna(0).to_numpy() / MEDIAN_STEP
    values = _without_spikes(values, noise, apart)

    firsts = _first_bins(values, noise, apart)
    segment = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(bins)))
    means = bins[["copies"]].assign(log2=np.where(bins.log2.isna(), np.nan, values)).groupby(segment).mean()
    table = bins.iloc[firsts].reset_index(drop=True)
    reading.table = table.assign(end=np.maximum.reduceat(bins.end.to_numpy(), firsts), **means)
    if joined := count - len(firsts):
        reading.dropped["joined to the bin before it"] += joined
    reading.notes.append(f"{count:,} bins, smoothed into segments; the caller's own segments are better")


def _coarse(bins: pd.DataFrame) -> pd.DataFrame:
    """The median of each window, if the bins are much finer and fill the windows. A panel's bins do not."""
    window = sample_locus(bins, "start") // WINDOW
    windows = np.count_nonzero(np.diff(window)) + 1
    if len(bins) < FEWEST_BINS_IN_WINDOW * windows or (bins.end - bins.start).sum() < windows * WINDOW / 2:
        return bins
    ways = dict.fromkeys(bins, "first") | {"end": "max", "log2": "median", "copies": "median"}
    return bins.groupby(window).agg(ways).reset_index(drop=True)


def _without_spikes(values: NDArray[Any], noise: NDArray[Any], apart: NDArray[np.bool_]) -> NDArray[Any]:
    before = np.append(np.nan, np.where(apart, np.nan, values[:-1]))
    after = np.append(np.where(apart, np.nan, values[1:]), np.nan)
    usual = np.nanmedian([before, values, after], axis=0)
    # Values without noise were segmented by their caller, so even one bin of them is meant.
    return np.where(
        noise > 0, usual + np.clip(values - usual, -MOST_DEVIATIONS * noise, MOST_DEVIATIONS * noise), values
    )


def _first_bins(values: NDArray[Any], noise: NDArray[Any], apart: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The first bin of each segment. In each round, every stretch joins its neighbour if both are each other's best."""
    sums = np.append(0, np.cumsum(values))
    firsts = np.flatnonzero(np.append(True, apart | (np.diff(values) != 0)))
    while True:
        sizes = np.diff(firsts, append=len(values))
        steps = abs(np.diff((sums[firsts + sizes] - sums[firsts]) / sizes))
        errors = steps / np.sqrt(1 / sizes[1:] + 1 / sizes[:-1])
        alike = (errors < LEAST_ERRORS_APART * noise[firsts[1:]]) | (steps < LEAST_LOG2_APART)
        # Favouring every other pair keeps an even slope from taking a round for each bin.
        cost = np.where(alike & ~apart[firsts[1:] - 1], errors * (1 + np.arange(len(steps)) % 2 / 10), np.inf)
        around = np.pad(cost, 1, constant_values=np.inf)
        joins = np.isfinite(cost) & (cost <= around[:-2]) & (cost <= around[2:])
        if not joins.any():
            return firsts
        firsts = firsts[np.append(True, ~joins)]
