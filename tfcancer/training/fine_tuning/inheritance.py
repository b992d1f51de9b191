"""What a fine-tuned model's description keeps of its parent's: the classes' counts and priors, and the calibration."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import SEXES
from tfcancer.models.family import Kind
from tfcancer.models.settings import Settings
from tfcancer.serving.description import CONFIDENCE_EDGES, Calibration, ClassSummary, Description, class_shares
from tfcancer.training.calibration import AGREEMENT_RANGE, FEWEST_TUMOURS, NEVER, SHORTLIST_RANGE, Calibrations
from tfcancer.training.classes import listed
from tfcancer.training.plan import Plan
from tfcancer.training.splits import Split
from tfcancer.training.summaries import TUMOURS_PER_WRONG_SEX, summarise_classes

log = logging.getLogger(__name__)

# A new class's prior, against the mean class's. A cohort gathered to teach it cannot say how common it is.
# With a full share, a new class takes up to 4% of the other types' tumours.
NEW_CLASS_PRIOR = 0.5
# The validation tumours can replace the parent's calibration of a kind of input if there are this many of that kind,
# and if their classes make up this share of all. Those of a few classes cannot show how often the others are mistaken.
FEWEST_TO_REPLACE, BROAD_SHARE = 100, 0.9


def fine_tuned_classes(plan: Plan, split: Split, samples: pd.DataFrame) -> list[ClassSummary]:
    """`summarise_classes` for a model that inherits its parent's."""
    assert plan.parent is not None
    class_mapping, seen, rows = plan.class_mapping(split), plan.seen(samples), split.development
    if seen is not None:
        # The parent has already counted its own tumours of the classes that it knew.
        rows = rows & ~(seen & np.isin(split.labels, np.flatnonzero((class_mapping == 1).any(0))))
    stated = rows & samples.sex.isin(SEXES)
    sexes = [Counter(samples.sex[stated & (split.labels == number)]) for number in range(len(split.classes))]
    # The weights come from the parent's priors, so none are worked out from the cohort.
    unweighted = replace(plan, overrides={**plan.overrides, "class_weights": {}})
    own = summarise_classes(unweighted, replace(split, training=rows, validation=rows), samples)
    return with_parents_classes(own, sexes, plan.parent.description, class_mapping, plan.settings)


def with_parents_classes(
    own: Sequence[ClassSummary],
    sexes: Sequence[Counter[str]],
    parent: Description,
    class_mapping: NDArray[Any],
    settings: Settings,
) -> list[ClassSummary]:
    """The classes with the parent's tumours counted in. An inherited class keeps its prior.

    Args:
        own: what the cohort shows of each class, without the tumours that the parent has counted.
        sexes: how many of those are of each sex.
        parent: the parent's description.
        class_mapping: what `Plan.class_mapping` gives.
        settings: their `class_weights` may even the priors out, or scale them by name.
    """
    if isinstance(settings.class_weights, dict):
        # This refuses a name that is no class.
        settings.weights_of([one.name for one in own], np.zeros(0, np.int32))
    priors = np.array([one.tumours * one.weight for one in parent.classes])
    summaries = []
    for summary, own_sexes, shares in zip(own, sexes, class_mapping[: len(priors)].T, strict=False):
        prior = (
            priors.mean()
            if settings.class_weights == "balanced"
            else priors @ shares or NEW_CLASS_PRIOR * priors.mean()
        )
        prior *= settings.class_weights.get(summary.name, 1) if isinstance(settings.class_weights, dict) else 1
        # The tumours of a class that was divided cannot be counted for any of its parts.
        whole = [one for one, share in zip(parent.classes, shares, strict=True) if share == 1]
        tumours, only_sex = summary.tumours + sum(one.tumours for one in whole), summary.only_sex
        if whole:
            only_sex = whole[0].only_sex if len({one.only_sex for one in whole}) == 1 else ""
            only_sex = only_sex if (own_sexes.total() - own_sexes[only_sex]) * TUMOURS_PER_WRONG_SEX <= tumours else ""
        assays = sum((Counter(one.assays) for one in whole), Counter(summary.assays))
        changes = {"tumours": tumours, "weight": prior / max(tumours, 1), "only_sex": only_sex, "assays": dict(assays)}
        summaries.append(summary.model_copy(update=changes))
    return summaries


def is_broad(classes: Sequence[ClassSummary], labels: NDArray[Any]) -> bool:
    """Whether validation tumours with these labels stand for all the classes."""
    return bool(class_shares(classes)[np.unique(labels[labels < len(classes)])].sum() >= BROAD_SHARE)


def with_parents_calibration(
    own: Sequence[Calibration], kinds: Sequence[Kind], parent: Description, may_replace: bool
) -> Calibrations:
    """The parent's guards and calibration, made stricter where the validation tumours ask for that.

    The track record is always the new model's own, since the parent's was measured on another network.

    Args:
        own: fitted on the validation tumours; nothing if there were none.
        kinds: the family's kinds of input.
        parent: the parent's description.
        may_replace: whether those tumours stand for all the classes, and are known to be new to the parent.
    """
    calibrations, unchecked, stricter = [], [], []
    for kind, fitted in zip(kinds, own or map(_unmeasured, kinds), strict=True):
        theirs = _counterpart(kind, parent)
        if may_replace and fitted.tumours >= (FEWEST_TO_REPLACE if theirs.threshold <= 1 else FEWEST_TUMOURS):
            calibrations.append(fitted)
            continue
        limits = {name: getattr(theirs, name) for name in ("threshold", "group_threshold", "shortlist_threshold")}
        if fitted.tumours >= FEWEST_TUMOURS:
            limits = {
                name: (min if name == "shortlist_threshold" else max)(limit, getattr(fitted, name))
                for name, limit in limits.items()
            }
            stricter += [kind.name] * (limits["threshold"] > theirs.threshold)
            # Its own thresholds were fitted at its own temperature. The higher one keeps both sets on the safe side.
            limits["temperature"] = max(theirs.temperature, fitted.temperature)
        else:
            unchecked += [kind.name] * (theirs.threshold <= 1)
            limits["temperature"] = theirs.temperature
        calibrations.append(fitted.model_copy(update=limits | {"shortlist_coverage": None}))
    if stricter:
        log.info("The validation tumours ask for a higher threshold than the parent's with: %s.", listed(stricter))
    if unchecked:
        log.info(
            "Too few validation tumours to check the parent's thresholds, which stay, with: %s.", listed(unchecked)
        )
    return Calibrations(calibrations, parent.guard, parent.least_agreement or AGREEMENT_RANGE[0])


def _counterpart(kind: Kind, parent: Description) -> Calibration:
    """The parent's calibration for the same assay and inputs, leaving aside any that it did not read."""
    readable = {name for name in kind.inputs if name in parent.inputs}
    alike = [one for one in parent.calibration if readable and (one.assay, set(one.inputs)) == (kind.assay, readable)]
    return [*alike, *(one for one in parent.calibration if one.kind == kind.name), _unmeasured(kind)][0]


def _unmeasured(kind: Kind) -> Calibration:
    nothing = [0] * (len(CONFIDENCE_EDGES) - 1)
    return Calibration(
        kind=kind.name,
        assay=kind.assay,
        inputs=list(kind.inputs),
        temperature=1,
        threshold=NEVER,
        group_threshold=NEVER,
        shortlist_threshold=SHORTLIST_RANGE[0],
        tumours=0,
        calls=nothing,
        right=nothing,
    )
