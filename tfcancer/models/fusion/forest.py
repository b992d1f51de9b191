"""Boosted trees beside the network, compiled into tensor operations. They err differently, so the blend beats both.

XGBoost grows them, and only in training: an export holds plain arrays. Every tree is filled out to the same depth.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tfcancer.backend import tf
from tfcancer.errors import UserError
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.network import blocks_of
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

DEPTH = 3
SPLITS = 2**DEPTH - 1
PARAMETERS = {
    "objective": "multi:softprob",
    "max_depth": DEPTH,
    "eta": 0.3,
    "max_bin": 8,
    "colsample_bytree": 0.2,
    "subsample": 0.7,
    "reg_lambda": 5,
    "max_delta_step": 1.5,
}
# A forest is grown on the tumours that have each of these sets of inputs. It also reads FURTHER_INPUTS.
FORESTS = (("mutations", "segments"), ("mutations",), ("segments",))
FURTHER_INPUTS = ("gene_calls", "rearrangements", "spectrum")
# A column is offered to the trees if it is set in this many rows.
FEWEST_ROWS = 15
MOST_ROWS = 60_000
# Trees learn a rare class worse than the network does. A class with this many rows gets half their share.
HALF_TRUSTED_ROWS = 300
# Thresholds are values that occur in the data. Lowered a little, no rounding error can decide a split.
MARGIN = 1e-4


class _Examples(NamedTuple):
    features: sparse.csr_array
    labels: NDArray[np.int32]
    study_priors: NDArray[np.float32]


def require_xgboost() -> Any:
    try:
        import xgboost
    except ImportError as error:
        raise UserError('boosting_rounds needs XGBoost. In the checkout, run: pip install ".[trees]"') from error
    return xgboost


def grow_forests(
    batches: Iterable[Batch], inputs: Sequence[Measurement], class_weights: NDArray[Any], rounds: int
) -> Tables:
    """Grow each of FORESTS that any tumour has the inputs for, and return them as tables.

    Args:
        batches: the training tumours' features.
        inputs: the model's, in the order of its views.
        class_weights: each outcome's weight.
        rounds: of boosting. Each adds a tree for every outcome.
    """
    examples: dict[int, list[_Examples]] = {number: [] for number in range(len(FORESTS))}
    for fed in batches:
        for number, parts in examples.items():
            rows = np.flatnonzero(_has_all(fed, inputs, FORESTS[number]) & (fed["label"] < len(class_weights)))
            if len(rows) and sum(len(part.labels) for part in parts) < MOST_ROWS:
                features = sparse.csr_array(_features(fed, inputs, FORESTS[number], rows).numpy())
                parts.append(_Examples(features, fed["label"].numpy()[rows], fed["study_prior"].numpy()[rows]))
    return {
        f"forest{number}_{name}": table
        for number, parts in examples.items()
        if parts
        for name, table in _grown(parts, class_weights, rounds).items()
    }


def _grown(parts: Sequence[_Examples], class_weights: NDArray[Any], rounds: int) -> Tables:
    xgboost, outcomes = require_xgboost(), len(class_weights)
    features, labels = sparse.vstack([part.features for part in parts]), np.concatenate([part.labels for part in parts])
    columns = np.flatnonzero(np.bincount(features.indices) >= FEWEST_ROWS)
    if not len(columns):
        return {}
    # The trees start from the outcomes' frequencies, and so spend no rounds on learning them.
    counts = np.bincount(labels, minlength=outcomes)
    start = np.log((counts + 1) * class_weights)
    start -= start.mean()
    margins = start + np.concatenate([part.study_priors for part in parts])
    options = {"weight": class_weights[labels], "base_margin": margins, "max_bin": PARAMETERS["max_bin"]}
    data = xgboost.QuantileDMatrix(features[:, columns], labels, **options)
    forest = compiled(xgboost.train(PARAMETERS | {"num_class": outcomes}, data, rounds), columns)
    forest["leaves"][:, :outcomes] += start.astype(np.float16)
    return forest | {"trust": (counts / (counts + HALF_TRUSTED_ROWS)).astype(np.float32)}


def _has_all(fed: Batch, inputs: Sequence[Measurement], names: Sequence[str]) -> tf.Tensor:
    """Which tumours show every one of these inputs in their first view."""
    return tf.linalg.matvec(fed["views"][:, 0], [float(one.name in names) for one in inputs]) == len(names)


def _features(fed: Batch, inputs: Sequence[Measurement], names: Sequence[str], rows: Any) -> tf.Tensor:
    """Some tumours' features of these inputs and of FURTHER_INPUTS, with zeros for any that the first view hides."""
    shown, blocks = tf.gather(fed["views"][:, 0], rows), []
    for place, one in enumerate(inputs):
        if one.name in (*names, *FURTHER_INPUTS):
            own = [values for _, values in sorted(one.evidence(blocks_of(one, fed)).items())]
            blocks += [shown[:, place, None], tf.gather(tf.concat(own, 1), rows) * shown[:, place, None]]
    return tf.concat(blocks, 1)


