"""DeepCNA: CNNs over each gene's copy number, with a further channel for each Hi-C map."""

from collections.abc import Mapping, Sequence
from math import asinh, prod
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field as Setting
from pydantic import NonNegativeFloat, PositiveFloat

from tfcancer.backend import keras, tf
from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.genome import genes as annotation
from tfcancer.genome.chromosomes import STRIDE, Y
from tfcancer.genome.contacts import ContactMap, neighbour_operator
from tfcancer.models.copy_number import gene_copies
from tfcancer.models.family import PER_CLASS, Family, Kind
from tfcancer.models.random import RandomGenerator
from tfcancer.models.settings import Settings, Share
from tfcancer.shards.schema import Batch, Field, Schema
from tfcancer.storage.formats import Tables

# A tumour's median copy number is taken over one gene in this many, which is quicker and as good.
MEDIAN_GENE_STEP = 16
# A flatter profile than this is noise, and is not scaled up further.
LEAST_SPREAD = 0.08


class DeepCnaSettings(Settings):
    width: PositiveFloat = Setting(
        default=1, description="Multiplies every layer's channels; 1 is the paper's network."
    )
    dropout: Share = Setting(default=0.5, description="After the last hidden layer.")
    standardise: bool = Setting(
        default=True, description="Centre each tumour on its median and scale it by its spread, as the paper does not."
    )
    swapped_share: Share = Setting(
        default=0, description="In training, the share of the genome taken from another tumour of the same type."
    )
    compression: NonNegativeFloat = Setting(
        default=0, description="With `standardise`, flatten large changes as asinh does, from 1 over this upwards."
    )


class DeepCna2DSettings(DeepCnaSettings):
    tiled: bool = Setting(
        default=False, description="Fill the image with genes in squares of 16 by 16, and not row by row."
    )


DEFAULT = DeepCnaSettings(epochs=10, learning_rate=7e-4, weight_decay=0.05, label_smoothing=0.1, swapped_share=0.25)
PAPER = DeepCnaSettings(
    steps=20_000,
    batch_size=200,
    learning_rate=1e-3,
    optimizer="sgd",
    schedule="quarters",
    weight_decay=0.002,
    standardise=False,
)


