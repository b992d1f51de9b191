"""Temperatures and thresholds for each kind of input, fitted on validation tumours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_expit, log_softmax, logit, softmax

from tfcancer.serving.description import CONFIDENCE_EDGES, Calibration
from tfcancer.shards.schema import Batch

# How often confident calls must be right: on validation tumours as they are, and on their shifted copies.
AIMS = (0.95, 0.93)
# A kind with fewer validation tumours than this borrows the temperature of all kinds, and is never called confident.
FEWEST_TUMOURS = 20
LOWEST_THRESHOLD, LOWEST_SINGLE_THRESHOLD = 0.5, 0.93
NEVER = 2.0


def calibrate(
    copies: Sequence[Batch], kinds: Sequence[str], classes: int, judged_singly: Sequence[str] = ()
) -> list[Calibration]:
    """`copies` are the scored validation tumours and, where the family makes them, their shifted copies."""
    scored = {name: np.concatenate([copy[name] for copy in copies]) for name in copies[0]}
    scored["copy"] = np.repeat(np.arange(len(copies)), [len(copy["row"]) for copy in copies])
    known = scored["label"] < classes
    pooled = _temperature(scored["logits"][known], scored["label"][known])
    calibrations = []
    for number, kind in enumerate(kinds):
        own = known & (scored["kind"] == number) & (scored.get("doubt", 0) == 0)
        logits, labels, tumours = scored["logits"][own], scored["label"][own], len(np.unique(scored["row"][own]))
        temperature = _temperature(logits, labels) if tumours >= FEWEST_TUMOURS else pooled
        probabilities = softmax(logits / temperature, axis=1) if tumours else logits
        right, top = probabilities.argmax(1) == labels, probabilities.max(1)
        confidence = top * scored["familiarity"][own]
        thresholds: list[float] = []
        for copy, aim in enumerate(AIMS):
            part = scored["copy"][own] == copy
            if (distinct := len(np.unique(scored["row"][own][part]))) >= FEWEST_TUMOURS:
                thresholds.append(_threshold(confidence[part], right[part], aim, part.sum() / distinct))
        lowest = LOWEST_SINGLE_THRESHOLD if kind in judged_singly else LOWEST_THRESHOLD
        calibrations.append(
            Calibration(
                kind=kind,
                temperature=temperature,
                threshold=max(lowest, *thresholds) if thresholds else NEVER,
                tumours=tumours,
                calls=np.histogram(top, CONFIDENCE_EDGES)[0].tolist(),
                right=np.histogram(top[right], CONFIDENCE_EDGES)[0].tolist(),
            )
        )
    return calibrations


def _temperature(logits: NDArray[Any], labels: NDArray[Any]) -> float:
    def loss(log_temperature: float) -> float:
        surprise = -log_softmax(logits / np.exp(log_temperature), axis=1)[np.arange(len(labels)), labels].sum()
        # The penalty keeps a few tumours that are all right from sharpening the probabilities without end.
        return float(surprise + 4 * log_temperature**2)

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x))


def _threshold(confidence: NDArray[Any], right: NDArray[np.bool_], aim: float, copies: float) -> float:
    """The lowest confidence above which calls are right as often as `aim`.

    A few hundred tumours give a ragged count, so a logistic curve through them is counted in their place.
    """
    odds = logit(np.clip(confidence, 0.02, 0.995))

    def loss(line: NDArray[Any]) -> float:
        surprise = -log_expit(np.where(right, 1, -1) * (line[0] * odds + line[1])).sum() / copies
        return float(surprise + (line[0] - 1) ** 2 + line[1] ** 2)

    slope, intercept = minimize(loss, [1, 0]).x
    order = np.argsort(-confidence)
    good = np.cumsum(expit(slope * odds[order] + intercept)) / np.arange(1, len(order) + 1) >= aim
    return float(confidence[order][good][-1]) if good.any() else NEVER
