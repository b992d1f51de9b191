"""Variants as another caller would report them, and with their passengers drawn again."""

from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.models.fusion.encoding import (
    ABSENT,
    ALTERING,
    CHANGES,
    NAMED_PANEL,
    SILENT,
    SUBSTITUTION_CHANGES,
    UNKNOWN,
    Variants,
)
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.shifts.panels import RandomPanels
from tfcancer.models.fusion.tumours import (
    Tumours,
    as_float,
    driver_weights,
    key_places,
)
from tfcancer.models.random import RandomGenerator
from tfcancer.shards.schema import owners
from tfcancer.storage.formats import Tables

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


class CallShifts:
    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        self._settings, self._panels = settings, RandomPanels(tables, settings)
        self._key_places, self._driver, rates = key_places(tables), driver_weights(tables), tables["gene_rates"]
        self._keys = len(tables["key_genes"])
        self._is_key, passengers = self._key_places < self._keys, _draw_table(rates * (1 - self._driver))
        self._passenger_gene = passengers[np.argsort(~self._is_key[passengers], kind="stable")]
        self._any_gene, self._key_share = _draw_table(rates), float(self._is_key[passengers].mean())

    def move_passengers(self, tumours: Tumours, random: RandomGenerator) -> None:
        """Which of the key genes a passenger hit is chance, so it is drawn again."""
        variants, draws = tumours.variants, random.uniform(tf.size(tumours.variants.gene))
        # Only moves from a key gene or to one matter, and the table has those genes first.
        rows = tf.where(tf.gather(self._is_key, variants.gene) | (draws < self._key_share))
        owner, gene, site = (tf.gather_nd(field, rows) for field in (variants.owner, variants.gene, variants.site))
        stays = random.chance(tf.gather(self._driver, gene), tf.size(gene)) | (site > 0)
        stays |= tf.gather(tumours.assay == NAMED_PANEL, owner)
        gene = tf.where(stays, gene, _drawn(self._passenger_gene, tf.gather_nd(draws, rows)))
        tumours.variants = variants._replace(gene=tf.tensor_scatter_nd_update(variants.gene, rows, gene))

    def call_differently(self, tumours: Tumours, random: RandomGenerator) -> None:
        """Add false calls, lose those that a panel or a caller would, and leave some tumours without consequences."""
        real = tf.size(tumours.variants.gene)
        self._add_false_calls(tumours, random)
        cut, variants = self._panels.cut(tumours, random), tumours.variants
        key, size = tf.gather(self._key_places, variants.gene), tf.size(variants.gene)
        # False calls are drawn over the whole exome, whereas a real panel's own calls are known to lie on it.
        is_false = tf.range(size) >= real
        unchecked = tumours.each_variant(cut) | (is_false & tumours.each_variant(tumours.assay == NAMED_PANEL))
        chance = self._panels.chance_sequenced(tumours, key, unchecked) * self._chance_called(tumours, key, random)
        effect = tf.where(tumours.each_variant(random.chance(0.2, tumours.count)), UNKNOWN, variants.effect)
        tumours.variants = variants._replace(effect=effect).where(random.chance(chance, size))

    def _add_false_calls(self, tumours: Tumours, random: RandomGenerator) -> None:
        count, variants = tumours.count, tumours.variants
        own = variants.tally(count, 0, 1)[:, 0]
        heavy, which = random.chance(self._settings.contaminated_share, count), random.uniform(count)
        source = tf.where(heavy, GERMLINE + tf.cast(which > 0.5, tf.int32) + tf.cast(which > 0.85, tf.int32), NOISE)
        most = tf.where(source == GERMLINE, np.log(8000.0 / 20).astype("f"), np.log(1500.0 / 20).astype("f"))
        light = as_float(random.chance(0.2, count)) * (tf.minimum(own, 200) + 20) * random.uniform(count) ** 2 * 1.5
        light *= as_float(tumours.assay != NAMED_PANEL)
        added = tf.where(heavy, 20 * tf.exp(most * random.uniform(count)), light) * as_float(tumours.assay != ABSENT)

        mixes, silent = (np.array(values, np.float32) for values in zip(*FALSE_CALLS.values(), strict=True))
        jitter = random.normal(count, mixes.shape[1]) * tf.where(heavy[:, None], [0.2] * 6 + [1.5], 1.2)
        mix = tf.nn.softmax(tf.gather(np.log(mixes), source) + jitter)
        owner = owners(tf.cast(added, tf.int32))
        size = tf.size(owner)
        kind = tf.reduce_sum(
            tf.cast(tf.gather(tf.cumsum(mix, 1)[:, :-1], owner) < random.uniform(size, 1), tf.int32), 1
        )
        variety = tf.where(kind < 6, 2.0, CHANGES - SUBSTITUTION_CHANGES)
        change = 2 * kind + tf.cast(random.uniform(size) * variety, tf.int32)
        effect = tf.where(
            random.chance(tf.gather(tf.gather(silent, source), owner), size) & (kind < 6), SILENT, ALTERING
        )
        gene, none = _drawn(self._any_gene, random.uniform(size)), tf.zeros_like(owner)
        extra = Variants(owner, gene, change, effect, tf.cast(kind == 6, tf.int32), none, none)
        tumours.variants = Variants(*(tf.concat(pair, 0) for pair in zip(variants, extra, strict=True)))

        # A panel's own burden is over a fraction of the exome, and so will be the false calls that it keeps.
        false_share = added / (added + own / tf.maximum(tumours.share, 0.002) + 1)
        tumours.contaminated = as_float(heavy & (false_share > 0.6))
        given = tf.reduce_sum(tumours.spectrum, 1, keepdims=True)
        tumours.spectrum += false_share[:, None] * (given * tf.repeat(mix[:, :6], 16, 1) / 16 - tumours.spectrum)

    def _chance_called(self, tumours: Tumours, key: tf.Tensor, random: RandomGenerator) -> tf.Tensor:
        """For each variant, the chance that another caller reports it: drivers most, indels least, silent ones often
        not at all."""
        count, variants = tumours.count, tumours.variants
        found = tf.where(random.chance(0.5, count, 1), tf.exp(-random.uniform(count, 1)), 1.0)
        found = tf.where((tumours.assay == NAMED_PANEL)[:, None], found**0.2, found)
        indels_found = tf.where(random.chance(0.25, count, 1), random.uniform(count, 1), 1.0)
        # Each line doubles the columns, so a variant's three traits are the bits of its column.
        chances = tf.concat([found, found * indels_found], 1)
        chances = tf.concat([chances, chances**0.3], 1)
        chances = tf.concat([chances, chances * as_float(random.chance(0.7, count, 1))], 1)
        traits = variants.change >= SUBSTITUTION_CHANGES, key < self._keys, variants.effect == SILENT
        column = sum(tf.cast(trait, tf.int32) * 2**bit for bit, trait in enumerate(traits))
        return tf.gather(tf.reshape(chances, [-1]), variants.owner * chances.shape[1] + column)


def _draw_table(weights: Any) -> Any:
    evenly = (np.arange(DRAW_TABLE) + 0.5) / DRAW_TABLE
    return np.searchsorted(np.cumsum(weights / weights.sum())[:-1], evenly).astype(np.int32)


def _drawn(table: Any, uniform: tf.Tensor) -> tf.Tensor:
    return tf.gather(table, tf.cast(uniform * DRAW_TABLE, tf.int32))
