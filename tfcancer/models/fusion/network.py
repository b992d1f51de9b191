"""The fusion network: a branch for each input, and a head that reads any subset of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from tfcancer.backend import keras
from tfcancer.models.family import PER_CLASS
from tfcancer.models.fusion.inputs.base import Detail, Input, Measurement
from tfcancer.models.fusion.layers import Blocks, Member, ToSparse
from tfcancer.models.fusion.settings import FusionSettings

layers, ops = keras.layers, keras.ops

HEAD_DROPOUT = 0.3


def fusion_network(
    inputs: Sequence[Input],
    shapes: Mapping[str, tuple[int, ...]],
    outcomes: int,
    settings: FusionSettings,
    storage: str = "float32",
) -> keras.Model:
    """Build the ensemble.

    Args:
        inputs: the model's inputs.
        shapes: of each block of features, named `<input>.<block>`, and of `views`.
        outcomes: the number of classes, with one more for OTHER.
        settings: the widths, the dropout and the number of members.
        storage: the type of the large kernels.

    Returns:
        A model with the outputs `logits` (tumours, members, views, outcomes) and `embedding`. What each patient detail
        adds to the logits, and the logit of each quality flag, are outputs under their own names.
    """
    fed = {name: keras.Input(shape, name=name) for name, shape in shapes.items()}
    blocks = {one.name: blocks_of(one, fed) for one in inputs}
    measurements = [one for one in inputs if isinstance(one, Measurement)]
    for measurement in measurements:
        own = blocks[measurement.name]
        own |= {name: ToSparse()(own[name]) for name in measurement.sparse_blocks if name in own}
    members = [Member(number, settings, storage) for number in range(settings.members)]

    heads = []
    for member in members:
        branches = {one.name: one.branch(one.evidence(blocks[one.name]), member) for one in measurements}
        heads.append(_head(branches, fed["views"], outcomes, member))
    outputs = {"logits": ops.cast(ops.stack([logits for logits, _ in heads], 1), "float32"), "embedding": heads[0][1]}
    for one in inputs:
        if isinstance(one, Measurement):
            outputs |= one.quality_flags(blocks[one.name], members[0])
        elif isinstance(one, Detail):
            for block, values in blocks[one.name].items():
                options = {"use_bias": False, "kernel_initializer": "zeros", "dtype": "float32"}
                added = layers.Dense(outcomes, name=f"{block}_{PER_CLASS}", **options)(values)
                outputs[one.name] = outputs[one.name] + added if one.name in outputs else added
    return keras.Model(fed, outputs, name="fusion")


def blocks_of(one: Input, fed: Blocks) -> dict[str, Any]:
    """An input's own blocks, by their short names."""
    return {name.partition(".")[2]: values for name, values in fed.items() if name.startswith(f"{one.name}.")}


def _head(branches: Blocks, views: Any, outcomes: int, member: Member) -> tuple[Any, Any]:
    """The logits in each view, and the hidden layer in the first. The branches run once, so a view costs little."""
    # The column of ones tells the head that the input is present.
    shown = {name: ops.concatenate([x, ops.ones_like(x[:, :1])], 1) for name, x in branches.items()}
    hidden = layers.Activation("silu")(member.dense(member.settings.width, "head")(shown, views=views))
    direct = member.dense(outcomes, PER_CLASS)(shown, views=views)
    mixed = layers.Dense(outcomes, use_bias=False, name=f"m{member.number}_mixed_{PER_CLASS}")
    return direct + mixed(layers.Dropout(HEAD_DROPOUT)(hidden)), hidden[:, 0]
