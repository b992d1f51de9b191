"""The codons of the key genes, so that calls with coordinates and protein changes without meet the same hotspots."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import containing_interval
from tfcancer.genome.genetic_code import residues_after
from tfcancer.genome.spectra import COMPLEMENT, SUBSTITUTIONS
from tfcancer.genome.transcripts import coding_exons, proteins
from tfcancer.models.fusion.inputs.mutations.variants import AMINO_ACIDS, SUBSTITUTION_CHANGES
from tfcancer.storage.formats import Tables


class Codons:
    """The coding sequences of some genes, laid end to end. A `base` is a place in that line, and a third of it a codon.

    Args:
        symbols: the genes.
    """

    def __init__(self, symbols: Sequence[str]) -> None:
        exons = coding_exons()[coding_exons().gene.isin(symbols)]
        exons = exons.assign(gene=exons.gene.astype(str), length=exons.end - exons.start + 1)
        sizes = (exons.cds_start + exons.length + 1).groupby(exons.gene).max() // 3
        exons["first"] = exons.gene.map(3 * (sizes.cumsum() - sizes)) + exons.cds_start - 1
        self.residues = "".join(proteins().get(gene, "")[:size].ljust(size, "?") for gene, size in sizes.items())
        self._by_base, self._exons = exons.sort_values("first"), exons.sort_values("start")

    def base_at(self, loci: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each locus' base, or -1."""
        start, end, first, forward = (self._exons[name].to_numpy() for name in ("start", "end", "first", "forward"))
        exon = containing_interval(start, end, loci)
        return np.where(exon >= 0, first[exon] + np.where(forward[exon], loci - start[exon], end[exon] - loci), -1)

    def locus_of(self, bases: NDArray[np.int64]) -> NDArray[np.int64]:
        start, end, first, forward = (self._by_base[name].to_numpy() for name in ("start", "end", "first", "forward"))
        exon = np.searchsorted(first, bases, side="right") - 1
        return np.where(forward[exon], start[exon] + bases - first[exon], end[exon] - bases + first[exon])

    def codon_loci(self, loci: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each locus, a row of its codon's three. A locus outside any codon stands for itself."""
        base = self.base_at(loci)[:, None]
        return np.where(base >= 0, self.locus_of(np.maximum(base, 0) // 3 * 3 + np.arange(3)), loci[:, None])

    def new_residues(self, base: int, change: int) -> Iterator[str]:
        """The amino acids that a substitution can give. Only the protein is known, so there may be two."""
        if base < 0 or change >= SUBSTITUTION_CHANGES:
            return
        spelled = SUBSTITUTIONS[change // 2]
        old, new = (spelled.translate(COMPLEMENT) if change % 2 else spelled).split(">")
        yield from residues_after(self.residues[base // 3], base % 3, old, new)

    def tables(self) -> Tables:
        """What the export needs to give a substitution its codon context."""
        exons: Any = self._exons
        return {
            "codon_steps": np.diff(exons.start.to_numpy(np.int64), prepend=0),
            "codon_lengths": exons.length.to_numpy(np.int32),
            "codon_forward": exons.forward.to_numpy(bool),
            "codon_offsets": (exons["first"] + np.where(exons.forward, 0, exons.length - 1)).to_numpy(np.int32),
            "codon_residues": np.array([AMINO_ACIDS.find(letter) for letter in self.residues], np.int8),
        }
