"""A model that names only some of the classes that its network tells apart, and calls the others unknown.

The network keeps the dropped classes, after those that are named, since that is how it knows them when it sees them.
"""

from copy import copy
from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.models.family import Family
from tfcancer.serving.description import Description, Guard
from tfcancer.serving.export import calibrated
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

WHOLE_DESCRIPTION = "whole_description"
# Keeps the log-odds finite.
LEAST_CHANCE = 1e-6


def narrowed_answer(raw: Batch, whole: Description, kept: int) -> Batch:
    """A family's outputs, for its first classes alone.

    The familiarity falls by the probability of the dropped classes. A kept class's probability times the familiarity
    is then what it was, so the thresholds still hold.

    Args:
        raw: what `Family.read` returned.
        whole: describes the model with all of its classes.
        kept: how many classes to keep.
    """
    answer = calibrated(raw, whole)
    known = answer["familiarity"] * tf.reduce_sum(answer["probabilities"][:, :kept], 1)
    known = tf.clip_by_value(known, LEAST_CHANCE, 1 - LEAST_CHANCE)
    by_class = {name: values[..., :kept] for name, values in raw.items() if "logits" in name or name == "similar"}
    return raw | by_class | {"known_logit": tf.math.log(known / (1 - known))}


def narrowed(family: Family[Any], whole: Description, kept: int) -> tuple[Family[Any], Description]:
    """The family and the description to export. The tables keep the whole description, for further fine-tuning.

    Args:
        family: the trained network.
        whole: describes it with all of its classes.
        kept: how many of the first classes the export names.
    """
    view: Any = copy(family)
    view.classes = family.classes[:kept]
    view.tables = family.tables | {WHOLE_DESCRIPTION: np.array(whole.model_dump_json())}
    view.read = lambda outputs, fed: narrowed_answer(family.read(outputs, fed), whole, kept)
    return view, whole.model_copy(update={"classes": whole.classes[:kept], "guard": Guard()})


def whole_description(description: Description, tables: Tables) -> tuple[Description, Tables]:
    """An export's description and tables as they were before any narrowing."""
    if WHOLE_DESCRIPTION not in tables:
        return description, tables
    others = {name: table for name, table in tables.items() if name != WHOLE_DESCRIPTION}
    return Description.parse(tables[WHOLE_DESCRIPTION].item(), WHOLE_DESCRIPTION), others
