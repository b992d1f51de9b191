"""The description that goes into a run's export, with its summary of each class."""

from typing import Any

import pandas as pd

from tfcancer.cohort import SEXES, WHOLE_ASSAYS
from tfcancer.cohort.simulation import is_simulated
from tfcancer.models.family import Family
from tfcancer.serving.description import DEFAULT_SIGNATURE, FULL_SIGNATURE, ClassSummary, Description
from tfcancer.training.calibration import Calibrations
from tfcancer.training.plan import Plan
from tfcancer.training.splits import Split

# A class counts as found in one sex only if this many of its tumours are of that sex.
ONE_SEX_TUMOURS = 20
# Sample tables have errors, so one tumour in this many may be of the other sex.
TUMOURS_PER_WRONG_SEX = 300


def summarise_classes(plan: Plan, split: Split, samples: pd.DataFrame) -> list[ClassSummary]:
    """What the training and validation tumours show of each class."""
    labels, samples = split.labels[split.development], samples[split.development]
    summaries, weights = [], plan.settings.weights_of(split.classes, labels)
    assays = samples.assay.where(samples.assay.isin(["", *WHOLE_ASSAYS]), "panel")
    for number, name in enumerate(split.classes):
        own = labels == number
        sexes = samples.sex[own & samples.sex.isin(SEXES)].value_counts()
        is_one_sex = sexes.sum() >= ONE_SEX_TUMOURS and sexes.iloc[1:].sum() * TUMOURS_PER_WRONG_SEX <= sexes.sum()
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
    """The description of a run's export.

    Args:
        plan: the run's plan.
        family: the trained network, with its tables.
        classes: what training saw of each class.
        samples: the sample table, without synthetic tumours.
        calibrations: what `calibrate` fitted.
    """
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
