"""Figures of a model's results. Labels and predictions are indices of `classes`."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, roc_curve

from tfcancer.evaluation.metrics import confidence_bins

BLUE = "#1f5fa8"
# Class names are the user's text, so a dollar sign in one must not start a formula.
plain_text = rc_context({"text.parse_math": False})


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


@plain_text
def confusion_plot(truth: NDArray[Any], predicted: NDArray[Any], classes: Sequence[str]) -> Figure:
    """The confusion matrix, shaded by each true class's shares.

    Args:
        truth: each tumour's class.
        predicted: the same as predicted.
        classes: their names.
    """
    counts = confusion_matrix(truth, predicted, labels=range(len(classes)))
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    margin = 0.6 + 0.07 * max(map(len, classes))
    side = margin + 0.4 + max(3, min(0.28 * len(classes), 20))
    figure = Figure((side, side))
    axes = figure.add_axes((margin / side, margin / side, 1 - (margin + 0.4) / side, 1 - (margin + 0.4) / side))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize=7)
    axes.set_xticks(range(len(classes)), classes, rotation=90, fontsize=8)
    axes.set_yticks(range(len(classes)), classes, fontsize=8)
    axes.set(xlabel="predicted", ylabel="true", title="Confusion matrix")
    return figure


@plain_text
def roc_plot(truth: NDArray[Any], probabilities: NDArray[Any], classes: Sequence[str]) -> Figure:
    """The ROC curve of each class against the rest.

    Args:
        truth: each tumour's class.
        probabilities: tumours by classes.
        classes: their names.
    """
    figure = Figure((8.5, 5.5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "1 - specificity", "ylabel": "sensitivity", "title": "ROC curves"})
    lines, names = [], []
    for number, name in enumerate(classes):
        if 0 < np.sum(truth == number) < len(truth):
            false, true, _ = roc_curve(truth == number, probabilities[:, number])
            style = ("-", "--", ":", "-.")[number // 10 % 4]
            lines += axes.plot(false, true, style, color=colormaps["tab10"](number % 10), linewidth=1.2)
            names.append(name)
    figure.legend(lines, names, loc="outside right upper", fontsize=7, ncols=1 + len(names) // 35, frameon=False)
    return figure


def calibration_plot(confidence: NDArray[Any], right: NDArray[np.bool_]) -> Figure:
    """How often calls were right, against their stated probability."""
    figure = Figure((4.4, 4), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "stated probability", "ylabel": "share right", "title": "Calibration"})
    bins = confidence_bins(confidence)
    stated, found, counts = np.array(
        [(confidence[bins == one].mean(), right[bins == one].mean(), np.sum(bins == one)) for one in np.unique(bins)]
    ).T
    axes.plot([0, 1], [0, 1], color="lightgrey")
    axes.errorbar(stated, found, np.sqrt(found * (1 - found) / counts), marker="o", color=BLUE)
    return figure


def coverage_plot(confidence: NDArray[Any], right: NDArray[np.bool_]) -> Figure:
    """The accuracy when only the most confident tumours are called, for each share of them."""
    figure = Figure((4.4, 4), layout="constrained")
    labels = {
        "xlabel": "share called, surest first",
        "ylabel": "accuracy",
        "title": "Accuracy against the share called",
    }
    called = np.arange(1, len(right) + 1)
    accuracy = np.cumsum(right[np.argsort(-confidence)]) / called
    figure.subplots(subplot_kw=labels).plot(called / len(right), accuracy, color=BLUE)
    return figure


@plain_text
def comparison_plot(table: Any) -> Figure:
    """Each model's `accuracy` between `low` and `high`, beside the `paper`'s."""
    figure = Figure((7.5, 1.3 + 0.22 * len(table)), layout="constrained")
    axes, places = figure.subplots(subplot_kw={"xlabel": "accuracy"}), -np.arange(len(table))
    axes.hlines(places, table.low, table.high, color=BLUE)
    axes.plot(table.accuracy, places, "o", color=BLUE, label="here, with its 95% interval")
    axes.plot(table.paper, places, "x", color="#c2571a", label="the paper, on its own cohort")
    axes.set_yticks(places, table.model, fontsize=8)
    axes.grid(axis="y", color="#eeeeee")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
