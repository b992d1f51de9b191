"""From a model's answer to a call: confident, uncertain or none, with the reason."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.cohort.taxonomy import class_named
from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, REACH, STRIDE, X, sample_locus
from tfcancer.serving.description import Description

LEAST_COVERAGE, SPARSE_PROFILE = 0.5, "copy number covers under half the genome"
LEAST_FAMILIARITY = 0.75
# A stated type is doubted when, with sex hidden, it gets less than this probability.
MISMATCH_PROBABILITY = 0.02
# The evidence counts as pointing to types that sex or the user rules out when they hold this much probability.
CONFLICT = 0.5

Answer = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Beliefs:
    """What the user knows beforehand: types ruled out, and their own weights in place of the training cohort's."""

    exclude: Sequence[str] = ()
    prior: Mapping[str, float] | None = None

    def factors(self, description: Description) -> NDArray[np.float64]:
        classes = description.class_names

        def place(name: str) -> int:
            if (found := class_named(name, classes)) is None:
                raise UserError(f"The model knows no type {name!r}. Choose from {', '.join(classes)}.")
            return classes.index(found)

        factors = np.ones(len(classes))
        if self.prior is not None:
            weights = np.zeros(len(classes))
            np.add.at(weights, [place(name) for name in self.prior], list(self.prior.values()))
            factors = weights / [summary.tumours * summary.weight for summary in description.classes]
        factors[[place(name) for name in self.exclude]] = 0
        if not (np.isfinite(factors).all() and factors.min() >= 0 and factors.any()):
            raise UserError("--exclude and --prior leave no type, or give a weight below 0. Mend them.")
        return factors


def reweighted(probabilities: NDArray[Any], factors: NDArray[Any]) -> NDArray[np.float64]:
    weighted = np.maximum(probabilities.astype(float), 1e-30) * factors
    return np.asarray(weighted / weighted.sum(1, keepdims=True))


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


def objections(
    cohort: Cohort, answer: Answer, description: Description, doubts: Sequence[str], factors: NDArray[Any]
) -> Iterator[tuple[NDArray[np.bool_], str]]:
    """Each reason against a confident call, with the tumours that it applies to."""
    for number, doubt in enumerate(doubts, 1):
        yield answer["doubt"] == number, doubt
    yield (cohort.segment_counts > 0) & (coverage(cohort) < LEAST_COVERAGE), SPARSE_PROFILE

    probabilities, ruled_out = reweighted(answer["probabilities"], factors), impossible(description, cohort.samples.sex)
    top_is_impossible = ruled_out[np.arange(len(cohort)), probabilities.argmax(1)]
    against_sex = top_is_impossible | ((reweighted(sex_hidden(answer), factors) * ruled_out).sum(1) > CONFLICT)
    yield against_sex, "the evidence points to a type not found in the stated sex"
    yield answer["probabilities"] @ (factors == 0) > CONFLICT, "the evidence points to a type that was ruled out"

    unfamiliar, uncalibrated = answer["familiarity"] < LEAST_FAMILIARITY, answer["threshold"] > 1
    yield unfamiliar, "it may be a type that the model does not know"
    yield uncalibrated, "the model was not reliable enough on held-out input of this kind"
    weak = probabilities.max(1) * answer["familiarity"] < answer["threshold"]
    yield weak & ~unfamiliar & ~uncalibrated, "the probability is too low"


def label_check(stated: pd.Series, sex: pd.Series, answer: Answer, description: Description) -> pd.DataFrame:
    """`stated`, its probability with sex hidden, and `mismatch`: yes, no, or empty where it cannot be judged."""
    classes, hidden = description.class_names, sex_hidden(answer).astype(float)
    known = stated.map({name: class_named(name, classes) for name in stated.unique()})
    place, rows = pd.Index(classes).get_indexer(known), np.arange(len(stated))
    probability = np.where(place >= 0, hidden[rows, place], np.nan)
    ruled_out = impossible(description, sex)
    against_sex = ((place >= 0) & ruled_out[rows, place]) | ((hidden * ruled_out).sum(1) > 0.9)
    verdict = np.select([against_sex | (probability < MISMATCH_PROBABILITY), place >= 0], ["yes", "no"], "")
    return pd.DataFrame({"stated": stated, "stated_probability": probability, "mismatch": verdict}, stated.index)
