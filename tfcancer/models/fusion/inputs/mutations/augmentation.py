"""Variants as another assay, caller or laboratory would report them, and with their passengers drawn again."""

from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.models.fusion.inputs.mutations.exomes import SimulatedExomes
from tfcancer.models.fusion.inputs.mutations.panels import RandomPanels
from tfcancer.models.fusion.inputs.mutations.residues import drawn_residue_change, with_certain_effects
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
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_float, as_int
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
# How many false calls a contaminated tumour gains: at least, and at most if they are germline or artefacts.
FEWEST_FALSE, MOST_GERMLINE, MOST_ARTEFACTS = 20, 8000, 1500
# The shares of contamination that is germline, and germline or from formalin. The rest is from oxidation.
GERMLINE_SHARE, GERMLINE_OR_FORMALIN_SHARE = 0.5, 0.85
# The network learns to flag a tumour once this share of its calls is false.
FLAGGED_FALSE_SHARE = 0.6
# Many laboratories run a panel without a normal, and filter by population frequency. That leaves the rare germline
# variants. This share of panels gets those that lie on it, of an exome that has a number in this range.
NO_NORMAL_SHARE, RARE_GERMLINE = 0.25, (60, 420)
# This share of the other call sets gets a caller's noise: up to NOISE_PER_CALL for each of its first NOISY_CALLS calls.
NOISY_CALLER_SHARE, NOISE_PER_CALL, NOISY_CALLS = 0.2, 1.5, 200
# Standard deviations of the logarithms of a false mix's shares: in contamination, in its indels, and in noise.
FALSE_MIX_SPREAD, FALSE_INDEL_SPREAD, NOISE_MIX_SPREAD = 0.2, 1.5, 1.2
# The shares of call sets that are less sensitive, and that lack indels, silent calls, consequences or the assay's name.
LESS_SENSITIVE, NO_INDELS, NO_SILENT, NO_CONSEQUENCES, NO_ASSAY = 0.5, 0.25, 0.45, 0.2, 0.3
# Callers miss less on a panel and in a key gene, so the chance of a call is raised to these powers there.
PANEL_MISS_POWER, KEY_GENE_MISS_POWER = 0.2, 0.3
# Reports are of panels. So `report_share` is multiplied by these, for a panel and, in training, any other.
PANELS_LISTED, OTHERS_LISTED = 1.2, 0.2
# A list of drivers keeps a driver gene's missense change outside a hotspot this often.
UNCERTAIN_VARIANT_LISTED = 0.3
# Of a laboratory's lists, the shares that keep only drivers, and that name only genes.
DRIVERS_ONLY, GENES_ONLY = 0.3, 0.22
# Of a passenger's substitutions, about this share is nonsense.
NONSENSE_SHARE = 0.06
# No panel is taken to cover less of the exome than this.
LEAST_EXOME_SHARE = 0.002
# Random genes are drawn from a table with this many entries, in which each appears as often as it is mutated.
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
        self._exomes = SimulatedExomes(tables, settings)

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
        # A panel's passenger moves only from one of its key genes to another.
        on_panel = tf.gather(tumours["assay"] == NAMED_PANEL, owner)
        drawn = _drawn(self._passenger_gene, tf.gather_nd(draws, rows) * tf.where(on_panel, self._key_share, 1.0))
        place = tf.minimum(tf.gather(self._key_places, drawn), self._keys - 1)
        is_covered = tf.gather_nd(tumours["covered"], tf.stack([owner, place], 1)) > 0
        stays |= on_panel & ~(is_covered & tf.gather(self._is_key, gene))
        gene = tf.where(stays, gene, drawn)
        tumours["variants"] = variants._replace(
            gene=tf.tensor_scatter_nd_update(variants.gene, rows, gene),
            exon=tf.tensor_scatter_nd_update(variants.exon, rows, exon * as_int(stays)),
        )

    def vary_caller(self, tumours: Batch, random: RandomGenerator) -> None:
        """Change the assay, add false calls, lose those that a caller would, and take consequences away."""
        count = tf.size(tumours["assay"])
        filled = self._exomes.fill_out(tumours, random)
        variants, cut = tumours["variants"], self._panels.chosen(tumours["assay"], random) & ~filled
        real, false_calls = tf.size(variants.gene), self._false_calls(tumours, variants.counts(count), cut, random)
        variants = variants.followed_by(self._draw_calls(*false_calls, random))

        self._panels.cut(tumours, cut, random)
        key, size = tf.gather(self._key_places, variants.gene), tf.size(variants.gene)
        # Added calls are drawn over the whole exome, whereas a real panel's own calls are known to lie on it.
        on_panel = tf.gather(tumours["assay"] == NAMED_PANEL, variants.owner)
        may_be_uncovered = tf.gather(cut, variants.owner) | ((tf.range(size) >= real) & on_panel)
        chance = self._panels.chance_sequenced(tumours, variants, key, may_be_uncovered)
        chance *= self._chance_called(tumours["assay"], variants, key, random)
        effect = tf.where(tf.gather(random.chance(NO_CONSEQUENCES, count), variants.owner), UNKNOWN, variants.effect)
        tumours["variants"] = variants._replace(effect=effect).where(random.chance(chance, size))

    def list_as_a_report(self, tumours: Batch, random: RandomGenerator) -> None:
        """Show some tumours as a laboratory lists them: protein changes, or genes, and often of drivers alone."""
        count, variants = tf.size(tumours["assay"]), tumours["variants"]
        on_panel = tumours["assay"] == NAMED_PANEL
        others = OTHERS_LISTED if random.purpose == "training" else 0.0
        listed = random.chance(self._settings.report_share * tf.where(on_panel, PANELS_LISTED, others), count)
        rows = tf.where(tf.gather(listed, variants.owner))
        in_lists = with_certain_effects(variants.take(rows[:, 0]))
        drivers_only, genes_only = (
            tf.gather(random.chance(share, count), in_lists.owner) for share in (DRIVERS_ONLY, GENES_ONLY)
        )
        is_driver = (in_lists.site > 0) | (in_lists.frame > 0) | (in_lists.effect == TRUNCATING)
        chance = tf.gather(self._driver, in_lists.gene) * tf.where(is_driver, 1.0, UNCERTAIN_VARIANT_LISTED)
        kept = (in_lists.effect != SILENT) & (
            ~drivers_only | (in_lists.site > 0) | random.chance(chance, tf.size(chance))
        )

        effect = tf.where(genes_only, UNKNOWN, tf.where(in_lists.effect == UNKNOWN, ALTERING, in_lists.effect))
        # A list tells a hotspot's alleles apart only by their new amino acid.
        context = drawn_residue_change(in_lists.context, random)
        in_lists = in_lists._replace(context=context, allele=in_lists.allele * as_int(context > 0))
        details = ("frame", "site", "allele", "exon", "context")
        changed = {name: getattr(in_lists, name) * as_int(~genes_only) for name in details}
        changed |= {"effect": effect, "change": tf.where(kept, NO_BASES, -1)}
        variants = variants._replace(
            **{name: tf.tensor_scatter_nd_update(getattr(variants, name), rows, new) for name, new in changed.items()}
        )
        tumours["variants"] = variants.where(variants.change >= 0)
        if "contaminated" in tumours:
            tumours["contaminated"] *= as_float(~listed)

    def _false_calls(self, tumours: Batch, own: Any, cut: Any, random: RandomGenerator) -> tuple[Any, Any, Any]:
        """The number, mix and silent share of each tumour's false calls. Also marks the contaminated ones.

        `own` counts its real calls, and `cut` says whether it is about to be cut to a panel.
        """
        assay, count = tumours["assay"], tf.size(own)
        contaminated, which = random.chance(self._settings.contaminated_share, count), random.uniform(count)
        source = tf.where(
            contaminated,
            tf.where(
                which < GERMLINE_SHARE, GERMLINE, tf.where(which < GERMLINE_OR_FORMALIN_SHARE, FORMALIN, OXIDATION)
            ),
            NOISE,
        )
        most = as_float(tf.where(source == GERMLINE, MOST_GERMLINE, MOST_ARTEFACTS))
        noise = as_float(random.chance(NOISY_CALLER_SHARE, count) & (assay != NAMED_PANEL))
        noise *= NOISE_PER_CALL * (tf.minimum(own, NOISY_CALLS) + FEWEST_FALSE) * random.uniform(count) ** 2
        number = tf.where(contaminated, FEWEST_FALSE * (most / FEWEST_FALSE) ** random.uniform(count), noise)
        no_normal = random.chance(NO_NORMAL_SHARE, count) & (cut | (assay == NAMED_PANEL)) & ~contaminated
        number = tf.where(no_normal, tf.exp(random.between(*np.log(RARE_GERMLINE), count)), number)
        number, source = number * as_float(assay != ABSENT), tf.where(no_normal, GERMLINE, source)

        mixes, silent = (np.array(values, np.float32) for values in zip(*FALSE_CALLS.values(), strict=True))
        spread = tf.where(source[:, None] == NOISE, NOISE_MIX_SPREAD, [FALSE_MIX_SPREAD] * INDEL + [FALSE_INDEL_SPREAD])
        jitter = random.normal(count, len(USUAL_MIX)) * spread
        mix = tf.nn.softmax(tf.gather(np.log(mixes), source) + jitter)
        # A panel's own burden is over a fraction of the exome, and so will be the false calls that it keeps.
        share = number / (number + own / tf.maximum(tumours["exome_share"], LEAST_EXOME_SHARE) + 1)
        tumours |= {
            "contaminated": as_float(contaminated & (share > FLAGGED_FALSE_SHARE)),
            "false_share": share,
            "false_mix": mix,
        }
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
        found = tf.where((assay == NAMED_PANEL)[:, None], found**PANEL_MISS_POWER, found)
        indels_found = tf.where(random.chance(NO_INDELS, count, 1), tf.nn.relu(random.between(-1, 1, count, 1)), 1.0)
        # Each line doubles the columns, so a variant's three traits are the bits of its column.
        chances = tf.concat([found, found * indels_found], 1)
        chances = tf.concat([chances, chances**KEY_GENE_MISS_POWER], 1)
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
