"""Mutation spectra: a matrix with a row for each of the 96 kinds of substitution and a column for each sample."""

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.columns import Layout
from tfcancer.readers.matrices import read_matrix
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical

SPECTRA = Layout("spectra", {"channel": "mutation_type mutation_types"}, needs=("channel",))
# No genome has this many bases.
MOST_SUBSTITUTIONS = 1e10


def read_spectra(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read SigProfiler's SBS96 matrix. The table has a row for each sample."""
    keys, samples, counts = read_matrix(text, columns)
    names = [name.strip().upper() for name in keys["channel"].to_pylist()]
    if sorted(filter(None, names)) != sorted(CHANNELS):
        raise UserError(
            f"{text.path} needs a count for each of the 96 channels, such as A[C>A]A. Give an SBS96 matrix."
        )
    counts = counts[:, [names.index(channel) for channel in CHANNELS]]
    if (bad := ~((counts >= 0) & (counts < MOST_SUBSTITUTIONS))).any():
        sample, channel = np.argwhere(bad)[0]
        value = "no number" if np.isnan(counts[sample, channel]) else f"{counts[sample, channel]:g}"
        raise UserError(
            f"{text.path} has {value} as the count of {CHANNELS[channel]} in {samples[sample]}. Give a count of 0 or "
            "more, or remove that sample's column."
        )
    table = pd.DataFrame(counts, columns=CHANNELS).assign(sample=categorical(samples, np.arange(len(samples))))
    return Reading(text.path, "spectra", "SigProfiler matrix", table, samples)
