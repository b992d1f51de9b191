"""The 96-channel substitution spectrum, as shares in an exome's mix of contexts."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.genome.spectra import CHANNELS, GENOME_TO_EXOME
from tfcancer.models.family import TrainingSet
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.inputs.mutations.variants import GENOME, NAMED_PANEL
from tfcancer.models.fusion.kinds import Scope
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.views import MUTATIONS
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_float, as_stored, row_sums
from tfcancer.shards.schema import Batch, Field, Schema
from tfcancer.storage.formats import Tables

# Most users have no spectrum, so augmentation hides it from this share of tumours.
HIDDEN_SHARE = 0.4
# A spectrum is half trusted at HALF_TRUSTED substitutions, and no more beyond MOST_COUNTED.
HALF_TRUSTED, MOST_COUNTED = 50, 1500
# With no calls beside it, a spectrum of fewer substitutions than this could be a normal sample's.
FEWEST_IN_A_TUMOUR = 10
# The share of Poisson noise that training adds, since exact counts would identify a tumour.
COUNTING_NOISE = 0.7


class Spectrum(Measurement):
    name, source, hidden_in_calibration = "spectrum", MUTATIONS, 0.0
    fields: ClassVar[Schema] = {"spectrum": Field("float32", (len(CHANNELS),))}

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        return {"spectrum": cohort.spectra.reindex(cohort.samples["sample"], fill_value=0).to_numpy(np.float32)}

    @classmethod
    def found_in(cls, cohort: Cohort) -> NDArray[np.bool_]:
        return np.asarray(cohort.samples["sample"].isin(cohort.spectra.index))

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        return {} if any(batch["spectrum"].numpy().any() for batch in training.batches(cls.fields)) else None

    @property
    def encoded_fields(self) -> Schema:
        return {"spectrum": Field("float32", (len(CHANNELS),), packed="float16"), "spectrum_calls": Field("float32")}

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        genome, total = is_genome(records, encoded), tf.reduce_sum(records["spectrum"], 1)
        counts = records["spectrum"] * tf.where(genome[:, None], GENOME_TO_EXOME, 1.0)
        # An exome's spectrum may have been counted from other calls, so the tumour's own calls say how far to trust it.
        own = as_float(encoded.get("variant_count", tf.zeros_like(total)))
        return {
            "spectrum": as_stored(tf.math.divide_no_nan(counts, row_sums(counts))),
            "spectrum_calls": tf.minimum(tf.where(genome | (own == 0), total, own), MOST_COUNTED),
        }

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:
        shares, count = tumours["spectrum"], tf.size(tumours["spectrum_calls"])
        hidden = random.chance(HIDDEN_SHARE, count)
        if "scope" in tumours:
            hidden |= (tumours["scope"] != Scope.EXOME.value) & (tumours["scope"] != Scope.NOTHING.value)
        shares *= as_float(~hidden)[:, None]
        if "false_share" in tumours:
            false = row_sums(shares) * tf.repeat(tumours["false_mix"][:, :6], 16, 1) / 16
            shares += tumours["false_share"][:, None] * (false - shares)
        if random.purpose == "training":
            spread = tf.sqrt(tf.nn.relu(shares) / (tumours["spectrum_calls"][:, None] + 10))
            shares += COUNTING_NOISE * random.normal(count, len(CHANNELS)) * spread
        tumours["spectrum"] = tf.nn.relu(shares)

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        shares, calls = tumours["spectrum"], tumours["spectrum_calls"]
        # A panel's few calls lie in too particular a set of genes to give a spectrum.
        present = (tf.reduce_sum(shares, 1) > 0) & tf.not_equal(tumours.get("assay", 0), NAMED_PANEL)
        trust = (as_float(present) * tf.sqrt((calls + 10) / (calls + 10 + HALF_TRUSTED)))[:, None]
        by_context = tf.reshape(shares, (-1, 6, 4, 4))
        margins = tf.concat([tf.reshape(tf.reduce_sum(by_context, axis), (-1, 24)) for axis in (2, 3)], 1)
        # Square roots even out the noise of large and small shares. The other numbers centre them near 0.
        blocks = {
            "channels": trust * (10 * tf.sqrt(shares) - 0.8),
            "margins": trust * (8 * tf.sqrt(margins) - 1.3),
            "trust": trust,
        }
        return self.named(present, blocks) | self.findings(present, calls > FEWEST_IN_A_TUMOUR)


def is_genome(records: Batch, encoded: Batch) -> tf.Tensor:
    """Which tumours were sequenced whole, as the request says or as their calls show."""
    stated = records.get("stated_assay", records["assay"]) == "genome"
    return stated | (encoded["assay"] == GENOME) if "assay" in encoded else stated
