"""Logit adjustment by study: the loss is told each study's mix of types, so recognising the study gains little."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort.studies import in_small_study
from tfcancer.models.family import TrainingSet

# Each study's mix is blended with this share of the pooled mix, so that no type is ever ruled out.
POOLED_SHARE = 0.1
# Added to each outcome's count, so that one without tumours has a finite logarithm.
PSEUDOCOUNT = 0.1
# A patient detail's effect on a class is learned once the studies that record it have this many of the class.
FEWEST_FOR_A_DETAIL = 10


def small_studies(training: TrainingSet) -> NDArray[np.bool_]:
    """For each row, whether its study has few types."""
    return in_small_study(training.samples.study, np.where(training.source.wanted, training.source.labels, -1))


def study_priors(training: TrainingSet) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each row's pool of studies, and for each pool the log ratio of its mix of types to that of all.

    A small study says too little about a mix of types, so it is pooled with those of its assay.
    """
    samples, counts = training.samples, _outcome_counts(training)
    keys = [
        samples.study.where(~(small := small_studies(training)), ""),
        samples.assay.where(small, ""),
        samples.sequenced & small,
    ]
    pool = samples.groupby(keys).ngroup().to_numpy()
    own, pooled = _summed(counts, pool), (counts.sum(0) + PSEUDOCOUNT) / (counts.sum(0) + PSEUDOCOUNT).sum()
    mix = (own + pooled) / (own.sum(1, keepdims=True) + 1)
    return pool.astype(np.int32), np.log((1 - POOLED_SHARE) * mix / pooled + POOLED_SHARE).astype(np.float32)


def classes_recorded(training: TrainingSet, known: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The outcomes that were seen in studies that record a detail, given for which rows it is `known`."""
    samples = training.samples
    recording = samples.study.isin(samples.study[known & training.source.wanted]).to_numpy()
    return np.asarray(_outcome_counts(training)[recording].sum(0) >= FEWEST_FOR_A_DETAIL)


def _outcome_counts(training: TrainingSet) -> NDArray[np.float64]:
    """Rows by outcomes: 1 for a training tumour's class, or shared out over those of its coarse label."""
    shares = training.label_sets / training.label_sets.sum(1, keepdims=True)
    return np.asarray(shares[training.source.labels] * training.source.wanted[:, None])


def _summed(counts: NDArray[Any], groups: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(pd.DataFrame(counts).groupby(groups).sum())
