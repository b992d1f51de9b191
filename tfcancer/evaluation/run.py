"""Scoring a model on labelled tumours that it has not seen."""

import json
import logging
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.evaluation import plots
from tfcancer.evaluation.metrics import Scored, coarse_summary
from tfcancer.pages import render
from tfcancer.prediction.table import predict
from tfcancer.readers.clinical.labels import classes_meant_by, in_folds, labels_not_understood, labels_of
from tfcancer.readers.summary import listing
from tfcancer.serving.patients import was_trained_on
from tfcancer.serving.saved import SavedModel
from tfcancer.storage.staging import staged
from tfcancer.storage.tsv import write_tsv

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """How a model did on labelled tumours.

    Attributes:
        model: The model's name.
        summary: The overall figures. Those that start with `coarse_` are of the tumours whose label allows several
            classes, and those tumours count in no other figure.
        predictions: The table of `predict`, with `truth`: the classes that the label allows, parted by commas.
        scored: The tumours whose label is one class.
        not_understood: How many tumours were left out under each label that was not understood.
    """

    model: str
    summary: dict[str, Any]
    predictions: pd.DataFrame
    scored: Scored
    not_understood: dict[str, int]

    def write(self, out: str | Path, overwrite: bool = False) -> None:
        """Write metrics.json, classes.tsv, predictions.tsv, the plots, and index.html with all of them.

        Args:
            out: The folder to make.
            overwrite: Whether to replace earlier output there.
        """
        per_class, pictures = self.scored.per_class(), self._pictures()
        page = render(
            "evaluation.html",
            model=self.model,
            summary=self.summary,
            not_understood=self.not_understood,
            classes=per_class,
            pictures={name: b64encode(picture).decode() for name, picture in pictures.items()},
        )
        metrics = self.summary | {"labels_not_understood": self.not_understood}
        with staged(Path(out), overwrite) as folder:
            folder.mkdir()
            for name, picture in pictures.items():
                (folder / f"{name}.png").write_bytes(picture)
            (folder / "index.html").write_text(page, "utf-8")
            (folder / "metrics.json").write_text(json.dumps(metrics, indent=1) + "\n")
            write_tsv(per_class, folder / "classes.tsv")
            write_tsv(self.predictions, folder / "predictions.tsv")

    def _pictures(self) -> dict[str, bytes]:
        scored = self.scored
        if not len(scored.truth):
            return {}
        return {
            "confusion": plots.png(plots.confusion_plot(scored.truth, scored.predicted, scored.classes)),
            "roc": plots.png(plots.roc_plot(scored.truth, scored.probabilities, scored.classes)),
            "calibration": plots.png(plots.calibration_plot(scored.confidence, scored.right)),
            "coverage": plots.png(plots.coverage_plot(scored.confidence, scored.right)),
        }


def evaluate(
    cohort: Cohort,
    model: SavedModel | str | Path | None = None,
    *,
    label: str | None = None,
    test_folds: Sequence[str | int] = (),
    keep_trained: bool = False,
) -> Evaluation:
    """Score a model on labelled tumours. Patients that it was trained on are left out, and counted.

    Args:
        cohort: The tumours.
        model: A loaded model or its folder; without it, the shipped one.
        label: The column of true types, if not the one that the model learned. Its labels may be spelled in any way
            that docs/labels.md lists.
        test_folds: The values of the column `fold` to score, if not all.
        keep_trained: Score patients who are named like training ones too.

    Raises:
        UserError: no label was understood, or no tumour is left to score.
    """
    model = model if isinstance(model, SavedModel) else SavedModel(model)
    label, classes = label or model.description.label, model.description.class_names
    stated = labels_of(cohort.samples, label)
    meant = classes_meant_by(stated, classes)
    allowed = [meant[name] or () for name in stated]
    chosen = in_folds(cohort.samples, test_folds) if test_folds else np.ones(len(cohort), bool)
    trained = np.zeros(len(cohort), bool) if keep_trained else chosen & was_trained_on(model.folder, cohort.samples)
    unlabelled = chosen & ~trained & np.array([not own for own in allowed])
    not_understood = labels_not_understood(stated[unlabelled], meant)
    rows = np.flatnonzero(chosen & ~trained & ~unlabelled)
    left_out = (
        f"Left out {trained.sum():,} tumours of patients that the model was trained on, and {unlabelled.sum():,} whose "
        f"{label} is empty, not understood or none of its classes.{_listed(not_understood)}"
    )
    if not len(rows):
        fix = f"Use the labels {', '.join(classes)}, OncoTree's or TCGA's, or another --label"
        raise UserError(
            f"No tumour is left to score {model.name} on. {left_out} {'Give other patients' if trained.any() else fix}."
        )
    log.info("%s", left_out)

    predictions, allowed = predict(cohort.take(rows), model), [allowed[row] for row in rows]
    predictions.insert(1, "truth", [",".join(own) for own in allowed])
    is_coarse = np.array([len(own) > 1 for own in allowed])
    scored = Scored.of(predictions[~is_coarse], predictions.truth[~is_coarse])
    summary = scored.summary()
    if is_coarse.any():
        summary |= coarse_summary(predictions[is_coarse], [own for own in allowed if len(own) > 1])
    summary |= {"left_out_trained": int(trained.sum()), "left_out_unlabelled": int(unlabelled.sum())}
    return Evaluation(model.name, summary, predictions, scored, not_understood)


def _listed(not_understood: dict[str, int]) -> str:
    named = [f"{name!r} ({count:,})" for name, count in not_understood.items()]
    return f" Not understood: {listing(named)}." if named else ""
