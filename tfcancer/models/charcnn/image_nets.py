"""AlexNet and the ResNets in one dimension, with which the character CNN's paper compares it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pydantic import Field as Setting
from pydantic import PositiveFloat

from tfcancer.backend import keras
from tfcancer.models.charcnn.network import classifier, normalised_convolution, presence, shortcut_block
from tfcancer.models.charcnn.packing import Pack, RowConvolution, Unpack
from tfcancer.models.sentences import PAPER_SCHEDULE, OneHot, SentenceFamily, SentenceSettings
from tfcancer.models.settings import Settings, Share
from tfcancer.storage.formats import Tables

layers, ops = keras.layers, keras.ops


class ImageNetSettings(SentenceSettings):
    width: PositiveFloat = Setting(
        default=0.375, description="Multiplies every layer's channels; 1 is the published network."
    )
    dropout: Share = Setting(default=0.2, description="Before each dense layer.")


class ImageNet(SentenceFamily):
    """Sentences differ in length, so the last feature map is averaged over the sentence before the dense layers."""

    presets: ClassVar[Mapping[str, Settings]] = {
        "default": ImageNetSettings(epochs=24, batch_size=32, learning_rate=2e-3, weight_decay=0.05),
        "paper": ImageNetSettings(width=1).changed(PAPER_SCHEDULE),
    }
    hidden: ClassVar[tuple[int, ...]] = ()

    def __init__(self, settings: ImageNetSettings, tables: Tables, classes: Sequence[str]) -> None:
        super().__init__(settings, tables, classes)
        codes = keras.Input((None,), dtype="int32", name="codes")
        packed = Pack(name="pack")(codes)
        x, present = Unpack(name="unpack")(self.convolutions(OneHot(name="one_hot")(packed), presence(packed)), codes)
        length = ops.maximum(ops.sum(ops.cast(present, "float32"), 1), 1)
        x = ops.sum(ops.cast(x, "float32"), 1) / length
        logits = classifier(x, [self.scaled(units) for units in self.hidden], settings.dropout, len(classes))
        self.network = keras.Model({"codes": codes}, logits, name=type(self).__name__.lower())

    def scaled(self, channels: int) -> int:
        return max(1, round(channels * self.settings.width))

    @abstractmethod
    def convolutions(self, x: Any, present: Any) -> Any:
        """The last feature map, with zeros between the sentences."""


def pooled(x: Any, present: Any) -> tuple[Any, Any]:
    """Max pooling that halves the length, of a feature map and of its `presence`."""
    return layers.MaxPool1D(3, 2, "same")(x) * present[:, ::2], present[:, ::2]


class AlexNet(ImageNet):
    hidden = (4096, 4096)
    # Each convolution's channels, size and stride, and whether pooling follows.
    stages = ((96, 11, 4, True), (256, 5, 1, True), (384, 3, 1, False), (384, 3, 1, False), (256, 3, 1, True))

    def convolutions(self, x: Any, present: Any) -> Any:
        for number, (channels, size, stride, pools) in enumerate(self.stages, 1):
            present = present[:, ::stride]
            options = {"activation": "relu", "kernel_initializer": "he_normal", "name": f"conv{number}"}
            x = RowConvolution(self.scaled(channels), size, stride, **options)(x) * present
            x, present = pooled(x, present) if pools else (x, present)
        return x


class ResNet18(ImageNet):
    blocks: ClassVar[tuple[int, ...]] = (2, 2, 2, 2)

    def convolutions(self, x: Any, present: Any) -> Any:
        present = present[:, ::2]
        x, present = pooled(ops.relu(normalised_convolution(x, self.scaled(64), 7, "stem", 2)) * present, present)
        for stage, blocks in enumerate(self.blocks):
            for block in range(blocks):
                stride = 2 if stage and not block else 1
                present = present[:, ::stride]
                x = shortcut_block(x, present, self.scaled(64 << stage), f"stage{stage + 1}_block{block + 1}", stride)
        return x


class ResNet34(ResNet18):
    blocks = (3, 4, 6, 3)
