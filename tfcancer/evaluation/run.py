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
from tfcancer.cohort.taxonomy import class_named
from tfcancer.errors import UserError
from tfcancer.evaluation import plots
from tfcancer.evaluation.metrics import Scored
from tfcancer.pages import render
from tfcancer.prediction.table import predict
from tfcancer.readers.clinical.labels import in_folds, labels_of
from tfcancer.serving.patients import was_trained_on
from tfcancer.serving.saved import SavedModel
from tfcancer.storage.staging import staged
from tfcancer.storage.tsv import write_tsv

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    model: str
    summary: dict[str, Any]
    predictions: pd.DataFrame
    scored: Scored

    def write(self, out: str | Path, overwrite: bool = False) -> None:
        """metrics.json, classes.tsv, predictions.tsv, the plots, and index.html with all of them."""
        scored, per_class = self.scored, self.scored.per_class()
        pictures = {
            "confusion": plots.png(plots.confusion_plot(scored.truth, scored.predicted, scored.classes)),
            "roc": plots.png(plots.roc_plot(scored.truth, scored.probabilities, scored.classes)),
            "calibration": plots.png(plots.calibration_plot(scored.confidence, scored.right)),
            "coverage": plots.png(plots.coverage_plot(scored.confidence, scored.right)),
        }
        inline = {name: b64encode(picture).decode() for name, picture in pictures.items()}
        page = render("evaluation.html", model=self.model, summary=self.summary, classes=per_class, pictures=inline)
        with staged(Path(out), overwrite) as folder:
            folder.mkdir()
            for name, picture in pictures.items():
                (folder / f"{name}.png").write_bytes(picture)
            (folder / "index.html").write_text(page, "utf-8")
            (folder / "metrics.json").write_text(json.dumps(self.summary, indent=1) + "\n")
            write_tsv(per_class, folder / "classes.tsv")
            write_tsv(self.predictions, folder / "predictions.tsv")


def evaluate(
    cohort: Cohort,
    model: SavedModel | str | Path | None = None,
    *,
    label: str | None = None,
    test_folds: Sequence[str | int] = (),
    keep_trained: bool = False,
) -> Evaluation:
    """`label` is the model's own unless given. Patients that the model was trained on are left out, and counted."""
    model = model if isinstance(model, SavedModel) else SavedModel(model)
    label, classes = label or model.description.label, model.description.class_names
    stated = labels_of(cohort.samples, label)
    labels = stated.map({name: class_named(name, classes) or "" for name in stated.unique()})
    chosen = in_folds(cohort.samples, test_folds) if test_folds else np.ones(len(cohort), bool)
    trained = chosen & was_trained_on(model.folder, cohort.samples) & (not keep_trained)
    unknown = chosen & ~trained & (labels == "").to_numpy()
    rows = np.flatnonzero(chosen & ~trained & ~unknown)
    left_out = (
        f"Left out {trained.sum():,} tumours of patients that the model was trained on, and {unknown.sum():,} whose "
        f"{label} is empty or none of its classes."
    )
    if not len(rows):
        fix = "Give other patients" if trained.any() else f"Use the labels {', '.join(classes)}, or another --label"
        raise UserError(f"No tumour is left to score {model.name} on. {left_out} {fix}.")
    log.info("%s", left_out)

    predictions = predict(cohort.take(rows), model)
    predictions.insert(1, "truth", labels.iloc[rows].to_numpy())
    scored = Scored.of(predictions, predictions.truth)
    counts = {"left_out_trained": int(trained.sum()), "left_out_unlabelled": int(unknown.sum())}
    return Evaluation(model.name, scored.summary() | counts, predictions, scored)
