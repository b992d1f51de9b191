"""Altering tumours as other labs' data would: other panels, callers, annotators, purities and segmenters.

In training only, tumours are also reshuffled in ways that keep their type, so that none can be learned by heart.
"""

from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.genome.chromosomes import Y
from tfcancer.genome.panels import panel_genes
from tfcancer.models.family import Dice
from tfcancer.models.fusion.encoding import (
    ABSENT,
    ALTERING,
    CHANGES,
    NAMED_PANEL,
    SILENT,
    SUBSTITUTION_CHANGES,
    UNKNOWN,
    UNNAMED,
    Variants,
)
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.tumours import Tumours, arm_numbers, chromosomes, driver_weights, key_places, spread
from tfcancer.shards.schema import owners
from tfcancer.stored import Tables

# The mix of C>A, C>G, C>T, T>A, T>C, T>G and indels in simulated false calls, and the share of them that is silent.
FALSE_CALLS = {
    "caller noise": ((0.16, 0.06, 0.44, 0.06, 0.16, 0.06, 0.06), 0.25),
    "germline": ((0.075, 0.085, 0.42, 0.045, 0.3, 0.055, 0.02), 0.45),
    "formalin": ((0.01, 0.005, 0.96, 0.005, 0.01, 0.005, 0.005), 0.3),
    "oxidation": ((0.94, 0.01, 0.03, 0.005, 0.005, 0.005, 0.005), 0.2),
}
NOISE, GERMLINE, FORMALIN, OXIDATION = range(len(FALSE_CALLS))
# Random genes are drawn from a table with this many entries, in which each stands as often as it is mutated.
DRAW_TABLE = 1 << 17


def as_float(values: Any) -> tf.Tensor:
    return tf.cast(values, tf.float32)


