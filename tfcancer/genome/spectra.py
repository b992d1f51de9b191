"""The 96 channels of a single-base substitution spectrum."""

from itertools import product

SUBSTITUTIONS = ("C>A", "C>G", "C>T", "T>A", "T>C", "T>G")
CHANNELS = tuple(f"{left}[{change}]{right}" for change, left, right in product(SUBSTITUTIONS, "ACGT", "ACGT"))
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(bases: str) -> str:
    return bases.translate(COMPLEMENT)[::-1]
