"""Boosted trees beside the network, compiled into tensor operations. They err differently, so the blend beats both.

XGBoost grows them, and only in training: an export holds plain arrays. Every tree is filled out to the same depth.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.errors import UserError
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.network import blocks_of
from tfcancer.models.fusion.views import COPY_NUMBER, MUTATIONS, REARRANGEMENTS, SOURCE_VIEWS, SOURCES
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

DEPTH = 3
SPLITS = 2**DEPTH - 1
PARAMETERS = {
    "objective": "multi:softprob",
    "max_depth": DEPTH,
    "eta": 0.25,
    "max_bin": 16,
    "colsample_bytree": 0.15,
    "subsample": 0.7,
    "min_child_weight": 2,
}
# A forest is grown for each of these sets of sources, and answers for the tumours that have just those.
FORESTS = ((MUTATIONS, COPY_NUMBER), (MUTATIONS,), (COPY_NUMBER,))
# A column is offered to the trees if it is clearly set in this many rows.
CLEARLY_SET, FEWEST_ROWS = 0.3, 30
MOST_ROWS = 40_000
# Thresholds are values that occur in the data. Lowered a little, no rounding error can decide a split.
MARGIN = 1e-4


def require_xgboost() -> Any:
    try:
        import xgboost
    except ImportError as error:
        raise UserError('boosting_rounds needs XGBoost. In the checkout, run: pip install ".[trees]"') from error
    return xgboost


def grow_forests(
    batches: Iterable[Batch], inputs: Sequence[Measurement], class_weights: NDArray[Any], rounds: int
) -> Tables:
    """Grow each of FORESTS that any tumour has the sources for, and return them as tables.

    Args:
        batches: the training tumours' features.
        inputs: the model's, in the order of its views.
        class_weights: each outcome's weight.
        rounds: of boosting. Each adds a tree for every outcome.
    """
    xgboost, parts = require_xgboost(), []
    for batch in batches:
        parts.append({name: values.numpy() for name, values in batch.items()})
        if sum(len(part["label"]) for part in parts) >= MOST_ROWS:
            break
    fed = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    tables: Tables = {}
    for number, sources in enumerate(FORESTS):
        rows = np.all([_has(fed, source) for source in sources], 0) & (fed["label"] < len(class_weights))
        if not rows.any():
            continue
        features, labels = np.hstack([block[rows] for block in _blocks(fed, inputs, sources)]), fed["label"][rows]
        columns = np.flatnonzero((np.abs(features) > CLEARLY_SET).sum(0) >= FEWEST_ROWS)
        if len(columns):
            options = {"weight": class_weights[labels], "max_bin": PARAMETERS["max_bin"]}
            options["base_margin"] = fed["study_prior"][rows]
            data = xgboost.QuantileDMatrix(features[:, columns], labels, **options)
            booster = xgboost.train(PARAMETERS | {"num_class": len(class_weights), "base_score": 0.5}, data, rounds)
            tables |= {f"forest{number}_{name}": array for name, array in compiled(booster, columns).items()}
    return tables


def _has(fed: Batch, source: str) -> tf.Tensor:
    return tf.reduce_any(fed["views"][:, SOURCE_VIEWS][:, SOURCES.index(source)] > 0, 1)


def _blocks(fed: Batch, inputs: Sequence[Measurement], sources: Sequence[str]) -> list[Any]:
    """The features of these sources and of rearrangements, with zeros for an input that the first view hides."""
    return [
        values * fed["views"][:, 0, place, None]
        for place, one in enumerate(inputs)
        if one.source in (*sources, REARRANGEMENTS)
        for _, values in sorted(blocks_of(one, fed).items())
    ]


def compiled(booster: Any, columns: NDArray[Any]) -> Tables:
    """Arrays with a row for each node, in heap order, and a column for each tree, class after class in each round."""
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    features, thresholds = np.zeros((SPLITS, len(trees)), np.int16), np.zeros((SPLITS, len(trees)), np.float32)
    leaves = np.zeros((SPLITS + 1, len(trees)), np.float16)
    for number, tree in enumerate(trees):
        # XGBoost keeps a leaf's value where a split's threshold would be. An early leaf becomes both its own children.
        nodes, values = [0], tree["split_conditions"]
        for place in range(SPLITS):
            node = nodes[place]
            children = tree["left_children"][node], tree["right_children"][node]
            nodes += children if children[0] >= 0 else (node, node)
            features[place, number], thresholds[place, number] = columns[tree["split_indices"][node]], values[node]
        leaves[:, number] = [values[node] for node in nodes[SPLITS:]]
    return {"features": features, "thresholds": thresholds - np.float32(MARGIN), "leaves": leaves}


def forest_logits(features: tf.Tensor, forest: Mapping[str, NDArray[Any]], classes: int) -> tf.Tensor:
    """Each tumour's logits from a forest that `compiled` gave. Every node is tested for every tumour."""
    by_column = tf.transpose(features)

    def value(place: int) -> tf.Tensor:
        if place >= SPLITS:
            return tf.cast(forest["leaves"][place - SPLITS][:, None], tf.float32)
        tested = tf.gather(by_column, tf.cast(forest["features"][place], tf.int32))
        return tf.where(tested < forest["thresholds"][place][:, None], value(2 * place + 1), value(2 * place + 2))

    rounds = forest["leaves"].shape[1] // classes
    return tf.transpose(tf.reduce_sum(tf.reshape(value(0), (rounds, classes, tf.shape(features)[0])), 0))


def blended(logits: tf.Tensor, fed: Batch, inputs: Sequence[Measurement], tables: Tables, share: float) -> tf.Tensor:
    """Each tumour's logits, moved towards those of its forest.

    Args:
        logits: the network's.
        fed: the tumours' features.
        inputs: the model's, in the order of its views.
        tables: hold the forests.
        share: the trees' share of the blend.
    """
    for number, sources in enumerate(FORESTS):
        if f"forest{number}_leaves" in tables:
            forest = {name: tables[f"forest{number}_{name}"] for name in ("features", "thresholds", "leaves")}
            rows = tf.where(tf.reduce_all([_has(fed, source) == (source in sources) for source in FORESTS[0]], 0))
            theirs = tf.concat([tf.gather_nd(block, rows) for block in _blocks(fed, inputs, sources)], 1)
            change = forest_logits(theirs, forest, logits.shape[1]) - tf.gather_nd(logits, rows)
            logits = tf.tensor_scatter_nd_add(logits, rows, share * change)
    return logits