class Shifts:
    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        self._settings, self._key_places, self._driver = settings, key_places(tables), driver_weights(tables)
        key, rates = tables["key_genes"], tables["gene_rates"]
        self._key_rates = rates[key]
        self._any_gene, self._passenger_gene = _draw_table(rates), _draw_table(rates * (1 - self._driver))
        self._impact = np.isin(tables["gene_symbols"], panel_genes("IMPACT410"))
        self._in_impact = self._impact[key].astype(np.float32)
        # Panels favour the genes that are mutated most, and those of cancer panels above all.
        often = np.sqrt(np.minimum(1, (tables["key_gene_hits"] + 1) / 150))
        self._popularity = (often * (0.2 + 0.8 * self._in_impact)).astype(np.float32)
        self._often = (often**2).astype(np.float32)
        # Of the other genes, panels take the long ones. Over an exome's calls outside the key genes this averages 1.
        other_rates = np.where(self._key_places == len(key), rates, 0)
        self._appeal = np.where(other_rates > 0, rates**2 / np.sum(other_rates**3), 1).astype(np.float32)
        bins = tables["bin_loci"]
        probed = np.unique(np.abs(tables["gene_middles"][self._impact][:, None] - bins).argmin(1))
        self._nearest_probed = probed[np.abs(bins[:, None] - bins[probed]).argmin(1)]
        self._arms, self._bin_chromosomes = arm_numbers(tables), chromosomes(bins)
        self._focal_chromosomes = chromosomes(tables["gene_middles"][tables["focal_genes"]])

    def __call__(self, tumours: Tumours, labels: tf.Tensor, dice: Dice) -> None:
        if dice.purpose == "training":
            self._move_passengers(tumours, dice)
            self._swap_chromosomes(tumours, labels, dice)
        if dice.purpose != "plain":
            self._add_false_calls(tumours, dice)
            self._cut_to_panels(tumours, dice)
            self._call_differently(tumours, dice)
            self._segment_differently(tumours, dice)
        count = tumours.count
        tumours.assay = tf.where(dice.chance(0.4, count) & (tumours.assay != ABSENT), UNNAMED, tumours.assay)
        tumours.sex *= tf.cast(dice.chance(0.8, count), tf.int32)
        tumours.age = tf.where(dice.chance(0.5, count), tumours.age, -1.0)
        tumours.spectrum *= as_float(dice.chance(0.5, count, 1))

    def _move_passengers(self, tumours: Tumours, dice: Dice) -> None:
        """Which of the key genes a passenger hit is chance, so it is drawn again."""
        variants, size = tumours.variants, tf.size(tumours.variants.gene)
        moved = ~dice.chance(tf.gather(self._driver, variants.gene), size) & (variants.site == 0)
        moved &= tumours.each_variant(tumours.assay != NAMED_PANEL)
        drawn = _drawn(self._passenger_gene, size, dice)
        key_count = len(self._key_rates)
        moved &= (tf.gather(self._key_places, variants.gene) < key_count) | (
            tf.gather(self._key_places, drawn) < key_count
        )
        tumours.variants = variants._replace(gene=tf.where(moved, drawn, variants.gene))

    def _swap_chromosomes(self, tumours: Tumours, labels: tf.Tensor, dice: Dice) -> None:
        """Take some chromosomes from another tumour of the same type, at this tumour's own amplitude."""
        count = tumours.count
        mate = dice.mates(labels, tumours.has_profile)
        swapped = dice.chance(0.6 * dice.uniform(count, 1), count, Y + 1)
        amplitude = tf.maximum(spread(tumours.bins), 0.08)
        ratio = amplitude / tf.gather(amplitude, mate)

        def mixed(values: tf.Tensor, chromosome: Any) -> tf.Tensor:
            return tf.where(tf.gather(swapped, chromosome, axis=1), tf.gather(values, mate) * ratio, values)

        tumours.bins = mixed(tumours.bins, self._bin_chromosomes)
        tumours.focal = mixed(tumours.focal, self._focal_chromosomes)

    def _add_false_calls(self, tumours: Tumours, dice: Dice) -> None:
        count, variants = tumours.count, tumours.variants
        own = variants.count(count)[:, 0]
        heavy, which = dice.chance(self._settings.contaminated_share, count), dice.uniform(count)
        source = tf.where(heavy, GERMLINE + tf.cast(which > 0.5, tf.int32) + tf.cast(which > 0.85, tf.int32), NOISE)
        most = tf.where(source == GERMLINE, np.log(8000.0 / 20).astype("f"), np.log(1500.0 / 20).astype("f"))
        light = as_float(dice.chance(0.2, count)) * (tf.minimum(own, 200) + 20) * dice.uniform(count) ** 2 * 1.5
        light *= as_float(tumours.assay != NAMED_PANEL)
        added = tf.where(heavy, 20 * tf.exp(most * dice.uniform(count)), light) * as_float(tumours.assay != ABSENT)

        mixes, silent = (np.array(values, np.float32) for values in zip(*FALSE_CALLS.values(), strict=True))
        jitter = dice.normal(count, mixes.shape[1]) * tf.where(heavy[:, None], [0.2] * 6 + [1.5], 1.2)
        mix = tf.nn.softmax(tf.gather(np.log(mixes), source) + jitter)
        owner = owners(tf.cast(added, tf.int32))
        size = tf.size(owner)
        kind = tf.reduce_sum(tf.cast(tf.gather(tf.cumsum(mix, 1)[:, :-1], owner) < dice.uniform(size, 1), tf.int32), 1)
        variety = tf.where(kind < 6, 2.0, CHANGES - SUBSTITUTION_CHANGES)
        change = 2 * kind + tf.cast(dice.uniform(size) * variety, tf.int32)
        effect = tf.where(dice.chance(tf.gather(tf.gather(silent, source), owner), size) & (kind < 6), SILENT, ALTERING)
        none = tf.zeros_like(owner)
        extra = Variants(
            owner, _drawn(self._any_gene, size, dice), change, effect, tf.cast(kind == 6, tf.int32), none, none
        )
        tumours.variants = Variants(*(tf.concat(pair, 0) for pair in zip(variants, extra, strict=True)))

        # A panel's own burden is over a fraction of the exome, and so will be the false calls that it keeps.
        false_share = added / (added + own / tf.maximum(tumours.share, 0.002) + 1)
        tumours.contaminated = as_float(heavy & (false_share > 0.6))
        given = tf.reduce_sum(tumours.spectrum, 1, keepdims=True)
        tumours.spectrum += false_share[:, None] * (given * tf.repeat(mix[:, :6], 16, 1) / 16 - tumours.spectrum)

    def _cut_to_panels(self, tumours: Tumours, dice: Dice) -> None:
        """Keep the variants of a random panel; of a real panel, only those that it covers."""
        count, variants, was_panel = tumours.count, tumours.variants, tumours.assay == NAMED_PANEL
        # Calibration has a kind of input for each sort of panel, and needs enough tumours of each.
        cut = dice.chance(self._settings.panel_share if dice.purpose == "training" else 0.5, count) & (
            tumours.assay != ABSENT
        )
        size = tf.exp(3.5 * dice.uniform(count, 1) - 2)
        # Some panels are made of whatever is mutated most, long passenger genes included.
        by_frequency = dice.chance(0.35, count) & ~was_panel
        popularity = tf.where(by_frequency[:, None], self._often, self._popularity)
        chosen = as_float(dice.chance(size * popularity, count, len(self._popularity)))
        is_impact = dice.chance(0.3, count) & ~was_panel & ~by_frequency
        covered = tumours.covered * tf.where(is_impact[:, None], self._in_impact, chosen)
        # Real panels also hold genes that are none of the key ones.
        others = tf.where(is_impact | was_panel, 0.0, 0.03 * dice.uniform(count) ** tf.where(by_frequency, 1.0, 6.0))
        tumours.covered = tf.where(cut[:, None], covered, tumours.covered)
        tumours.share = tf.where(cut, tf.linalg.matvec(covered, self._key_rates) + others, tumours.share)
        tumours.assay = tf.where(cut, NAMED_PANEL, tumours.assay)

        beyond = tf.where(
            cut, others, tf.maximum(tumours.share - tf.linalg.matvec(tumours.covered, self._key_rates), 0)
        )
        chances = tf.concat([tumours.covered, beyond[:, None]], 1)
        chance = tf.gather_nd(chances, tf.stack([variants.owner, tf.gather(self._key_places, variants.gene)], 1))
        chance *= tf.where(tumours.each_variant(cut), tf.gather(self._appeal, variants.gene), 1.0)
        whole = tumours.each_variant(tumours.assay != NAMED_PANEL)
        tumours.variants = variants.where(whole | dice.chance(chance, tf.size(chance)))

    def _call_differently(self, tumours: Tumours, dice: Dice) -> None:
        """Miss some calls (drivers least, indels most), leave silent ones out, or annotate none."""
        count, variants = tumours.count, tumours.variants
        found = tf.where(dice.chance(0.5, count), tf.exp(-dice.uniform(count)), 1.0)
        found = tumours.each_variant(tf.where(tumours.assay == NAMED_PANEL, found**0.2, found))
        indels_found = tumours.each_variant(tf.where(dice.chance(0.25, count), dice.uniform(count), 1.0))
        found *= tf.where(variants.change >= SUBSTITUTION_CHANGES, indels_found, 1.0)
        found = tf.where(tf.gather(self._key_places, variants.gene) < len(self._key_rates), found**0.3, found)
        without_silent = tumours.each_variant(dice.chance(0.3, count)) & (variants.effect == SILENT)
        unannotated = tumours.each_variant(dice.chance(0.2, count))
        kept = dice.chance(found, tf.size(found)) & ~without_silent
        tumours.variants = variants._replace(effect=tf.where(unannotated, UNKNOWN, variants.effect)).where(kept)

    def _segment_differently(self, tumours: Tumours, dice: Dice) -> None:
        """A panel's coarse view, another purity, missed focal events, waves, and the flat levels of absolute copies."""
        count = tumours.count
        bins = tf.where(dice.chance(0.1, count, 1), tf.gather(tumours.bins, self._nearest_probed, axis=1), tumours.bins)
        amplitude = tf.exp(0.3 * dice.normal(count, 1))
        waves = tf.gather(
            dice.normal(count, self._arms.max() + 1) * 0.06 * dice.uniform(count, 1) ** 2, self._arms, axis=1
        )
        missed = dice.chance(0.4 * dice.uniform(count, 1), count, len(self._focal_chromosomes))
        faint = as_float(dice.chance(0.25, count, 1)) * (0.06 + 0.14 * dice.uniform(count, 1))
        bins, focal = bins * amplitude + waves, tumours.focal * amplitude
        tumours.bins = tf.where(tf.abs(bins) < faint, 0.0, bins)
        tumours.focal = tf.where(missed | (tf.abs(focal) < faint), 0.0, focal)


def _draw_table(weights: Any) -> Any:
    return np.searchsorted(np.cumsum(weights / weights.sum())[:-1], (np.arange(DRAW_TABLE) + 0.5) / DRAW_TABLE).astype(
        np.int32
    )


def _drawn(table: Any, size: tf.Tensor, dice: Dice) -> tf.Tensor:
    return tf.gather(table, tf.cast(dice.uniform(size) * DRAW_TABLE, tf.int32))
