"""Mutated genes as a report's events, whether the mutations came with coordinates or as protein changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import containing_interval, locus
from tfcancer.genome.genes import TERT_PROMOTER, TERT_PROMOTER_LOCI, find_genes, gene_at, genes
from tfcancer.genome.panels import panel_genes
from tfcancer.genome.spectra import COMPLEMENT
from tfcancer.genome.transcripts import coding_exons, proteins
from tfcancer.models.fusion.inputs.events import ClientTables, Event, TableRows, rows_of
from tfcancer.models.fusion.inputs.mutations.codons import GENETIC_CODE

PROMOTER = "TERT promoter"
# The two hotspots of the promoter, by the names that reports give them.
PROMOTER_CHANGES = {1_295_228: "C228T", 1_295_250: "C250T"}
# The driver at this rank has half the priority of the first.
HALF_PRIORITY_RANK = 60
# A gene that the model does not watch still adds to the burden and to its region's count.
UNWATCHED_PRIORITY = 0.01
# A tumour with no more mutations than this, as a panel gives, has its unwatched genes named too.
FEW_MUTATIONS = 20


def mutated_genes(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
    """The altered genes that the model watches, and the TERT promoter."""
    mutations = cohort.mutations
    if mutations.empty:
        return
    priorities, is_watched = _drivers(_driver_symbols(tables))
    loci = locus(mutations.chromosome, mutations.position)
    gene, in_promoter = gene_at(loci), _in_promoter(loci)
    counts = cohort.mutation_counts
    is_named = is_watched[gene] | ((gene >= 0) & np.repeat(counts <= FEW_MUTATIONS, counts))
    rows = np.flatnonzero(in_promoter | (is_named & ~mutations.consequence.isin(("silent", "noncoding"))))
    symbols = np.where(in_promoter[rows], PROMOTER, _symbols()[gene[rows]]).tolist()
    hits = rows_of(mutations.iloc[rows], "protein", "consequence", "position", "ref", "alt")
    yield from _by_gene(
        "mutations",
        priorities,
        (
            (tumour, symbol, row, protein or _from_bases(symbol, place, consequence, *bases) or _in_words(consequence))
            for (row, tumour, protein, consequence, *bases), symbol, place in zip(
                hits, symbols, _coding_places(loci[rows], symbols), strict=True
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
        detail, priority = " + ".join(filter(None, changes)), priorities.get(gene, UNWATCHED_PRIORITY)
        yield TableRows(
            tumour=tumour, name=gene, kind="mutation", detail=detail, priority=priority, table=table, rows=rows
        )


def _driver_symbols(tables: ClientTables) -> tuple[str, ...]:
    """The genes that the model watches, the clearest drivers first. The papers' networks watch none in particular."""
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


def _coding_places(loci: NDArray[np.int64], symbols: Sequence[str]) -> list[int]:
    """Each locus' c. position, negative in a gene that reads backwards, and 0 outside a cancer gene's codons."""
    gene, start, end, forward, first = _cancer_gene_exons()
    exon = containing_interval(start, end, loci)
    place = np.where(forward[exon], first[exon] + loci - start[exon], -(first[exon] + end[exon] - loci))
    return list(np.where((exon >= 0) & (gene[exon] == np.array(symbols, object)), place, 0).tolist())


@cache
def _cancer_gene_exons() -> list[NDArray[Any]]:
    exons = coding_exons()[coding_exons().gene.isin(list(proteins()))].sort_values("start")
    return [exons[name].to_numpy() for name in ("gene", "start", "end", "forward", "cds_start")]


def _from_bases(gene: str, place: int, consequence: str, position: int, ref: str, alt: str) -> str:
    """A substitution's protein change, like `G12C`, or its codon, like `G12 (c.35G>A)`, where two changes may follow.

    With no reference genome, only the amino acid tells the codon's other bases.
    """
    if gene == PROMOTER:
        return PROMOTER_CHANGES.get(position, "") if (ref, alt) == ("G", "A") else ""
    if not place or len(ref + alt) != 2 or "-" in (ref, alt):
        return ""
    ref, alt = (ref, alt) if place > 0 else (ref.translate(COMPLEMENT), alt.translate(COMPLEMENT))
    codon, base = divmod(abs(place) - 1, 3)
    residue = proteins()[gene][codon : codon + 1]
    if codon == 0:
        return "M1?"
    match _new_residues(residue, base, ref, alt, consequence):
        case []:
            return ""
        case [new]:
            return f"{residue}{codon + 1}{'=' if new == residue else new}"
    return f"{residue}{codon + 1} (c.{abs(place)}{ref}>{alt})"


@cache
def _new_residues(residue: str, base: int, ref: str, alt: str, consequence: str) -> list[str]:
    """The amino acids that a change at this base of a residue's codon can give, and that fit its consequence."""
    codons = [codon for codon, own in GENETIC_CODE.items() if own == residue and codon[base] == ref]
    new = {GENETIC_CODE[codon[:base] + alt + codon[base + 1 :]] for codon in codons}
    return sorted({"unknown": new, "nonsense": new & {"*"}, "missense": new - {"*", residue}}.get(consequence, ()))
