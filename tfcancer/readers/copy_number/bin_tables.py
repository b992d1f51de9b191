"""Tables of bins that have a shape of their own: Control-FREEC's ratios, and ichorCNA's and QDNAseq's matrices."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import LENGTHS, locus
from tfcancer.readers.columns import CHROMOSOME, Layout
from tfcancer.readers.copy_number.bins import LONGEST_BIN
from tfcancer.readers.copy_number.calls import CALL_VALUES, Scale, log2_ratios
from tfcancer.readers.copy_number.segment_scales import log2_of
from tfcancer.readers.copy_number.segments import PLACE, SEGMENTS, as_profiles, coordinates_of
from tfcancer.readers.headers import first_rows
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, numbers

FREEC = Layout(
    "Control-FREEC ratios",
    {"chromosome": CHROMOSOME, "start": "start", "end": "end", "ratio": "median_ratio", "copies": "copy_number"},
    needs=("chromosome", "start", "ratio", "copies"),
)
BIN_MATRIX = Layout("bins", PLACE | {"feature": "feature"}, needs=tuple(PLACE))
# ichorCNA heads a sample's columns with its name and these. The first that it has counts.
ICHOR_LOG2, ICHOR_COPIES = ".logr", (".corrected_copy_number", ".copy.number")


def is_freec(text: TextTable, _: dict[str, int]) -> bool:
    """TitanCNA has the same headers, and log2 ratios too. Its Median_Ratio is that of the two alleles."""
    return "log2" not in SEGMENTS.match(text.header)


def read_freec(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read a _ratio.txt. Its MedianRatio is that of the bin's segment, and -1 marks a bin without a value."""
    reading = Reading(text.path, "segments", "Control-FREEC")
    cells = reading.placed_columns(text, columns)
    table = coordinates_of(reading, text, cells)
    if "end" not in table:
        table["end"] = _ends(table.chromosome.to_numpy(), table.start.to_numpy())
    ratio, copies = (numbers(cells[name], text.path, text.header[columns[name]]) for name in ("ratio", "copies"))
    missing = (ratio < 0) | (copies < 0)
    reading.table = table.assign(
        log2=np.where(missing, np.nan, log2_of(ratio)), copies=np.where(missing, np.nan, copies)
    )
    return as_profiles(reading)


def _ending_in(ending: str, places: dict[str, int]) -> dict[str, int]:
    return {name[: -len(ending)]: place for name, place in places.items() if name.lower().endswith(ending)}


def _ends(chromosome: NDArray[Any], start: NDArray[np.int64]) -> NDArray[np.int64]:
    """A bin ends before the next one, and is no longer than most."""
    ordered, place = np.unique(locus(chromosome, start), return_inverse=True)
    steps = np.diff(ordered)
    width = int(np.median(steps[steps < LONGEST_BIN])) if (steps < LONGEST_BIN).any() else 1
    end = start + np.append(np.minimum(steps, width), width)[place] - 1
    # Ends tell the build, so an assumed one must not run past a chromosome on either.
    for lengths in LENGTHS.values():
        end = np.where(start <= lengths[chromosome], np.minimum(end, lengths[chromosome]), end)
    return end


def is_bin_matrix(text: TextTable, columns: dict[str, int]) -> bool:
    """Whether the table is ichorCNA's or QDNAseq's, which names each bin after its place."""
    if "feature" not in columns:
        return any(name.lower().endswith(ICHOR_LOG2) for name in text.header)
    return all(":" in row[columns["feature"]] for row in first_rows(text)) and len(text.header) > len(columns)


def read_bin_matrix(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read bins with a column of log2 ratios for each sample, and in ichorCNA's one of copies too."""
    places = {name: place for place, name in enumerate(text.header) if name and place not in columns.values()}
    if "feature" in columns:
        reading, log2, copies = Reading(text.path, "segments", "QDNAseq"), places, {}
    else:
        reading = Reading(text.path, "segments", "ichorCNA")
        log2 = _ending_in(ICHOR_LOG2, places)
        copies = {name: place for end in reversed(ICHOR_COPIES) for name, place in _ending_in(end, places).items()}
    cells = reading.placed_columns(text, columns | {str(place): place for place in (*log2.values(), *copies.values())})
    bins = coordinates_of(reading, text, cells)
    # Each cell counts as a row, also those of a bin that was left out.
    reading.dropped = Counter({reason: count * len(log2) for reason, count in reading.dropped.items()})
    reading.samples, reading.named_after_file = list(log2), False

    table = pd.concat([bins] * len(log2), ignore_index=True)
    table["sample"] = categorical(reading.samples, np.repeat(np.arange(len(log2)), len(bins)))
    for scale, theirs in (("log2", log2), ("copies", copies)):
        nothing = np.full(len(bins), np.nan)
        table[scale] = np.concatenate(
            [numbers(cells[str(theirs[name])], text.path, name) if name in theirs else nothing for name in log2]
        )
    if not copies and table.log2.dropna().isin(CALL_VALUES).all():
        table["log2"], reading.scale = log2_ratios(table.log2.to_numpy(), Scale.CALLS), Scale.CALLS.value
    reading.table = table
    return as_profiles(reading)
