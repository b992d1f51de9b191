"""What the fusion model counts in its training tumours: key genes, hotspots, focal genes and regional rates."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.models.family import TRAINING_ONLY
from tfcancer.models.fusion.encoding import SILENT, locate, profile
from tfcancer.models.fusion.facts import PANEL
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.territory import territory
from tfcancer.models.fusion.tumours import in_impact
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

# Above these burdens nearly every gene is hit by chance, so such tumours choose no genes.
MOST_IN_EXOME, MOST_IN_PANEL = 600, 40
MOST_HOTSPOTS = 2000
# No one tumour adds more than this to its class's regional counts.
MOST_REGIONAL_WEIGHT = 300
CROSS_FITTING_FOLDS = 10
PROFILES_FOR_FOCAL_GENES, FOCAL_GENE_SPACING = 2000, 1_000_000


def learn_tables(settings: FusionSettings, training: Iterable[Batch], names: Sequence[str]) -> Tables:
    tables, classes = territory(), len(names)
    genes = len(tables["gene_symbols"])
    is_cancer_gene = in_impact(tables)
    tumours, variants, focal_scores = _survey(training, tables)
    outside = np.bincount(variants.tumour, ~is_cancer_gene[variants.gene], len(tumours))
    tumours["burden"] = np.bincount(variants.tumour, minlength=len(tumours))
    tumours["whole"] = (tumours.assay != PANEL.encode()) & (2 * outside > tumours.burden)
    variants = variants.join(tumours[["label", "row", "burden", "whole"]], on="tumour")

    typical = variants[(variants.burden < np.where(variants.whole, MOST_IN_EXOME, MOST_IN_PANEL))]
    typical = typical[typical.effect != SILENT]
    scores = np.maximum(*(_enrichment(typical[typical.whole == whole], genes, classes) for whole in (True, False)))
    extra = np.argsort(-scores * ~is_cancer_gene, kind="stable")[: settings.extra_genes]
    key_genes = np.union1d(np.flatnonzero(is_cancer_gene), extra)
    in_key_genes = typical[np.isin(typical.gene, key_genes)]
    sites = _recurrent(in_key_genes.locus, settings.hotspot_tumours)

    passengers = variants[variants.whole & ~np.isin(variants.locus, sites)]
    cells = ((passengers.row % CROSS_FITTING_FOLDS) * genes + passengers.gene) * classes + passengers.label
    weights = np.minimum(1, MOST_REGIONAL_WEIGHT / passengers.burden) * (passengers.label < classes)
    size = CROSS_FITTING_FOLDS * genes * classes
    by_fold = np.bincount(cells.clip(upper=size - 1), weights, size).reshape(-1, genes, classes).astype(np.float32)
    folds = np.full(tumours.row.max() + 2, CROSS_FITTING_FOLDS, np.int32)
    folds[tumours.row] = tumours.row % CROSS_FITTING_FOLDS

    focal_genes = _spaced(focal_scores * (1 + 2 * is_cancer_gene), tables["gene_middles"], settings.focal_genes)
    drivers = key_genes[np.argsort(-scores[key_genes], kind="stable")]
    return tables | {
        "key_genes": key_genes,
        "gene_scores": scores.astype(np.float32),
        "gene_rates": _background_rates(variants[variants.whole], tables),
        "key_gene_hits": np.bincount(in_key_genes.gene, minlength=genes)[key_genes],
        "hotspot_sites": sites,
        "hotspot_alleles": _recurrent(in_key_genes.locus * 32 + in_key_genes.change, settings.hotspot_tumours + 3),
        "focal_genes": focal_genes,
        "regional_counts": by_fold.sum(0).round().clip(max=65_535).astype(np.uint16),
        f"{TRAINING_ONLY}regional_counts": by_fold,
        f"{TRAINING_ONLY}folds": folds,
        "inputs_seen": np.array([len(variants) > 0, tumours.profiled.any(), tumours.spectrum.any()]),
        "driver_symbols": tables["gene_symbols"][drivers],
        "focal_symbols": tables["gene_symbols"][focal_genes],
        "burden_classes": np.array(names),
        "burden_quantiles": _burden_quantiles(tumours[tumours.whole], classes),
    }


def _survey(training: Iterable[Batch], tables: Tables) -> tuple[pd.DataFrame, pd.DataFrame, NDArray[Any]]:
    """The tumours, their variants, and how much each gene stands out from its surroundings in copy number."""
    tumours, variants, seen, profiles = [], [], 0, 0
    focal_scores = np.zeros(len(tables["gene_middles"]))
    for batch in training:
        found, loci = locate(batch, tables)
        columns = {name: getattr(found, name).numpy() for name in ("gene", "change", "effect")}
        variants.append(pd.DataFrame(columns | {"tumour": found.owner.numpy() + seen, "locus": loci.numpy()}))
        facts = {name: batch[name].numpy() for name in ("label", "row", "assay")}
        flags = {"profiled": batch["segment_count"].numpy() > 0, "spectrum": batch["spectrum"].numpy().any(1)}
        tumours.append(pd.DataFrame(facts | flags))
        seen += len(tumours[-1])
        if profiles < PROFILES_FOR_FOCAL_GENES and flags["profiled"].any():
            profiles += flags["profiled"].sum()
            focal = profile(batch, tables["bin_loci"], tables["gene_middles"])[1]
            focal_scores += tf.reduce_sum(tf.clip_by_value(tf.abs(focal), 0.15, 1.15) - 0.15, 0).numpy()
    return pd.concat(tumours, ignore_index=True), pd.concat(variants, ignore_index=True), focal_scores


def _enrichment(variants: pd.DataFrame, genes: int, classes: int) -> NDArray[np.float64]:
    """For each gene, the largest Poisson log-likelihood ratio of being hit in some class more than in the rest."""
    hits = variants.drop_duplicates(["tumour", "gene"])
    seen = np.bincount(hits.label * genes + hits.gene, minlength=(classes + 1) * genes).reshape(-1, genes)
    expected = seen.sum(1, keepdims=True) * seen.sum(0) / max(seen.sum(), 1) + 0.2
    ratios = seen * np.log(np.maximum(seen, 1) / expected) - seen + expected
    return np.asarray(np.where(seen > expected, ratios, 0).max(0))


def _recurrent(keys: pd.Series, fewest: int) -> NDArray[np.int64]:
    counts = keys.value_counts().sort_index().nlargest(MOST_HOTSPOTS)
    return np.sort(counts.index[counts >= fewest].to_numpy(np.int64))


def _background_rates(variants: pd.DataFrame, tables: Tables) -> NDArray[np.float32]:
    """Each gene's share of an exome's passengers: as seen, but capped by its length, to leave drivers out."""
    lengths = np.bincount(tables["exon_genes"], tables["exon_lengths"])
    counts = np.bincount(variants.gene, minlength=len(lengths)) + lengths / 500
    rates = np.minimum(counts / counts.sum(), 2 * lengths / lengths.sum())
    return np.asarray(rates / rates.sum(), np.float32)


def _spaced(scores: NDArray[Any], loci: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """The highest-scoring genes, none of them near a better one. The TERT promoter is no gene to gain or lose."""
    chosen: list[int] = []
    for gene in np.argsort(-scores[:-1], kind="stable"):
        if len(chosen) < count and np.all(np.abs(loci[chosen] - loci[gene]) > FOCAL_GENE_SPACING):
            chosen.append(gene)
    return np.sort(chosen)


def _burden_quantiles(exomes: pd.DataFrame, classes: int) -> NDArray[np.float64]:
    quantiles = exomes.groupby("label").burden.quantile([0.05, 0.25, 0.5, 0.75, 0.95]).unstack()
    return np.asarray(quantiles.reindex(index=range(classes), columns=[0.05, 0.25, 0.5, 0.75, 0.95]).fillna(0).round())
