"""Copy-number segments from any caller, as log2 ratios, absolute copies or both."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import X, repeated_places, sample_locus
from tfcancer.readers.builds import declare_build
from tfcancer.readers.columns import BUILD, CHROMOSOME, PATIENT, SAMPLE, Layout
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, numbers, positions

LOWEST_LOG2, HIGHEST_LOG2 = -10, 10
# Beyond this share of overlap, a sample's rows are two profiles and not one.
MOST_OVERLAP = 0.2
# Fewer segments than this cannot contradict their column's name.
FEWEST_TO_JUDGE_SCALE = 10
SEGMENTS = Layout(
    "segments",
    {
        "sample": f"{SAMPLE} {PATIENT}",
        "chromosome": CHROMOSOME,
        "start": "start loc_start start_pos start_bp start_position start_position_bp chrom_start seg_start",
        "end": "end loc_end end_pos end_bp end_position end_position_bp chrom_end seg_end stop",
        "log2": """segment_mean seg_mean log2 log2_ratio logr log_ratio cnlr_median mean_log2_copy_ratio
            log2_copy_ratio_posterior_50 log2_copy_ratio seg_median_logr median_logr log2_ratio_mean seg_cn""",
        "ratio": "depth_ratio",
        "copies": """total_cn copy_number total_copy_number tumour_tcn tumor_tcn modal_total_cn modal_cn tcn_em tcn cnt
            cn ntot copies copy_nr""",
        "major": "major_cn nmajor major_copy_number nmaj1_a",
        "minor": "minor_cn nminor minor_copy_number nmin1_a",
        "build": BUILD,
    },
    needs=("chromosome", "start", "end", "log2|copies|ratio|major", "log2|copies|ratio|minor"),
    telltale=("log2", "start", "end"),
)


def read_segments(text: TextTable, columns: dict[str, int]) -> Reading:
    reading = Reading(text.path, "segments", "segment table")
    cells = reading.placed_columns(text, columns)
    start, end = (positions(cells[edge], text.path, f"a segment's {edge}") for edge in ("start", "end"))
    if not len(start):
        raise UserError(f"{text.path} has a header but no segments. Check the step that wrote it.")
    if (backwards := np.count_nonzero(end < start)) > max(1, len(start) // 100):
        raise UserError(f"{text.path} has {backwards:,} segments that end before they start. Check its columns.")
    if reading.named_after_file and (group := re.search(r"^@RG.*\tSM:([^\t\n]+)", "\n".join(text.comments), re.M)):
        reading.samples, reading.named_after_file = [group[1]], False
        cells["sample"] = categorical(reading.samples, cells["sample"].codes)

    values = {
        name: numbers(cells[name], text.path, text.header[columns[name]])
        for name in ("log2", "ratio", "copies", "major", "minor")
        if name in cells
    }
    nothing = np.full(len(start), np.nan)
    log2 = values["log2"] if "log2" in values else np.log2(np.maximum(values.get("ratio", nothing), 2.0**LOWEST_LOG2))
    copies = values.get("copies", values.get("major", nothing) + values.get("minor", nothing))
    log2, copies = _by_their_values(reading, log2, copies, np.where(cells["chromosome"] < X, abs(end - start) + 1, 0))

    # CNVkit counts from 0, as a BED does.
    start = np.maximum(start + (text.header[:5] == ["chromosome", "start", "end", "gene", "log2"]), 1)
    table = {"sample": cells["sample"], "chromosome": cells["chromosome"], "start": start, "end": end}
    table |= {"log2": log2, "copies": copies, "grch38": declare_build(reading, text.comments, cells.get("build"))}
    set_segments(reading, pd.DataFrame(table, copy=False))
    _require_one_profile(reading, make_disjoint(reading))
    return reading


def set_segments(reading: Reading, table: pd.DataFrame) -> None:
    # PURPLE reports slightly negative copies for a deep deletion, and a ratio of 0 has no finite logarithm.
    reading.table = table.assign(log2=table.log2.clip(LOWEST_LOG2, HIGHEST_LOG2), copies=table.copies.clip(0, 1e4))
    reading.drop(reading.table.log2.isna() & reading.table.copies.isna(), "no value")
    reading.drop(reading.table.end < reading.table.start, "ends before it starts")
    scales = {"log2": reading.table.log2.notna().any(), "absolute": reading.table.copies.notna().any()}
    reading.scale = reading.scale or " and ".join(name for name, given in scales.items() if given)


def make_disjoint(reading: Reading) -> pd.Series:
    """Sort the segments and start each after those before it. Returns the share of each sample that overlapped."""
    _sort_without_repeats(reading)
    starts, ends = sample_locus(reading.table, "start"), sample_locus(reading.table, "end")
    overlap = np.maximum(np.maximum.accumulate(np.append(-1, ends))[:-1] + 1 - starts, 0)
    if not overlap.any():
        return pd.Series([], dtype=float)
    lengths = pd.DataFrame({"shared": np.minimum(overlap, ends - starts + 1), "all": ends - starts + 1})
    lengths = lengths.groupby(reading.table["sample"], observed=True).sum()
    reading.table["start"] += overlap
    reading.drop(reading.table.start > reading.table.end, "lies inside another segment")
    return lengths["shared"] / lengths["all"]


def _sort_without_repeats(reading: Reading) -> None:
    starts = sample_locus(reading.table, "start")
    order, repeated = np.argsort(starts, kind="stable"), np.zeros(len(starts), bool)
    # Segments that start together are ordered by the rest, so that the order of a file's rows never matters.
    if len(places := repeated_places(starts[order])):
        ties = reading.table.iloc[order[places]].set_axis(order[places])
        ties = ties.sort_values(["sample", "chromosome", "start", "end", "log2", "copies"])
        order[places], repeated[places] = ties.index, ties.duplicated()
    reading.table = reading.table.iloc[order].reset_index(drop=True)
    reading.drop(repeated, "repeats another row")


def _require_one_profile(reading: Reading, overlap: pd.Series) -> None:
    if (overlap > MOST_OVERLAP).any():
        raise UserError(
            f"{reading.path} has segments of {overlap.idxmax()} that overlap, so it holds more than one profile under "
            "that name. Give each profile its own name in a column `sample`."
        )


def _by_their_values(reading: Reading, log2: NDArray[Any], copies: NDArray[Any], lengths: NDArray[Any]) -> Any:
    """Swap the scale where a lone column's values contradict its name, as in a SEG file that holds copies."""
    has_log2, has_copies = (not np.isnan(values).all() for values in (log2, copies))
    values = log2 if has_log2 else copies
    known = ~np.isnan(values) & (lengths > 0)
    if has_log2 == has_copies or known.sum() < FEWEST_TO_JUDGE_SCALE:
        return log2, copies
    level = np.average(np.clip(values[known], -2, 6), weights=lengths[known])
    signed = bool(np.mean(values[known] < 0) > 0.02)
    if has_log2 and 0 < values[known].min() <= values[known].max() <= 0.5 and level > 0.2:
        raise UserError(
            f"{reading.path} has values between 0 and 0.5 only, like allele fractions. Give the copy ratios."
        )
    if has_log2 and not signed and 0.7 < level < 1.4:
        raise UserError(
            f"{reading.path} has values around 1 and none below 0 in its log2 column, so they may be plain ratios. "
            "Name that column `depth.ratio` if they are, or `total_cn` if they are copies."
        )
    if (has_log2 and not signed and level >= 1.4) or (has_copies and signed and level < 0.7):
        reading.notes.append(f"its values are {'copies' if has_log2 else 'log2 ratios'}, whatever their column's name")
        return copies, log2
    return log2, copies
