"""The fusion network: a branch for mutations, one for copy number, and a head that reads either or both."""

from collections.abc import Mapping
from typing import Any

from tfcancer.backend import keras
from tfcancer.models.family import PER_CLASS
from tfcancer.models.fusion.features import AgeFeatures, MutationFeatures, ProfileFeatures
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.storage.formats import Tables

layers, ops = keras.layers, keras.ops

# The head answers once for each view. Training all three on every tumour keeps either branch from idling behind the
# other, and costs little because the branches run once.
VIEWS = BOTH, MUTATIONS_ALONE, PROFILE_ALONE = range(3)
# Sex and age have few weights, which must grow large. Scaling their inputs lets them do so in a short run.
SEX_GAIN, AGE_GAIN = 8.0, 3.0


def fusion_network(widths: Mapping[str, int], tables: Tables, outputs: int, settings: FusionSettings) -> keras.Model:
    """Outputs `genome` (tumours, members, views, classes), what `sex` and `age` add to any of those, and for each
    member the logit that the calls are `contaminated`; and the `features` that those were computed from."""
    inputs = {name: keras.Input((width,), name=name) for name, width in widths.items()}
    features = MutationFeatures(tables)(inputs) | ProfileFeatures(tables)(inputs)
    members = [_member(features, outputs, settings, f"m{number}") for number in range(settings.members)]
    genome, contaminated = zip(*members, strict=True)

    def offset(name: str, x: Any) -> Any:
        options = {"use_bias": False, "kernel_initializer": "zeros", "dtype": "float32"}
        return layers.Dense(outputs, name=f"{name}_{PER_CLASS}", **options)(x)

    results = {"genome": ops.stack(genome, 1), "contaminated": ops.concatenate(contaminated, 1)}
    results["sex"] = offset("sex", inputs["sex"] * SEX_GAIN)
    results["age"] = offset("age", AgeFeatures()(inputs["age"]) * AGE_GAIN)
    return keras.Model(inputs, results | {"features": features}, name="fusion")


def _member(inputs: Mapping[str, Any], outputs: int, settings: FusionSettings, name: str) -> tuple[Any, Any]:
    def hidden(x: Any, width: int, dropout: float, part: str) -> Any:
        x = layers.Dense(width, use_bias=False, name=f"{name}_{part}")(x)
        x = layers.BatchNormalization(momentum=0.9, name=f"{name}_{part}_norm")(x)
        return layers.Dropout(dropout)(layers.Activation("silu")(x))

    def branch(sparse: list[Any], dense: list[Any], part: str) -> Any:
        x = layers.Concatenate()([*(layers.Dropout(settings.input_dropout)(one) for one in sparse), *dense])
        x = hidden(x, settings.width, settings.dropout, part)
        return x + hidden(x, settings.width, settings.dropout, f"{part}_second")

    summary = hidden(inputs["mutations"], 64, 0.2, "summary")
    mutations = branch([inputs["genes"]], [inputs["mutations"], summary], "mutations")
    profile = branch([inputs["bins"], inputs["focal"]], [inputs["profile"]], "profile")

    def shown(x: Any, views: tuple[int, int]) -> Any:
        """(tumours, views, width + 1): the branch and a 1 in the views that see it, and zeros in the other."""
        flagged = ops.concatenate([x, ops.ones_like(x[:, :1])], 1)
        return ops.stack([flagged if view in views else ops.zeros_like(flagged) for view in VIEWS], 1)

    joined = ops.concatenate([shown(mutations, (BOTH, MUTATIONS_ALONE)), shown(profile, (BOTH, PROFILE_ALONE))], 2)
    mixed = layers.Dropout(0.3)(layers.Dense(settings.width, activation="silu", name=f"{name}_head")(joined))
    logits = layers.Dense(outputs, dtype="float32", name=f"{name}_{PER_CLASS}")(ops.concatenate([joined, mixed], 2))
    screen = layers.Dense(64, activation="silu", name=f"{name}_screen")(inputs["callset"])
    return logits, layers.Dense(1, dtype="float32", name=f"{name}_contaminated")(screen)
