"""How a finished run's held-out tumours fared, for the log and for TensorBoard."""

import logging

import numpy as np
import pandas as pd

from tfcancer.cohort.simulation import is_simulated
from tfcancer.evaluation.plots import confusion_plot, png
from tfcancer.serving.description import Description
from tfcancer.serving.export import calibrated
from tfcancer.shards.schema import Batch
from tfcancer.training.board import Board

log = logging.getLogger(__name__)


def report_held_out(
    scored: Batch, description: Description, samples: pd.DataFrame, part: str, board: Board
) -> pd.DataFrame:
    """Log the accuracy, and draw the confusion matrix and the embeddings.

    Args:
        scored: what `Fitted.score` gave for the held-out tumours.
        description: the model's.
        samples: the sample table, which `scored["row"]` indexes.
        part: `test` or `validation`.
        board: takes the figures.

    Returns:
        The calibrated probabilities, with a row for each sample and a column for each class.
    """
    classes = description.class_names
    known = scored["label"] < len(classes)
    probabilities = calibrated(scored, description)["probabilities"].numpy()[known]
    truth, predicted = scored["label"][known], probabilities.argmax(1)
    accuracy = float(np.mean(truth == predicted))
    log.info("Accuracy on %d%s %s tumours: %.3f", len(truth), " simulated" * is_simulated(samples), part, accuracy)
    board.scalars({f"final_{part}_accuracy": accuracy}, 0)
    board.picture(f"confusion_matrix_{part}", png(confusion_plot(truth, predicted, classes)))
    tumours, names = samples.iloc[scored["row"][known]], np.array(classes)
    if "embedding" in scored:
        # Logs get shared with a model, so the points carry no sample's name.
        about = {"type": names[truth], "prediction": names[predicted], "study": tumours.study, "assay": tumours.assay}
        board.embeddings(part, scored["embedding"][known], pd.DataFrame(about))
    return pd.DataFrame(probabilities, pd.Index(tumours["sample"]), classes)


def report_unknown_types(scored: Batch, description: Description) -> None:
    """Log how often a tumour of a type that its model never learned got a confident call."""
    rows = scored["unknown"] & ~scored["shifted"]
    if rows.any():
        answer = calibrated({name: values[rows] for name, values in scored.items()}, description)
        confident = np.max(answer["probabilities"], 1) * answer["familiarity"] >= answer["threshold"]
        tumours = len(np.unique(scored["row"][rows]))
        log.info(
            "Of %d validation tumours of unlearned types, %.1f%% passed the threshold.",
            tumours,
            100 * np.mean(confident),
        )
