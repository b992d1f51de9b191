"""Mutated genes as a report's events, whether the mutations came with coordinates or as protein changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import locus
from tfcancer.genome.genes import TERT_PROMOTER, TERT_PROMOTER_LOCI, find_genes, gene_at, genes
from tfcancer.genome.panels import panel_genes
from tfcancer.models.fusion.inputs.events import ClientTables, Event, TableRows, rows_of
from tfcancer.models.fusion.inputs.mutations.notation import PROMOTER, coding_positions, protein_change

# The driver at this rank has half the priority of the first.
HALF_PRIORITY_RANK = 60
# A gene that is no key gene still adds to the burden and to its region's count.
OTHER_GENE_PRIORITY = 0.01
# A tumour with no more mutations than this, as a panel gives, has its other genes named too.
FEW_MUTATIONS = 20


def mutated_genes(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
    """The altered key genes, and the TERT promoter."""
    mutations = cohort.mutations
    if mutations.empty:
        return
    priorities, is_key_gene = _drivers(_driver_symbols(tables))
    loci = locus(mutations.chromosome, mutations.position)
    gene, in_promoter = gene_at(loci), _in_promoter(loci)
    counts = cohort.mutation_counts
    is_named = is_key_gene[gene] | ((gene >= 0) & np.repeat(counts <= FEW_MUTATIONS, counts))
    rows = np.flatnonzero(in_promoter | (is_named & ~mutations.consequence.isin(("silent", "noncoding"))))
    symbols = np.where(in_promoter[rows], PROMOTER, _symbols()[gene[rows]]).tolist()
    hits = rows_of(mutations.iloc[rows], "protein", "consequence", "position", "ref", "alt")
    yield from _by_gene(
        "mutations",
        priorities,
        (
            (
                tumour,
                symbol,
                row,
                protein or protein_change(symbol, place, consequence, *bases) or _in_words(consequence),
            )
            for (row, tumour, protein, consequence, *bases), symbol, place in zip(
                hits, symbols, coding_positions(loci[rows], symbols), strict=True
            )
        ),
    )


def listed_genes(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
    """Every gene that the protein changes alter, and the TERT promoter."""
    changes = cohort.protein_changes
    if changes.empty:
        return
    in_promoter = _in_promoter(locus(changes.chromosome, changes.position))
    hits = [
        (tumour, PROMOTER if in_promoter[row] else gene, row, change or _in_words(consequence))
        for row, tumour, gene, change, consequence in rows_of(changes, "gene", "change", "consequence")
        if in_promoter[row] or consequence != "silent"
    ]
    yield from _by_gene("protein_changes", _drivers(_driver_symbols(tables))[0], hits)


def _by_gene(table: str, priorities: dict[str, float], hits: Iterable[tuple[int, str, int, str]]) -> Iterator[Event]:
    """One event for each tumour and gene, from each mutation's tumour, gene, row and change."""
    genes_hit = defaultdict(list)
    for tumour, gene, row, change in hits:
        genes_hit[tumour, gene].append((row, change))
    for (tumour, gene), own in genes_hit.items():
        rows, changes = zip(*own, strict=True)
        detail, priority = " + ".join(filter(None, changes)), priorities.get(gene, OTHER_GENE_PRIORITY)
        yield TableRows(
            tumour=tumour, name=gene, kind="mutation", detail=detail, priority=priority, table=table, rows=rows
        )


def _driver_symbols(tables: ClientTables) -> tuple[str, ...]:
    """The model's key genes, the clearest drivers first. The papers' networks have none, and get a panel's."""
    return tuple(tables.get("driver_symbols", ())) or panel_genes("IMPACT410")


@lru_cache(maxsize=4)
def _drivers(symbols: tuple[str, ...]) -> tuple[dict[str, float], NDArray[np.bool_]]:
    """Each driver's priority by its name, and whether each row of `genes`, or -1, is one."""
    rows = find_genes(name for name in symbols if name != TERT_PROMOTER)
    rows = rows[rows >= 0]
    priorities = HALF_PRIORITY_RANK / (HALF_PRIORITY_RANK + np.arange(len(rows)))
    by_name = dict(zip(_symbols()[rows], priorities.tolist(), strict=True))
    return by_name | {PROMOTER: 1.0}, np.isin(np.arange(len(genes()) + 1), rows)


@cache
def _symbols() -> NDArray[np.object_]:
    return np.asarray(genes().symbol, object)


def _in_promoter(loci: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.asarray((loci >= TERT_PROMOTER_LOCI[0]) & (loci <= TERT_PROMOTER_LOCI[1]))


def _in_words(consequence: str) -> str:
    return "" if consequence == "unknown" else consequence
