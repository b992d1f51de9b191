"""From a model's answer to calls: confident or uncertain, with the reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.cohort.taxonomy import class_named
from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, REACH, STRIDE, X, sample_locus
from tfcancer.serving.description import ClassSummary, Description, class_shares

LEAST_COVERAGE = 0.5
LEAST_FAMILIARITY = 0.75
# The evidence counts as pointing to types that sex or the user rules out when they hold this much probability.
CONFLICT = 0.5
# Sources of evidence can contradict each other only if one of them gives a group this much probability.
TELLING = 0.5

Answer = Mapping[str, NDArray[Any]]


class Reason(Enum):
    """Why a call is not confident. Every reason but the last two also keeps the group's call uncertain."""

    NO_EVIDENCE = "too little evidence: no coding mutation and no usable copy number"
    CONTAMINATED = "many calls look like germline variants or artefacts"
    LOOKS_NORMAL = "it could be a normal sample: few mutations, no known driver and no copy-number change seen"
    MIX_UP = "the inputs point to different types, which may be a sample mix-up"
    SPARSE_PROFILE = "copy number covers under half the genome"
    AGAINST_SEX = "the evidence points to a type not found in the stated sex"
    RULED_OUT = "the evidence points to a type that was ruled out"
    UNFAMILIAR = "it may be a type that the model does not know"
    UNCALIBRATED = "the model was not reliable enough on held-out input of this kind"
    LOW_PROBABILITY = "the probability is too low"


# What each value of an export's output `doubt` stands for.
DOUBTS = {1: Reason.NO_EVIDENCE, 2: Reason.CONTAMINATED, 3: Reason.LOOKS_NORMAL}
WARNINGS = tuple(reason for reason in Reason if reason not in (Reason.UNCALIBRATED, Reason.LOW_PROBABILITY))


@dataclass(frozen=True)
class Prior:
    """What the user knows beforehand: types ruled out, and their own weights in place of the training cohort's."""

    exclude: Sequence[str] = ()
    weights: Mapping[str, float] | None = None

    @property
    def is_given(self) -> bool:
        return bool(self.exclude) or self.weights is not None

    def factors(self, description: Description) -> NDArray[np.float64]:
        """What to multiply each class's probability by."""
        classes = description.class_names

        def place(name: str) -> int:
            if (found := class_named(name, classes)) is None:
                raise UserError(f"The model knows no type {name!r}. Choose from {', '.join(classes)}.")
            return classes.index(found)

        factors = np.ones(len(classes))
        if self.weights is not None:
            weights = np.zeros(len(classes))
            np.add.at(weights, [place(name) for name in self.weights], list(self.weights.values()))
            factors = weights / class_shares(description.classes)
        factors[[place(name) for name in self.exclude]] = 0
        if not (np.isfinite(factors).all() and factors.min() >= 0 and factors.any()):
            raise UserError("--exclude and --prior leave no type, or give a weight below 0. Mend them.")
        return factors


def reweighted(probabilities: NDArray[Any], factors: NDArray[Any]) -> NDArray[np.float64]:
    """Probabilities, along the last axis, under a `Prior`'s factors."""
    weighted = np.maximum(probabilities.astype(float), 1e-30) * factors
    return np.asarray(weighted / weighted.sum(-1, keepdims=True))


def group_matrix(classes: Sequence[ClassSummary]) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The groups' names, and a classes-by-groups matrix that sums probabilities to them."""
    names, own = np.unique([summary.group for summary in classes], return_inverse=True)
    return names, np.eye(len(names))[own]


