"""The layers that turn encoded tumours into the network's inputs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from tfcancer.backend import keras, tf
from tfcancer.models.family import TRAINING_ONLY, Dice
from tfcancer.models.fusion.encoding import (
    ABSENT,
    CHANGES,
    NAMED_PANEL,
    SILENT,
    SUBSTITUTION_CHANGES,
    TRUNCATING,
    UNKNOWN,
    UNNAMED,
)
from tfcancer.models.fusion.shifts import as_float
from tfcancer.models.fusion.tumours import Tumours, arm_numbers, driver_weights, key_places, spread
from tfcancer.shards.schema import Batch
from tfcancer.stored import Tables

# How a tumour's mutations are read: not at all, or as from an exome, a known panel, or who knows what.
NOTHING, WHOLE, KNOWN_PANEL, UNKNOWN_PANEL, SMALL_PANEL = range(5)
# A panel is small if it covers less than this share of the hits in the top genes. It differs only in its calibration.
SMALL_PANEL_COVERAGE = 0.6
# Without a named assay, this many calls outside the genes that panels favour, and this share, show an exome.
EXOME_CALLS, EXOME_SHARE, LONG_GENES = 5, 0.55, 400
USUAL_PANEL_SHARE = 0.02
USUAL_MIX = np.array([0.14, 0.08, 0.45, 0.06, 0.14, 0.05, 0.06], np.float32)
COVERAGE_FEATURES = 100
# A class's rate in a gene, and in the genes around it, is pulled to the common rate by this many counts.
GENE_PRIOR, REGION_PRIOR, REGION_GENES = 20, 60, 8


def ramps(values: tf.Tensor, low: float, high: float, steps: int) -> tf.Tensor:
    """Each column as `steps` ramps from 0 to 1 across the range, on which a dense layer can set thresholds."""
    climbed = (values[..., None] - low) / (high - low) * steps - np.arange(steps, dtype=np.float32)
    return tf.reshape(tf.clip_by_value(climbed, 0, 1), (-1, values.shape[1] * steps))


def regional_log_ratios(counts: NDArray[Any], key_genes: NDArray[Any]) -> NDArray[np.float16]:
    """For each gene and class, how much more often passengers fall there: in the gene itself, then around it."""
    counts = counts.astype(np.float32)
    expected = counts.sum(1, keepdims=True) * counts.sum(0) / max(counts.sum(), 1)
    near, near_expected = (gaussian_filter1d(x, REGION_GENES, axis=0) * REGION_GENES * 2.5 for x in (counts, expected))
    ratios = [(counts + GENE_PRIOR) / (expected + GENE_PRIOR), (near + REGION_PRIOR) / (near_expected + REGION_PRIOR)]
    log_ratios = np.log(np.hstack(ratios))
    log_ratios[key_genes] = 0
    return np.asarray(log_ratios, np.float16)


class MutationFeatures(keras.layers.Layer):
    """`genes`: key genes and hotspots that are hit. `callset`: the burden and the mix of changes. `mutations`: those,
    with coverage, regions and the spectrum."""

    def __init__(self, tables: Tables, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        key = tables["key_genes"]
        self.key_places, self.key_weights = key_places(tables), np.maximum(driver_weights(tables)[key], 0.1)
        self.most_hit = np.argsort(-tables["key_gene_hits"], kind="stable")[:COVERAGE_FEATURES]
        hits = tables["key_gene_hits"][self.most_hit] + 1
        self.hit_shares = (hits / hits.sum()).astype(np.float32)
        self.sites, self.alleles = len(tables["hotspot_sites"]) + 1, len(tables["hotspot_alleles"]) + 1
        self.unfavoured = self.key_places == len(key)
        self.unfavoured[np.argsort(-tables["gene_rates"], kind="stable")[:LONG_GENES]] = False
        self.regional = regional_log_ratios(tables["regional_counts"], key)
        # A training tumour must not meet its own passengers in the rates, so it gets those counted without its fold.
        by_fold = tables.get(f"{TRAINING_ONLY}regional_counts", ())
        without = [
            regional_log_ratios(tables["regional_counts"] - np.minimum(own, tables["regional_counts"]), key)
            for own in by_fold
        ]
        self.regional_by_fold = tf.constant(np.concatenate([*without, self.regional]))
        self.folds = tables.get(f"{TRAINING_ONLY}folds", np.zeros(1, np.int32))

    def call(self, tumours: Tumours, rows: Any = None, dice: Dice | None = None) -> Batch:
        variants, count = tumours.variants, tumours.count
        total = variants.count(count)
        outside = variants.count(count, tf.gather(self.unfavoured, variants.gene))
        has_spectrum = tf.reduce_sum(tumours.spectrum, 1) > 0
        looks_whole = ((outside >= EXOME_CALLS) & (outside >= EXOME_SHARE * total))[:, 0]
        reading = tf.where(tumours.assay == NAMED_PANEL, KNOWN_PANEL, WHOLE)
        reading = tf.where((tumours.assay <= UNNAMED) & ~looks_whole, UNKNOWN_PANEL, reading)
        empty = (total[:, 0] == 0) & (reading != KNOWN_PANEL)
        reading = tf.where((tumours.assay == ABSENT) | empty, tf.where(has_spectrum, UNKNOWN_PANEL, NOTHING), reading)
        is_whole, is_unknown = (reading == WHOLE)[:, None], (reading == UNKNOWN_PANEL)[:, None]

        altering, keys = variants.effect != SILENT, len(self.key_weights)
        key = tf.gather(self.key_places, variants.gene)
        hits = variants.count(count, altering, key, keys + 1)[:, :keys]
        truncated = variants.count(count, (variants.effect == TRUNCATING) | (variants.frameshift > 0), key, keys + 1)
        hit = tf.minimum(hits, 1)
        share = tf.where(is_whole, 1.0, tf.where(is_unknown, USUAL_PANEL_SHARE, tumours.share[:, None]) + 0.005)
        burden = (variants.count(count, altering) + 1) / share
        # In a hypermutated tumour, a second hit or a recurrent site is more often chance.
        trust = tf.minimum(1.0, tf.sqrt(300 / burden))
        genes = [
            hit * self.key_weights,
            tf.minimum(truncated[:, :keys], 1) * self.key_weights,
            (tf.minimum(hits, 2) - hit) * trust * self.key_weights,
            tf.minimum(variants.count(count, 1, variants.site, self.sites)[:, 1:], 1) * tf.sqrt(trust),
            tf.minimum(variants.count(count, 1, variants.allele, self.alleles)[:, 1:], 1),
        ]
        covered = tf.gather(tf.where(is_unknown, hit, tf.maximum(tumours.covered, hit)), self.most_hit, axis=1)
        is_small = tf.linalg.matvec(covered, self.hit_shares) < SMALL_PANEL_COVERAGE
        callset = [
            ramps(tf.math.log(burden), 1, 9, 16),
            ramps(tf.math.log1p(tf.concat([total, outside], 1)), 0, 6, 6),
            as_float(tf.concat([~is_whole, is_unknown], 1)),
            tf.minimum(variants.count(count, variants.effect == UNKNOWN), 1),
            ramps(variants.count(count, ~altering) / (total + 10), 0.2, 0.5, 3),
            *self._changes(tumours, is_whole, dice),
        ]
        others = [
            0.3 * (1 - covered),
            # Bounded, because a great many false calls would otherwise add up to an overwhelming figure.
            3 * tf.tanh(self._regions(tumours, rows) * 4 / 3 / tf.sqrt(total + 30)),
            *self._spectrum(tumours.spectrum * as_float(reading != KNOWN_PANEL)[:, None], total, dice),
        ]
        return {
            "genes": 2 * tf.concat(genes, 1),
            "callset": tf.concat(callset, 1),
            "mutations": tf.concat(callset + others, 1),
            "reading": tf.where((reading == KNOWN_PANEL) & is_small, SMALL_PANEL, reading),
            "calls": total[:, 0],
        }

    def _changes(self, tumours: Tumours, is_whole: tf.Tensor, dice: Dice | None) -> list[tf.Tensor]:
        counts = tumours.variants.count(tumours.count, 1, tumours.variants.change, CHANGES)
        if dice is not None:
            # Exact counts would identify a tumour, so they are drawn again with about half their Poisson noise.
            noise = dice.normal(tumours.count, CHANGES) * tf.sqrt(counts + 0.3)
            counts = tf.nn.relu(counts + 0.5 * noise * as_float(is_whole))
        total, indels = tf.reduce_sum(counts, 1, keepdims=True), counts[:, SUBSTITUTION_CHANGES:]
        coding, template = counts[:, :SUBSTITUTION_CHANGES:2], counts[:, 1:SUBSTITUTION_CHANGES:2]
        mix = tf.concat([coding + template, tf.reduce_sum(indels, 1, keepdims=True)], 1)
        enrichment = tf.math.log((mix + 4 * USUAL_MIX) / (total + 4) / USUAL_MIX)
        return [
            enrichment,
            ramps(enrichment, -1.5, 1.5, 6) - 0.5,
            ramps(tf.math.log1p(mix) * as_float(is_whole), 0, 6, 6),
            3 * (coding - template) / (coding + template + 10),
            4 * tf.sqrt(indels / (total + 10)),
        ]

    def _regions(self, tumours: Tumours, rows: Any) -> tf.Tensor:
        variants = tumours.variants
        if rows is None:
            ratios = tf.gather(self.regional, variants.gene)
        else:
            fold = tumours.each_variant(tf.gather(self.folds, tf.minimum(rows, len(self.folds) - 1)))
            ratios = tf.gather(self.regional_by_fold, fold * len(self.regional) + variants.gene)
        return tf.math.unsorted_segment_sum(as_float(ratios), variants.owner, tumours.count)

    def _spectrum(self, shares: tf.Tensor, calls: tf.Tensor, dice: Dice | None) -> list[tf.Tensor]:
        given = as_float(tf.reduce_sum(shares, 1, keepdims=True) > 0)
        if dice is not None:
            shares = tf.nn.relu(shares + 0.7 * dice.normal(tf.shape(shares)[0], 96) * tf.sqrt(shares / (calls + 10)))
        # The spectrum's own total may come from other calls, so the tumour's burden says how far to trust it.
        trust = given * tf.sqrt((calls + 10) / (calls + 60))
        by_context = tf.reshape(shares, (-1, 6, 4, 4))
        margins = tf.concat([tf.reshape(tf.reduce_sum(by_context, axis), (-1, 24)) for axis in (2, 3)], 1)
        return [given, trust * (10 * tf.sqrt(shares) - 0.8), trust * (8 * tf.sqrt(margins) - 1.3)]


class ProfileFeatures(keras.layers.Layer):
    """`bins` and `focal`: gains and losses, apart. `profile`: each arm's level and breaks, and overall instability."""

    def __init__(self, tables: Tables, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        arms = arm_numbers(tables)
        self.arm_of_bin = np.eye(arms.max() + 1, dtype=np.float32)[arms]
        self.within_arm = (arms[1:] == arms[:-1]).astype(np.float32)

    def call(self, tumours: Tumours) -> Batch:
        amplitude = spread(tumours.bins)
        level = tf.tanh(0.7 * tumours.bins / tf.maximum(amplitude, 0.08))
        focal = tumours.focal / tf.maximum(amplitude, 0.12)
        focal = tf.tanh(0.4 * tf.nn.relu(tf.concat([focal, -focal], 1) - 0.3))
        breaks = tf.clip_by_value(2 * tf.abs(level[:, 1:] - level[:, :-1]) - 0.3, 0, 1) * self.within_arm
        arms = level @ (self.arm_of_bin / self.arm_of_bin.sum(0))
        focal_events = tf.reduce_sum(tf.reshape(focal, (-1, 2, tumours.focal.shape[1])), 2)
        summaries = [
            0.7 * tf.math.log1p(breaks @ self.arm_of_bin[1:]),
            1.5 * arms,
            1.5 * tf.nn.relu(arms),
            ramps(tf.math.log(amplitude + 0.01), -4, 0, 8),
            ramps(tf.math.log1p(tf.reduce_sum(breaks, 1, keepdims=True)), 0, 5.5, 8),
            ramps(tf.reduce_mean(as_float(tf.abs(level) > 0.3), 1, keepdims=True), 0, 0.8, 6),
            ramps(tf.math.log1p(focal_events), 0, 3.5, 6),
        ]
        threes = tf.reshape(level[:, : level.shape[1] // 3 * 3], (-1, 3))
        pooled = [tf.nn.relu(sign * threes) @ np.full((3, 1), 0.29, np.float32) for sign in (1, -1)]
        bins = tf.reshape(tf.concat(pooled, 1), (-1, level.shape[1] // 3 * 2))
        return {"bins": bins, "focal": 2 * focal, "profile": tf.concat(summaries, 1)}


def person_features(tumours: Tumours) -> Batch:
    age = tumours.age[:, None]
    return {
        "sex": tf.one_hot(tumours.sex - 1, 2),
        "age": as_float(age >= 0) * tf.concat([ramps(age, 20, 80, 5) - 0.5, tf.ones_like(age)], 1),
    }
