"""The 96 channels of a single-base substitution spectrum."""

from itertools import product

SUBSTITUTIONS = ("C>A", "C>G", "C>T", "T>A", "T>C", "T>G")
CHANNELS = tuple(f"{left}[{change}]{right}" for change, left, right in product(SUBSTITUTIONS, "ACGT", "ACGT"))

# How much more common each context is in the exome than in the genome, for C and then T in the middle. From the
# trinucleotide counts published with EMu, as the R package sigfit tabulates them.
_AROUND_C = (0.94, 1.21, 2.00, 0.85, 1.20, 1.72, 2.74, 1.25, 1.18, 1.62, 2.60, 1.21, 0.90, 1.21, 1.77, 0.90)
_AROUND_T = (0.62, 0.86, 0.83, 0.67, 0.74, 1.23, 1.28, 0.83, 0.76, 1.22, 1.30, 0.84, 0.65, 0.83, 0.81, 0.73)
GENOME_TO_EXOME = _AROUND_C * 3 + _AROUND_T * 3

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(bases: str) -> str:
    return bases.translate(COMPLEMENT)[::-1]