def compiled(booster: Any, columns: NDArray[Any]) -> Tables:
    """Arrays with a row for each node, in heap order, and a column for each tree, class after class in each round.

    XGBoost takes the zeros of a sparse matrix for missing, and each node says which way they go. So a node's
    `features` is twice its place in `columns`, plus 1 if zeros go right.
    """
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    features, thresholds = np.zeros((SPLITS, len(trees)), np.int32), np.zeros((SPLITS, len(trees)), np.float32)
    leaves = np.zeros((SPLITS + 1, len(trees)), np.float16)
    for number, tree in enumerate(trees):
        # XGBoost keeps a leaf's value where a split's threshold would be. An early leaf becomes both its own children.
        nodes, values = [0], tree["split_conditions"]
        for place in range(SPLITS):
            node = nodes[place]
            children = tree["left_children"][node], tree["right_children"][node]
            nodes += children if children[0] >= 0 else (node, node)
            features[place, number] = 2 * tree["split_indices"][node] + (not tree["default_left"][node])
            thresholds[place, number] = values[node]
        leaves[:, number] = [values[node] for node in nodes[SPLITS:]]
    used, places = np.unique(features // 2, return_inverse=True)
    return {
        "columns": columns[used].astype(np.int32),
        "features": (2 * places.reshape(features.shape) + features % 2).astype(np.int32),
        "thresholds": thresholds - np.float32(MARGIN),
        "leaves": leaves,
    }


def forest_logits(features: tf.Tensor, forest: Mapping[str, NDArray[Any]], classes: int) -> tf.Tensor:
    """Each tumour's logits from a forest that `compiled` gave. Every node is tested for every tumour."""
    count, used = tf.shape(features)[0], tf.gather(tf.transpose(features), forest["columns"])
    both_ways = tf.stack([tf.where(used == 0, end, used) for end in (-np.inf, np.inf)], 1)
    by_column = tf.reshape(both_ways, (2 * len(forest["columns"]), count))

    def value(place: int) -> tf.Tensor:
        if place >= SPLITS:
            return tf.cast(forest["leaves"][place - SPLITS][:, None], tf.float32)
        tested = tf.gather(by_column, forest["features"][place])
        return tf.where(tested < forest["thresholds"][place][:, None], value(2 * place + 1), value(2 * place + 2))

    rounds = forest["leaves"].shape[1] // classes
    return tf.transpose(tf.reduce_sum(tf.reshape(value(0), (rounds, classes, count)), 0))


def blended(logits: tf.Tensor, fed: Batch, inputs: Sequence[Measurement], tables: Tables, share: float) -> tf.Tensor:
    """Each tumour's logits, moved towards those of the first forest whose inputs it has.

    Args:
        logits: the network's.
        fed: the tumours' features.
        inputs: the model's, in the order of its views.
        tables: hold the forests.
        share: the trees' share of the blend, for a common class.
    """
    # The trees know nothing of a whole genome's density, and would only dilute it.
    waiting = ~_has_all(fed, inputs, ["density"])
    for number, names in enumerate(FORESTS):
        has_inputs = _has_all(fed, inputs, names)
        rows, waiting = tf.where(waiting & has_inputs), waiting & ~has_inputs
        prefix = f"forest{number}_"
        if forest := {name.removeprefix(prefix): table for name, table in tables.items() if name.startswith(prefix)}:
            theirs = forest_logits(_features(fed, inputs, names, rows[:, 0]), forest, logits.shape[1])
            change = tf.nn.log_softmax(theirs) - tf.nn.log_softmax(tf.gather_nd(logits, rows))
            logits = tf.tensor_scatter_nd_add(logits, rows, share * forest["trust"] * change)
    return logits
