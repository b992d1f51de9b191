"""Each tumour's variants as blocks of features. The bare numbers here only bring features to about unit size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from tfcancer.backend import tf
from tfcancer.models.family import TRAINING_ONLY
from tfcancer.models.fusion.inputs.mutations.residues import RESIDUE_CHANGES, with_certain_effects
from tfcancer.models.fusion.inputs.mutations.variants import (
    ABSENT,
    CHANGES,
    CODON_CONTEXTS,
    CONTEXTS,
    EFFECT_COUNT,
    FRAMESHIFT,
    IN_FRAME,
    NAMED_PANEL,
    SILENT,
    SUBSTITUTION_CHANGES,
    TRUNCATING,
    UNKNOWN,
    UNNAMED,
    Variants,
)
from tfcancer.models.fusion.inputs.mutations.vocabulary import EXOME_SHARE_OFFSET, USUAL_MIX, driver_weights, key_places
from tfcancer.models.fusion.kinds import Scope
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_float, as_int, count_matrix, dropped_out, ramps, row_sums
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

# Panels favour the key genes, and this many genes with the most passengers.
LONG_GENES = 400
# Without a named assay, this many calls in other genes, and this share of all, show an exome.
EXOME_CALLS, EXOME_SHARE = 5, 0.55
# The share of an exome that an unnamed panel is taken to cover.
USUAL_PANEL_SHARE = 0.02
# The network is told which of this many most mutated genes were covered. A panel is small if it covers less than
# this share of their hits.
COVERAGE_FEATURES, SMALL_PANEL_HITS = 100, 0.6
# Above this exome burden, a second hit or a recurrent site is more and more often chance.
TRUSTED_BURDEN = 300
# A class's rate in a gene, and in the genes around it, is pulled to the common rate by this many counts.
GENE_PRIOR, REGION_PRIOR = 20, 60
# The standard deviation, in genes, of the Gaussian window around a gene.
REGION_GENES = 8
# Regional log ratios are kept as bytes, in steps of this size.
LOG_RATIO_STEP = 1 / 64
# The share of Poisson noise that training adds to counts, since exact ones would identify a tumour.
COUNTING_NOISE = 0.5
# A normal sample may show this many calls, from age and from the caller's errors.
MOST_IN_A_NORMAL = 8
# A gene counts as a driver from this weight on.
CLEAR_DRIVER = 0.8


class MutationFeatures:
    """Gives the blocks, and beside them each tumour's `scope`, `calls`, `changes` and whether it is `abnormal`."""

    def __init__(self, tables: Tables, dropout: float) -> None:
        key, self._tables, self._dropout = tables["key_genes"], tables, dropout
        self._key_places, self._driver = key_places(tables), driver_weights(tables)[key]
        self._off_panels = (self._key_places == len(key)).astype(np.int32)
        self._off_panels[np.argsort(-tables["gene_rates"], kind="stable")[:LONG_GENES]] = 0
        self._in_frame_places = np.full(len(key), -1, np.int32)
        self._in_frame_places[self._key_places[tables["in_frame_genes"]]] = np.arange(len(tables["in_frame_genes"]))
        self._most_hit = np.argsort(-tables["key_gene_hits"], kind="stable")[:COVERAGE_FEATURES]
        hits = tables["key_gene_hits"][self._most_hit] + 1
        self._hit_shares = (hits / hits.sum()).astype(np.float32)
        self._regions = RegionalRates(tables)

    def __call__(self, tumours: Batch, random: RandomGenerator | None) -> tuple[Batch, Batch]:
        variants, count = tumours["variants"], tf.size(tumours["assay"])
        # One pass counts the variants by gene (favoured by panels or not), by effect and by change.
        cell = (tf.gather(self._off_panels, variants.gene) * EFFECT_COUNT + variants.effect) * (
            CHANGES + 1
        ) + variants.change
        cells = count_matrix(variants.owner, cell, (count, 2 * EFFECT_COUNT * (CHANGES + 1)))
        cells = tf.reshape(cells, (-1, 2, EFFECT_COUNT, CHANGES + 1))
        effects, changes = tf.reduce_sum(cells, (1, 3)), tf.reduce_sum(cells, (1, 2))[:, :CHANGES]
        calls, outside = row_sums(effects), tf.reduce_sum(cells[:, 1], (1, 2))[:, None]

        assay = tumours["assay"][:, None]
        looks_whole = (outside >= EXOME_CALLS) & (outside >= EXOME_SHARE * calls)
        is_panel, is_unnamed = assay == NAMED_PANEL, (assay <= UNNAMED) & ~looks_whole
        is_whole, is_listed = as_float(~is_panel & ~is_unnamed), (calls > 0) & (row_sums(changes) == 0)
        share = tf.where(is_unnamed, USUAL_PANEL_SHARE, tumours["exome_share"][:, None]) + EXOME_SHARE_OFFSET
        burden = (calls - effects[:, SILENT, None] + 1) / tf.where(is_whole > 0, 1.0, share)

        in_key_genes = variants._replace(gene=tf.gather(self._key_places, variants.gene))
        in_key_genes = with_certain_effects(in_key_genes.where(in_key_genes.gene < len(self._driver)))
        blocks = self._hits(in_key_genes, tf.minimum(1.0, tf.sqrt(TRUSTED_BURDEN / burden[:, 0])), random)
        covered = tf.gather(tumours["covered"], self._most_hit, axis=1) * as_float(~is_unnamed)
        covered = tf.maximum(covered, tf.sign(tf.gather(blocks["hits"], self._most_hit, axis=1)))

        noisy = changes
        if random is not None and random.purpose == "training":
            noisy = tf.nn.relu(
                changes + COUNTING_NOISE * random.normal(count, CHANGES) * tf.sqrt(changes + 0.3) * is_whole
            )
        # A list is a laboratory's selection, so it shows neither burden nor mix.
        counted = as_float(~is_listed)
        genes_only = is_listed & (effects[:, UNKNOWN, None] == calls)
        amounts = [ramps(tf.math.log(burden), 1, 9, 16), ramps(tf.math.log1p(tf.concat([calls, outside], 1)), 0, 6, 6)]
        regions = self._regions(variants, count, tumours.get("passengers_row", tumours["row"]) if random else None)
        blocks |= {
            "burden": tf.concat([counted * tf.concat(amounts, 1), 1 - is_whole, as_float(is_unnamed)], 1),
            "changes": counted * _mix_features(noisy, is_whole),
            **_context_features(variants, count),
            "listed": as_float(tf.concat([is_listed, genes_only], 1)),
            "coverage": 0.3 * (1 - covered),
            # Bounded, because a great many false calls would otherwise add up to an overwhelming figure.
            "regions": 3 * tf.tanh(regions * 4 / 3 / tf.sqrt(calls + 30)),
            "annotation": tf.concat(
                [tf.minimum(effects[:, UNKNOWN, None], 1), ramps(effects[:, SILENT, None] / (calls + 10), 0.2, 0.5, 3)],
                1,
            ),
        }

        is_small = row_sums(covered * self._hit_shares) < SMALL_PANEL_HITS
        scope = tf.fill((count, 1), Scope.EXOME.value)
        for applies, narrower in (
            (is_unnamed, Scope.UNNAMED_PANEL),
            (is_panel, Scope.PANEL),
            (is_panel & is_small, Scope.SMALL_PANEL),
            (is_listed, Scope.LISTED),
            (genes_only, Scope.GENES_ONLY),
            # A panel often finds nothing. An exome without calls is more likely a failure.
            ((assay == ABSENT) | ((calls == 0) & ~is_panel), Scope.NOTHING),
        ):
            scope = tf.where(applies, narrower.value, scope)
        abnormal = (calls[:, 0] > MOST_IN_A_NORMAL) | self._has_driver(in_key_genes, count, is_listed[:, 0])
        return blocks, {"scope": scope[:, 0], "calls": calls[:, 0], "changes": changes, "abnormal": abnormal}

    def _hits(self, variants: Variants, trust: Any, random: RandomGenerator | None) -> Batch:
        """The blocks of key genes and hotspots. `trust` is below 1 where a high burden gives hits by chance."""
        count, tables, weights = tf.size(trust), self._tables, 2 * np.maximum(self._driver, 0.1)

        def block(column: Any, width: int, counted: Any, value: Any) -> tf.Tensor:
            cells, _, repeats = tf.unique_with_counts(
                tf.boolean_mask(variants.owner * width + column, counted & (column >= 0))
            )
            owner, column = cells // max(width, 1), cells % max(width, 1)
            values = value(tf.gather(trust, owner), column, repeats) * tf.ones_like(cells, tf.float32)
            return count_matrix(owner, column, (count, width), values=dropped_out(values, self._dropout, random))

        def by_gene(_: Any, gene: Any, __: Any) -> tf.Tensor:
            return tf.gather(weights, gene)

        def if_repeated(trust: Any, gene: Any, repeats: Any) -> tf.Tensor:
            return as_float(repeats > 1) * trust * tf.gather(weights, gene)

        keys, altering, truncating = len(weights), variants.effect != SILENT, _is_truncating(variants)
        sites, alleles = (int(tables[name].max(initial=0)) for name in ("hotspot_of_locus", "allele_of_key"))
        in_frame = tf.gather(self._in_frame_places, variants.gene)
        return {
            "hits": block(variants.gene, keys, altering, by_gene),
            "truncations": block(variants.gene, keys, truncating, by_gene),
            "second_hits": block(variants.gene, keys, altering, if_repeated),
            "sites": block(variants.site - 1, sites, altering, lambda trust, *_: 2 * tf.sqrt(trust)),
            "alleles": block(variants.allele - 1, alleles, True, lambda *_: 2.0),
            "exons": block(
                variants.exon - 1, len(tables["hot_exons"]), altering & ~truncating, lambda trust, *_: trust
            ),
            "in_frame": block(in_frame, len(tables["in_frame_genes"]), variants.frame == IN_FRAME, lambda *_: 2.0),
        }

    def _has_driver(self, variants: Variants, count: Any, is_listed: Any) -> tf.Tensor:
        """A hotspot, or a truncation or in-frame indel in a driver gene, or any two changes in driver genes.

        In a laboratory's list one change is enough, because a list has only what was taken for a driver.
        """
        in_driver = (tf.gather(self._driver, variants.gene) > CLEAR_DRIVER) & (variants.effect != SILENT)
        is_clear = (variants.site > 0) | (in_driver & (_is_truncating(variants) | (variants.frame == IN_FRAME)))
        return (variants.counts(count, is_clear) > 0) | (variants.counts(count, in_driver) > as_float(~is_listed))


