"""Each substitution's neighbouring bases, from a MAF's column or a FASTA, and so its channel of the spectrum."""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.spectra import CHANNELS, reverse_complement
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import chromosome_number

TRIPLETS = {"".join(bases): number for number, bases in enumerate(product("ACGT", repeat=3))}
# If more of the substitutions than this have another reference base, the contexts are of another build.
MOST_MISMATCHES = 0.1


def flanks(context: str) -> int:
    """The number of the three bases in the middle of a context, or -1."""
    middle = len(context) // 2
    return TRIPLETS.get(context[middle - 1 : middle + 2].upper(), -1) if len(context) % 2 else -1


def _channel(triplet: str, ref: str, alt: str) -> int:
    if triplet[1] != ref or alt not in tuple("ACGT") or alt == ref:
        return -1
    if ref in "AG":
        triplet, alt = reverse_complement(triplet), reverse_complement(alt)
    return CHANNELS.index(f"{triplet[0]}[{triplet[1]}>{alt}]{triplet[2]}")


@cache
def _channels() -> NDArray[np.int8]:
    return np.array([[[_channel(triplet, a, b) for b in "ACGT"] for a in "ACGT"] for triplet in TRIPLETS], np.int8)


def add_channels(reading: Reading, fasta: Path | None) -> None:
    """Give a table with contexts a column `channel`, -1 where there is none. It must be on the file's own build."""
    table = reading.table
    if fasta is None and "flanks" not in table:
        return
    ref, alt = _base_numbers(table.ref), _base_numbers(table.alt)
    single = (ref >= 0) & (alt >= 0)
    triplets = table["flanks"].to_numpy() if "flanks" in table else np.full(len(table), -1)
    if fasta is not None and (single & (triplets < 0)).any():
        triplets = np.where(triplets < 0, _look_up(fasta, table, single & (triplets < 0)), triplets)
    channel = np.where(single & (triplets >= 0), _channels()[triplets, ref, alt], -1)
    if np.sum(single & (channel < 0)) > MOST_MISMATCHES * single.sum():
        if fasta is not None:
            raise UserError(f"{fasta} does not have the reference bases of {reading.path}. Give its build's FASTA.")
        channel[:] = -1
    table["channel"] = channel.astype(np.int8)


def _base_numbers(alleles: pd.Series) -> NDArray[np.int64]:
    numbers = ["ACGT".find(allele) if len(allele) == 1 else -1 for allele in alleles.array.categories]
    return np.asarray(np.array(numbers, np.int64)[alleles.array.codes])


def _look_up(fasta: Path, table: pd.DataFrame, wanted: NDArray[np.bool_]) -> NDArray[np.int64]:
    try:
        import pysam
    except ImportError as error:
        raise UserError(
            "--fasta needs pysam, which is not available on Windows. Run tfcancer under WSL, or give --spectra."
        ) from error

    triplets = np.full(len(table), -1)
    try:
        with pysam.FastaFile(str(fasta)) as genome:
            names = {chromosome_number(name): name for name in genome.references}
            places = zip(table.chromosome[wanted].tolist(), table.position[wanted].tolist(), strict=True)
            triplets[wanted] = [
                flanks(genome.fetch(names[chromosome], position - 2, position + 1))
                if chromosome in names and position > 1
                else -1
                for chromosome, position in places
            ]
    except (OSError, ValueError) as error:
        raise UserError(
            f"{fasta} cannot be read. Give a plain or bgzipped FASTA, indexed by `samtools faidx`."
        ) from error
    return triplets
