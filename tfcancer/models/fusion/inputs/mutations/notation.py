"""A substitution's protein change as a report writes it, for files that give none."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import containing_interval
from tfcancer.genome.genetic_code import residues_after
from tfcancer.genome.spectra import COMPLEMENT
from tfcancer.genome.transcripts import coding_exons, proteins

PROMOTER = "TERT promoter"
# The two hotspots of the promoter, by the names that reports give them.
PROMOTER_CHANGES = {1_295_228: "C228T", 1_295_250: "C250T"}


def coding_positions(loci: NDArray[np.int64], symbols: Sequence[str]) -> list[int]:
    """Each locus' c. position, negative in a gene that reads backwards, and 0 outside a cancer gene's codons."""
    gene, start, end, forward, first = _cancer_gene_exons()
    exon = containing_interval(start, end, loci)
    place = np.where(forward[exon], first[exon] + loci - start[exon], -(first[exon] + end[exon] - loci))
    return list(np.where((exon >= 0) & (gene[exon] == np.array(symbols, object)), place, 0).tolist())


@cache
def _cancer_gene_exons() -> list[NDArray[Any]]:
    exons = coding_exons()[coding_exons().gene.isin(list(proteins()))].sort_values("start")
    return [exons[name].to_numpy() for name in ("gene", "start", "end", "forward", "cds_start")]


def protein_change(gene: str, place: int, consequence: str, position: int, ref: str, alt: str) -> str:
    """A substitution's protein change, like `G12C`, or its codon, like `G12 (c.35G>A)`, where two changes may
    follow.

    With no reference genome, only the amino acid tells the codon's other bases.

    Args:
        gene: its symbol, or PROMOTER.
        place: what `coding_positions` gives for it.
        consequence: narrows down the new amino acid.
        position: on the chromosome.
        ref: the reference base, on the forward strand.
        alt: the tumour's base.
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
    new = set(residues_after(residue, base, ref, alt))
    return sorted({"unknown": new, "nonsense": new & {"*"}, "missense": new - {"*", residue}}.get(consequence, ()))
