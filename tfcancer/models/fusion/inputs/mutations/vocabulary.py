"""What is counted in the training tumours' mutations: key genes, hotspots, and each class's rates and mix.

Key genes have features of their own. They are IMPACT410's genes, and those most enriched in some class.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.genome.transcripts import proteins
from tfcancer.models.family import TRAINING_ONLY, TrainingSet
from tfcancer.models.fusion.inputs.mutations.codons import Codons
from tfcancer.models.fusion.inputs.mutations.protein_changes import all_variants
from tfcancer.models.fusion.inputs.mutations.variants import (
    ALLELE_SLOTS,
    CHANGES,
    FRAMESHIFT,
    IN_FRAME,
    LETTERS,
    SILENT,
    SUBSTITUTION_CHANGES,
    TRUNCATING,
    change_key,
    residue_key,
)
from tfcancer.models.fusion.priors import small_studies
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.territory import in_impact
from tfcancer.shards.schema import Schema, signature
from tfcancer.storage.formats import Tables

# Above these burdens nearly every gene is hit by chance, so such tumours choose no genes.
MOST_IN_EXOME, MOST_IN_PANEL = 600, 40
# The sizes of the vocabularies: recurrent codons, alleles and exons, and genes with recurrent in-frame indels.
MOST_SITES, MOST_ALLELES, MOST_EXONS, MOST_IN_FRAME_GENES = 1100, 700, 500, 60
# An allele needs this many more tumours than a codon, and an exon this many times as many.
ALLELE_MARGIN, EXON_FACTOR = 3, 3
# An enriched gene that is no known cancer gene is often one caller's artefact, so its score is scaled by this.
UNLISTED_GENE_TRUST = 0.3
# A gene with this log-likelihood ratio counts as half a driver.
HALF_DRIVER_SCORE = 10
# A gene that is no known cancer gene may have hotspots from this score on.
HOTSPOT_GENE_SCORE = 3 * HALF_DRIVER_SCORE
# Added to a gene's expected hits in a class, so that one chance hit is no enrichment.
EXPECTED_PSEUDOCOUNT = 0.2
# A gene's background rate has a pseudocount for every this many bases, and is at most this many times the mean.
BASES_PER_PSEUDOCOUNT, MOST_RELATIVE_RATE = 500, 2
# The most calls that one exome, and one panel, adds to its class's mix; and the calls of USUAL_MIX that are added.
MOST_MIX_CALLS_IN_EXOME, MOST_MIX_CALLS_IN_PANEL, MIX_PSEUDOCOUNT = 50, 8, 20
# Added to a panel's share of the exome before dividing by it, so that a tiny panel implies no huge burden.
EXOME_SHARE_OFFSET = 0.005
# No one tumour adds more than this to its class's regional counts.
MOST_REGIONAL_WEIGHT = 300
REGIONAL_FOLDS = 5
BURDEN_QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95]
# A mix is the shares of C>A, C>G, C>T, T>A, T>C, T>G and indels among some calls. This is that of all tumours.
USUAL_MIX = np.array([0.14, 0.08, 0.45, 0.06, 0.14, 0.05, 0.06], np.float32)


def key_places(tables: Tables) -> NDArray[np.int32]:
    """Each gene's place among the key genes. Every other gene has the place after the last."""
    places = np.full(len(tables["gene_symbols"]), len(tables["key_genes"]), np.int32)
    places[tables["key_genes"]] = np.arange(len(tables["key_genes"]))
    return places


def driver_weights(tables: Tables) -> NDArray[np.float32]:
    """From 0 for a gene hit by chance alone to 1 for one clearly enriched in some class."""
    scores = tables["gene_scores"]
    return np.asarray(scores**2 / (scores**2 + HALF_DRIVER_SCORE**2), np.float32)


