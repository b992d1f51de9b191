"""Copy-number segments from any caller, as log2 ratios, absolute copies or both."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import X
from tfcancer.readers.builds import declare_build
from tfcancer.readers.columns import BUILD, CHROMOSOME, PATIENT, SAMPLE, Layout
from tfcancer.readers.copy_number.bins import are_bins, join_bins
from tfcancer.readers.copy_number.profiles import (
    GAINS_AND_LOSSES,
    LOWEST_LOG2,
    make_disjoint,
    require_finite,
    set_segments,
)
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.unknown import UnknownKindError
from tfcancer.readers.values import categorical, lenient_numbers, mapped, numbers, positions

PLACE = {
    "chromosome": CHROMOSOME,
    "start": "start loc_start start_pos start_bp start_position start_position_bp chrom_start seg_start segment_start",
    "end": "end loc_end end_pos end_bp end_position end_position_bp chrom_end seg_end segment_end stop",
}
SEGMENTS = Layout(
    "segments",
    {
        "sample": f"{SAMPLE} {PATIENT}",
        **PLACE,
        "log2": """segment_mean seg_mean log2 log2_ratio logr log_ratio cnlr_median mean_log2_copy_ratio
            log2_copy_ratio_posterior_50 log2_copy_ratio seg_median_logr median_logr log2_ratio_mean seg_cn
            log2_tnratio_corrected""",
        "ratio": "depth_ratio",
        "copies": """total_cn corrected_copy_number copy_number total_copy_number tumour_tcn tumor_tcn modal_total_cn
            modal_cn tcn_em tcn cnt cn ntot copies copy_nr total_copy_number_in_tumour tumor_cn_change""",
        "major": "major_cn nmajor major_copy_number nmaj1_a major_cn_allele",
        "minor": "minor_cn nminor minor_copy_number nmin1_a minor_cn_allele",
        # These names mean copy number only beside one of the above: ichorCNA's, and PureCN's.
        "further log2": "median",
        "further copies": "c",
        "markers": "num_mark num_probes probes num_markers num_points_copy_ratio n_probes datapoints",
        # Columns of ClinCNV, Control-FREEC and QDNAseq, which list no normal segments.
        "events": "status tumor_cn_change datapoints",
        "origin": "somatic_germline",
        "depth": "depth",
        "spread": "spread",
        "build": BUILD,
    },
    needs=("chromosome", "start", "end", "log2|copies|ratio|major", "log2|copies|ratio|minor"),
    telltale=("log2", "copies"),
)
# Beyond this share of overlap, a sample's rows are two profiles and not one.
MOST_OVERLAP = 0.2
# Fewer segments than this cannot contradict their column's name.
FEWEST_TO_JUDGE_SCALE = 10
# A genome's mean is under the first as log2 ratios, between the first two as plain ratios, and then up to the third
# as copies. Above that it is the logarithm of a depth.
LEAST_RATIO_LEVEL, LEAST_COPIES_LEVEL, MOST_COPIES_LEVEL = 0.7, 1.4, 5.5
# A list of gains and losses has 2 copies only where heterozygosity is lost, which is less than this share of it.
MOST_NEUTRAL_SHARE = 0.2
# A fraction in a smaller position than this shows that it counts megabases.
MOST_MEGABASES = 250


def read_segments(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read a table with a row for each segment or bin, whose columns `SEGMENTS` matched."""
    if "spread" in columns:
        raise _read_depth(text.path)
    reading = Reading(text.path, "segments", "segment table")
    cells = reading.placed_columns(text, {name: place for name, place in columns.items() if name != "markers"})
    if reading.named_after_file and (group := re.search(r"^@RG.*\tSM:([^\t\n]+)", "\n".join(text.comments), re.M)):
        reading.samples, reading.named_after_file = [group[1]], False
        cells["sample"] = categorical(reading.samples, cells["sample"].codes)

    def values(*meanings: str) -> NDArray[np.float64]:
        name = next((name for name in meanings if name in cells), None)
        return numbers(cells[name], text.path, text.header[columns[name]]) if name else np.full(len(table), np.nan)

    table = placed_rows(reading, text, cells)
    log2 = values("log2", "further log2") if "log2" in cells or "ratio" not in cells else log2_of(values("ratio"))
    by_allele = "copies" not in cells and "major" in cells
    copies = values("major") + values("minor") if by_allele else values("copies", "further copies")
    # CNVkit's .cnn has the logarithm of the depth. Its ratios come with weights.
    if "depth" in cells and "weight" not in text.header and np.mean(abs(log2 - log2_of(values("depth"))) < 0.01) > 0.5:
        raise _read_depth(text.path)
    # CNVkit counts from 0, as a BED does.
    table["start"] += list(map(str.lower, text.header[:5])) == ["chromosome", "start", "end", "gene", "log2"]
    reading.table = table.assign(log2=log2, copies=copies)

    if "events" in cells and _lists_events_only(reading, cells["events"], text.header[columns["events"]]):
        mark_as_events(reading)
    if "origin" in cells:
        reading.drop(mapped(cells["origin"], "germline".__eq__, bool), "marked germline")
    return as_profiles(reading, segmented="markers" in columns)


