"""What a fine-tuned fusion model takes from its parent's tables."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.spectra import COMPLEMENT, SUBSTITUTIONS
from tfcancer.models.family import TRAINING_ONLY
from tfcancer.models.fusion.inputs.mutations.variants import ALLELE_SLOTS, SUBSTITUTION_CHANGES
from tfcancer.models.fusion.inputs.mutations.vocabulary import driver_weights
from tfcancer.models.fusion.neighbours import cluster_tables
from tfcancer.storage.formats import Tables

INHERITED_CLASSES = f"{TRAINING_ONLY}inherited_classes"
CLUSTER_TABLES = ("embedding_centre", "cluster_directions", "cluster_classes")
# A gene below this driver weight is hit by chance, as any passenger is.
LEAST_DRIVER = 0.2
# A hotspot's gene counts with at least this driver weight.
LEAST_WEIGHT = 0.01
# Of the hits in a gene that has hotspots, about this share is at them.
HOTSPOT_SHARE = 0.6
# The tables do not say how often a pair of genes is rearranged, so each counts as this share of all drivers.
REARRANGEMENT_SHARE = 2e-4


def tables_handed_down(tables: Tables, places: NDArray[Any]) -> Tables:
    """Without the trees, which cannot learn further, and with the clusters under their classes' new `places`."""
    kept = {name: table for name, table in tables.items() if not name.startswith(("forest", *CLUSTER_TABLES))}
    if (places < 0).all():
        return kept
    if "cluster_classes" in tables:
        owners = places[tables["cluster_classes"]].astype(np.int32)
        kept |= {"embedding_centre": tables["embedding_centre"], "cluster_classes": owners[owners >= 0]}
        kept["cluster_directions"] = tables["cluster_directions"][owners >= 0]
    return kept | {INHERITED_CLASSES: places[places >= 0]}


def clusters_with_new_classes(tables: Tables, embeddings: NDArray[Any], labels: NDArray[Any], classes: int) -> Tables:
    """`cluster_tables` for the classes that are not inherited, after the parent's clusters of those that are.

    Args:
        tables: the model's, with what `tables_handed_down` gave if it has a parent.
        embeddings: a row for each training tumour.
        labels: each one's label.
        classes: how many there are.
    """
    if INHERITED_CLASSES not in tables:
        return cluster_tables(embeddings, labels, classes)
    new = (labels < classes) & ~np.isin(labels, tables[INHERITED_CLASSES])
    # Without the parent's clusters, every tumour's most similar ones would be of the few new classes.
    if "cluster_classes" not in tables or not new.any():
        return {}
    # `cluster_tables` centres on the mean. Adding each embedding's mirror image, in no class, keeps the parent's.
    mirrored = np.vstack([embeddings[new], 2 * tables["embedding_centre"] - embeddings[new]])
    own = cluster_tables(mirrored, np.append(labels[new], np.full(new.sum(), classes)), classes)
    return {name: np.concatenate([tables[name], own[name]]) for name in ("cluster_directions", "cluster_classes")}


def known_drivers(tables: Tables) -> pd.DataFrame:
    """The driver genes, hotspot alleles and recurrent rearrangements, each with its share of all drivers."""
    key, weights = tables["key_genes"], driver_weights(tables)
    hits = np.zeros(len(weights))
    hits[key] = (tables["key_gene_hits"] + 1) * np.maximum(weights[key], LEAST_WEIGHT)
    hits /= hits.sum()

    loci, changes = np.divmod(tables["allele_keys"], ALLELE_SLOTS)
    loci, changes = loci[changes < SUBSTITUTION_CHANGES], changes[changes < SUBSTITUTION_CHANGES]
    genes = tables["exon_genes"][np.searchsorted(np.cumsum(tables["exon_steps"], dtype=np.int64), loci, "right") - 1]
    spelled = [
        SUBSTITUTIONS[change // 2].translate(COMPLEMENT if change % 2 == forward else {})
        for change, forward in zip(changes, tables["gene_forward"][genes], strict=True)
    ]
    shares = HOTSPOT_SHARE * hits[genes] / np.bincount(genes)[genes]
    symbols, drivers = tables["gene_symbols"], key[weights[key] > LEAST_DRIVER]
    rearranged = tables.get("rearranged_symbols", np.array([""]))
    first, second = np.divmod(tables.get("rearranged_pairs", np.zeros(0, int)), len(rearranged))
    parts: list[dict[str, Any]] = [
        {"gene": symbols[genes], "locus": loci, "change": spelled, "share": shares},
        {"gene": symbols[drivers], "share": hits[drivers]},
        {"gene": rearranged[first], "partner": rearranged[second], "share": REARRANGEMENT_SHARE},
    ]
    table = pd.concat([pd.DataFrame({"locus": 0, "change": "", "partner": ""} | part) for part in parts])
    return table.reset_index(drop=True)
