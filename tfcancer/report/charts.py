"""Geometry for the report's inline SVG charts. The templates draw it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import NAMES, STRIDE
from tfcancer.genome.spectra import SUBSTITUTIONS
from tfcancer.report.profile import GRID

PROFILE_WIDTH, PROFILE_HEIGHT, LOG2_SHOWN = 860, 120, 1.5
CHART_WIDTH, CHART_HEIGHT = 420, 70
# The colours by which COSMIC's signatures are known.
COLOURS = ("#03bcee", "#111111", "#e32926", "#a8a8a8", "#a1ce63", "#ebb5b3")
MOST_MUTATIONS = 30_000
GRID_STEP = PROFILE_WIDTH / len(GRID)
CHROMOSOME_BANDS = [
    {"name": NAMES[number - 1], "x": round(first * GRID_STEP, 1), "width": round(count * GRID_STEP, 1)}
    for number, first, count in np.transpose(np.unique(GRID // STRIDE, return_index=True, return_counts=True)).tolist()
]


def profile_chart(values: NDArray[Any]) -> dict[str, Any]:
    """Paths for the gains and the losses about the middle line, and each chromosome's place."""
    shares = np.nan_to_num(values.astype(float)).clip(-LOG2_SHOWN, LOG2_SHOWN) / LOG2_SHOWN
    heights = np.round(shares * PROFILE_HEIGHT / 2)
    firsts = np.flatnonzero(np.diff(heights, prepend=np.nan))
    widths = np.maximum(np.diff(firsts, append=len(heights)) * GRID_STEP, 0.8)
    paths = {"gains": "", "losses": ""}
    for x, width, height in np.transpose([firsts * GRID_STEP, widths, heights[firsts]]).tolist():
        if height:
            paths["gains" if height > 0 else "losses"] += f"M{x:.1f} 0v{-height:.0f}h{width:.1f}V0z"
    return paths | {"chromosomes": CHROMOSOME_BANDS}


def spectrum_chart(counts: dict[str, float]) -> dict[str, Any]:
    highest, slot = max(*counts.values(), 1), CHART_WIDTH / len(counts)
    bars = [
        {
            "x": round(place * slot + 0.1 * slot, 1),
            "width": round(0.8 * slot, 1),
            "height": round(count / highest * CHART_HEIGHT, 1),
            "colour": COLOURS[place * len(COLOURS) // len(counts)],
        }
        for place, count in enumerate(counts.values())
    ]
    shares = np.reshape(list(counts.values()), (len(SUBSTITUTIONS), -1)).sum(1) / max(sum(counts.values()), 1)
    return {"bars": bars, "labels": list(zip(SUBSTITUTIONS, shares.tolist(), strict=True))}


def burden_place(count: float) -> float:
    """On a logarithmic axis."""
    return round(float(np.log(np.clip(count, 1, MOST_MUTATIONS)) / np.log(MOST_MUTATIONS)) * (CHART_WIDTH - 20) + 10, 1)
