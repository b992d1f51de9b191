"""Altering tumours as other labs' data would: other panels, callers, annotators, purities and segmenters.

In training only, tumours are also reshuffled in ways that keep their type, so that none can be learned by heart.
"""

from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.genome.chromosomes import Y
from tfcancer.genome.panels import panel_genes
from tfcancer.genome.spectra import CHANNELS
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
from tfcancer.models.fusion.tumours import (
    LEAST_SPREAD,
    Tumours,
    arm_numbers,
    as_float,
    chromosomes,
    driver_weights,
    key_places,
    spread,
)
from tfcancer.shards.schema import Batch, owners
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


class Shifts:
    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        self._settings, self._key_places, self._driver = settings, key_places(tables), driver_weights(tables)
        key, rates = tables["key_genes"], tables["gene_rates"]
        self._key_rates = rates[key]
        self._is_key, passengers = self._key_places < len(key), _draw_table(rates * (1 - self._driver))
        self._passenger_gene = passengers[np.argsort(~self._is_key[passengers], kind="stable")]
        self._any_gene, self._key_share = _draw_table(rates), float(self._is_key[passengers].mean())
        self._impact = np.isin(tables["gene_symbols"], panel_genes("IMPACT410"))
        self._in_impact = self._impact[key].astype(np.float32)
        # Panels favour the genes that are mutated most, and those of cancer panels above all.
        often = np.sqrt(np.minimum(1, (tables["key_gene_hits"] + 1) / 150))
        self._popularity = (often * (0.2 + 0.8 * self._in_impact)).astype(np.float32)
        self._often = (often**2).astype(np.float32)
        # Of the other genes, panels take the long ones. Over an exome's calls outside the key genes this averages 1.
        other_rates = np.where(self._is_key, 0, rates)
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
            self._call_differently(tumours, dice)
            self._segment_differently(tumours, dice)
        count = tumours.count
        tumours.assay = tf.where(dice.chance(0.4, count) & (tumours.assay != ABSENT), UNNAMED, tumours.assay)
        tumours.sex *= tf.cast(dice.chance(0.8, count), tf.int32)
        tumours.age = tf.where(dice.chance(0.5, count), tumours.age, -1.0)
        tumours.spectrum *= as_float(dice.chance(0.5, count, 1))

    def _move_passengers(self, tumours: Tumours, dice: Dice) -> None:
        """Which of the key genes a passenger hit is chance, so it is drawn again."""
        variants, draws = tumours.variants, dice.uniform(tf.size(tumours.variants.gene))
        # Only moves from a key gene or to one matter, and the table has those genes first.
        rows = tf.where(tf.gather(self._is_key, variants.gene) | (draws < self._key_share))
        owner, gene, site, draws = (
            tf.gather_nd(x, rows) for x in (variants.owner, variants.gene, variants.site, draws)
        )
        stays = dice.chance(tf.gather(self._driver, gene), tf.size(gene)) | (site > 0)
        stays |= tf.gather(tumours.assay == NAMED_PANEL, owner)
        gene = tf.where(stays, gene, _drawn(self._passenger_gene, draws))
        tumours.variants = variants._replace(gene=tf.tensor_scatter_nd_update(variants.gene, rows, gene))

    def _swap_chromosomes(self, tumours: Tumours, labels: tf.Tensor, dice: Dice) -> None:
        """Take some chromosomes from another tumour of the same type, at this tumour's own amplitude."""
        count = tumours.count
        mate = dice.mates(labels, tumours.has_profile)
        swapped = dice.chance(0.6 * dice.uniform(count, 1), count, Y + 1)
        amplitude = tf.maximum(spread(tumours.bins), LEAST_SPREAD)
        ratio = amplitude / tf.gather(amplitude, mate)

        def mixed(values: tf.Tensor, chromosome: Any) -> tf.Tensor:
            return tf.where(_columns(swapped, chromosome), tf.gather(values, mate) * ratio, values)

        tumours.bins = mixed(tumours.bins, self._bin_chromosomes)
        tumours.focal = mixed(tumours.focal, self._focal_chromosomes)

    def _call_differently(self, tumours: Tumours, dice: Dice) -> None:
        """Add false calls, lose those that a panel or a caller would, and leave some tumours without consequences."""
        real = tf.size(tumours.variants.gene)
        self._add_false_calls(tumours, dice)
        cut, variants = self._cut_to_panels(tumours, dice), tumours.variants
        key, size = tf.gather(self._key_places, variants.gene), tf.size(variants.gene)
        # False calls are drawn over the whole exome, whereas a real panel's own calls are known to lie on it.
        is_false = tf.range(size) >= real
        unchecked = tumours.each_variant(cut) | (is_false & tumours.each_variant(tumours.assay == NAMED_PANEL))
        chance = self._chance_sequenced(tumours, key, unchecked) * self._chance_called(tumours, key, dice)
        effect = tf.where(tumours.each_variant(dice.chance(0.2, tumours.count)), UNKNOWN, variants.effect)
        tumours.variants = variants._replace(effect=effect).where(dice.chance(chance, size))

    def _add_false_calls(self, tumours: Tumours, dice: Dice) -> None:
        count, variants = tumours.count, tumours.variants
        own = variants.tally(count, 0, 1)[:, 0]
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
        gene, none = _drawn(self._any_gene, dice.uniform(size)), tf.zeros_like(owner)
        extra = Variants(owner, gene, change, effect, tf.cast(kind == 6, tf.int32), none, none)
        tumours.variants = Variants(*(tf.concat(pair, 0) for pair in zip(variants, extra, strict=True)))

        # A panel's own burden is over a fraction of the exome, and so will be the false calls that it keeps.
        false_share = added / (added + own / tf.maximum(tumours.share, 0.002) + 1)
        tumours.contaminated = as_float(heavy & (false_share > 0.6))
        given = tf.reduce_sum(tumours.spectrum, 1, keepdims=True)
        tumours.spectrum += false_share[:, None] * (given * tf.repeat(mix[:, :6], 16, 1) / 16 - tumours.spectrum)

    def _cut_to_panels(self, tumours: Tumours, dice: Dice) -> tf.Tensor:
        """Give some tumours a random panel, or a part of their real one. Returns which."""
        count, was_panel = tumours.count, tumours.assay == NAMED_PANEL
        # Calibration has a kind of input for each sort of panel, and needs enough tumours of each.
        share = self._settings.panel_share if dice.purpose == "training" else 0.5
        cut = dice.chance(share, count) & (tumours.assay != ABSENT)
        rows = tf.where(cut)
        count, was_panel = tf.shape(rows)[0], tf.gather_nd(was_panel, rows)
        size = tf.exp(3.5 * dice.uniform(count, 1) - 2)
        # Some panels are made of whatever is mutated most, long passenger genes included.
        by_frequency = dice.chance(0.35, count) & ~was_panel
        popularity = tf.where(by_frequency[:, None], self._often, self._popularity)
        chosen = as_float(dice.chance(size * popularity, count, len(self._popularity)))
        is_impact = dice.chance(0.3, count) & ~was_panel & ~by_frequency
        covered = tf.gather_nd(tumours.covered, rows) * tf.where(is_impact[:, None], self._in_impact, chosen)
        # Real panels also hold genes that are none of the key ones.
        others = tf.where(is_impact | was_panel, 0.0, 0.03 * dice.uniform(count) ** tf.where(by_frequency, 1.0, 6.0))
        tumours.covered = tf.tensor_scatter_nd_update(tumours.covered, rows, covered)
        tumours.share = tf.tensor_scatter_nd_update(tumours.share, rows, self._share_of(covered) + others)
        tumours.assay = tf.where(cut, NAMED_PANEL, tumours.assay)
        return cut

    def _share_of(self, covered: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(covered * self._key_rates, 1)

    def _chance_sequenced(self, tumours: Tumours, key: tf.Tensor, unchecked: tf.Tensor) -> tf.Tensor:
        """For each variant, the chance that its tumour's assay covers it; 1 unless it is `unchecked`."""
        beyond = tf.maximum(tumours.share - self._share_of(tumours.covered), 0)
        chances = tf.concat([tumours.covered, beyond[:, None]], 1)
        chance = tf.gather(tf.reshape(chances, [-1]), tumours.variants.owner * chances.shape[1] + key)
        return tf.where(unchecked, chance * tf.gather(self._appeal, tumours.variants.gene), 1.0)

    def _chance_called(self, tumours: Tumours, key: tf.Tensor, dice: Dice) -> tf.Tensor:
        """For each variant, the chance that another caller reports it: drivers most, indels least, silent ones often
        not at all."""
        count, variants = tumours.count, tumours.variants
        found = tf.where(dice.chance(0.5, count, 1), tf.exp(-dice.uniform(count, 1)), 1.0)
        found = tf.where((tumours.assay == NAMED_PANEL)[:, None], found**0.2, found)
        indels_found = tf.where(dice.chance(0.25, count, 1), dice.uniform(count, 1), 1.0)
        # Each line doubles the columns, so a variant's three traits are the bits of its column.
        chances = tf.concat([found, found * indels_found], 1)
        chances = tf.concat([chances, chances**0.3], 1)
        chances = tf.concat([chances, chances * as_float(dice.chance(0.7, count, 1))], 1)
        traits = variants.change >= SUBSTITUTION_CHANGES, key < len(self._key_rates), variants.effect == SILENT
        column = sum(tf.cast(trait, tf.int32) * 2**bit for bit, trait in enumerate(traits))
        return tf.gather(tf.reshape(chances, [-1]), variants.owner * chances.shape[1] + column)

    def _segment_differently(self, tumours: Tumours, dice: Dice) -> None:
        """A panel's coarse view, another purity, missed focal events, waves, and the flat levels of absolute copies."""
        count = tumours.count
        coarse = tf.where(dice.chance(0.1, count))
        probed = _columns(tf.gather_nd(tumours.bins, coarse), self._nearest_probed)
        amplitude = tf.exp(0.3 * dice.normal(count, 1))
        waves = _columns(dice.normal(count, self._arms.max() + 1) * 0.06 * dice.uniform(count, 1) ** 2, self._arms)
        missed = dice.chance(0.4 * dice.uniform(count, 1), count, len(self._focal_chromosomes))
        faint = as_float(dice.chance(0.25, count, 1)) * (0.06 + 0.14 * dice.uniform(count, 1))
        bins = tf.tensor_scatter_nd_update(tumours.bins, coarse, probed) * amplitude + waves
        focal = tumours.focal * amplitude
        tumours.bins = tf.where(tf.abs(bins) < faint, 0.0, bins)
        tumours.focal = tf.where(missed | (tf.abs(focal) < faint), 0.0, focal)


def with_counting_noise(fed: Batch, dice: Dice) -> Batch:
    """Exact counts would identify a tumour, so they are drawn again with part of their Poisson noise."""
    changes, spectrum = fed["changes"], fed["spectrum"]
    changes += 0.5 * dice.normal(tf.shape(changes)[0], CHANGES) * tf.sqrt(changes + 0.3) * fed["is_whole"]
    spectrum += 0.7 * dice.normal(tf.shape(spectrum)[0], len(CHANNELS)) * tf.sqrt(spectrum / (fed["calls"] + 10))
    return fed | {"changes": tf.nn.relu(changes), "spectrum": tf.nn.relu(spectrum)}


def _columns(values: tf.Tensor, places: Any) -> tf.Tensor:
    """`values[:, places]`. TensorFlow gathers whole rows several times as fast as single numbers."""
    return tf.transpose(tf.gather(tf.transpose(values), places))


def _draw_table(weights: Any) -> Any:
    evenly = (np.arange(DRAW_TABLE) + 0.5) / DRAW_TABLE
    return np.searchsorted(np.cumsum(weights / weights.sum())[:-1], evenly).astype(np.int32)


def _drawn(table: Any, uniform: tf.Tensor) -> tf.Tensor:
    return tf.gather(table, tf.cast(uniform * DRAW_TABLE, tf.int32))
