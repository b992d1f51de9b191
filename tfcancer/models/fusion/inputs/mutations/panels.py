"""Tumours as a panel that the model has never seen would show them."""

import numpy as np

from tfcancer.backend import tf
from tfcancer.models.fusion.inputs.mutations.variants import ABSENT, NAMED_PANEL, Variants
from tfcancer.models.fusion.inputs.mutations.vocabulary import key_places
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.territory import in_impact
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_float
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

# Calibration has a kind of input for each sort of panel, and needs enough tumours of each.
CALIBRATION_SHARE = 0.5
# A gene with this many times the key genes' mean number of hits is on nearly every panel.
POPULAR = 2.5
# A key gene that is not on IMPACT410 is this popular, against one that is.
OTHER_GENE_POPULARITY = 0.2
# A gene's chance to be on a panel is its popularity times a size whose logarithm lies in this range.
LOG_SIZES = (-2.0, 1.5)
# Of panels cut from exomes, these shares are made of whatever is mutated most, and are like MSK-IMPACT.
BY_FREQUENCY, LIKE_IMPACT = 0.35, 0.3
# Real panels also hold genes that are none of the key ones, up to this share of the exome.
MOST_OTHER_GENES = 0.03
# Cancer panels mostly hold few of those, so their uniform draw is raised to this power.
FEW_OTHER_GENES_POWER = 6.0


class RandomPanels:
    """Draws gene panels, and says which of a tumour's variants each would find."""

    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        key, rates, hits = tables["key_genes"], tables["gene_rates"], tables["key_gene_hits"] + 1
        self._settings, self._key_rates = settings, rates[key]
        self._in_impact = in_impact(tables)[key].astype(np.float32)
        # Panels favour the genes that are mutated most, and those of cancer panels above all.
        self._hit_frequency = np.minimum(1, hits / (POPULAR * hits.mean())).astype(np.float32)
        self._popularity = np.sqrt(self._hit_frequency) * (
            OTHER_GENE_POPULARITY + (1 - OTHER_GENE_POPULARITY) * self._in_impact
        )
        # Of the other genes, panels take the long ones. Over an exome's calls outside the key genes this averages 1.
        other_rates = np.where(key_places(tables) < len(key), 0, rates)
        self._other_gene_weights = np.where(other_rates > 0, rates**2 / np.sum(other_rates**3), 1).astype(np.float32)

    def chosen(self, assay: tf.Tensor, random: RandomGenerator) -> tf.Tensor:
        """Which tumours to cut."""
        share = self._settings.panel_share if random.purpose == "training" else CALIBRATION_SHARE
        return random.chance(share, tf.size(assay)) & (assay != ABSENT)

    def cut(self, tumours: Batch, cut: tf.Tensor, random: RandomGenerator) -> None:
        """Give the tumours that `cut` selects a random panel, or a part of their real one."""
        assay, rows = tumours["assay"], tf.where(cut)
        count, was_panel = tf.shape(rows)[0], tf.gather_nd(assay == NAMED_PANEL, rows)
        by_frequency = random.chance(BY_FREQUENCY, count) & ~was_panel
        popularity = tf.where(by_frequency[:, None], self._hit_frequency, self._popularity)
        size = tf.exp(random.between(*LOG_SIZES, count, 1))
        chosen = as_float(random.chance(size * popularity, count, len(self._popularity)))
        is_impact = random.chance(LIKE_IMPACT, count) & ~was_panel & ~by_frequency
        covered = tf.gather_nd(tumours["covered"], rows) * tf.where(is_impact[:, None], self._in_impact, chosen)
        others = MOST_OTHER_GENES * random.uniform(count) ** tf.where(by_frequency, 1.0, FEW_OTHER_GENES_POWER)
        shares = self._share_of(covered) + tf.where(is_impact | was_panel, 0.0, others)
        tumours["covered"] = tf.tensor_scatter_nd_update(tumours["covered"], rows, covered)
        tumours["exome_share"] = tf.tensor_scatter_nd_update(tumours["exome_share"], rows, shares)
        tumours["assay"] = tf.where(cut, NAMED_PANEL, assay)

    def _share_of(self, covered: tf.Tensor) -> tf.Tensor:
        return tf.linalg.matvec(covered, self._key_rates)

    def chance_sequenced(
        self, tumours: Batch, variants: Variants, key: tf.Tensor, may_be_uncovered: tf.Tensor
    ) -> tf.Tensor:
        """For each variant, the chance that its tumour's assay covers it.

        Args:
            tumours: the batch, with each tumour's `covered` and `exome_share`.
            variants: its variants.
            key: each variant's place among the key genes.
            may_be_uncovered: the variants to draw for. The others are known to be covered, and get 1.
        """
        beyond = tf.maximum(tumours["exome_share"] - self._share_of(tumours["covered"]), 0)
        chances = tf.concat([tumours["covered"], beyond[:, None]], 1)
        chance = tf.gather(tf.reshape(chances, [-1]), variants.owner * chances.shape[1] + key)
        return tf.where(may_be_uncovered, chance * tf.gather(self._other_gene_weights, variants.gene), 1.0)
