"""What a finished run says: how its held-out tumours fared, and the description that goes into its export."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.cohort import SEXES, WHOLE_ASSAYS
from tfcancer.cohort.simulation import is_simulated
from tfcancer.evaluation.plots import confusion_plot, png
from tfcancer.models.family import Family
from tfcancer.serving.description import DEFAULT_SIGNATURE, FULL_SIGNATURE, ClassSummary, Description
from tfcancer.serving.export import calibrated
from tfcancer.shards.schema import Batch
from tfcancer.training.board import Board
from tfcancer.training.calibration import Calibrations
from tfcancer.training.plan import Plan
from tfcancer.training.splits import Split

log = logging.getLogger(__name__)

# A class counts as found in one sex only if this many of its tumours are of that sex. Sample tables have errors, so
# one in the second number may be of the other.
ONE_SEX_TUMOURS, STRAY_SEX = 20, 300


def report_held_out(
    scored: Batch, description: Description, samples: pd.DataFrame, part: str, board: Board
) -> pd.DataFrame:
    """Log the accuracy, draw the confusion matrix and the embeddings, and return the probabilities by sample."""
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


def summarise_classes(plan: Plan, split: Split, samples: pd.DataFrame) -> list[ClassSummary]:
    """What the training and validation tumours show of each class."""
    labels, samples = split.labels[split.developing], samples[split.developing]
    summaries, weights = [], plan.settings.weights_of(split.classes, labels)
    assays = samples.assay.where(samples.assay.isin(["", *WHOLE_ASSAYS]), "panel")
    for number, name in enumerate(split.classes):
        own = labels == number
        sexes = samples.sex[own & samples.sex.isin(SEXES)].value_counts()
        is_one_sex = sexes.sum() >= ONE_SEX_TUMOURS and sexes.iloc[1:].sum() * STRAY_SEX <= sexes.sum()
        summaries.append(
            ClassSummary(
                name=name,
                tumours=own.sum(),
                weight=weights[number],
                only_sex=sexes.index[0] if is_one_sex else "",
                assays=assays[own & (assays != "")].value_counts().to_dict(),
            )
        )
    return summaries


def describe(
    plan: Plan, family: Family[Any], classes: list[ClassSummary], samples: pd.DataFrame, calibrations: Calibrations
) -> Description:
    """The description of a run's export."""
    has_optional_fields = any(field.optional for field in family.schema(family.tables).values())
    return Description(
        family=plan.family_name,
        label=plan.label,
        classes=classes,
        inputs=family.input_names,
        signature=FULL_SIGNATURE if has_optional_fields else DEFAULT_SIGNATURE,
        weights=[weight.path for weight in family.network.weights],
        settings=plan.settings.model_dump(mode="json"),
        seed=plan.seed,
        simulated=is_simulated(samples),
        calibration=calibrations.kinds,
        guard=calibrations.guard,
        least_agreement=calibrations.least_agreement,
        client_tables={name: family.tables[name].tolist() for name in family.client_tables if name in family.tables},
    )
