"""The copy-number profile, from segments."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import neighbouring_places
from tfcancer.models.copy_number import log2_profile, median, segment_records
from tfcancer.models.family import TrainingSet
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.inputs.segments.augmentation import ProfileAugmentation
from tfcancer.models.fusion.inputs.segments.events import gains_and_losses
from tfcancer.models.fusion.inputs.segments.features import ProfileFeatures
from tfcancer.models.fusion.layers import Blocks, Member
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.territory import in_impact
from tfcancer.models.fusion.views import COPY_NUMBER
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_float, as_int, as_stored, dropped_out
from tfcancer.shards.schema import Batch, Field, Schema
from tfcancer.storage.formats import Tables

# A profile that covers less of the genome would pass for a quiet one, so it is used only where there is nothing else.
LEAST_PROFILE_SHARE = 0.25
# A gene is compared with the median of the bins up to this many on either side.
BACKGROUND_BINS = 3
# Focal genes are chosen from this many profiles, and lie at least this many bases apart.
PROFILES_FOR_FOCAL_GENES, FOCAL_GENE_SPACING = 2000, 1_000_000
# In choosing focal genes, a difference in log2 ratio counts from FOCAL_NOISE up to FOCAL_CAP.
FOCAL_NOISE, FOCAL_CAP = 0.15, 1.15
# A cancer gene's score is multiplied by this, so that it stands for its amplicon and a neighbour does not.
CANCER_GENE_PREFERENCE = 3
# A profile is flat if under FLAT_SHARE of its bins are beyond FLAT_LOG2, and no gene is beyond FLAT_FOCAL_LOG2.
FLAT_SHARE, FLAT_LOG2, FLAT_FOCAL_LOG2 = 0.008, 0.1, 0.8


class Segments(Measurement):
    """Encoded as a group `profile` of one item or none, so that tumours without segments cost nothing."""

    name, source, hidden_in_calibration = "segments", COPY_NUMBER, 0.4
    events = staticmethod(gains_and_losses)
    sparse_blocks = ("focal",)
    client_tables = ("focal_symbols",)
    fields: ClassVar[Schema] = {
        "segment_chromosome": Field("int32", group="segment"),
        "segment_start": Field("int32", group="segment"),
        "segment_end": Field("int32", group="segment"),
        "segment_value": Field("float32", group="segment"),
        "scale": Field("string"),
        "purity": Field("float32"),
    }

    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        super().__init__(tables, settings)
        self._augmentation, self._features = ProfileAugmentation(tables), ProfileFeatures(tables)

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        return segment_records(cohort)

    @classmethod
    def found_in(cls, cohort: Cohort) -> NDArray[np.bool_]:
        return cohort.segment_counts > 0

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        scores, profiles = np.zeros(len(tables["gene_middles"])), 0
        for batch in training.batches(cls.fields):
            focal = _bins_and_focal(only_profiled(batch)[1], tables["bin_loci"], tables["gene_middles"])[1]
            scores += tf.reduce_sum(tf.clip_by_value(tf.abs(focal), FOCAL_NOISE, FOCAL_CAP) - FOCAL_NOISE, 0).numpy()
            if (profiles := profiles + len(focal)) >= PROFILES_FOR_FOCAL_GENES:
                break
        if not profiles:
            return None
        scores *= np.where(in_impact(tables), CANCER_GENE_PREFERENCE, 1)
        genes = _spaced(scores, tables["gene_middles"], settings.focal_genes)
        return {"focal_genes": genes, "focal_symbols": tables["gene_symbols"][genes]}

    @property
    def encoded_fields(self) -> Schema:
        sizes = {"bins": len(self.tables["bin_loci"]), "focal": len(self.tables["focal_genes"])}
        return {name: Field("float32", (size,), "profile", packed="float16") for name, size in sizes.items()}

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        tables, (rows, profiled) = self.tables, only_profiled(records)
        bins, focal, share = _bins_and_focal(
            profiled, tables["bin_loci"], tables["gene_middles"][tables["focal_genes"]]
        )
        others = encoded.get("variant_count", 0) + records.get("call_count", 0) + records.get("rearrangement_count", 0)
        is_alone = tf.gather_nd(others + tf.zeros_like(records["segment_count"]), rows) == 0
        used = (share >= LEAST_PROFILE_SHARE) | ((share > 0) & is_alone)
        return {
            "bins": as_stored(tf.boolean_mask(bins, used)),
            "focal": as_stored(tf.boolean_mask(focal, used)),
            "profile_count": tf.scatter_nd(rows, as_int(used), tf.shape(records["segment_count"])),
        }

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:
        profile = tumours["bins"], tumours["focal"]
        if random.purpose == "training":
            labels = tf.boolean_mask(tumours["label"], tumours["profile_count"] > 0)
            profile = self._augmentation.swap_chromosomes(*profile, labels, random)
        if random.purpose != "plain":
            profile = self._augmentation.vary_platform(*profile, random)
        tumours["bins"], tumours["focal"] = profile

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        present, bins, focal = tumours["profile_count"] > 0, tumours["bins"], tumours["focal"]

        def for_all(values: Any) -> tf.Tensor:
            return tf.scatter_nd(as_int(tf.where(present)), values, (tf.size(present), *values.shape[1:]))

        blocks = self._features(bins, focal)
        blocks |= {name: dropped_out(blocks[name], self.settings.input_dropout, random) for name in ("bins", "focal")}
        has_broad_change = tf.reduce_mean(as_float(tf.abs(bins) > FLAT_LOG2), 1) >= FLAT_SHARE
        abnormal = for_all(as_int(has_broad_change | tf.reduce_any(tf.abs(focal) > FLAT_FOCAL_LOG2, 1))) > 0
        blocks = {name: for_all(values) for name, values in blocks.items()}
        return self.named(present, blocks) | self.findings(present, abnormal)

    def branch(self, blocks: Blocks, member: Member) -> Any:
        return member.large_branch(blocks, self.name)


def only_profiled(records: Batch) -> tuple[tf.Tensor, Batch]:
    """The rows of the tumours that have segments, as a column, and those tumours' records of them."""
    rows = as_int(tf.where(records["segment_count"] > 0))
    return rows, records | {name: tf.gather_nd(records[name], rows) for name in ("segment_count", "scale", "purity")}


def _bins_and_focal(records: Batch, bins: NDArray[np.int64], genes: NDArray[np.int64]) -> tuple[Any, Any, Any]:
    """Log2 ratios in the bins, each gene's difference from the bins around it, and the share of bins with data."""
    values, known = log2_profile(records, bins, genes)
    in_bins = values[:, : len(bins)]
    nearby, own = np.unique(neighbouring_places(bins, genes, BACKGROUND_BINS), axis=0, return_inverse=True)
    background = tf.gather(median(tf.gather(in_bins, nearby, axis=1))[..., 0], own.ravel(), axis=1)
    focal = tf.where(known[:, len(bins) :], values[:, len(bins) :] - background, 0.0)
    return in_bins, focal, tf.reduce_mean(as_float(known[:, : len(bins)]), 1)


def _spaced(scores: NDArray[Any], loci: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """The highest-scoring genes, none of them near a better one. The TERT promoter is no gene to gain or lose."""
    chosen: list[int] = []
    for gene in np.argsort(-scores[:-1], kind="stable"):
        if len(chosen) < count and np.all(np.abs(loci[chosen] - loci[gene]) > FOCAL_GENE_SPACING):
            chosen.append(gene)
    return np.sort(chosen)
