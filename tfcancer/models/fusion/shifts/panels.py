"""Tumours as a panel that the model has never seen would show them."""

import numpy as np

from tfcancer.backend import tf
from tfcancer.models.fusion.encoding import (
    ABSENT,
    NAMED_PANEL,
)
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.tumours import (
    Tumours,
    as_float,
    in_impact,
    key_places,
)
from tfcancer.models.random import RandomGenerator
from tfcancer.storage.formats import Tables


class RandomPanels:
    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        key, rates = tables["key_genes"], tables["gene_rates"]
        self._settings, self._key_rates = settings, rates[key]
        self._in_impact = in_impact(tables)[key].astype(np.float32)
        # Panels favour the genes that are mutated most, and those of cancer panels above all.
        often = np.sqrt(np.minimum(1, (tables["key_gene_hits"] + 1) / 150))
        self._popularity = (often * (0.2 + 0.8 * self._in_impact)).astype(np.float32)
        self._often = (often**2).astype(np.float32)
        # Of the other genes, panels take the long ones. Over an exome's calls outside the key genes this averages 1.
        other_rates = np.where(key_places(tables) < len(key), 0, rates)
        self._appeal = np.where(other_rates > 0, rates**2 / np.sum(other_rates**3), 1).astype(np.float32)

    def cut(self, tumours: Tumours, random: RandomGenerator) -> tf.Tensor:
        """Give some tumours a random panel, or a part of their real one. Returns which."""
        count, was_panel = tumours.count, tumours.assay == NAMED_PANEL
        # Calibration has a kind of input for each sort of panel, and needs enough tumours of each.
        share = self._settings.panel_share if random.purpose == "training" else 0.5
        cut = random.chance(share, count) & (tumours.assay != ABSENT)
        rows = tf.where(cut)
        count, was_panel = tf.shape(rows)[0], tf.gather_nd(was_panel, rows)
        size = tf.exp(3.5 * random.uniform(count, 1) - 2)
        # Some panels are made of whatever is mutated most, long passenger genes included.
        by_frequency = random.chance(0.35, count) & ~was_panel
        popularity = tf.where(by_frequency[:, None], self._often, self._popularity)
        chosen = as_float(random.chance(size * popularity, count, len(self._popularity)))
        is_impact = random.chance(0.3, count) & ~was_panel & ~by_frequency
        covered = tf.gather_nd(tumours.covered, rows) * tf.where(is_impact[:, None], self._in_impact, chosen)
        # Real panels also hold genes that are none of the key ones.
        others = tf.where(is_impact | was_panel, 0.0, 0.03 * random.uniform(count) ** tf.where(by_frequency, 1.0, 6.0))
        tumours.covered = tf.tensor_scatter_nd_update(tumours.covered, rows, covered)
        tumours.share = tf.tensor_scatter_nd_update(tumours.share, rows, self._share_of(covered) + others)
        tumours.assay = tf.where(cut, NAMED_PANEL, tumours.assay)
        return cut

    def _share_of(self, covered: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(covered * self._key_rates, 1)

    def chance_sequenced(self, tumours: Tumours, key: tf.Tensor, unchecked: tf.Tensor) -> tf.Tensor:
        """For each variant, the chance that its tumour's assay covers it; 1 unless it is `unchecked`."""
        beyond = tf.maximum(tumours.share - self._share_of(tumours.covered), 0)
        chances = tf.concat([tumours.covered, beyond[:, None]], 1)
        chance = tf.gather(tf.reshape(chances, [-1]), tumours.variants.owner * chances.shape[1] + key)
        return tf.where(unchecked, chance * tf.gather(self._appeal, tumours.variants.gene), 1.0)
