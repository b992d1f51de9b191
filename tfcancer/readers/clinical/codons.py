"""Where on the genome a mutation lies that a report gives by its codon."""

from typing import NamedTuple

from tfcancer.genome.chromosomes import STRIDE
from tfcancer.genome.genes import TERT_PROMOTER_LOCI
from tfcancer.genome.genetic_code import residues_after
from tfcancer.genome.transcripts import coding_length, coding_locus, other_codons, proteins
from tfcancer.readers.clinical.hgvs import Change

HISTONES = ("H3-3A", "H3-3B", "HIST1H3B", "HIST1H3C")
# Hotspots that are still known by a number that no transcript of ours gives them. Histones are counted without their
# first methionine, and the sequences of AR and BRAF have been revised.
CUSTOMARY_NUMBERS = {
    **{(gene, old, number): number + 1 for gene in HISTONES for old, number in (("K", 27), ("G", 34), ("K", 36))},
    **{("AR", old, number): number + 1 for old, number in zip("LVWHFT", (701, 715, 741, 874, 876, 877), strict=True)},
    ("BRAF", "V", 599): 600,
    ("BRAF", "V", 640): 600,
}


class Placed(NamedTuple):
    """A mutation as the Cohort's table of protein changes has it.

    Attributes:
        codon: its number in the gene's main transcript; 0 in the TERT promoter, or where it has no place.
        misfit: it names a codon that no transcript has.
    """

    change: str
    consequence: str
    chromosome: int = 0
    position: int = 0
    residue: str = ""
    codon: int = 0
    misfit: bool = False


def place(gene: str, change: Change) -> Placed:
    """Find a change's codon: in the main transcript if its residues fit there, and else in another.

    Args:
        gene: a symbol of `genes`.
        change: as `parse_change` gives it.
    """
    if change.promoter:
        return Placed(change.text, change.consequence, int(TERT_PROMOTER_LOCI[0]) // STRIDE, change.promoter)
    if not change.codon:
        return Placed(change.text, change.consequence)
    if not (codon := _fitting_codon(gene, change)):
        return Placed(change.text, change.consequence, misfit=True)
    consequence, residue = _effect(gene, codon, change)
    chromosome, position = divmod(coding_locus(gene, 3 * codon - 2), STRIDE)
    return Placed(change.text, consequence, chromosome, position, residue, codon)


def _fitting_codon(gene: str, change: Change) -> int:
    if change.residues and (customary := CUSTOMARY_NUMBERS.get((gene, change.residues[0][1], change.codon))):
        return customary
    if gene not in proteins():
        return change.codon if 3 * change.codon <= coding_length(gene) else 0
    protein = proteins()[gene] + "*"

    def fits(codon: int) -> bool:
        if codon > len(protein) or (change.bases and not set(residues_after(protein[codon - 1], *change.bases))):
            return False
        return all(protein[codon + step - 1 : codon + step] == residue for step, residue in change.residues)

    return change.codon if fits(change.codon) else next(filter(fits, other_codons(gene, change.codon)), 0)


def _effect(gene: str, codon: int, change: Change) -> tuple[str, str]:
    """The consequence and the new residue. For a change of one base they are given only where they are certain."""
    if not change.bases or gene not in proteins():
        return change.consequence, change.new
    old = (proteins()[gene] + "*")[codon - 1]
    outcomes = set(residues_after(old, *change.bases))
    kinds = {"silent" if new == old else "nonsense" if new == "*" else "missense" for new in outcomes}
    residue = outcomes.pop() if len(outcomes) == 1 and old not in outcomes else ""
    return kinds.pop() if len(kinds) == 1 and change.consequence == "unknown" else change.consequence, residue
