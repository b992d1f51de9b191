"""Mutation spectra: a matrix with a row for each of the 96 kinds of substitution and a column for each sample."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from tfcancer.errors import UserError
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.columns import Layout
from tfcancer.readers.headers import first_rows
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, lenient_numbers

SPECTRA = Layout("spectra", {"channel": "mutation_type mutation_types", "context": "trinucleotide"}, needs=("channel",))
# No genome has this many bases.
MOST_SUBSTITUTIONS = 1e10


def has_channels(text: TextTable, columns: dict[str, int]) -> bool:
    """Whether the rows are substitutions in their context, and not indels or a table's kinds of mutation."""
    return any(re.fullmatch(r"[ACGT]\[[CT]>[ACGT]\][ACGT]", _channel(row, columns)) for row in first_rows(text))


def read_spectra(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read SigProfiler's SBS96 matrix. The reading's table has a row for each sample."""
    places = [place for place, name in enumerate(text.header) if name and place not in columns.values()]
    samples = [text.header[place] for place in places]
    if not samples or len(set(samples)) < len(samples):
        raise UserError(f"{text.path} needs a column for each sample, under a name of its own. Mend its header.")
    counts = {}
    # Row by row, because there are few of them and perhaps 200,000 columns.
    for row in text.rows():
        if (channel := _channel(row, columns)) not in CHANNELS or channel in counts:
            raise _not_sbs96(text)
        counts[channel] = lenient_numbers(pa.array(row).take(places))
        if (bad := ~((counts[channel] >= 0) & (counts[channel] < MOST_SUBSTITUTIONS))).any():
            place = places[int(bad.argmax())]
            raise UserError(
                f"{text.path} has {row[place][:40]!r} as the count of {channel} in {text.header[place]}. Give a finite "
                "count of 0 or more, or remove that sample's column."
            )
    if len(counts) < len(CHANNELS):
        raise _not_sbs96(text)
    table = pd.DataFrame(np.array([counts[channel] for channel in CHANNELS], np.float32).T, columns=CHANNELS)
    table["sample"] = categorical(samples, np.arange(len(samples)))
    return Reading(text.path, "spectra", "SigProfiler matrix", table, samples)


def _channel(row: list[str], columns: dict[str, int]) -> str:
    """PCAWG's matrices give the substitution and its context in two columns."""
    name, context = row[columns["channel"]].upper(), row[columns["context"]].upper() if "context" in columns else ""
    return f"{context[0]}[{name}]{context[-1]}" if context and len(name) == 3 else name


def _not_sbs96(text: TextTable) -> UserError:
    return UserError(f"{text.path} needs one row for each of the 96 channels, such as A[C>A]A. Give an SBS96 matrix.")
