"""The genetic code."""

from collections.abc import Iterator
from itertools import product

GENETIC_CODE = dict(
    zip(
        map("".join, product("TCAG", repeat=3)),
        "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
        strict=True,
    )
)


def residues_after(residue: str, place: int, refs: str, alt: str) -> Iterator[str]:
    """What each codon of an amino acid with one of `refs` at this place, from 0 to 2, codes for with `alt` there."""
    for codon, own in GENETIC_CODE.items():
        if own == residue and codon[place] in refs:
            yield GENETIC_CODE[codon[:place] + alt + codon[place + 1 :]]
