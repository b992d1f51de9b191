"""The network's first layers, which have no weights: they scale counts and copy number so that dense layers learn."""

from typing import Any

import numpy as np

from tfcancer.backend import keras
from tfcancer.models.fusion.encoding import SILENT, SUBSTITUTION_CHANGES, UNKNOWN
from tfcancer.models.fusion.tumours import LEAST_SPREAD, arm_numbers, driver_weights, spread
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

ops = keras.ops

USUAL_PANEL_SHARE = 0.02
USUAL_MIX = np.array([0.14, 0.08, 0.45, 0.06, 0.14, 0.05, 0.06], np.float32)
COVERAGE_FEATURES = 100


def ramps(values: Any, low: float, high: float, steps: int) -> Any:
    """Each column as `steps` ramps from 0 to 1 across the range, on which a dense layer can set thresholds."""
    climbed = (values[..., None] - low) / (high - low) * steps - np.arange(steps, dtype=np.float32)
    return ops.reshape(ops.clip(climbed, 0, 1), (-1, values.shape[1] * steps))


def row_sums(values: Any) -> Any:
    return ops.sum(values, 1, keepdims=True)


class MutationFeatures(keras.layers.Layer):
    """`genes`: key genes and hotspots that are hit. `callset`: the burden and the mix of changes. `mutations`: those,
    with coverage, regions and the spectrum. `reach`: the share of the top genes' hits that the assay could see."""

    def __init__(self, tables: Tables, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.key_weights = 2 * np.maximum(driver_weights(tables)[tables["key_genes"]], 0.1)
        self.most_hit = np.argsort(-tables["key_gene_hits"], kind="stable")[:COVERAGE_FEATURES]
        hits = tables["key_gene_hits"][self.most_hit] + 1
        self.hit_shares = (hits / hits.sum()).astype(np.float32)

    def call(self, fed: Batch) -> Batch:
        calls, is_whole, is_unknown = fed["calls"], fed["is_whole"], fed["is_unknown"]
        silent, unannotated = (fed["effects"][:, effect, None] for effect in (SILENT, UNKNOWN))
        panel_share = ops.where(is_unknown > 0, USUAL_PANEL_SHARE, fed["share"]) + 0.005
        burden = (calls - silent + 1) / ops.where(is_whole > 0, 1.0, panel_share)
        # In a hypermutated tumour, a second hit or a recurrent site is more often chance.
        trust, hit = ops.minimum(1.0, ops.sqrt(300 / burden)), ops.minimum(fed["hits"], 1)
        genes = [
            hit * self.key_weights,
            ops.minimum(fed["truncations"], 1) * self.key_weights,
            (ops.minimum(fed["hits"], 2) - hit) * trust * self.key_weights,
            ops.minimum(fed["sites"], 1) * (2 * ops.sqrt(trust)),
            ops.minimum(fed["alleles"], 1) * 2,
        ]
        callset = [
            ramps(ops.log(burden), 1, 9, 16),
            ramps(ops.log1p(ops.concatenate([calls, fed["outside"]], 1)), 0, 6, 6),
            1 - is_whole,
            is_unknown,
            ops.minimum(unannotated, 1),
            ramps(silent / (calls + 10), 0.2, 0.5, 3),
            *_changes(fed["changes"], is_whole),
        ]
        covered = ops.take(ops.maximum(fed["covered"] * (1 - is_unknown), hit), self.most_hit, axis=1)
        others = [
            0.3 * (1 - covered),
            # Bounded, because a great many false calls would otherwise add up to an overwhelming figure.
            3 * ops.tanh(fed["regions"] * 4 / 3 / ops.sqrt(calls + 30)),
            *_spectrum(fed["spectrum"], calls),
        ]
        return {
            "genes": ops.concatenate(genes, 1),
            "callset": ops.concatenate(callset, 1),
            "mutations": ops.concatenate(callset + others, 1),
            "reach": ops.sum(covered * self.hit_shares, 1),
        }


def _changes(counts: Any, is_whole: Any) -> list[Any]:
    total, indels = row_sums(counts), counts[:, SUBSTITUTION_CHANGES:]
    coding, template = counts[:, :SUBSTITUTION_CHANGES:2], counts[:, 1:SUBSTITUTION_CHANGES:2]
    mix = ops.concatenate([coding + template, row_sums(indels)], 1)
    enrichment = ops.log((mix + 4 * USUAL_MIX) / (total + 4) / USUAL_MIX)
    return [
        enrichment,
        ramps(enrichment, -1.5, 1.5, 6) - 0.5,
        ramps(ops.log1p(mix) * is_whole, 0, 6, 6),
        3 * (coding - template) / (coding + template + 10),
        4 * ops.sqrt(indels / (total + 10)),
    ]


def _spectrum(shares: Any, calls: Any) -> list[Any]:
    given = ops.sign(row_sums(shares))
    # The spectrum's own total may come from other calls, so the tumour's burden says how far to trust it.
    trust = given * ops.sqrt((calls + 10) / (calls + 60))
    by_context = ops.reshape(shares, (-1, 6, 4, 4))
    margins = ops.concatenate([ops.reshape(ops.sum(by_context, axis), (-1, 24)) for axis in (2, 3)], 1)
    return [given, trust * (10 * ops.sqrt(shares) - 0.8), trust * (8 * ops.sqrt(margins) - 1.3)]


class ProfileFeatures(keras.layers.Layer):
    """`bins` and `focal`: gains and losses, apart. `profile`: each arm's level and breaks, and overall instability."""

    def __init__(self, tables: Tables, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        arms = arm_numbers(tables)
        self.arm_of_bin = np.eye(arms.max() + 1, dtype=np.float32)[arms]
        self.within_arm = (arms[1:] == arms[:-1]).astype(np.float32)

    def call(self, fed: Batch) -> Batch:
        amplitude = spread(fed["bins"])
        level = ops.tanh(fed["bins"] * (0.7 / ops.maximum(amplitude, LEAST_SPREAD)))
        standing_out = fed["focal"] / ops.maximum(amplitude, 0.12)
        focal = [ops.tanh(0.4 * ops.relu(one - 0.3)) for one in (standing_out, -standing_out)]
        breaks = ops.clip(2 * ops.abs(level[:, 1:] - level[:, :-1]) - 0.3, 0, 1) * self.within_arm
        arms = level @ (self.arm_of_bin / self.arm_of_bin.sum(0))
        summaries = [
            0.7 * ops.log1p(breaks @ self.arm_of_bin[1:]),
            1.5 * arms,
            1.5 * ops.relu(arms),
            ramps(ops.log(amplitude + 0.01), -4, 0, 8),
            ramps(ops.log1p(row_sums(breaks)), 0, 5.5, 8),
            ramps(ops.mean(ops.cast(ops.abs(level) > 0.3, "float32"), 1, keepdims=True), 0, 0.8, 6),
            ramps(ops.log1p(ops.concatenate([row_sums(one) for one in focal], 1)), 0, 3.5, 6),
        ]
        threes = ops.reshape(level[:, : level.shape[1] // 3 * 3], (-1, 3))
        pooled = [ops.relu(one) @ np.full((3, 1), 0.29, np.float32) for one in (threes, -threes)]
        return {
            "bins": ops.reshape(ops.concatenate(pooled, 1), (-1, level.shape[1] // 3 * 2)),
            "focal": 2 * ops.concatenate(focal, 1),
            "profile": ops.concatenate(summaries, 1),
        }


class AgeFeatures(keras.layers.Layer):
    """All zeros where the age is unknown, which a negative number stands for."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)

    def call(self, age: Any) -> Any:
        return ops.cast(age >= 0, "float32") * ops.concatenate([ramps(age, 20, 80, 5) - 0.5, ops.ones_like(age)], 1)
