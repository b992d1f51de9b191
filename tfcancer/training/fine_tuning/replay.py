"""Synthetic tumours of each class that a model knows, so that fine-tuning can rehearse what the user's cohort lacks.

An export holds no tumours, so they are found by the cross-entropy method. Random tumours are given to the model. Each
class's distribution moves towards those that were called that class, and the next ones are drawn from it. This needs
only the model's answers, and so works for any family and format.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import WHOLE_ASSAYS, Cohort
from tfcancer.models import family_named
from tfcancer.progress import with_progress
from tfcancer.serving.answers import Model, ask
from tfcancer.storage.formats import Tables
from tfcancer.training.fine_tuning.synthetic import PANELS, TRAIT_SPREADS, TRAITS, TumourGenerator

ROUNDS, ASKED_PER_OUTCOME, FEWEST_ASKED = 8, 32, 256
# A class's distribution is pulled towards the starting one by this many tumours, so that no alteration dies out.
PRIOR_TUMOURS = 3
# A tumour counts for a class by its probability to this power. Above 1, fewer rounds are needed.
SHARPNESS = 1.5

# For a family that takes any assay: the shares of tumours that are on a panel, have mutations, and have segments.
PANEL_SHARE, SEQUENCED_SHARE, PROFILED_SHARE = 0.5, 0.9, 0.55
# This share gets the assay of one of the user's tumours. Otherwise that assay alone would point to a new class.
LIKE_THE_COHORT = 0.6


@dataclass(frozen=True)
class Distributions:
    """A row for each class: the chance of each of the generator's events, and the means of TRAITS."""

    chances: NDArray[np.float64]
    traits: NDArray[np.float64]


def _assays(like: pd.DataFrame, inputs: list[str], any_assay: bool, random: np.random.Generator) -> pd.DataFrame:
    """ASSAY_COLUMNS for as many tumours as `like` has, with its other columns."""
    count = len(like)
    sequenced, profiled = (np.full(count, name in inputs) for name in ("mutations", "segments"))
    if not any_assay:
        return like.assign(assay="exome", sequenced=sequenced, profiled=profiled, rearrangements_assayed=False)
    # The parent can say nothing of a tumour that has none of its inputs.
    copied = (random.random(count) < LIKE_THE_COHORT) & (like.sequenced & sequenced | like.profiled & profiled)
    on_panel = np.where(copied & (like.assay != ""), ~like.assay.isin(WHOLE_ASSAYS), random.random(count) < PANEL_SHARE)
    panel = np.where(copied & like.assay.isin(PANELS), like.assay, random.choice(PANELS, count))
    profiled &= (random.random(count) < PROFILED_SHARE) | ~sequenced
    sequenced &= (random.random(count) < SEQUENCED_SHARE) | ~profiled
    searched = on_panel & sequenced & ("rearrangements" in inputs)
    own = {"sequenced": sequenced, "profiled": profiled, "rearrangements_assayed": searched}
    flags = {name: np.where(copied, like[name], values) for name, values in own.items()}
    return like.assign(assay=np.where(on_panel, panel, "exome"), **flags)


def synthetic_tumours(model: Model, tables: Tables, outcomes: NDArray[Any], like: pd.DataFrame, seed: int) -> Cohort:
    """Tumours like those that a model was trained on.

    Args:
        model: the model.
        tables: its export's tables.
        outcomes: for each tumour to make, its place among the model's classes. The place after the last is a tumour
            of a type that the model calls unknown.
        like: real tumours' ASSAY_COLUMNS, and any details of the patient to take from them.
        seed: the same seed gives the same tumours.
    """
    description, random = model.description, np.random.default_rng(seed)
    family = family_named(description.family)
    inputs = tables["inputs"].tolist() if "inputs" in tables else description.inputs
    generator, count = TumourGenerator(family.known_drivers(tables)), len(description.classes) + 1
    distributions = Distributions(np.tile(generator.usual, (count, 1)), np.tile(TRAITS, (count, 1)))

    def draw(wanted: NDArray[Any]) -> tuple[NDArray[np.bool_], NDArray[Any], pd.DataFrame]:
        has = random.random((len(wanted), len(generator.usual))) < distributions.chances[wanted]
        donors = like.sample(len(wanted), replace=True, random_state=random).reset_index(drop=True)
        return (
            has,
            random.normal(distributions.traits[wanted], TRAIT_SPREADS),
            _assays(donors, inputs, family.open_set, random),
        )

    for _ in with_progress(range(ROUNDS), "Asking the parent"):
        has, traits, assays = draw(np.arange(max(ASKED_PER_OUTCOME * count, FEWEST_ASKED)) % count)
        answer = ask(model, generator.tumours(has, traits, assays, random))
        familiar = answer["familiarity"][:, None]
        weights = np.hstack([answer["probabilities"] * familiar, 1 - familiar]).T.astype(float) ** SHARPNESS + 1e-9
        # Scaled so that a class's weights add up to the number of tumours that they effectively rest on.
        weights *= weights.sum(1, keepdims=True) / (weights**2).sum(1, keepdims=True)
        totals = weights.sum(1, keepdims=True) + PRIOR_TUMOURS
        distributions = Distributions(
            (weights @ has + PRIOR_TUMOURS * generator.usual) / totals,
            (weights @ traits + PRIOR_TUMOURS * TRAITS) / totals,
        )
    return generator.tumours(*draw(outcomes), random)
