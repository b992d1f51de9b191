"""Temperatures, thresholds and guards, fitted on tumours that the model scoring them was not trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_expit, log_softmax, logit, softmax

from tfcancer.models.family import Kind
from tfcancer.prediction.calls import LEAST_FAMILIARITY, agreement, group_matrix
from tfcancer.serving.description import CONFIDENCE_EDGES, Calibration, ClassSummary, Guard, class_shares
from tfcancer.shards.schema import Batch


@dataclass(frozen=True)
class Aim:
    """How often confident calls must be right, and how often a shortlist must hold the true type."""

    right: float
    covered: float


# On tumours of studies that the model was trained on, on those of studies that it never saw, and on shifted copies.
OWN_STUDIES, NEW_STUDIES, SHIFTED = Aim(0.95, 0.9), Aim(0.93, 0.85), Aim(0.93, 0.0)
# On the shifted copies of each study that has this many tumours of the kind.
EACH_STUDY, FEWEST_FROM_A_STUDY = Aim(0.92, 0.0), 300
# A kind with fewer validation tumours than this borrows the temperature of all kinds, and is never called confident.
FEWEST_TUMOURS = 20
# A few new studies say more of their own types than of new laboratories, so they count only with this many tumours.
FEWEST_FROM_NEW_STUDIES = 100
LOWEST_THRESHOLD, NEVER = 0.5, 2.0
# A type joins the shortlist from a probability within this range. The first is used where nothing can be fitted.
SHORTLIST_RANGE = (0.012, 0.25)
MOST_FOR_A_TEMPERATURE = 20_000
# The curve behind a threshold is fitted to confidences from the first of these, and takes none above the second.
FITTED_CONFIDENCES = (0.4, 0.995)
# The curve may bend here. One study's near misses, such as two related types, otherwise drag down its whole length.
BEND = 0.8
# The guard is fitted as if this share of users' tumours were of none of the classes.
UNKNOWN_SHARE = 0.08
# The check of stated types may doubt this share of true labels. Its limit stays within this range.
FALSE_MISMATCHES, MISMATCH_RANGE = 0.022, (0.002, 0.02)
# The check for mix-ups may cost this share of sound confident calls. Its limit stays within this range.
FALSE_MIX_UPS, AGREEMENT_RANGE = 0.027, (0.1, 1.0)


@dataclass(frozen=True)
class Calibrations:
    kinds: list[Calibration]
    guard: Guard
    least_agreement: float


def calibrate(scored: Batch, kinds: Sequence[Kind], classes: Sequence[ClassSummary]) -> Calibrations:
    """Fit everything that turns a network's logits into calls.

    Args:
        scored: what the family read off its network for validation tumours, any of them in several copies. Beside that,
            `row`, `label`, a number for the `study`, and the masks `unknown`, `new_study` and `shifted`.
        kinds: the family's kinds of input.
        classes: the model's classes.
    """
    guard, groups = _guard(scored, len(classes)), group_matrix(classes)[1]
    top = log_softmax(scored["logits"], axis=1).max(1)
    familiarity = expit(guard.log_odds(scored["known_logit"], top)) if "known_logit" in scored else np.ones_like(top)
    known = (scored["label"] < len(classes)) & ~scored["unknown"]
    pooled = _temperature(scored["logits"][known], scored["label"][known])
    calibrations: list[Calibration] = []
    agreements = []
    for number, kind in enumerate(kinds):
        if kind.stand_in:
            borrowed = calibrations[kinds.index(kind.stand_in)]
            own_words = {
                "kind": kind.name,
                "assay": kind.assay,
                "inputs": list(kind.inputs),
                "shortlist_coverage": None,
            }
            no_record = {name: [0] * len(borrowed.calls) for name in ("calls", "right")}
            calibrations.append(borrowed.model_copy(update=own_words | no_record))
            continue
        rows = known & (scored["kind"] == number)
        own = {name: values[rows] for name, values in (scored | {"familiarity": familiarity}).items()}
        calibration, confident = _calibrate_kind(own, kind, groups, pooled)
        calibrations.append(calibration)
        if (
            "source_logits" in own
            and (sound := confident & ~own["shifted"] & (own["sources_used"][:, :2].all(1))).any()
        ):
            sources = softmax(own["source_logits"][sound] / calibration.temperature, axis=-1)
            agreements += agreement(sources, own["sources_used"][sound], class_shares(classes)).tolist()
    least = np.quantile(agreements, FALSE_MIX_UPS) if len(agreements) * FALSE_MIX_UPS >= 1 else 0
    return Calibrations(calibrations, guard, float(np.clip(least, *AGREEMENT_RANGE)))


def _calibrate_kind(
    own: Batch, kind: Kind, groups: NDArray[Any], pooled: float
) -> tuple[Calibration, NDArray[np.bool_]]:
    """The calibration from one kind's tumours, and which of them it calls confident."""
    labels, tumours = own["label"], len(np.unique(own["row"]))
    # Each set of copies has an equal say, however many tumours happen to be in it.
    each = [_temperature(own["logits"][part], labels[part]) for part, _ in _parts(own)]
    temperature = float(np.median(each)) if each else pooled
    probabilities = softmax(own["logits"] / temperature, axis=1) if tumours else own["logits"]
    by_group, top = probabilities @ groups, probabilities.max(1)
    right, group_right = probabilities.argmax(1) == labels, by_group.argmax(1) == groups.argmax(1)[labels]
    # A tumour that the export doubts is never confident, but it still gets a shortlist.
    trust = own["familiarity"] * (own.get("doubt", 0) == 0)
    confidence, group_confidence = top * trust, by_group.max(1) * trust
    # The top type is always listed, so its probability sets no limit.
    needed = np.where(right, 1, probabilities[np.arange(len(labels)), labels])

    types, group_limits, shortlists = [], [], []
    for part, aim in chain(_parts(own), _each_study(own)):
        repeats = part.sum() / len(np.unique(own["row"][part]))
        types.append(_threshold(confidence[part], right[part], aim.right, repeats))
        group_limits.append(_threshold(group_confidence[part], group_right[part], aim.right, repeats))
        shortlists += [np.quantile(needed[part], 1 - aim.covered)] if aim.covered else []
    threshold = max(LOWEST_THRESHOLD, *types) if types else NEVER
    shortlist = float(np.clip(min(shortlists, default=0), *SHORTLIST_RANGE))

    # The track record counts each tumour once, as it was, and only where no warning would have gone with its call.
    counted = ~own["shifted"] & (trust >= LEAST_FAMILIARITY)
    counted[counted] = ~pd.Index(own["row"][counted]).duplicated()
    of_truth = probabilities[np.arange(len(labels)), labels][~own["shifted"] & ~own["new_study"]]
    mismatch = np.quantile(of_truth, FALSE_MISMATCHES) if len(of_truth) * FALSE_MISMATCHES >= 1 else 0
    calibration = Calibration(
        kind=kind.name,
        assay=kind.assay,
        inputs=list(kind.inputs),
        temperature=temperature,
        threshold=threshold,
        group_threshold=max(LOWEST_THRESHOLD, *group_limits) if group_limits else NEVER,
        shortlist_threshold=shortlist,
        shortlist_coverage=float(np.mean(needed[counted] >= shortlist)) if counted.sum() >= FEWEST_TUMOURS else None,
        mismatch_threshold=float(np.clip(mismatch, *MISMATCH_RANGE)),
        tumours=tumours,
        calls=np.histogram(top[counted], CONFIDENCE_EDGES)[0].tolist(),
        right=np.histogram(top[counted & right], CONFIDENCE_EDGES)[0].tolist(),
    )
    return calibration, confidence >= threshold


