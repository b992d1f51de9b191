"""Accuracy and its relatives, from a table of predictions and the true labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from tfcancer.cohort.taxonomy import group_of

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Scored:
    """The predictions for tumours whose true type is one of `classes`. Make one with `Scored.of`.

    Attributes:
        classes: The model's classes.
        truth: Each tumour's true class, as a place in `classes`.
        probabilities: Tumours by classes. A tumour that was not predicted has all zeros.
        calls: The tumours' rows of the predictions table, without the probabilities.
    """

    classes: list[str]
    truth: NDArray[np.int64]
    probabilities: NDArray[np.float64]
    calls: pd.DataFrame

    @classmethod
    def of(cls, predictions: pd.DataFrame, labels: pd.Series) -> "Scored":
        """Score a table of `predict` against a label for each row. Labels that are none of its classes are left out."""
        columns = predictions.filter(regex="^p_").fillna(0)
        classes = [name.removeprefix("p_") for name in columns]
        truth = pd.Index(classes).get_indexer(labels)
        calls = predictions.drop(columns=columns.columns)
        return cls(classes, truth[truth >= 0], columns.to_numpy()[truth >= 0], calls[truth >= 0])

    @property
    def confidence(self) -> NDArray[np.float64]:
        return np.asarray(self.probabilities.max(1))

    @property
    def predicted(self) -> NDArray[np.int64]:
        return np.asarray(np.where(self.confidence > 0, self.probabilities.argmax(1), -1))

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(self.predicted == self.truth)

    def per_class(self) -> pd.DataFrame:
        """Each class against the rest. A figure is NaN where no tumour defines it."""
        tumours, called, true_positive = (
            pd.Series(np.bincount(places, minlength=len(self.classes)))
            for places in (self.truth, self.predicted[self.predicted >= 0], self.truth[self.right])
        )
        false_positive = called - true_positive
        true_negative = len(self.truth) - tumours - false_positive
        areas = [
            roc_auc_score(self.truth == number, self.probabilities[:, number])
            if 0 < count < len(self.truth)
            else np.nan
            for number, count in enumerate(tumours)
        ]
        return pd.DataFrame(
            {
                "class": self.classes,
                "tumours": tumours,
                "precision": true_positive / (true_positive + false_positive),
                "sensitivity": true_positive / tumours,
                "specificity": true_negative / (true_negative + false_positive),
                "f_score": 2 * true_positive / (tumours + true_positive + false_positive),
                "auc": areas,
            }
        )

    def summary(self) -> dict[str, Any]:
        """The overall figures, with None for one that no tumour defines.

        Those of groups and of the shortlist are there if the predictions have their columns.
        """
        right, confidence, present = self.right, self.confidence, self.per_class().query("tumours > 0")
        in_top_three = (np.argsort(-self.probabilities, axis=1)[:, :3] == self.truth[:, None]).any(1) & (confidence > 0)
        gaps = np.bincount(confidence_bins(confidence), confidence - right)
        low, high = (
            binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson") if len(right) else (None, None)
        )
        figures = {
            "accuracy": _mean(right),
            "accuracy_low": low,
            "accuracy_high": high,
            "top3": _mean(in_top_three),
            "balanced_accuracy": present.sensitivity.mean(),
            "macro_f_score": present.f_score.mean(),
            "macro_auc": present.auc.mean(),
            "calibration_error": np.abs(gaps).sum() / len(right) if len(right) else None,
            **_confident_figures("", right, self.calls.call),
        }
        true_types = [self.classes[place] for place in self.truth]
        if "group" in self.calls:
            group_right = self.calls.group.to_numpy(object) == [group_of(name) for name in true_types]
            figures["group_accuracy"] = _mean(group_right)
            if "group_call" in self.calls:
                figures |= _confident_figures("group_", group_right, self.calls.group_call)
        if "shortlist" in self.calls:
            lists: list[list[str]] = [text.split(",") if text else [] for text in self.calls.shortlist.fillna("")]
            figures["shortlist_coverage"] = _mean([name in own for name, own in zip(true_types, lists, strict=True)])
            figures["shortlist_size"] = _mean([len(own) for own in lists if own])
        return {"tumours": len(right)} | _rounded(figures)


def coarse_summary(predictions: pd.DataFrame, allowed: Sequence[tuple[str, ...]]) -> dict[str, Any]:
    """The figures of tumours whose label allows several classes. A prediction of any of them is right.

    Args:
        predictions: A table of `predict`.
        allowed: For each of its rows, the classes that the label allows.
    """
    right = np.array([name in own for name, own in zip(predictions.prediction, allowed, strict=True)], bool)
    figures = {"coarse_accuracy": _mean(right)} | _confident_figures("coarse_", right, predictions.call)
    return {"coarse_tumours": len(right)} | _rounded(figures)


def confidence_bins(confidence: NDArray[Any]) -> NDArray[np.int64]:
    """The bin of each probability, for measuring and drawing calibration."""
    return np.asarray(np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1), np.int64)


def _confident_figures(prefix: str, right: NDArray[np.bool_], calls: pd.Series) -> dict[str, float | None]:
    confident = (calls == "confident").to_numpy(bool)
    return {f"{prefix}confident_share": _mean(confident), f"{prefix}confident_accuracy": _mean(right[confident])}


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _rounded(figures: dict[str, Any]) -> dict[str, float | None]:
    return {name: None if pd.isna(value) else round(float(value), 4) for name, value in figures.items()}
