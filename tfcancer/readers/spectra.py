"""Mutation spectra: a row for each of the 96 kinds of substitution and a column for each sample, or turned."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.columns import SAMPLE, Layout, simplified
from tfcancer.readers.headers import first_rows
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, is_missing, lenient_numbers

SPECTRA = Layout(
    "spectra",
    {"channel": "somatic_mutation_type mutation_type mutation_types", "context": "trinucleotide"},
    needs=("channel",),
)
# As deconstructSigs and sigminer write them, with a row for each sample.
TURNED_SPECTRA = Layout("spectra", {"sample": SAMPLE, "channel": simplified(CHANNELS[0])}, needs=("channel",))
# COSMIC's and SigProfiler's names. Their files of signatures have the shape of spectra.
SIGNATURE = re.compile(r"(SBS|Signature[ ._]?)\d+[A-Za-z]{0,2}")
TOTALS = ("total", "totals", "sum")
# No genome has this many bases.
MOST_SUBSTITUTIONS = 1e10


def has_channels(text: TextTable, columns: dict[str, int]) -> bool:
    """Whether the rows are substitutions in their context, and not indels or a table's kinds of mutation."""
    return any(re.fullmatch(r"[ACGT]\[[CT]>[ACGT]\][ACGT]", _channel(row, columns)) for row in first_rows(text))


def has_channel_columns(text: TextTable, _: dict[str, int]) -> bool:
    """Whether each of the 96 channels heads one column."""
    header = list(map(str.upper, text.header))
    return all(header.count(channel) == 1 for channel in CHANNELS)


def read_spectra(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read SigProfiler's SBS96 matrix. The reading's table has a row for each sample."""
    if not (top := first_rows(text)):
        raise _not_sbs96(text)
    places = [place for place, name in enumerate(text.header) if name and place not in columns.values()]
    # A column of words, such as the substitution's class, describes the rows.
    places = [place for place in places if not _is_word(top[0][place]) or not _is_word(top[-1][place])]
    samples = [text.header[place] for place in places]
    if not samples or len(set(samples)) < len(samples):
        raise UserError(f"{text.path} needs a column for each sample, under a name of its own. Mend its header.")
    rows = {}
    # Row by row, because there are few of them and perhaps 200,000 columns.
    for row in text.rows():
        if (channel := _channel(row, columns)) not in CHANNELS or channel in rows:
            raise _not_sbs96(text)
        rows[channel] = _counts(text, pa.array(row).take(places), channel, samples)
    if len(rows) < len(CHANNELS):
        raise _not_sbs96(text)
    return _reading(text, "SigProfiler matrix", rows, samples)


def read_turned_spectra(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read a matrix with a row for each sample. Without a column `sample`, the first names them."""
    owner, header = columns.get("sample", 0), list(map(str.upper, text.header))
    cells = text.read({"sample": owner} | {channel: header.index(channel) for channel in CHANNELS})
    samples = [name.strip() for name in cells["sample"].to_pylist()]
    filled = np.array(
        [bool(name or cell.as_py()) for name, cell in zip(samples, cells[CHANNELS[0]], strict=True)], bool
    )
    samples = [name for name, is_filled in zip(samples, filled, strict=True) if is_filled]
    if header[owner] in CHANNELS or not samples or "" in samples or len(set(samples)) < len(samples):
        raise UserError(f"{text.path} needs a row for each sample, with a name of its own in a column `sample`.")
    counts = {channel: _counts(text, cells[channel].filter(filled), channel, samples) for channel in CHANNELS}
    return _reading(text, "matrix with a row for each sample", counts, samples)


def _is_word(cell: str) -> bool:
    return cell[:1].isalpha() and not is_missing(cell) and not cell.lower().startswith("inf")


def _counts(text: TextTable, cells: pa.Array, channel: str, samples: list[str]) -> NDArray[np.float64]:
    counts = lenient_numbers(cells)
    if (bad := ~((counts >= 0) & (counts < MOST_SUBSTITUTIONS))).any():
        place = int(bad.argmax())
        raise UserError(
            f"{text.path} has {cells[place].as_py()[:40]!r} as the count of {channel} in {samples[place]}. Give a "
            "finite count of 0 or more, or remove that sample."
        )
    return counts


def _reading(text: TextTable, form: str, counts: dict[str, NDArray[np.float64]], samples: list[str]) -> Reading:
    if all(map(SIGNATURE.fullmatch, samples)):
        raise UnknownKindError(f"{text.path} holds signatures, and not tumours' spectra. Give the matrix of counts.")
    table = pd.DataFrame(np.array([counts[channel] for channel in CHANNELS], np.float32).T, columns=CHANNELS)
    table["sample"] = categorical(samples, np.arange(len(samples)))
    reading = Reading(text.path, "spectra", form, table, samples)
    if len(samples) > 1:
        reading.samples = [name for name in samples if name.lower() not in TOTALS]
        reading.drop(~table["sample"].isin(reading.samples), "a spreadsheet's total")
    return reading


def _channel(row: list[str], columns: dict[str, int]) -> str:
    """PCAWG's matrices give the substitution and its context in two columns."""
    name, context = row[columns["channel"]].upper(), row[columns["context"]].upper() if "context" in columns else ""
    return f"{context[0]}[{name}]{context[-1]}" if context and len(name) == 3 else name


def _not_sbs96(text: TextTable) -> UserError:
    return UserError(f"{text.path} needs one row for each of the 96 channels, such as A[C>A]A. Give an SBS96 matrix.")
