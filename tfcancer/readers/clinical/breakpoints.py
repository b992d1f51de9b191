"""The genes that a rearrangement breaks, where its file gives only positions."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, Build, locus
from tfcancer.genome.genes import exons, genes
from tfcancer.genome.liftover import lift_loci
from tfcancer.genome.transcripts import proteins
from tfcancer.readers.builds import build_by_ends, build_named
from tfcancer.readers.reading import Reading

# Each row's chromosome, 0 where it is not known, and position.
Ends = tuple[NDArray[np.int64], NDArray[np.int64]]


class UnknownBuildError(UserError):
    """A file of breakpoints shows no build. It can be read again with that of the other files."""


def broken_genes(reading: Reading, one: Ends, other: Ends, given: Build | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The symbols at the two ends of each rearrangement, in alphabetical order, and empty where no gene is broken.

    Args:
        reading: the file's reading, with the build that it states. Its build is settled here.
        one: each rearrangement's one end.
        other: its other end.
        given: the build that the user gave.

    Raises:
        UserError: the build is not known, or is neither GRCh37 nor GRCh38.
    """
    chromosome, position = (np.concatenate(parts) for parts in zip(one, other, strict=True))
    known = chromosome > 0
    if known.any():
        _settle_build(reading, build_by_ends(chromosome[known], position[known]), given)
    loci = locus(chromosome, np.minimum(position, LENGTHS["GRCh37"].max()))
    if reading.build == "GRCh38":
        loci[known] = lift_loci(loci[known])[0]
    cuts, symbols = _gene_stretches()
    first, last = np.sort(loci.reshape(2, -1), axis=0)
    names = symbols[np.searchsorted(cuts, [first, last], side="right")]
    # Everyone has thousands of small deletions and insertions within introns, and they leave the gene whole.
    spares_exons = np.searchsorted(exons().start, last, side="right") == np.searchsorted(exons().end, first)
    names[:, (names[0] == names[1]) & spares_exons] = ""
    gene, partner = np.sort(names, axis=0)
    return gene, partner


def _settle_build(reading: Reading, by_ends: str | None, given: Build | None) -> None:
    for build, evidence in (
        (by_ends, "its positions at chromosomes' ends"),
        (given, "--build"),
        (build_named(reading.path.name), "its file name"),
    ):
        if build and not reading.build:
            reading.build, reading.build_evidence = build, evidence
    if reading.build is None:
        raise UnknownBuildError(
            f"{reading.path} names no genes, and does not say which genome build its breakpoints are on. Add "
            "--build GRCh37 or --build GRCh38."
        )
    if reading.build not in LENGTHS or by_ends not in (None, reading.build):
        raise UserError(
            f"{reading.path} is not all on GRCh37 or all on GRCh38, going by {reading.build_evidence} and its "
            "positions. Lift it to one of them."
        )


@cache
def _gene_stretches() -> tuple[NDArray[np.int64], NDArray[Any]]:
    """The loci where genes start and stop, and the symbol before each and after the last.

    Where genes overlap, a cancer gene wins, then one that codes for a protein, and then the shorter.
    """
    table = genes()
    starts, stops = locus(table.chromosome, table.start), locus(table.chromosome, table.end + 1)
    cuts = np.unique([starts, stops])
    first, last = (np.searchsorted(cuts, loci, side="right").tolist() for loci in (starts, stops))
    names, symbols = table.symbol.tolist(), np.full(len(cuts) + 1, "", object)
    for row in np.lexsort((starts - stops, table.coding, table.symbol.isin(proteins()))).tolist():
        symbols[first[row] : last[row]] = names[row]
    return cuts, symbols
