"""The character CNN over mutation sentences. Its paper names the parts; their sizes are VDCNN's (Conneau 2017)."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field as Setting
from pydantic import PositiveInt

from tfcancer.backend import keras
from tfcancer.models.charcnn.packing import PADDING, Pack, RowConvolution, Unpack
from tfcancer.models.family import PER_CLASS
from tfcancer.models.sentences import PAPER_SCHEDULE, OneHot, SentenceFamily, SentenceSettings
from tfcancer.models.settings import Settings, Share
from tfcancer.storage.formats import Tables

layers, ops = keras.layers, keras.ops


class CharCnnSettings(SentenceSettings):
    widths: Annotated[tuple[PositiveInt, ...], Setting(min_length=1, max_length=5)] = Setting(
        default=(24, 48, 96, 128), description="Each block's channels. The sentence is halved between blocks."
    )
    k: Annotated[int, Setting(ge=1, le=16)] = Setting(
        default=8, description="Values kept by k-max pooling; 1 is plain max."
    )
    hidden: tuple[PositiveInt, ...] = Setting(default=(256,), description="The dense layers' units.")
    dropout: Share = Setting(default=0.2, description="Before each dense layer.")


class KMaxPooling(keras.layers.Layer):
    """Each channel's k highest values, in the order in which they stand. Padding is never among them."""

    def __init__(self, k: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.k = k

    def call(self, x: Any, present: Any) -> Any:
        rows = ops.transpose(x, (0, 2, 1))
        # Values follow a ReLU, so -1 ranks padding last. It holds zeros, should a sentence be shorter than k.
        ranked = ops.stop_gradient(rows + ops.transpose(present, (0, 2, 1)) - 1)
        places = ops.sort(ops.top_k(ops.cast(ranked, "float32"), self.k, sorted=True)[1], axis=-1)
        return ops.take_along_axis(rows, places, axis=-1)

    def compute_output_shape(self, x_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return (x_shape[0], x_shape[2], self.k)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "k": self.k}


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
    x = RowConvolution(width, size, strides, use_bias=False, name=name)(x)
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
    shortcut = x if same else layers.Dense(width, use_bias=False, name=f"{name}_shortcut")(x[:, ::strides])
    x = ops.relu(normalised_convolution(x, width, 3, f"{name}_first", strides)) * present
    x = normalised_convolution(x, width, 3, f"{name}_second")
    return layers.Multiply(name=name)([ops.relu(x + shortcut), present])


def classifier(x: Any, hidden: Sequence[int], dropout: float, classes: int) -> Any:
    """Dense layers with these `hidden` units, and then a logit for each class."""
    for number, units in enumerate(hidden, 1):
        x = layers.Dense(units, activation="relu", name=f"dense{number}")(layers.Dropout(dropout)(x))
    return layers.Dense(classes, dtype="float32", name=PER_CLASS)(layers.Dropout(dropout)(x))


class CharCnn(SentenceFamily):
    presets: ClassVar[Mapping[str, Settings]] = {
        "default": CharCnnSettings(
            epochs=30, batch_size=32, learning_rate=4e-3, weight_decay=0.1, label_smoothing=0.05, mutation_dropout=0.1
        ),
        "paper": CharCnnSettings(widths=(64, 128, 256, 512), hidden=(2048, 2048), dropout=0).changed(PAPER_SCHEDULE),
    }

    def __init__(self, settings: CharCnnSettings, tables: Tables, classes: Sequence[str]) -> None:
        super().__init__(settings, tables, classes)
        codes = keras.Input((None,), dtype="int32", name="codes")
        packed = Pack(name="pack")(codes)
        x, present = OneHot(name="one_hot")(packed), presence(packed)
        x = RowConvolution(settings.widths[0], 3, use_bias=False, name="characters")(x) * present
        for number, width in enumerate(settings.widths, 1):
            if number > 1:
                x, present = layers.MaxPool1D(2, name=f"pool{number - 1}")(x), present[:, ::2]
            x = shortcut_block(x, present, width, f"block{number}")
        x = layers.Flatten()(KMaxPooling(settings.k, name="k_max")(*Unpack(name="unpack")(x, codes)))
        # Maxima are large and vary little, and the dense layers barely learn from them as they are.
        x = layers.BatchNormalization(momentum=0.9, name="k_max_norm")(x)
        logits = classifier(x, settings.hidden, settings.dropout, len(classes))
        self.network = keras.Model({"codes": codes}, logits, name="charcnn")