def learn_vocabulary(training: TrainingSet, fields: Schema, tables: Tables, settings: FusionSettings) -> Tables | None:
    """The mutation input's tables, or None if the training tumours have no coding mutation.

    Args:
        training: the tumours to count in.
        fields: the fields of their mutations and protein changes.
        tables: the territory.
        settings: say how many genes to add, and how many tumours make a hotspot.
    """
    classes, genes, is_cancer_gene = len(training.classes), len(tables["gene_symbols"]), in_impact(tables)
    tumours, variants = _collect_variants(training, fields, tables)
    if variants.empty:
        return None
    outside = np.bincount(variants.tumour, ~is_cancer_gene[variants.gene], len(tumours))
    tumours["burden"] = np.bincount(variants.tumour, minlength=len(tumours))
    tumours["whole"] = (tumours.assay != b"panel") & (2 * outside > tumours.burden)
    tumours["label"] = tumours.label.clip(upper=classes)
    variants = variants.join(tumours[["label", "row", "burden", "whole"]], on="tumour")

    typical = variants[variants.burden < np.where(variants.whole, MOST_IN_EXOME, MOST_IN_PANEL)]
    typical = typical[typical.effect != SILENT]
    scores = np.maximum(*(_enrichment(typical[typical.whole == whole], genes, classes) for whole in (True, False)))
    is_listed = is_cancer_gene | np.isin(tables["gene_symbols"], list(proteins()))
    scores *= np.where(is_listed, 1, UNLISTED_GENE_TRUST)
    extra = np.argsort(-scores * ~is_cancer_gene, kind="stable")[: settings.extra_genes]
    key_genes = np.union1d(np.flatnonzero(is_cancer_gene), extra)
    in_key_genes = typical[np.isin(typical.gene, key_genes)]

    codons = Codons(tables["gene_symbols"][key_genes].tolist())
    # A recurrent position in any other gene is more often an artefact than a driver.
    credible = in_key_genes[(is_listed | (scores > HOTSPOT_GENE_SCORE))[in_key_genes.gene] & (in_key_genes.locus > 0)]
    hotspots = _hotspots(credible, codons, settings.hotspot_tumours)
    passengers = variants[~np.isin(variants.locus, hotspots["hotspot_loci"])]
    drivers = key_genes[np.argsort(-scores[key_genes], kind="stable")]
    return {
        **codons.tables(),
        **hotspots,
        **_regional_counts(passengers[passengers.whole & (passengers.label < classes)], training, genes),
        "key_genes": key_genes,
        "gene_scores": scores.astype(np.float32),
        "gene_rates": _background_rates(variants[variants.whole], tables),
        "key_gene_hits": np.bincount(in_key_genes.gene, minlength=genes)[key_genes],
        "driver_symbols": tables["gene_symbols"][drivers],
        "burden_classes": np.array(training.classes),
        "burden_quantiles": _burden_quantiles(tumours[tumours.whole], classes),
        f"{TRAINING_ONLY}exome_shares": _exome_shares(tumours[tumours.burden > 0], classes),
        f"{TRAINING_ONLY}class_mixes": _class_mixes(passengers[passengers.change < CHANGES], classes),
    }


def _collect_variants(training: TrainingSet, fields: Schema, tables: Tables) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training tumours, and their variants."""
    specs, tumours, variants, seen = signature(fields), [], [], 0
    locate = tf.function(lambda records: all_variants(records, tables), input_signature=[specs], autograph=False)
    for batch in training.batches(fields):
        found, loci = locate({name: batch[name] for name in specs})
        columns = {name: getattr(found, name).numpy() for name in ("gene", "change", "effect", "frame", "exon")}
        variants.append(pd.DataFrame(columns | {"tumour": found.owner.numpy() + seen, "locus": loci.numpy()}))
        tumours.append(pd.DataFrame({name: batch[name].numpy() for name in ("label", "row", "assay")}))
        seen += len(tumours[-1])
    return pd.concat(tumours, ignore_index=True), pd.concat(variants, ignore_index=True)


def _enrichment(variants: pd.DataFrame, genes: int, classes: int) -> NDArray[np.float64]:
    """For each gene, the largest Poisson log-likelihood ratio of being hit in some class more than in the rest."""
    hits = variants.drop_duplicates(["tumour", "gene"])
    seen = np.bincount(hits.label * genes + hits.gene, minlength=(classes + 1) * genes).reshape(-1, genes)
    expected = seen.sum(1, keepdims=True) * seen.sum(0) / max(seen.sum(), 1) + EXPECTED_PSEUDOCOUNT
    ratios = seen * np.log(np.maximum(seen, 1) / expected) - seen + expected
    return np.asarray(np.where(seen > expected, ratios, 0).max(0))


def _commonest(keys: Any, fewest: int, most: int) -> NDArray[np.int64]:
    """The values that occur at least `fewest` times, the commonest first."""
    counts = pd.Series(keys).value_counts().sort_index().nlargest(most)
    return np.asarray(counts.index[counts >= fewest], np.int64)


def _numbered(keys: Any, numbers: Any) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Sorted keys and their numbers. A key that occurs twice keeps its first."""
    distinct, first = np.unique(np.asarray(keys, np.int64), return_index=True)
    return distinct, np.asarray(numbers, np.int32)[first]


