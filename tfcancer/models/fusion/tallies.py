"""Each tumour's variants, counted. From here on a tumour is one row of floats, which is what suits a GPU."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from tfcancer.backend import tf
from tfcancer.models.family import TRAINING_ONLY
from tfcancer.models.fusion.encoding import ABSENT, CHANGES, EFFECT_COUNT, NAMED_PANEL, SILENT, TRUNCATING, UNNAMED
from tfcancer.models.fusion.tumours import Tumours, as_float, key_places
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

# How a tumour's mutations are read: not at all, or as from an exome, a known panel, or who knows what.
NOTHING, WHOLE, KNOWN_PANEL, UNKNOWN_PANEL, SMALL_PANEL = range(5)
# Without a named assay, this many calls outside the genes that panels favour, and this share, show an exome.
EXOME_CALLS, EXOME_SHARE, LONG_GENES = 5, 0.55, 400
# A class's rate in a gene, and in the genes around it, is pulled to the common rate by this many counts.
GENE_PRIOR, REGION_PRIOR, REGION_GENES = 20, 60, 8


def regional_log_ratios(counts: NDArray[Any], key_genes: NDArray[Any]) -> NDArray[np.float16]:
    """For each gene and class, how much more often passengers fall there: in the gene itself, then around it."""
    counts = counts.astype(np.float32)
    expected = counts.sum(1, keepdims=True) * counts.sum(0) / max(counts.sum(), 1)
    near, near_expected = (gaussian_filter1d(x, REGION_GENES, axis=0) * REGION_GENES * 2.5 for x in (counts, expected))
    ratios = [(counts + GENE_PRIOR) / (expected + GENE_PRIOR), (near + REGION_PRIOR) / (near_expected + REGION_PRIOR)]
    log_ratios = np.log(np.hstack(ratios))
    log_ratios[key_genes] = 0
    return np.asarray(log_ratios, np.float16)


class Tallies:
    def __init__(self, tables: Tables) -> None:
        key, counts = tables["key_genes"], tables["regional_counts"]
        self._key_places, self._keys = key_places(tables), len(key)
        self._sites, self._alleles = len(tables["hotspot_sites"]), len(tables["hotspot_alleles"])
        self._unfavoured = (self._key_places == len(key)).astype(np.int32)
        self._unfavoured[np.argsort(-tables["gene_rates"], kind="stable")[:LONG_GENES]] = 0
        self._regional = regional_log_ratios(counts, key)
        # A training tumour must not meet its own passengers in the rates, so it gets those counted without its fold.
        by_fold = tables.get(f"{TRAINING_ONLY}regional_counts", ())
        without = [regional_log_ratios(counts - np.minimum(own, counts), key) for own in by_fold]
        self._regional_by_fold = as_float(np.concatenate([*without, self._regional]))
        self._folds = tables.get(f"{TRAINING_ONLY}folds", np.zeros(1, np.int32))

    def __call__(self, tumours: Tumours, rows: Any = None) -> Batch:
        """`rows` are the tumours' rows of the sample table, where they may be among the training ones."""
        variants, count = tumours.variants, tumours.count
        # One pass over the variants gives all three margins.
        cell = (tf.gather(self._unfavoured, variants.gene) * EFFECT_COUNT + variants.effect) * CHANGES + variants.change
        cells = tf.reshape(variants.tally(count, cell, 2 * EFFECT_COUNT * CHANGES), (-1, 2, EFFECT_COUNT, CHANGES))
        calls, outside = tf.reduce_sum(cells, (1, 2, 3)), tf.reduce_sum(cells[:, 1], (1, 2))
        reading = _reading(tumours, calls, outside)
        return self._hits(tumours) | {
            "reading": reading,
            "is_whole": as_float(reading == WHOLE)[:, None],
            "is_unknown": as_float(reading == UNKNOWN_PANEL)[:, None],
            "calls": calls[:, None],
            "outside": outside[:, None],
            "effects": tf.reduce_sum(cells, (1, 3)),
            "changes": tf.reduce_sum(cells, (1, 2)),
            "regions": self._regions(tumours, rows),
            "spectrum": tumours.spectrum * as_float(reading != KNOWN_PANEL)[:, None],
        }

    def _hits(self, tumours: Tumours) -> Batch:
        """In key genes, and at hotspots, all of which lie in those."""
        variants = tumours.variants._replace(gene=tf.gather(self._key_places, tumours.variants.gene))
        variants, count = variants.where(variants.gene < self._keys), tumours.count
        truncating = (variants.effect == TRUNCATING) | (variants.frameshift > 0)
        return {
            "hits": variants.tally(count, variants.gene, self._keys, variants.effect != SILENT),
            "truncations": variants.tally(count, variants.gene, self._keys, truncating),
            "sites": variants.tally(count, variants.site - 1, self._sites, variants.site > 0),
            "alleles": variants.tally(count, variants.allele - 1, self._alleles, variants.allele > 0),
        }

    def _regions(self, tumours: Tumours, rows: Any) -> tf.Tensor:
        """The sum of the variants' `regional_log_ratios`."""
        variants, genes = tumours.variants, len(self._regional)
        if rows is None:
            ratios, place = as_float(self._regional), variants.gene
        else:
            first = tf.gather(self._folds, tf.minimum(rows, len(self._folds) - 1)) * genes
            ratios, place = self._regional_by_fold, tumours.each_variant(first) + variants.gene
        # This sum is several times as quick as any other, but needs rising segments. False calls come after the real
        # ones, as a second lap through the tumours.
        lap = tf.cumsum(tf.cast(variants.owner < tf.concat([[0], variants.owner], 0)[:-1], tf.int32))
        sums = tf.sparse.segment_sum(
            ratios, place, lap * tumours.count + variants.owner, num_segments=2 * tumours.count
        )
        return tf.reduce_sum(tf.reshape(sums, (2, tumours.count, ratios.shape[1])), 0)


def _reading(tumours: Tumours, calls: tf.Tensor, outside: tf.Tensor) -> tf.Tensor:
    looks_whole = (outside >= EXOME_CALLS) & (outside >= EXOME_SHARE * calls)
    reading = tf.where(tumours.assay == NAMED_PANEL, KNOWN_PANEL, WHOLE)
    reading = tf.where((tumours.assay <= UNNAMED) & ~looks_whole, UNKNOWN_PANEL, reading)
    empty = (tumours.assay == ABSENT) | ((calls == 0) & (reading != KNOWN_PANEL))
    return tf.where(empty, tf.where(tf.reduce_sum(tumours.spectrum, 1) > 0, UNKNOWN_PANEL, NOTHING), reading)