def agreement(sources: NDArray[Any], used: NDArray[Any], shares: NDArray[Any]) -> NDArray[np.float64]:
    """How much likelier a tumour's sources of evidence are to be of one type than of two drawn at random.

    Args:
        sources: tumours by sources by classes: the probabilities from each source alone.
        used: tumours by sources: which it has.
        shares: the classes' prior probabilities.

    Returns:
        That Bayes factor for the pair that agrees least, and infinity where there is no pair.
    """
    least = np.full(len(sources), np.inf)
    for first, second in combinations(range(sources.shape[1]), 2):
        factor = (sources[:, first] * sources[:, second]) @ (1 / shares)
        # Rearrangements, the last source, are often sure of a type. That contradicts only a source that is sure too.
        telling = (sources[:, [first, second]].max(2).min(1) > TELLING) | (second < sources.shape[1] - 1)
        least = np.where(used[:, first] * used[:, second] * telling > 0, np.minimum(least, factor), least)
    return least


def impossible(description: Description, sex: pd.Series) -> NDArray[np.bool_]:
    """Tumours by classes: whether the class is never found in the stated sex."""
    only, stated = np.array([summary.only_sex for summary in description.classes]), sex.to_numpy(str)[:, None]
    return np.asarray((only != "") & (stated != "") & (only != stated))


def sex_hidden(answer: Answer) -> NDArray[Any]:
    return answer.get("probabilities_without_sex", answer["probabilities"])


def coverage(cohort: Cohort) -> NDArray[np.float64]:
    """The share of the genome that each tumour's segments speak for."""
    owner = cohort.segments["sample"].array.codes
    start, end = sample_locus(cohort.segments, "start"), sample_locus(cohort.segments, "end")
    gap = np.where(np.diff(start // STRIDE, prepend=-1) == 0, start - np.roll(end, 1), REACH)
    lengths = end - start + np.minimum(gap, 2 * REACH)
    return np.asarray(np.bincount(owner, lengths, len(cohort)) / LENGTHS["GRCh37"][: X + 1].sum())


def used_segments(answer: Answer, description: Description) -> NDArray[np.bool_]:
    """Whether the model looked at each tumour's segments. It passes over a sliver where it has anything else."""
    return np.array(["segments" in kind.inputs for kind in description.calibration])[answer["kind"]]


def reasons_against(
    cohort: Cohort, answer: Answer, description: Description, factors: NDArray[Any]
) -> dict[Reason, NDArray[np.bool_]]:
    """For each reason against a confident call, the tumours that it applies to.

    Args:
        cohort: the tumours that the model answered for.
        answer: the export's outputs for them.
        description: the export's description.
        factors: what the user's `Prior` multiplies each class by.
    """
    probabilities, ruled_out = reweighted(answer["probabilities"], factors), impossible(description, cohort.samples.sex)
    nobody = np.zeros(len(cohort), bool)
    found = {reason: nobody | (answer.get("doubt", 0) == code) for code, reason in DOUBTS.items()}
    found[Reason.MIX_UP] = nobody
    if "source_probabilities" in answer:
        sources, shares = answer["source_probabilities"], class_shares(description.classes)
        # Two sources that both say little can differ by chance, and that is no sign of a mix-up.
        telling = ((sources @ group_matrix(description.classes)[1]).max(2) * answer["sources_used"]).max(1) > TELLING
        found[Reason.MIX_UP] = telling & (
            agreement(sources, answer["sources_used"], shares) < description.least_agreement
        )
    found[Reason.SPARSE_PROFILE] = used_segments(answer, description) & (coverage(cohort) < LEAST_COVERAGE)

    top_is_impossible = ruled_out[np.arange(len(cohort)), probabilities.argmax(1)]
    against_sex = (reweighted(sex_hidden(answer), factors) * ruled_out).sum(1) > CONFLICT
    found[Reason.AGAINST_SEX] = top_is_impossible | against_sex
    found[Reason.RULED_OUT] = answer["probabilities"] @ (factors == 0) > CONFLICT
    found[Reason.UNFAMILIAR] = answer["familiarity"] < LEAST_FAMILIARITY
    found[Reason.UNCALIBRATED] = answer["threshold"] > 1
    weak = probabilities.max(1) * answer["familiarity"] < answer["threshold"]
    return found | {Reason.LOW_PROBABILITY: weak & ~found[Reason.UNFAMILIAR] & ~found[Reason.UNCALIBRATED]}
