"""Geometry for the report's inline SVG charts and bars. The templates draw it."""

from functools import cache
from math import exp, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import LENGTHS, NAMES, STRIDE, X
from tfcancer.genome.spectra import SUBSTITUTIONS
from tfcancer.pages import render

PROFILE_WIDTH, PROFILE_HEIGHT, LOG2_SHOWN = 860, 120, 1.5
# A focal event is drawn at least this wide.
LEAST_WIDTH = 1.0
CHART_WIDTH, CHART_HEIGHT = 420, 70
# The colours by which COSMIC's signatures are known.
COLOURS = ("#03bcee", "#111111", "#e32926", "#a8a8a8", "#a1ce63", "#ebb5b3")
# Fewer substitutions than the first number show no spectrum, and fewer than the second no contexts.
FEWEST_FOR_A_SPECTRUM, FEWEST_FOR_CONTEXTS = 20, 50
MOST_MUTATIONS = 30_000
# The bars of evidence lie on a logarithmic axis of odds, which ends here.
MOST_ODDS = 1000

_SCALE = PROFILE_WIDTH / LENGTHS["GRCh37"][: X + 1].sum()
# Where each chromosome ends in the drawing, by its number.
_ENDS = np.cumsum(LENGTHS["GRCh37"][: X + 1]) * _SCALE


@cache
def chromosome_bands() -> str:
    """The profile's background, which is the same on every page."""
    bands = zip(NAMES[:X], _ENDS[:-1].round(1).tolist(), np.diff(_ENDS).round(1).tolist(), strict=True)
    return render("chromosomes.html", bands=bands)


def profile_paths(loci: NDArray[np.int64], values: NDArray[Any]) -> dict[str, str]:
    """Paths for the gains and the losses about the middle line, and for the stretches without data."""
    chromosome = loci // STRIDE
    places = _ENDS[chromosome - 1] + loci % STRIDE * _SCALE
    # Each value holds halfway to its neighbours on the chromosome.
    is_first, halfway = np.diff(chromosome, prepend=0) > 0, (places + np.roll(places, 1)) / 2
    starts, ends = np.where(is_first, places, halfway), np.where(np.roll(is_first, -1), places, np.roll(halfway, -1))
    heights = np.round(values.astype(float).clip(-LOG2_SHOWN, LOG2_SHOWN) / LOG2_SHOWN * PROFILE_HEIGHT / 2)
    heights = np.nan_to_num(heights, nan=PROFILE_HEIGHT).astype(int)
    firsts = np.flatnonzero(is_first | (heights != np.roll(heights, 1)))
    widths = np.maximum(ends[np.roll(firsts, -1) - 1] - starts[firsts], LEAST_WIDTH)
    paths = {"gains": "", "losses": "", "unknown": ""}
    for x, width, height in zip(starts[firsts].tolist(), widths.tolist(), heights[firsts].tolist(), strict=True):
        if height == PROFILE_HEIGHT:
            paths["unknown"] += f"M{x:.1f} 0h{width:.1f}"
        elif height:
            paths["gains" if height > 0 else "losses"] += f"M{x:.1f} 0v{-height}h{width:.1f}V0z"
    return paths


def spectrum_chart(counts: dict[str, float]) -> list[dict[str, Any]]:
    """For each of the six substitutions: its name, colour and share, and its bars as a path. None for a few calls."""
    total = sum(counts.values())
    if total < FEWEST_FOR_A_SPECTRUM:
        return []
    by_change = np.reshape(list(counts.values()), (len(SUBSTITUTIONS), -1))
    by_change = by_change if total >= FEWEST_FOR_CONTEXTS else by_change.sum(1, keepdims=True)
    slot, heights = CHART_WIDTH / by_change.size, np.round(by_change / by_change.max() * CHART_HEIGHT).astype(int)
    return [
        {
            "name": name,
            "colour": COLOURS[number],
            "share": share,
            "width": round(0.8 * slot, 1),
            "path": f"M{(number * len(own) + 0.5) * slot:.1f} {CHART_HEIGHT}"
            + "".join([f"v-{height}m{slot} {height}" for height in own]),
        }
        for number, (name, own, share) in enumerate(
            zip(SUBSTITUTIONS, heights.tolist(), (by_change.sum(1) / total).tolist(), strict=True)
        )
    ]


def burden_place(count: float) -> float:
    """On a logarithmic axis."""
    return round(log(min(max(count, 1), MOST_MUTATIONS)) / log(MOST_MUTATIONS) * (CHART_WIDTH - 20) + 10, 1)


def odds_bar(weight: float) -> tuple[float, str]:
    """For a change in log-odds: its bar's length in percent, and the factor by which it changes the odds."""
    factor = min(exp(abs(weight)), MOST_ODDS)
    number = (
        f"{factor:.1f}" if factor < 9.95 else f"{round(factor, -(factor >= 100)):,.0f}" + "+" * (factor == MOST_ODDS)
    )
    sign = "\N{MULTIPLICATION SIGN}" if weight > 0 else "\N{DIVISION SIGN}"
    return round(100 * log(factor) / log(MOST_ODDS), 1), sign + number
