"""Accuracy and its relatives, from a table of predictions and the true labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.metrics import multilabel_confusion_matrix, roc_auc_score


@dataclass(frozen=True)
class Scored:
    """Tumours whose true type is one of `classes`. `truth` indexes those; an unpredicted tumour has all zeros."""

    classes: list[str]
    truth: NDArray[np.int64]
    probabilities: NDArray[np.float64]
    confident: NDArray[np.bool_]

    @classmethod
    def of(cls, predictions: pd.DataFrame, labels: pd.Series) -> "Scored":
        columns = predictions.filter(regex="^p_").fillna(0)
        classes = [name.removeprefix("p_") for name in columns]
        truth = pd.Index(classes).get_indexer(labels)
        confident = (predictions.call == "confident").to_numpy()
        return cls(classes, truth[truth >= 0], columns.to_numpy()[truth >= 0], confident[truth >= 0])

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
        counts = multilabel_confusion_matrix(self.truth, self.predicted, labels=range(len(self.classes)))
        true_negative, false_positive, false_negative, true_positive = (pd.Series(c) for c in counts.reshape(-1, 4).T)
        tumours = true_positive + false_negative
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
        right, confidence, present = self.right, self.confidence, self.per_class().query("tumours > 0")
        in_top_three = (np.argsort(-self.probabilities, axis=1)[:, :3] == self.truth[:, None]).any(1) & (confidence > 0)
        gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
        interval = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
        figures = {
            "accuracy": right.mean(),
            "accuracy_low": interval.low,
            "accuracy_high": interval.high,
            "top3": in_top_three.mean(),
            "balanced_accuracy": present.sensitivity.mean(),
            "macro_f_score": present.f_score.mean(),
            "macro_auc": present.auc.mean(),
            "calibration_error": np.abs(gaps).sum() / len(right),
            "confident_share": self.confident.mean(),
            "confident_accuracy": right[self.confident].mean() if self.confident.any() else np.nan,
        }
        rounded = {name: None if np.isnan(value) else round(float(value), 4) for name, value in figures.items()}
        return {"tumours": len(right)} | rounded
