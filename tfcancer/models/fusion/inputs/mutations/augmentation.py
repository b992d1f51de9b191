"""Variants as another assay, caller or laboratory would report them, and with their passengers drawn again."""

from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.models.family import TRAINING_ONLY
from tfcancer.models.fusion.inputs.mutations.panels import RandomPanels
from tfcancer.models.fusion.inputs.mutations.variants import (
    ABSENT,
    ALTERING,
    CHANGES,
    EXOME,
    FRAMESHIFT,
    NAMED_PANEL,
    NO_BASES,
    SILENT,
    SUBSTITUTION_CHANGES,
    TRUNCATING,
    UNKNOWN,
    UNNAMED,
    Variants,
)
from tfcancer.models.fusion.inputs.mutations.vocabulary import USUAL_MIX, driver_weights, key_places
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.tensors import as_float, as_int, count_matrix, row_sums
from tfcancer.models.random import RandomGenerator
from tfcancer.shards.schema import Batch, owners
from tfcancer.storage.formats import Tables

# The mix of C>A, C>G, C>T, T>A, T>C, T>G and indels in simulated false calls, and the share of them that is silent.
FALSE_CALLS = {
    "caller noise": ((0.16, 0.06, 0.44, 0.06, 0.16, 0.06, 0.06), 0.25),
    "germline": ((0.075, 0.085, 0.42, 0.045, 0.3, 0.055, 0.02), 0.45),
    "formalin": ((0.01, 0.005, 0.96, 0.005, 0.01, 0.005, 0.005), 0.3),
    "oxidation": ((0.94, 0.01, 0.03, 0.005, 0.005, 0.005, 0.005), 0.2),
}
NOISE, GERMLINE, FORMALIN, OXIDATION = range(len(FALSE_CALLS))
INDEL = len(USUAL_MIX) - 1
# Contamination adds from the first number of calls up to the second if germline, and else up to the third. A tumour
# is flagged once this share of its calls is false.
FEWEST_FALSE, MOST_GERMLINE, MOST_ARTEFACTS, SWAMPED = 20, 8000, 1500, 0.6
NOISY_CALLER_SHARE = 0.2
# The shares of call sets that are less sensitive, and that lack indels, silent calls, consequences or the assay's name.
LESS_SENSITIVE, NO_INDELS, NO_SILENT, NO_CONSEQUENCES, NO_ASSAY = 0.5, 0.25, 0.45, 0.2, 0.3
# Of a laboratory's lists, the shares that keep only drivers, and that name only genes.
DRIVERS_ONLY, GENES_ONLY = 0.4, 0.25
# Of a passenger's substitutions, about these shares are silent and nonsense.
SILENT_SHARE, NONSENSE_SHARE = 0.24, 0.06
# Panels are sequenced deeper, so an exome finds about this share of the passengers that a panel's rate implies.
EXOME_SENSITIVITY, MOST_SIMULATED = 0.75, 1500
# A simulated exome's mix is the panel's own calls with this many of its class's.
CLASS_MIX_CALLS = 12
# Random genes are drawn from a table with this many entries, in which each stands as often as it is mutated.
DRAW_TABLE = 1 << 17


