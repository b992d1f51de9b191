"""Temperatures and thresholds for each kind of input, fitted on validation tumours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from tfcancer.serving.description import CONFIDENCE_EDGES, Calibration
from tfcancer.shards.schema import Batch

AIM = 0.95
# A kind with fewer validation tumours than this borrows the temperature of all kinds, and is never called confident.
FEWEST_TUMOURS = 20
LOWEST_THRESHOLD = 0.5
NEVER = 2.0


def calibrate(scored: Batch, kinds: Sequence[str], classes: int) -> list[Calibration]:
    known = {name: values[scored["label"] < classes] for name, values in scored.items()}
    pooled = _temperature(known["logits"], known["label"])
    calibrations = []
    for number, kind in enumerate(kinds):
        own = {name: values[known["kind"] == number] for name, values in known.items()}
        tumours = len(np.unique(own["row"]))
        enough = tumours >= FEWEST_TUMOURS
        temperature = _temperature(own["logits"], own["label"]) if enough else pooled
        right, confidence = np.zeros(0, bool), np.zeros(0)
        if tumours:
            probabilities = softmax(own["logits"] / temperature, axis=1)
            right, confidence = probabilities.argmax(1) == own["label"], probabilities.max(1)
        calibrations.append(
            Calibration(
                kind=kind,
                temperature=temperature,
                threshold=_threshold(confidence * own["familiarity"], right) if enough else NEVER,
                tumours=tumours,
                calls=np.histogram(confidence, CONFIDENCE_EDGES)[0].tolist(),
                right=np.histogram(confidence[right], CONFIDENCE_EDGES)[0].tolist(),
            )
        )
    return calibrations


def _temperature(logits: NDArray[Any], labels: NDArray[Any]) -> float:
    def loss(log_temperature: float) -> float:
        surprise = -log_softmax(logits / np.exp(log_temperature), axis=1)[np.arange(len(labels)), labels].sum()
        # The penalty keeps a few tumours that are all right from sharpening the probabilities without end.
        return float(surprise + 4 * log_temperature**2)

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x))


def _threshold(confidence: NDArray[Any], right: NDArray[np.bool_]) -> float:
    """The lowest confidence above which the calls were right as often as AIM."""
    order = np.argsort(-confidence)
    called = np.arange(1, len(order) + 1)
    # One imagined mistake keeps a short lucky streak from counting.
    good = np.cumsum(right[order]) / (called + 1) >= AIM
    return max(float(confidence[order][good][-1]), LOWEST_THRESHOLD) if good.any() else NEVER