def _hotspots(variants: pd.DataFrame, codons: Codons, fewest: int) -> Tables:
    """Recurrent codons, alleles and exons, and the genes with recurrent in-frame indels."""
    sites = _commonest(codons.codon_loci(variants.locus.to_numpy())[:, 0], fewest, MOST_SITES)
    loci, of_locus = _numbered(codons.codon_loci(sites).ravel(), np.repeat(np.arange(1, len(sites) + 1), 3))

    with_bases = variants[variants.change < CHANGES]
    alleles = _commonest(change_key(with_bases.locus, with_bases.change), fewest + ALLELE_MARGIN, MOST_ALLELES)
    places, changes = np.divmod(alleles, ALLELE_SLOTS)
    numbered = list(zip(alleles, range(1, len(alleles) + 1), strict=True))
    each = zip(codons.codon_loci(places)[:, 0], codons.base_at(places), changes, strict=True)
    for number, (codon, base, change) in enumerate(each, 1):
        numbered += [(residue_key(codon, ord(new) % LETTERS), number) for new in codons.new_residues(base, change)]
    keys, of_key = _numbered([key for key, _ in numbered], [number for _, number in numbered])

    altering = variants[(variants.effect != TRUNCATING) & (variants.frame != FRAMESHIFT) & (variants.exon >= 0)]
    # Only the exons of genes that have a hotspot, since a long passenger gene's are hit often too.
    altering = altering[altering.gene.isin(altering.gene[np.isin(altering.locus, loci)])]
    return {
        "hotspot_loci": loci,
        "hotspot_of_locus": of_locus,
        "allele_keys": keys,
        "allele_of_key": of_key,
        "hot_exons": np.sort(_commonest(altering.exon, EXON_FACTOR * fewest, MOST_EXONS)),
        "in_frame_genes": np.sort(_commonest(variants.gene[variants.frame == IN_FRAME], fewest, MOST_IN_FRAME_GENES)),
    }


def _regional_counts(passengers: pd.DataFrame, training: TrainingSet, genes: int) -> Tables:
    """Each class's passengers in each gene, and the same by fold.

    A training tumour is shown the rates counted without its own fold. Small studies are left out where there are
    others, because a class's rates would be those of one caller's artefacts.
    """
    classes, folds = len(training.classes), np.arange(len(training.samples)) % REGIONAL_FOLDS
    in_small = small_studies(training)[passengers.row]
    passengers = passengers if in_small.all() else passengers[~in_small]
    cells = (folds[passengers.row] * genes + passengers.gene) * classes + passengers.label
    weights = np.minimum(1, MOST_REGIONAL_WEIGHT / passengers.burden)
    by_fold = np.bincount(cells, weights, REGIONAL_FOLDS * genes * classes).reshape(-1, genes, classes)
    # A class without exomes would have a column that says nothing.
    by_fold = by_fold[..., by_fold.any((0, 1)) | (np.arange(classes) == 0)]
    return {
        "regional_counts": by_fold.sum(0).round().clip(max=65_535).astype(np.uint16),
        f"{TRAINING_ONLY}regional_counts": by_fold.astype(np.float32),
        f"{TRAINING_ONLY}regional_folds": np.where(training.source.wanted, folds, REGIONAL_FOLDS).astype(np.int32),
    }


def _background_rates(variants: pd.DataFrame, tables: Tables) -> NDArray[np.float32]:
    """Each gene's share of an exome's passengers: as seen, but capped by its length, to leave drivers out."""
    lengths = np.bincount(tables["exon_genes"], tables["exon_lengths"])
    counts = np.bincount(variants.gene, minlength=len(lengths)) + lengths / BASES_PER_PSEUDOCOUNT
    rates = np.minimum(counts / counts.sum(), MOST_RELATIVE_RATE * lengths / lengths.sum())
    return np.asarray(rates / rates.sum(), np.float32)


def _class_mixes(passengers: pd.DataFrame, classes: int) -> NDArray[np.float32]:
    """Each class's usual mix of changes, and last that of other tumours. Hypermutated tumours are weighted down."""
    kind = np.minimum(passengers.change, SUBSTITUTION_CHANGES) // 2
    weights = np.minimum(
        1, np.where(passengers.whole, MOST_MIX_CALLS_IN_EXOME, MOST_MIX_CALLS_IN_PANEL) / passengers.burden
    )
    counts = np.bincount(passengers.label * len(USUAL_MIX) + kind, weights, (classes + 1) * len(USUAL_MIX))
    mixes = counts.reshape(classes + 1, -1) + MIX_PSEUDOCOUNT * USUAL_MIX
    return np.asarray(mixes / mixes.sum(1, keepdims=True), np.float32)


def _exome_shares(tumours: pd.DataFrame, classes: int) -> NDArray[np.float32]:
    """For each class, and last for other tumours, the share of its tumours with mutations that are exomes."""
    return np.asarray(tumours.groupby("label").whole.mean().reindex(range(classes + 1), fill_value=0), np.float32)


def _burden_quantiles(exomes: pd.DataFrame, classes: int) -> NDArray[np.float64]:
    quantiles = exomes.groupby("label").burden.quantile(BURDEN_QUANTILES).unstack()
    return np.asarray(quantiles.reindex(index=range(classes), columns=BURDEN_QUANTILES).fillna(0).round())
