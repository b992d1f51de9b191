"""A profile from copy number by gene, where the genes truly cover the genome. A panel's genes never give one."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import REACH, STRIDE
from tfcancer.genome.genes import genes, middles
from tfcancer.readers.builds import FROM_GENES
from tfcancer.readers.copy_number.calls import Scale, log2_ratios
from tfcancer.readers.copy_number.profiles import set_segments
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import categorical

# The largest cancer panels have about 2,000 genes.
FEWEST_GENOME_GENES = 3_000
# Of the stretches of 5 Mb that hold any gene.
LEAST_COVERED_SHARE = 0.7


def covers_genome(values: NDArray[Any], loci: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each row of `values`, whether it has values all over the genome. Its columns lie at the sorted `loci`."""
    if len(loci) < FEWEST_GENOME_GENES:
        return np.zeros(len(values), bool)
    known = ~np.isnan(values)
    covered = np.logical_or.reduceat(known, np.unique(loci // REACH, return_index=True)[1], axis=1).sum(axis=1)
    enough = LEAST_COVERED_SHARE * len(np.unique(middles(genes()) // REACH))
    return np.asarray((known.sum(axis=1) >= FEWEST_GENOME_GENES) & (covered >= enough))


def profile_of(
    calls: Reading, samples: list[str], values: NDArray[Any], loci: NDArray[np.int64], scale: Scale
) -> Reading:
    """Segments, each of which joins neighbouring genes with one value.

    Args:
        calls: the reading of the same file's gene calls.
        samples: a name for each row of `values`.
        values: a column for each of the sorted `loci`, on this `scale`.
    """
    reading = Reading(calls.path, "segments", "gene matrix", samples=samples, named_after_file=calls.named_after_file)
    reading.build, reading.build_evidence, reading.scale = "GRCh37", FROM_GENES, calls.scale
    begins = (np.diff(loci, prepend=-STRIDE) > 2 * REACH) | (values != np.roll(values, 1, axis=1))
    sample, gene = np.nonzero(begins)
    last = (np.append(np.flatnonzero(begins)[1:], begins.size) - 1) % len(loci)
    found = values[sample, gene]
    table = {"sample": categorical(samples, sample), "chromosome": (loci[gene] // STRIDE).astype(np.int8)}
    table |= {"start": loci[gene] % STRIDE, "end": loci[last] % STRIDE, "log2": np.nan, "copies": np.nan}
    table |= {"copies": found} if scale is Scale.COPIES else {"log2": log2_ratios(found, scale)}
    # Two genes with one middle would give segments that overlap.
    kept = ~np.isnan(found) & ((gene == 0) | (loci[gene] > loci[gene - 1]) | (loci[last] > loci[gene]))
    table["start"] = table["start"] + ((gene > 0) & (loci[gene] == loci[gene - 1]))
    set_segments(reading, pd.DataFrame(table | {"grch38": False})[kept].reset_index(drop=True))
    reading.notes.append(f"{len(loci):,} genes cover the genome, and are joined into segments where neighbours agree")
    return reading