def _parts(own: Batch) -> Iterator[tuple[NDArray[np.bool_], Aim]]:
    """Each set of copies that has enough tumours to hold the calls to an aim."""
    plain = ~own["shifted"]
    for part, aim, fewest in (
        (plain & ~own["new_study"], OWN_STUDIES, FEWEST_TUMOURS),
        (plain & own["new_study"], NEW_STUDIES, FEWEST_FROM_NEW_STUDIES),
        (own["shifted"] & ~own["new_study"], SHIFTED, FEWEST_TUMOURS),
    ):
        if len(np.unique(own["row"][part])) >= fewest:
            yield part, aim


def _each_study(own: Batch) -> Iterator[tuple[NDArray[np.bool_], Aim]]:
    """Each large study's shifted copies. Its mix of types is its own, and the largest must not speak for all."""
    shifted = own["shifted"] & ~own["new_study"]
    for study in np.unique(own["study"][shifted]):
        part = shifted & (own["study"] == study)
        if len(np.unique(own["row"][part])) >= FEWEST_FROM_A_STUDY:
            yield part, EACH_STUDY


def _guard(scored: Batch, classes: int) -> Guard:
    """A logistic regression of whether a tumour is of a learned type. It needs some tumours that are not."""
    rows = (scored["label"] <= classes) & ~scored["shifted"]
    unknown = scored["unknown"][rows]
    if "known_logit" not in scored or len(np.unique(scored["row"][rows][unknown])) < FEWEST_TUMOURS:
        return Guard()
    top = log_softmax(scored["logits"][rows], axis=1).max(1)
    features = np.stack([scored["known_logit"][rows], top, np.ones_like(top)], 1).astype(float)
    weights = np.where(unknown, UNKNOWN_SHARE / unknown.sum(), (1 - UNKNOWN_SHARE) / (~unknown).sum())

    def loss(line: NDArray[Any]) -> float:
        return float(-weights @ log_expit(np.where(unknown, -1, 1) * (features @ line)))

    known, probability, intercept = minimize(loss, [0.5, 0, 0], bounds=[(0, 3), (0, 3), (None, None)]).x
    return Guard(known_weight=known, probability_weight=probability, intercept=intercept)