def usual_copies(copies: tf.Tensor) -> tf.Tensor:
    """Each tumour's median copy number, and at least 1, as a column. Of two middle values, the higher."""
    some = copies[:, ::MEDIAN_GENE_STEP]
    # `copy_number.median` gives the same, but its operation has no GPU kernel.
    upper_half = tf.math.top_k(some, (some.shape[1] + 1) // 2, sorted=False).values
    return tf.maximum(tf.reduce_min(upper_half, 1, keepdims=True), 1)


class Standardise(keras.layers.Layer):
    """Removes ploidy and amplitude, which differ more within a type than between types.

    With `compression`, a focal amplification no longer drowns out the single gains and losses around it.
    """

    def __init__(self, compression: float, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.compression = compression

    def call(self, copies: tf.Tensor) -> tf.Tensor:
        change = copies / usual_copies(copies) - 1
        change /= tf.maximum(tf.sqrt(tf.reduce_mean(tf.minimum(change**2, 1), 1, keepdims=True)), LEAST_SPREAD)
        return tf.asinh(self.compression * change) / asinh(self.compression) if self.compression else change


class HiCChannels(keras.layers.Layer):
    """Each gene's copy number, then its average over the gene's neighbours in each map."""

    def __init__(self, tables: Tables, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.bins = tf.constant(tables["hic_bins"])
        if len(tables["hic_bins"]):
            self.bin_count = int(tables["hic_rows"].max()) + 1
            self.places = tf.constant(np.stack([tables["hic_rows"], tables["hic_columns"]], 1))
            self.contacts = tf.constant(tables["hic_weights"])

    def call(self, copies: tf.Tensor) -> tf.Tensor:
        maps = self.bins.shape[0]
        if not maps:
            return copies[..., None]
        by_gene = tf.transpose(copies)
        sums = tf.add_n([tf.math.unsorted_segment_sum(by_gene, bins, self.bin_count) for bins in tf.unstack(self.bins)])
        shape = tf.constant([self.bin_count] * 2, tf.int64)
        # The product is ten times as fast in compressed rows as with a plain SparseTensor.
        operator = tf.raw_ops.SparseTensorToCSRSparseMatrix(
            indices=tf.cast(self.places, tf.int64), values=self.contacts, dense_shape=shape
        )
        means = tf.ensure_shape(tf.raw_ops.SparseMatrixMatMul(a=operator, b=sums), (self.bin_count, None))
        channels = tf.transpose(tf.gather(means, tf.transpose(self.bins)), (2, 0, 1))
        return tf.concat([copies[..., None], channels], -1)


class DeepCna(Family[DeepCnaSettings]):
    """The network, in one or two dimensions. Its input `copies` is each gene's copy number, in genome order."""

    needs = "copy number"
    kinds = (Kind("copy number", inputs=("segments",)),)
    takes_maps = True
    client_tables = ("gene_loci",)

    # From the paper's Tables 1 and 2: the shape that genes are laid out in, the pooling size, each convolution's
    # channels, and the dense layers' units.
    image: ClassVar[tuple[int, ...]]
    pool: ClassVar[int]
    channels: ClassVar[tuple[int, ...]]
    hidden: ClassVar[int]

    def __init__(self, settings: DeepCnaSettings, tables: Tables, classes: Sequence[str]) -> None:
        super().__init__(settings, tables, classes)
        layers, genes = keras.layers, len(tables["gene_loci"])
        self._require_fit(genes)
        flat = len(self.image) == 1
        convolution, pooling = (layers.Conv1D, layers.MaxPool1D) if flat else (layers.Conv2D, layers.MaxPool2D)
        *widths, hidden = (max(1, round(width * settings.width)) for width in (*self.channels, self.hidden))

        copies = keras.Input((genes,), name="copies")
        x = Standardise(settings.compression, name="standardise")(copies) if settings.standardise else copies
        x = HiCChannels(tables, name="hic")(x)
        x = layers.ZeroPadding1D((0, prod(self.image) - genes), name="padding", dtype="float32")(x)
        x = layers.Reshape((*self.image, x.shape[-1]), name="image", dtype="float32")(self.arranged(x))
        for number, width in enumerate(widths, 1):
            x = convolution(width, 3, padding="same", name=f"conv{number}_filters")(x)
            # Pooling before the ReLU computes what the paper's order does, with less work.
            x = layers.ReLU(name=f"conv{number}")(pooling(self.pool, name=f"conv{number}_pool")(x))
        # The last convolution spans its whole input, which makes it a dense layer.
        x = layers.Dense(hidden, activation="relu", name=f"conv{len(widths) + 1}")(layers.Flatten()(x))
        x = layers.Dense(hidden, activation="relu", name=f"fc{len(widths) + 2}")(x)
        x = layers.Dropout(settings.dropout, name="dropout")(x)
        logits = layers.Dense(len(classes), dtype="float32", name=f"fc{len(widths) + 3}_{PER_CLASS}")(x)
        self.network = keras.Model({"copies": copies}, logits, name=f"deepcna_{len(self.image)}d")

    def arranged(self, genes: Any) -> Any:
        """The padded genes, in the order in which they fill the image."""
        return genes

    def feed(self, batch: Batch, random: RandomGenerator | None = None) -> Batch:
        copies = batch["copies"]
        if random is None or not self.settings.swapped_share:
            return {"copies": copies}
        count, level = tf.shape(copies)[0], usual_copies(copies)
        mate = random.mates(batch["label"])
        swapped = random.chance(2 * self.settings.swapped_share * random.uniform(count, 1), count, Y + 1)
        theirs = tf.gather(copies, mate) * (level / tf.gather(level, mate))
        return {"copies": tf.where(tf.gather(swapped, self.tables["gene_loci"] // STRIDE, axis=1), theirs, copies)}

    @classmethod
    def _require_fit(cls, genes: int) -> None:
        if genes > prod(cls.image):
            raise UserError(f"--genes has {genes:,} genes, and this network holds {prod(cls.image):,}. Give fewer.")

    @classmethod
    def reference(cls, genes: pd.DataFrame | None, maps: Sequence[ContactMap]) -> Tables:
        genes = annotation.genes() if genes is None else genes
        cls._require_fit(len(genes))
        loci = np.sort(annotation.middles(genes))
        return {"gene_loci": loci} | neighbour_operator(maps, loci)

    @classmethod
    def schema(cls, tables: Tables) -> Schema:
        return {"copies": Field("float32", (len(tables["gene_loci"]),), packed="float16")}

    @classmethod
    def usable(cls, cohort: Cohort, inputs: Sequence[str] = ()) -> NDArray[np.bool_]:
        return cohort.segment_counts > 0

    @classmethod
    def records(cls, cohort: Cohort, tables: Tables, inputs: Sequence[str] = ()) -> Batch:
        return {"copies": gene_copies(cohort, tables["gene_loci"])}


class DeepCna1D(DeepCna):
    image, pool, channels, hidden = (32_768,), 4, (32, 64, 128, 256, 512), 4096
    presets: ClassVar[Mapping[str, Settings]] = {
        "default": DEFAULT.changed({"epochs": 7, "learning_rate": 3e-4}),
        "paper": PAPER,
    }


class DeepCna2D(DeepCna):
    image, pool, channels, hidden = (176, 176), 2, (32, 64, 128, 256), 1024
    presets: ClassVar[Mapping[str, Settings]] = {
        "default": DeepCna2DSettings(**DEFAULT.model_dump()).changed(
            {"tiled": True, "compression": 3, "weight_decay": 0.5}
        ),
        "paper": DeepCna2DSettings(**PAPER.model_dump()),
    }
    settings: DeepCna2DSettings

    def arranged(self, genes: Any) -> Any:
        """Pooling ends with one value for each square, which row by row holds scraps of 16 distant regions."""
        if not self.settings.tiled:
            return genes
        side = self.pool ** len(self.channels)
        across = self.image[0] // side
        squares = keras.layers.Reshape((across, across, side, -1), name="squares", dtype="float32")(genes)
        return keras.layers.Permute((1, 3, 2, 4), name="tiled", dtype="float32")(squares)
