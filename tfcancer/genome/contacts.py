"""Hi-C maps as neighbourhoods: which stretches of the genome touch which, and how strongly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tfcancer.genome.chromosomes import LENGTHS, STRIDE, X, containing_interval, locus

# Contacts fall off steeply, so the strongest carry nearly all the weight. The limit bounds fine maps' cost.
MOST_NEIGHBOURS = 256
BALANCING_ROUNDS = 50
# A bin with less than this share of the median bin's contacts is mostly unmappable, and balancing would blow it up.
LEAST_COVERAGE = 0.05


@dataclass(frozen=True)
class ContactMap:
    """Sorted, disjoint bins as GRCh37 loci. Without `contacts` they are domains, whose genes neighbour each other."""

    name: str
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    contacts: sparse.csr_matrix | None = None


def balanced(contacts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Iterative correction of a symmetric matrix without its diagonal. Bins that were barely seen are left out."""
    contacts = (contacts - sparse.diags(contacts.diagonal())).tocsr()
    seen = contacts @ np.ones(contacts.shape[0])
    if not seen.any():
        return contacts
    weights = (seen > LEAST_COVERAGE * np.median(seen[seen > 0])).astype(float)
    for _ in range(BALANCING_ROUNDS):
        totals = weights * (contacts @ weights)
        weights = np.divide(weights, np.sqrt(totals), out=np.zeros_like(weights), where=totals > 0)
    return (sparse.diags(weights) @ contacts @ sparse.diags(weights)).tocsr()


def by_distance_alone(source: ContactMap) -> ContactMap:
    """A control that smooths as widely as the map, but knows nothing of 3D structure.

    Contacts become their mean at each distance along the chromosome, and domains become equal windows.
    """
    name = f"{source.name} by distance alone"
    if source.contacts is None:
        width = int(np.mean(source.ends - source.starts + 1))
        starts = np.concatenate([locus(n, np.arange(1, LENGTHS["GRCh37"][n], width)) for n in range(1, X + 1)])
        return ContactMap(name, starts, starts + width - 1)
    contacts, chromosome = balanced(source.contacts), source.starts // STRIDE
    distances = range(1, min(MOST_NEIGHBOURS, len(chromosome) - 1) + 1)
    same = [chromosome[distance:] == chromosome[:-distance] for distance in distances]
    means = [contacts.diagonal(d)[pairs].sum() / max(pairs.sum(), 1) for d, pairs in zip(distances, same, strict=True)]
    upper = sparse.diags([mean * pairs for mean, pairs in zip(means, same, strict=True)], list(distances))
    return ContactMap(name, source.starts, source.ends, (upper + upper.T).tocsr())


def neighbour_operator(maps: Sequence[ContactMap], gene_loci: NDArray[np.int64]) -> dict[str, NDArray[Any]]:
    """The operator that averages a value over each gene's neighbours, for all maps at once.

    `hic_bins[m, g]` is gene g's bin in map m. With s the sum of the genes' values in each bin, a gene's channel is
    (W s)[its bin], where W is the sparse matrix (`hic_rows`, `hic_columns`, `hic_weights`). Going through bins keeps
    W small: between genes it would have a hundred times the entries.
    """
    if not maps:
        return {"hic_bins": np.zeros((0, len(gene_loci)), np.int32)}
    bins, blocks = zip(*(_one_operator(one, gene_loci) for one in maps), strict=True)
    offsets = np.cumsum([0] + [block.shape[0] for block in blocks[:-1]])
    whole = sparse.block_diag(blocks, "csr").sorted_indices().tocoo()
    return {
        "hic_bins": (np.stack(bins) + offsets[:, None]).astype(np.int32),
        "hic_rows": whole.row.astype(np.int32),
        "hic_columns": whole.col.astype(np.int32),
        "hic_weights": whole.data.astype(np.float32),
    }


def _one_operator(source: ContactMap, gene_loci: NDArray[np.int64]) -> tuple[NDArray[np.int64], sparse.csr_matrix]:
    place = containing_interval(source.starts, source.ends, gene_loci)
    used = np.unique(place[place >= 0])
    if source.contacts is None:
        weights = sparse.identity(len(used), format="csr")
    else:
        weights = _strongest(balanced(source.contacts)[used][:, used])
    gene_bin = np.searchsorted(used, place)
    # A gene about which the map is silent gets a bin of its own, and so keeps its own value.
    alone = (place < 0) | (np.append(weights.getnnz(axis=1), 0)[gene_bin] == 0)
    gene_bin[alone] = len(used) + np.arange(alone.sum())
    weights = sparse.block_diag([weights, sparse.identity(alone.sum())], "csr")
    totals = weights @ np.bincount(gene_bin, minlength=weights.shape[0])
    return gene_bin, (sparse.diags(1 / np.maximum(totals, 1e-30)) @ weights).tocsr()


def _strongest(weights: sparse.csr_matrix) -> sparse.csr_matrix:
    for first, last in zip(weights.indptr[:-1], weights.indptr[1:], strict=True):
        row = weights.data[first:last]
        row[np.argsort(-row, kind="stable")[MOST_NEIGHBOURS:]] = 0
    weights.eliminate_zeros()
    return weights