class RegionalRates:
    """Sums, over a tumour's variants, how much more often each class's passengers fall in that gene and around it."""

    def __init__(self, tables: Tables) -> None:
        self._key_genes, self._counts = tables["key_genes"], tables["regional_counts"]
        self._ratios = self._log_ratios(self._counts)
        without = [
            self._log_ratios(self._counts - np.minimum(own, self._counts))
            for own in tables.get(f"{TRAINING_ONLY}regional_counts", ())
        ]
        self._by_fold = as_float(np.concatenate([*without, self._ratios]))
        self._folds = tables.get(f"{TRAINING_ONLY}regional_folds")

    def _log_ratios(self, counts: NDArray[Any]) -> NDArray[np.int8]:
        counts = counts.astype(np.float32)
        expected = counts.sum(1, keepdims=True) * counts.sum(0) / max(counts.sum(), 1)
        # The filter gives a mean. Times the window's area, about 2.5 standard deviations, that is a count again.
        near, near_expected = (
            gaussian_filter1d(x, REGION_GENES, axis=0) * REGION_GENES * 2.5 for x in (counts, expected)
        )
        ratios = [
            (counts + GENE_PRIOR) / (expected + GENE_PRIOR),
            (near + REGION_PRIOR) / (near_expected + REGION_PRIOR),
        ]
        log_ratios = np.log(np.hstack(ratios))
        log_ratios[self._key_genes] = 0
        return np.asarray(np.round(log_ratios / LOG_RATIO_STEP).clip(-127, 127), np.int8)

    def __call__(self, variants: Variants, count: Any, rows: Any) -> tf.Tensor:
        """`rows` are the tumours' rows of the sample table, where they may be training tumours."""
        if rows is None:
            genes, place = tf.unique(variants.gene)
            ratios = as_float(tf.gather(self._ratios, genes))
        else:
            fold = 0 if self._folds is None else tf.gather(tf.gather(self._folds, rows), variants.owner)
            ratios, place = self._by_fold, fold * len(self._ratios) + variants.gene
        # This sum is several times as quick as any other, but needs its rows in rising order. Borrowed calls and
        # false ones each start again from the first tumour, so they are summed into further sets of rows.
        is_added = tf.cumsum(as_int(variants.owner < tf.concat([[0], variants.owner], 0)[:-1]))
        sums = tf.sparse.segment_sum(ratios, place, is_added * count + variants.owner, num_segments=3 * count)
        return LOG_RATIO_STEP * tf.reduce_sum(tf.reshape(sums, (3, count, self._ratios.shape[1])), 0)


