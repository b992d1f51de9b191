"""What a finished run says: how its held-out tumours fared, and the description that goes into its export."""

import logging

import numpy as np
import pandas as pd

from tfcancer.cohort import SEXES
from tfcancer.cohort.simulation import is_simulated
from tfcancer.evaluation.plots import confusion_plot, png
from tfcancer.serving.description import Calibration, ClassSummary, Description
from tfcancer.serving.export import Calibrated
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables
from tfcancer.training.board import Board
from tfcancer.training.plan import Plan
from tfcancer.training.splits import Split

log = logging.getLogger(__name__)

# A class counts as found in one sex only if this many of its tumours are of that sex, and none of the other.
ONE_SEX_TUMOURS = 20


def report_held_out(
    scored: Batch, calibration: list[Calibration], samples: pd.DataFrame, classes: list[str], part: str, board: Board
) -> pd.DataFrame:
    """Log the accuracy, draw the confusion matrix, and return the probabilities by sample."""
    known = scored["label"] < len(classes)
    probabilities = Calibrated(calibration).call(scored)["probabilities"].numpy()[known]
    truth, predicted = scored["label"][known], probabilities.argmax(1)
    accuracy = float(np.mean(truth == predicted))
    log.info("Accuracy on %d%s %s tumours: %.3f", len(truth), " simulated" * is_simulated(samples), part, accuracy)
    board.scalars({f"final_{part}_accuracy": accuracy}, 0)
    board.picture(f"confusion_matrix_{part}", png(confusion_plot(truth, predicted, classes)))
    return pd.DataFrame(probabilities, pd.Index(samples["sample"].iloc[scored["row"][known]]), classes)


def describe(
    plan: Plan, split: Split, samples: pd.DataFrame, tables: Tables, calibration: list[Calibration]
) -> Description:
    sex, labels = samples.sex[split.developing], split.labels[split.developing]
    summaries, weights = [], plan.settings.weights_of(split.classes, labels)
    for number, name in enumerate(split.classes):
        seen, tumours = sex[(labels == number) & sex.isin(SEXES)], np.sum(labels == number)
        only_sex = seen.iloc[0] if len(seen) >= ONE_SEX_TUMOURS and seen.nunique() == 1 else ""
        summaries.append(ClassSummary(name=name, tumours=tumours, weight=weights[number], only_sex=only_sex))
    return Description(
        family=plan.family_name,
        label=plan.label,
        classes=summaries,
        settings=plan.settings.model_dump(mode="json"),
        seed=plan.seed,
        simulated=is_simulated(samples),
        calibration=calibration,
        client_tables={name: tables[name].tolist() for name in plan.family.client_tables},
    )