class CallAugmentation:
    """Alters the `variants`, `assay`, `covered` and `exome_share` of a batch, in place."""

    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        self._settings, self._panels = settings, RandomPanels(tables, settings)
        self._key_places, self._driver, rates = key_places(tables), driver_weights(tables), tables["gene_rates"]
        self._keys = len(tables["key_genes"])
        self._is_key, passengers = self._key_places < self._keys, _draw_table(rates * (1 - self._driver))
        self._passenger_gene = passengers[np.argsort(~self._is_key[passengers], kind="stable")]
        self._key_share = float(self._is_key[passengers].mean())
        self._class_mixes = tables.get(f"{TRAINING_ONLY}class_mixes", USUAL_MIX[None])
        self._exome_coverage = as_float(tables["key_genes"] < len(rates) - 1)

    def __call__(self, tumours: Batch, random: RandomGenerator) -> None:
        count = tf.size(tumours["assay"])
        if random.purpose == "training":
            self.move_passengers(tumours, random)
        if random.purpose != "plain":
            self.vary_caller(tumours, random)
        self.list_as_a_report(tumours, random)
        tumours["assay"] = tf.where(
            random.chance(NO_ASSAY, count), tf.minimum(tumours["assay"], UNNAMED), tumours["assay"]
        )

    def move_passengers(self, tumours: Batch, random: RandomGenerator) -> None:
        """Which of the key genes a passenger hit is chance, so it is drawn again."""
        variants = tumours["variants"]
        draws = random.uniform(tf.size(variants.gene))
        # Only moves from a key gene or to one matter, and the table has those genes first.
        rows = tf.where(tf.gather(self._is_key, variants.gene) | (draws < self._key_share))
        owner, gene, site, exon = (
            tf.gather_nd(one, rows) for one in (variants.owner, variants.gene, variants.site, variants.exon)
        )
        stays = random.chance(tf.gather(self._driver, gene), tf.size(gene)) | (site > 0)
        stays |= tf.gather(tumours["assay"] == NAMED_PANEL, owner)
        gene = tf.where(stays, gene, _drawn(self._passenger_gene, tf.gather_nd(draws, rows)))
        tumours["variants"] = variants._replace(
            gene=tf.tensor_scatter_nd_update(variants.gene, rows, gene),
            exon=tf.tensor_scatter_nd_update(variants.exon, rows, exon * as_int(stays)),
        )

    def vary_caller(self, tumours: Batch, random: RandomGenerator) -> None:
        """Change the assay, add false calls, lose those that a caller would, and take consequences away."""
        count, variants = tf.size(tumours["assay"]), tumours["variants"]
        real, own = tf.size(variants.gene), variants.counts(count)
        filled, passengers, passenger_mix = self._fill_out_panels(tumours, random)
        false, false_mix, silent = self._false_calls(tumours, own + passengers, random)
        share = tf.math.divide_no_nan(false, false + passengers)
        mix = passenger_mix + share[:, None] * (false_mix - passenger_mix)
        added = self._draw_calls(false + passengers, mix, SILENT_SHARE + share * (silent - SILENT_SHARE), random)
        variants = variants.followed_by(added)

        cut = self._panels.cut(tumours, ~filled, random)
        key, size = tf.gather(self._key_places, variants.gene), tf.size(variants.gene)
        # Added calls are drawn over the whole exome, whereas a real panel's own calls are known to lie on it.
        on_panel = tf.gather(tumours["assay"] == NAMED_PANEL, variants.owner)
        unchecked = tf.gather(cut, variants.owner) | ((tf.range(size) >= real) & on_panel)
        chance = self._panels.chance_sequenced(tumours, variants, key, unchecked)
        chance *= self._chance_called(tumours["assay"], variants, key, random)
        effect = tf.where(tf.gather(random.chance(NO_CONSEQUENCES, count), variants.owner), UNKNOWN, variants.effect)
        tumours["variants"] = variants._replace(effect=effect).where(random.chance(chance, size))

    def list_as_a_report(self, tumours: Batch, random: RandomGenerator) -> None:
        """Show some tumours as a laboratory lists them: protein changes, or genes, and often of drivers alone."""
        count, variants = tf.size(tumours["assay"]), tumours["variants"]
        eligible = tumours["assay"] == NAMED_PANEL
        # Reports are of panels, so an exome that was not cut to one is seldom listed.
        listed = random.chance(self._settings.report_share * tf.where(eligible, 1.2, 0.2), count)
        rows = tf.where(tf.gather(listed, variants.owner))
        theirs = variants.take(rows[:, 0])
        selective, vague = (
            tf.gather(random.chance(share, count), theirs.owner) for share in (DRIVERS_ONLY, GENES_ONLY)
        )
        is_driver = (theirs.site > 0) | (theirs.frame > 0) | (theirs.effect == TRUNCATING)
        chance = tf.gather(self._driver, theirs.gene) * tf.where(is_driver, 1.0, 0.3)
        kept = (theirs.effect != SILENT) & (~selective | (theirs.site > 0) | random.chance(chance, tf.size(chance)))

        effect = tf.where(vague, UNKNOWN, tf.where(theirs.effect == UNKNOWN, ALTERING, theirs.effect))
        changed = {name: getattr(theirs, name) * as_int(~vague) for name in ("frame", "site", "allele", "exon")}
        changed |= {"effect": effect, "context": tf.zeros_like(effect), "change": tf.where(kept, NO_BASES, -1)}
        variants = variants._replace(
            **{name: tf.tensor_scatter_nd_update(getattr(variants, name), rows, new) for name, new in changed.items()}
        )
        tumours["variants"] = variants.where(variants.change >= 0)
        if "contaminated" in tumours:
            tumours["contaminated"] *= as_float(~listed)

    def _fill_out_panels(self, tumours: Batch, random: RandomGenerator) -> tuple[Any, Any, Any]:
        """Turn some panels into exomes, so that a type seen only on panels is known in an exome too.

        Returns:
            Which tumours those are, and the number and mix of the passengers that each needs.
        """
        count, variants, share = tf.size(tumours["assay"]), tumours["variants"], tumours["exome_share"]
        rate = self._settings.exome_share if random.purpose == "training" else 0.0
        filled = random.chance(rate, count) & (tumours["assay"] == NAMED_PANEL)
        is_passenger = (variants.site == 0) & (variants.change < NO_BASES)
        weights = 1 - 0.6 * tf.gather(self._driver, variants.gene)
        kinds = tf.minimum(variants.change // 2, INDEL)
        own = count_matrix(variants.owner, kinds, (count, len(USUAL_MIX)), is_passenger, weights)

        seen = tf.reduce_sum(own, 1) + random.between(0.15, 0.9, count)
        number = EXOME_SENSITIVITY * seen / (share + 0.005) * tf.exp(0.35 * random.normal(count))
        usual = tf.gather(self._class_mixes, tf.minimum(tumours["label"], len(self._class_mixes) - 1))
        mix = (own + CLASS_MIX_CALLS * usual) * tf.exp(0.2 * random.normal(count, len(USUAL_MIX)))

        tumours["assay"] = tf.where(filled, EXOME, tumours["assay"])
        tumours["exome_share"] = tf.where(filled, 1.0, share)
        tumours["covered"] = tf.where(filled[:, None], self._exome_coverage, tumours["covered"])
        return filled, as_float(filled) * tf.minimum(number, MOST_SIMULATED), mix / row_sums(mix)

    def _false_calls(self, tumours: Batch, own: Any, random: RandomGenerator) -> tuple[Any, Any, Any]:
        """The number, mix and silent share of each tumour's false calls. Also marks the tumours that they swamp."""
        assay, count = tumours["assay"], tf.size(own)
        heavy, which = random.chance(self._settings.contaminated_share, count), random.uniform(count)
        source = tf.where(heavy, tf.where(which < 0.5, GERMLINE, tf.where(which < 0.85, FORMALIN, OXIDATION)), NOISE)
        most = as_float(tf.where(source == GERMLINE, MOST_GERMLINE, MOST_ARTEFACTS))
        light = as_float(random.chance(NOISY_CALLER_SHARE, count) & (assay != NAMED_PANEL))
        light *= 1.5 * (tf.minimum(own, 200) + FEWEST_FALSE) * random.uniform(count) ** 2
        number = tf.where(heavy, FEWEST_FALSE * (most / FEWEST_FALSE) ** random.uniform(count), light)
        number *= as_float(assay != ABSENT)

        mixes, silent = (np.array(values, np.float32) for values in zip(*FALSE_CALLS.values(), strict=True))
        jitter = random.normal(count, len(USUAL_MIX)) * tf.where(heavy[:, None], [0.2] * INDEL + [1.5], 1.2)
        mix = tf.nn.softmax(tf.gather(np.log(mixes), source) + jitter)
        # A panel's own burden is over a fraction of the exome, and so will be the false calls that it keeps.
        share = number / (number + own / tf.maximum(tumours["exome_share"], 0.002) + 1)
        tumours |= {"contaminated": as_float(heavy & (share > SWAMPED)), "false_share": share, "false_mix": mix}
        return number, mix, tf.gather(silent, source)

    def _draw_calls(self, numbers: Any, mix: Any, silent: Any, random: RandomGenerator) -> Variants:
        """Passengers across the exome: for each tumour this many, in this mix, with this share silent."""
        owner = owners(as_int(numbers))
        size, none = tf.size(owner), tf.zeros_like(owner)
        kind = tf.reduce_sum(as_int(tf.gather(tf.cumsum(mix, 1)[:, :-1], owner) < random.uniform(size, 1)), 1)
        variety = tf.where(kind < INDEL, 2.0, CHANGES - SUBSTITUTION_CHANGES)
        change, draw = (
            2 * kind + as_int(random.uniform(size) ** tf.where(kind < INDEL, 1.0, 1.5) * variety),
            random.uniform(size),
        )
        effect = tf.where(
            draw < tf.gather(silent, owner), SILENT, tf.where(draw > 1 - NONSENSE_SHARE, TRUNCATING, ALTERING)
        )
        gene, frame = _drawn(self._passenger_gene, random.uniform(size)), FRAMESHIFT * as_int(kind == INDEL)
        return Variants(owner, gene, change, tf.where(kind == INDEL, ALTERING, effect), frame, none, none, none, none)

    def _chance_called(self, assay: Any, variants: Variants, key: tf.Tensor, random: RandomGenerator) -> tf.Tensor:
        """For each variant, the chance that another caller reports it: drivers most, indels least, and silent ones
        often not at all."""
        count = tf.size(assay)
        found = tf.where(random.chance(LESS_SENSITIVE, count, 1), tf.exp(-random.uniform(count, 1)), 1.0)
        found = tf.where((assay == NAMED_PANEL)[:, None], found**0.2, found)
        indels_found = tf.where(random.chance(NO_INDELS, count, 1), tf.nn.relu(random.between(-1, 1, count, 1)), 1.0)
        # Each line doubles the columns, so a variant's three traits are the bits of its column.
        chances = tf.concat([found, found * indels_found], 1)
        chances = tf.concat([chances, chances**0.3], 1)
        chances = tf.concat([chances, chances * as_float(~random.chance(NO_SILENT, count, 1))], 1)
        is_indel = (variants.change >= SUBSTITUTION_CHANGES) & (variants.change < NO_BASES)
        traits = is_indel, key < self._keys, variants.effect == SILENT
        column = sum(as_int(trait) * 2**bit for bit, trait in enumerate(traits))
        chance = tf.gather(tf.reshape(chances, [-1]), variants.owner * chances.shape[1] + column)
        # Exomes miss the TERT promoter, which is the last gene.
        return chance * as_float((variants.gene < len(self._driver) - 1) | (tf.gather(assay, variants.owner) != EXOME))


def _draw_table(weights: Any) -> Any:
    evenly = (np.arange(DRAW_TABLE) + 0.5) / DRAW_TABLE
    return np.searchsorted(np.cumsum(weights / weights.sum())[:-1], evenly).astype(np.int32)


def _drawn(table: Any, uniform: tf.Tensor) -> tf.Tensor:
    return tf.gather(table, as_int(uniform * DRAW_TABLE))
