"""The character CNN over mutation sentences. Its paper names the parts; their sizes are VDCNN's (Conneau 2017)."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import pandas as pd
from pydantic import Field as Setting
from pydantic import NonNegativeFloat, PositiveInt

from tfcancer.backend import keras, tf
from tfcancer.models.charcnn import drivers
from tfcancer.models.charcnn.packing import PADDING, Pack, RowConvolution, Unpack
from tfcancer.models.charcnn.phrases import FIELDS, PHRASE_WIDTH, POSITION_MIDDLE, fixed_width_phrases, mutations_of
from tfcancer.models.family import PER_CLASS, Encoder, TrainingSet
from tfcancer.models.random import RandomGenerator
from tfcancer.models.sentences import PAPER_SCHEDULE, OneHot, SentenceFamily, SentenceSettings
from tfcancer.models.settings import Settings, Share
from tfcancer.shards.schema import Batch, Field, owners
from tfcancer.storage.formats import Tables

layers, ops = keras.layers, keras.ops

ENCODED = FIELDS | {"driver": Field("int32", group="mutation")}


class CharCnnSettings(SentenceSettings):
    widths: Annotated[tuple[PositiveInt, ...], Setting(min_length=1, max_length=5)] = Setting(
        default=(24, 48, 96, 128), description="Each block's channels. The sentence is halved between blocks."
    )
    k: Annotated[int, Setting(ge=1, le=16)] = Setting(
        default=8, description="Values kept by k-max pooling; 1 is plain max."
    )
    hidden: tuple[PositiveInt, ...] = Setting(default=(256,), description="The dense layers' units.")
    dropout: Share = Setting(default=0.2, description="Before each dense layer.")
    ranked: bool = Setting(
        default=False, description="K-max pooling gives its values from the highest down, not in the sentence's order."
    )
    driver_loss: NonNegativeFloat = Setting(
        default=0,
        description="The weight of a second task in training: naming each mutation's driver. Above 0, mutations are "
        "written at one width, and those in drivers have a `most_mutations` of their own.",
    )


class KMaxPooling(keras.layers.Layer):
    """Each channel's k highest values, ranked or in the order in which they stand. Padding is never among them."""

    def __init__(self, k: int, ranked: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.k, self.ranked = k, ranked

    def call(self, x: Any, present: Any) -> Any:
        rows = ops.transpose(x, (0, 2, 1))
        # Values follow a ReLU, so -1 ranks padding last. It holds zeros, should a sentence be shorter than k.
        scores = ops.stop_gradient(rows + ops.transpose(present, (0, 2, 1)) - 1)
        places = ops.top_k(ops.cast(scores, "float32"), self.k, sorted=True)[1]
        return ops.take_along_axis(rows, places if self.ranked else ops.sort(places, axis=-1), axis=-1)

    def compute_output_shape(self, x_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return (x_shape[0], x_shape[2], self.k)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "k": self.k, "ranked": self.ranked}


class AtPositions(keras.layers.Layer):
    """The features at each fixed-width phrase's position, from those of whole sentences at this `stride`."""

    def __init__(self, stride: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stride = stride

    def call(self, x: Any) -> Any:
        phrases = tf.shape(x)[1] * self.stride // PHRASE_WIDTH
        return tf.gather(x, (tf.range(phrases) * PHRASE_WIDTH + POSITION_MIDDLE) // self.stride, axis=1)

    def compute_output_shape(self, x_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return x_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "stride": self.stride}


def first_weights() -> dict[str, Any]:
    """A layer's option for PyTorch's first weights, as in the paper. Keras' are larger, and learn more slowly."""
    return {"kernel_initializer": keras.initializers.VarianceScaling(1 / 3, "fan_in", "uniform")}


def presence(codes: Any) -> Any:
    """1 at each character and 0 in the padding. Multiplying by it makes padding look like the sentence's end."""
    dtype = keras.config.dtype_policy().compute_dtype
    return ops.expand_dims(ops.cast(ops.not_equal(codes, PADDING), dtype), -1)


def normalised_convolution(x: Any, width: int, size: int, name: str, strides: int = 1) -> Any:
    """A convolution with batch normalisation.

    Args:
        x: the feature map.
        width: the output's channels.
        size: of the kernel.
        name: the convolution's, which also starts that of the normalisation.
        strides: of the convolution.
    """
    x = RowConvolution(width, size, strides, use_bias=False, name=name, **first_weights())(x)
    return layers.BatchNormalization(momentum=0.9, name=f"{name}_norm")(x)


def shortcut_block(x: Any, present: Any, width: int, name: str, strides: int = 1) -> Any:
    """A residual block of two convolutions.

    Args:
        x: the feature map.
        present: what `presence` gives, at the length of the block's output.
        width: the output's channels.
        name: starts its layers' names.
        strides: of the first convolution.
    """
    same = x.shape[-1] == width and strides == 1
    # This is a strided convolution of size 1. Written as one, it crashes oneDNN on the packed row in bfloat16.
    projection = layers.Dense(width, use_bias=False, name=f"{name}_shortcut", **first_weights())
    shortcut = x if same else projection(x[:, ::strides])
    x = ops.relu(normalised_convolution(x, width, 3, f"{name}_first", strides)) * present
    x = normalised_convolution(x, width, 3, f"{name}_second")
    return layers.Multiply(name=name)([ops.relu(x + shortcut), present])


def classifier(x: Any, hidden: Sequence[int], dropout: float, classes: int) -> Any:
    """Dense layers with these `hidden` units, and then a logit for each class."""
    for number, units in enumerate(hidden, 1):
        x = layers.Dense(units, activation="relu", name=f"dense{number}", **first_weights())(layers.Dropout(dropout)(x))
    return layers.Dense(classes, dtype="float32", name=PER_CLASS, **first_weights())(layers.Dropout(dropout)(x))


class CharCnn(SentenceFamily):
    presets: ClassVar[Mapping[str, Settings]] = {
        "default": CharCnnSettings(
            epochs=24,
            batch_size=32,
            learning_rate=4e-3,
            weight_decay=0.1,
            label_smoothing=0.05,
            mutation_dropout=0.1,
            most_mutations=96,
            refit=True,
            ranked=True,
            driver_loss=5,
        ),
        "paper": CharCnnSettings(widths=(64, 128, 256, 512), hidden=(2048, 2048), dropout=0).changed(PAPER_SCHEDULE),
    }

    fine_tuning: ClassVar[Mapping[str, Any]] = {**SentenceFamily.fine_tuning, "refit": False}

    def __init__(self, settings: CharCnnSettings, tables: Tables, classes: Sequence[str]) -> None:
        super().__init__(settings, tables, classes)
        codes = keras.Input((None,), dtype="int32", name="codes")
        packed = Pack(name="pack")(codes)
        x, present = OneHot(name="one_hot")(packed), presence(packed)
        x = RowConvolution(settings.widths[0], 3, use_bias=False, name="characters", **first_weights())(x) * present
        for number, width in enumerate(settings.widths, 1):
            if number > 1:
                x, present = layers.MaxPool1D(2, name=f"pool{number - 1}")(x), present[:, ::2]
            x = shortcut_block(x, present, width, f"block{number}")
        features, present = Unpack(name="unpack")(x, codes)
        x = layers.Flatten()(KMaxPooling(settings.k, settings.ranked, name="k_max")(features, present))
        # Maxima are large and vary little, and the dense layers barely learn from them as they are.
        x = layers.BatchNormalization(momentum=0.9, name="k_max_norm")(x)
        outputs = {"logits": classifier(x, settings.hidden, settings.dropout, len(classes))}
        if settings.driver_loss:
            self.encoder = Encoder(ENCODED, self._encode)
            x = AtPositions(2 ** (len(settings.widths) - 1), name="positions")(features)
            count = drivers.driver_count(tables) + 1
            outputs["drivers"] = layers.Dense(count, dtype="float32", name="drivers", **first_weights())(x)
        self.network = keras.Model({"codes": codes}, outputs, name="charcnn")

    @classmethod
    def learn(cls, settings: CharCnnSettings, training: TrainingSet, inherited: Tables) -> Tables:
        is_wanted = settings.driver_loss and "driver_hotspots" not in inherited
        return inherited | (drivers.find_drivers(training) if is_wanted else {})

    @classmethod
    def known_drivers(cls, tables: Tables) -> pd.DataFrame | None:
        known = drivers.known_drivers(tables) if "driver_hotspots" in tables else ()
        return known if len(known) else None

    def _encode(self, records: Batch) -> Batch:
        mutations = mutations_of(records["sentence"])
        return mutations | {"driver": drivers.driver_numbers(self.tables, mutations)}

    def length(self, batch: Batch) -> tf.Tensor:
        return batch["mutation_count"] if "mutation_count" in batch else super().length(batch)

    def feed(self, batch: Batch, random: RandomGenerator | None = None) -> Batch:
        if not self.encoder:
            return super().feed(batch, random)
        owner, tumours = owners(batch["mutation_count"]), tf.size(batch["mutation_count"])
        is_driver = batch["driver"] > 0
        kept = self.kept(owner, tumours, is_driver, random) | self.kept(owner, tumours, ~is_driver, random)
        mutations, owner = {name: batch[name][kept] for name in ENCODED}, owner[kept]
        if random is not None:
            mutations = drivers.moved(self.tables, mutations, random)
        codes = self.codes(fixed_width_phrases(mutations), owner, tumours, random)
        named = tf.RaggedTensor.from_value_rowids(mutations["driver"], owner, tumours, validate=False)
        return {"codes": codes, "driver": named.to_tensor(PADDING, shape=tf.shape(codes) // [1, PHRASE_WIDTH])}

    def classifier(self) -> keras.Model:
        return keras.Model(self.network.input, self.network.output["logits"], name="charcnn_classifier")

    def answers(self, outputs: Any, fed: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        return super().answers(outputs["logits"], fed)

    def loss(self, outputs: Any, fed: Batch) -> tf.Tensor:
        loss = super().loss(outputs["logits"], fed)
        if not self.encoder:
            return loss
        # Padding gets a row of zeros, and so no loss. Each of the batch's mutations counts alike.
        truth = tf.one_hot(fed["driver"], outputs["drivers"].shape[-1])
        summed = -tf.reduce_sum(truth * tf.nn.log_softmax(outputs["drivers"]), (1, 2))
        return loss + self.settings.driver_loss * summed / tf.maximum(tf.reduce_mean(tf.reduce_sum(truth, (1, 2))), 1)

    def read(self, outputs: Any, fed: Batch) -> Batch:
        return super().read(outputs["logits"], fed)