def _temperature(logits: NDArray[Any], labels: NDArray[Any]) -> float:
    # More tumours would not move the result, and would slow every step of the search.
    step = len(labels) // MOST_FOR_A_TEMPERATURE + 1
    logits, labels = logits[::step], labels[::step]

    def loss(log_temperature: float) -> float:
        cross_entropy = -log_softmax(logits / np.exp(log_temperature), axis=1)[np.arange(len(labels)), labels].sum()
        # The penalty keeps a few tumours that are all right from sharpening the probabilities without end.
        return float(cross_entropy + 4 * log_temperature**2)

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded", options={"xatol": 1e-3}).x))


def _threshold(confidence: NDArray[Any], right: NDArray[np.bool_], aim: float, repeats: float) -> float:
    """The lowest confidence above which calls are right as often as `aim`.

    A few hundred tumours give a ragged count, so a logistic curve through them is counted in their place. It is fitted
    where thresholds can lie, since the many hopeless calls below would bend it.
    """
    near = confidence >= FITTED_CONFIDENCES[0]
    confidence, right = confidence[near], right[near]
    odds = logit(np.clip(confidence, *FITTED_CONFIDENCES).astype(float))
    terms = np.stack([np.ones_like(odds), odds, np.maximum(odds - logit(BEND), 0)], 1)

    def loss(correction: NDArray[Any]) -> float:
        cross_entropy = -log_expit(np.where(right, 1, -1) * (odds + terms @ correction)).sum() / repeats
        return float(cross_entropy + correction @ correction)

    chances, order = expit(odds + terms @ minimize(loss, np.zeros(3)).x), np.argsort(-confidence)
    good = np.cumsum(chances[order]) / np.arange(1, len(order) + 1) >= aim
    return float(confidence[order][good][-1]) if good.any() else NEVER