def placed_rows(reading: Reading, text: TextTable, cells: dict[str, Any]) -> pd.DataFrame:
    """The sample, chromosome, start, end and build of each row, from the cells that `placed_columns` gave."""
    table = {name: cells[name] for name in ("sample", "chromosome")}
    table |= {edge: _edges(cells[edge], text.path, f"a segment's {edge}") for edge in ("start", "end") if edge in cells}
    if not len(table["start"]):
        raise UserError(f"{text.path} has a header but no segments. Check the step that wrote it.")
    return pd.DataFrame(table | {"grch38": declare_build(reading, text.comments, cells.get("build"))}, copy=False)


def log2_of(ratios: NDArray[Any]) -> NDArray[np.float64]:
    """Plain ratios as log2 ratios, which are finite even for 0."""
    return np.asarray(np.log2(np.maximum(ratios, 2.0**LOWEST_LOG2)))


def mark_as_events(reading: Reading) -> None:
    """Record that the file leaves out what is normal."""
    reading.format = GAINS_AND_LOSSES
    reading.notes.append("it lists gains and losses only, so the rest of each autosome counts as normal")


def as_profiles(reading: Reading, segmented: bool = False) -> Reading:
    """Check the reading's rows, and make one profile of each sample's.

    Args:
        reading: its table is from `placed_rows`, with `log2` and `copies` added.
        segmented: whether the rows are known to be segments. Otherwise they are smoothed if they look like bins.
    """
    table = reading.table
    if (backwards := np.count_nonzero(table.end < table.start)) > max(1, len(table) // 100):
        raise UserError(f"{reading.path} has {backwards:,} segments that end before they start. Check its columns.")
    require_finite(reading.path, table.log2, table.copies)
    events = reading.format == GAINS_AND_LOSSES
    binned = not segmented and not events and are_bins(table)
    log2, copies = (table.log2, table.copies) if events else _by_their_values(reading, binned)
    set_segments(reading, table.assign(start=np.maximum(table.start, 1), log2=log2, copies=copies))
    if ((overlap := make_disjoint(reading)) > MOST_OVERLAP).any():
        raise UserError(
            f"{reading.path} has segments of {overlap.idxmax()} that overlap, so it holds more than one profile under "
            "that name. Give each profile its own name in a column `sample`."
        )
    if binned and len(reading.table):
        join_bins(reading)
    return reading


def _edges(column: Any, path: Path, name: str) -> NDArray[np.int64]:
    try:
        return positions(column, path, name)
    except UserError:
        # PureCN ends a segment halfway between two probes.
        values = lenient_numbers(column, whole=True)
        halfway = (np.modf(values)[0] == 0.5) & (values > MOST_MEGABASES)
        rounded = pa.array(np.where(halfway, values, 0).astype(np.int64)).cast(pa.string())
        return positions(pc.if_else(halfway, rounded, column), path, name)


def _lists_events_only(reading: Reading, column: Any, header: str) -> bool:
    table = reading.table
    if header.lower() == "status":
        words = mapped(column, str.lower, object)
        if (
            not np.isin(words, ("gain", "loss")).any()
            or np.isin(words, ("gain", "loss", "neutral", "normal")).mean() < 1
        ):
            return False
        if ((words == "loss") & (table.copies >= 2)).any():
            raise UserError(
                f"{reading.path} lists only the gains and losses of a tumour that is not diploid. "
                "Give its whole profile, which for Control-FREEC is the _ratio.txt."
            )
    neutral = (table.copies == 2) | (table.copies.isna() & (table.log2.abs() < 0.05))
    return bool(((table.end - table.start) * neutral).sum() < MOST_NEUTRAL_SHARE * (table.end - table.start).sum())


def _read_depth(path: Path) -> UnknownKindError:
    return UnknownKindError(
        f"{path} holds read depth, which is no copy number. Give the caller's segments, such as CNVkit's .cns."
    )


def _by_their_values(reading: Reading, binned: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """The log2 ratios and the copies; swapped where a lone column's values contradict its name."""
    table = reading.table
    log2, copies = table.log2.to_numpy(), table.copies.to_numpy()
    has_log2, has_copies = (not np.isnan(values).all() for values in (log2, copies))
    values = log2 if has_log2 else copies
    known = ~np.isnan(values) & (table.chromosome.to_numpy() < X)
    if has_log2 == has_copies or known.sum() < FEWEST_TO_JUDGE_SCALE:
        return log2, copies
    values = values[known]
    level = np.average(np.clip(values, -2, 6), weights=abs(table.end - table.start).to_numpy()[known] + 1)
    signed = bool(np.mean(values < 0) > 0.02)
    if has_log2 and (level > MOST_COPIES_LEVEL or (binned and level >= LEAST_COPIES_LEVEL)):
        raise _read_depth(reading.path)
    if has_log2 and 0 < values.min() <= values.max() <= 0.5 and level > 0.2:
        raise UserError(
            f"{reading.path} has values between 0 and 0.5 only, like allele fractions. Give the copy ratios."
        )
    if has_log2 and not signed and LEAST_RATIO_LEVEL < level < LEAST_COPIES_LEVEL:
        raise UserError(
            f"{reading.path} has values around 1 and none below 0 in its log2 column, so they may be plain ratios. "
            "Name that column `depth.ratio` if they are, or `total_cn` if they are copies."
        )
    if (has_log2 and not signed and level >= LEAST_COPIES_LEVEL) or (
        has_copies and signed and level < LEAST_RATIO_LEVEL
    ):
        reading.notes.append(f"its values are {'copies' if has_log2 else 'log2 ratios'}, whatever their column's name")
        return copies, log2
    return log2, copies
