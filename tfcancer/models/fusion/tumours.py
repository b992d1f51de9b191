"""An encoded batch in the form that shifts and tallies work on, with the look-ups that both need."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import keras, tf
from tfcancer.genome.chromosomes import STRIDE
from tfcancer.genome.panels import panel_genes
from tfcancer.models.fusion.encoding import Variants
from tfcancer.shards.schema import Batch, owners
from tfcancer.storage.formats import Tables

# A flatter profile than this is noise, and is not scaled up further.
LEAST_SPREAD = 0.08


@dataclass
class Tumours:
    """The fields of `encoded_schema`. `contaminated` marks tumours whose calls a shift has swamped."""

    variants: Variants
    covered: Any
    share: Any
    assay: Any
    spectrum: Any
    bins: Any
    focal: Any
    has_profile: Any
    sex: Any
    age: Any
    contaminated: Any

    @classmethod
    def of(cls, batch: Batch) -> "Tumours":
        variants = Variants(owners(batch["variant_count"]), *tf.unstack(batch["variants"], axis=1))
        plain = {name: batch[name] for name in ("covered", "share", "assay", "spectrum", "bins", "focal", "sex", "age")}
        return cls(variants, has_profile=batch["has_profile"] > 0, contaminated=tf.zeros_like(batch["age"]), **plain)

    @property
    def count(self) -> tf.Tensor:
        return tf.size(self.assay)

    def each_variant(self, values: Any) -> tf.Tensor:
        """A value for each tumour, as a value for each variant."""
        return tf.gather(values, self.variants.owner)


def as_float(values: Any) -> tf.Tensor:
    return tf.cast(values, tf.float32)


def key_places(tables: Tables) -> NDArray[np.int32]:
    """Each gene's place among the key genes. Every other gene has the place after the last."""
    places = np.full(len(tables["gene_symbols"]), len(tables["key_genes"]), np.int32)
    places[tables["key_genes"]] = np.arange(len(tables["key_genes"]))
    return places


def in_impact(tables: Tables) -> NDArray[np.bool_]:
    """For each gene, whether it is one of IMPACT410's, which stand for cancer genes at large."""
    return np.isin(tables["gene_symbols"], panel_genes("IMPACT410"))


def driver_weights(tables: Tables) -> NDArray[np.float32]:
    """From 0 for a gene hit by chance alone to 1 for one clearly enriched in some class."""
    scores = tables["gene_scores"]
    return np.asarray(scores**2 / (scores**2 + 100), np.float32)


def arm_numbers(tables: Tables) -> NDArray[np.int32]:
    return np.unique(tables["bin_arms"], return_inverse=True)[1].astype(np.int32)


def chromosomes(loci: NDArray[np.int64]) -> NDArray[np.int32]:
    return (loci // STRIDE).astype(np.int32)


def spread(bins: Any) -> Any:
    """How far a profile strays from its level. Dividing by it removes purity and the platform's compression."""
    ops = keras.ops
    return ops.sqrt(ops.mean(ops.minimum(ops.square(bins), 1), 1, keepdims=True))