def _is_truncating(variants: Variants) -> tf.Tensor:
    return (variants.effect == TRUNCATING) | (variants.frame == FRAMESHIFT)


def substitutions_and_indels(changes: Any) -> tf.Tensor:
    """Counts of changes as those of the six substitutions, on either strand, and of indels."""
    substitutions = changes[:, :SUBSTITUTION_CHANGES:2] + changes[:, 1:SUBSTITUTION_CHANGES:2]
    return tf.concat([substitutions, row_sums(changes[:, SUBSTITUTION_CHANGES:])], 1)


def _mix_features(changes: Any, is_whole: Any) -> tf.Tensor:
    """Each kind of change against its usual share, its count in an exome, its strand bias, and the sizes of indels."""
    total, mix = row_sums(changes), substitutions_and_indels(changes)
    coding, template = changes[:, :SUBSTITUTION_CHANGES:2], changes[:, 1:SUBSTITUTION_CHANGES:2]
    enrichment = tf.math.log((mix + 4 * USUAL_MIX) / (total + 4) / USUAL_MIX)
    features = [
        enrichment,
        ramps(enrichment, -1.5, 1.5, 6) - 0.5,
        ramps(tf.math.log1p(mix) * is_whole, 0, 6, 6),
        3 * (coding - template) / (coding + template + 10),
        4 * tf.sqrt(changes[:, SUBSTITUTION_CHANGES:] / (total + 10)),
    ]
    return tf.concat(features, 1)


def _context_features(variants: Variants, count: Any) -> Batch:
    """Outside hotspots: the codon contexts and doublets of calls, and the amino acids of protein changes."""
    sizes = [CODON_CONTEXTS, CONTEXTS - CODON_CONTEXTS, len(RESIDUE_CHANGES)]
    counts = count_matrix(variants.owner, variants.context - 1, (count, sum(sizes)), variants.site == 0)
    codons, doublets, residues = tf.split(counts, sizes, 1)

    def scaled(values: Any) -> tf.Tensor:
        return values * (2 / tf.sqrt((row_sums(values) + 4) * tf.maximum(row_sums(values) / 40, 1)))

    return {"contexts": tf.concat([scaled(codons), tf.math.log1p(doublets)], 1), "residues": scaled(residues)}
