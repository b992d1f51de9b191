"""A reading's coordinates to the Cohort's: on GRCh37, within the chromosome, and for segments disjoint."""

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, STRIDE, locus
from tfcancer.genome.liftover import lift_intervals, lift_loci
from tfcancer.genome.spectra import reverse_complement
from tfcancer.readers.copy_number.profiles import make_disjoint
from tfcancer.readers.reading import Reading

UNPLACED = "no known place on GRCh37"


def to_grch37(reading: Reading) -> None:
    """Lift a reading of mutations or segments in place. Rows that have no place on GRCh37 are dropped and counted."""
    if reading.build is None and len(reading.table):
        raise UserError(
            f"{reading.path} does not say which genome build it is on, and its positions do not tell. Add "
            "--build GRCh37 or --build GRCh38."
        )
    table = reading.table
    if reading.build == "GRCh38":
        table["grch38"] = True
    start = table["position" if reading.kind == "mutations" else "start"].to_numpy()
    chromosome, on_grch38 = table.chromosome.to_numpy(), table.grch38.to_numpy()
    length = np.where(on_grch38, LENGTHS["GRCh38"][chromosome], LENGTHS["GRCh37"][chromosome])
    if reading.kind == "segments":
        table["end"] = np.minimum(table.end, length)
    reading.drop((start < 1) | (start > length), "past the chromosome's end")
    if on_grch38.any():
        (_lift_mutations if reading.kind == "mutations" else _lift_segments)(reading)


def _lift_mutations(reading: Reading) -> None:
    table = reading.table
    new, loci = table.grch38.to_numpy(), locus(table.chromosome, table.position)
    lifted, reversed_ = lift_loci(loci)
    lifted, reversed_ = np.where(new, lifted, loci), reversed_ & new
    if reversed_.any():
        # The variant is read from its other end; an insertion stands at the base before it.
        sizes = np.array([2 if allele == "-" else len(allele) for allele in table.ref[reversed_]])
        lifted[reversed_] -= sizes - 1
        for name in ("ref", "alt"):
            alleles = table[name].to_numpy(object, copy=True)
            alleles[reversed_] = [reverse_complement(allele) for allele in alleles[reversed_]]
            table[name] = pd.Categorical(alleles, pd.Index(pd.unique(alleles), dtype=object))
    table["chromosome"], table["position"] = (lifted // STRIDE).astype(np.int8), lifted % STRIDE
    reading.drop(lifted == 0, UNPLACED)


def _lift_segments(reading: Reading) -> None:
    table = reading.table
    starts, ends = lift_intervals(locus(table.chromosome, table.start), locus(table.chromosome, table.end))
    for edge, lifted in (("start", starts), ("end", ends)):
        table[edge] = np.where(table.grch38, lifted % STRIDE, table[edge])
    reading.drop(table.grch38 & (starts == 0), UNPLACED)
    make_disjoint(reading)
