"""Copy-number segments from any caller, as log2 ratios, absolute copies or both."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.readers.builds import declare_build
from tfcancer.readers.columns import BUILD, CHROMOSOME, OWNER, SAMPLE, Layout
from tfcancer.readers.copy_number.bins import are_bins, join_bins
from tfcancer.readers.copy_number.profiles import GAINS_AND_LOSSES, make_disjoint, require_finite, set_segments
from tfcancer.readers.copy_number.segment_scales import by_their_values, log2_of, read_depth
from tfcancer.readers.mutations.evidence import FAILED, passes
from tfcancer.readers.owners import settle_owner
from tfcancer.readers.reading import Reading, count_dropped
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, distinct, lenient_numbers, mapped, numbers, positions

# DepMap and the Sanger Institute have names of their own for a sample.
SAMPLE_COLUMN = {"sample": f"{SAMPLE} profile_id model_name ccle_name specimen library_id {OWNER}"}
PLACE = {
    "chromosome": CHROMOSOME,
    "start": """start loc_start start_pos start_bp start_position start_position_bp chrom_start chr_start
        chromosome_start seg_start segment_start tcn_start""",
    "end": """end loc_end end_pos end_bp end_position end_position_bp chrom_end chr_end chromosome_end seg_end
        segment_end tcn_end stop chr_stop""",
}
SEGMENTS = Layout(
    "segments",
    {
        **SAMPLE_COLUMN,
        **PLACE,
        "log2": """segment_mean seg_mean log2 log2_ratio logr log_ratio cnlr_median mean_log2_copy_ratio
            log2_copy_ratio_posterior_50 log2_copy_ratio seg_median_logr median_logr log2_ratio_mean seg_cn
            log2_tnratio_corrected logr_mean adjusted_log_ratio""",
        "ratio": "depth_ratio",
        "copies": """total_cn corrected_copy_number copy_number total_copy_number tumour_tcn tumor_tcn modal_total_cn
            modal_cn tcn_em tcn cnt cn ntot copies copy_nr total_copy_number_in_tumour tumor_cn_change tumor_cn
            tumour_cn tcn_mean seg_val cn_estimate""",
        "major": "major_cn nmajor major_copy_number nmaj1_a major_cn_allele cn_a major_allele_copy_number",
        "minor": "minor_cn nminor minor_copy_number nmin1_a minor_cn_allele cn_b minor_allele_copy_number",
        # These names mean copy number only beside another sign of it.
        "vague log2": "median mean ratio",
        "vague copies": "c",
        "markers": """num_mark num_probes probes num_markers num_points_copy_ratio n_probes datapoints nbr_of_loci
            tcn_nbr_of_loci""",
        "verdict": "state zscore",
        # Columns of ClinCNV, Control-FREEC, QDNAseq and WisecondorX, where they list no normal segments.
        "events": "status tumor_cn_change datapoints type",
        "origin": "somatic_germline",
        "filter": "filter",
        "depth": "depth",
        "spread": "spread",
        "build": BUILD,
    },
    needs=("chromosome", "start", "end", "log2|copies|ratio|major", "log2|copies|ratio|minor"),
    telltale=("log2", "copies"),
)
# PSCBS, copynumber, HMMcopy and WisecondorX: a vague name, beside a count of probes or the segment's verdict.
VAGUE_SEGMENTS = replace(SEGMENTS, needs=(*PLACE, "vague log2", "markers|verdict"), telltale=())
# Beyond this share of overlap, a sample's rows are two profiles and not one.
MOST_OVERLAP = 0.2
# A list of gains and losses has 2 copies only where heterozygosity is lost, which is less than this share of it.
MOST_NEUTRAL_SHARE = 0.2
# A fraction in a smaller position than this shows that it counts megabases.
MOST_MEGABASES = 250
# Peaks and differentially methylated regions cover less than this.
LEAST_VAGUE_BASES = 100_000_000
# cnv_facets's word for a normal segment, and facets-suite's for a call that it restores.
NO_FAILURE = ("neutral", "RESCUE")
VERDICT = re.compile("pass|fail", re.IGNORECASE)


def read_segments(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read a table with a row for each segment or bin, whose columns `SEGMENTS` matched."""
    if "spread" in columns:
        raise read_depth(text.path)
    reading = Reading(text.path, "segments", "segment table")
    cells = reading.placed_columns(text, _worth_reading(text, settle_owner(text, columns)))
    if reading.named_after_file and (group := re.search(r"^@RG.*\tSM:([^\t\n]+)", "\n".join(text.comments), re.M)):
        reading.samples, reading.named_after_file = [group[1]], False
        cells["sample"] = categorical(reading.samples, cells["sample"].codes)

    def values(*meanings: str) -> NDArray[np.float64]:
        name = next((name for name in meanings if name in cells), None)
        return numbers(cells[name], text.path, text.header[columns[name]]) if name else np.full(len(table), np.nan)

    table = coordinates_of(reading, text, cells)
    log2 = values("log2", "vague log2") if "log2" in cells or "ratio" not in cells else log2_of(values("ratio"))
    by_allele = "copies" not in cells and "major" in cells
    copies = values("major") + values("minor") if by_allele else values("copies", "vague copies")
    # CNVkit's .cnn has the logarithm of the depth. Its ratios come with weights.
    if "depth" in cells and "weight" not in text.header and np.mean(abs(log2 - log2_of(values("depth"))) < 0.01) > 0.5:
        raise read_depth(text.path)
    # Only PSCBS calls its count of probes so.
    if SEGMENTS.lacks(columns) and "nbrOfLoci" not in text.header:
        _require_profile(text.path, table, log2)
    # CNVkit counts from 0, as a BED does.
    table["start"] += list(map(str.lower, text.header[:5])) == ["chromosome", "start", "end", "gene", "log2"]
    reading.table = table.assign(log2=log2, copies=copies)

    if "events" in cells and _lists_events_only(reading, cells["events"], text.header[columns["events"]]):
        mark_as_events(reading)
    reading.table = reading.table[count_dropped([reading], drop_reasons(cells), len(table))].reset_index(drop=True)
    return as_profiles(reading, segmented="markers" in columns)


def _worth_reading(text: TextTable, columns: dict[str, int]) -> dict[str, int]:
    """The columns without those that count by their header alone, and those that do not mean what it seems to say."""
    unwanted = {"markers", "verdict"}
    # Beside copies, only ichorCNA's `median` is known to be a log2 ratio.
    if "vague log2" in columns and not SEGMENTS.lacks(columns) and text.header[columns["vague log2"]] != "median":
        unwanted.add("vague log2")
    return {name: place for name, place in columns.items() if name not in unwanted}


def _require_profile(path: Path, table: pd.DataFrame, values: NDArray[np.float64]) -> None:
    """Under a vague header, methylation and peaks differ from segments in their values or their lengths."""
    if not ((values < 0) | (values > 1)).any() or (table.end - table.start).sum() < LEAST_VAGUE_BASES:
        raise UnknownKindError(
            f"{path} has regions with a value, but nothing shows that it is copy number. If it is, call its column "
            "`log2` or `total_cn`."
        )


def fails(filters: Any) -> NDArray[np.bool_]:
    """Which cells of a caller's column of filters name one that the row failed."""
    return ~mapped(filters, lambda word: passes(word) or word in NO_FAILURE, bool)


def drop_reasons(cells: Mapping[str, Any]) -> dict[str, Any]:
    """Which rows of a table of copy number failed the caller's filters, and which it calls inherited.

    Args:
        cells: its columns by meaning. Those of `filter`, `origin` and `event` count.
    """
    # Without a verdict in words, a column `filter` may mean anything.
    is_verdict = "filter" in cells and any(map(VERDICT.match, distinct(cells["filter"])[0]))
    failed = is_verdict and fails(cells["filter"])
    origins = [cells[name] for name in ("origin", "event") if name in cells]
    inherited = [mapped(column, lambda word: word.lower().startswith("germline"), bool) for column in origins]
    return {FAILED: failed, "marked germline": np.any(inherited, axis=0)}


def coordinates_of(reading: Reading, text: TextTable, cells: dict[str, Any]) -> pd.DataFrame:
    """The sample, chromosome, start, end and build of each row, from the cells that `placed_columns` gave."""
    table = {name: cells[name] for name in ("sample", "chromosome")}
    table |= {edge: _edges(cells[edge], text.path, f"a segment's {edge}") for edge in ("start", "end") if edge in cells}
    if not len(table["start"]):
        raise UserError(f"{text.path} has a header but no segments. Check the step that wrote it.")
    return pd.DataFrame(table | {"grch38": declare_build(reading, text.comments, cells.get("build"))}, copy=False)


def mark_as_events(reading: Reading) -> None:
    """Record that the file leaves out what is normal."""
    reading.format = GAINS_AND_LOSSES
    reading.notes.append("it lists gains and losses only, so the rest of each autosome counts as normal")


def as_profiles(reading: Reading, segmented: bool = False) -> Reading:
    """Check the reading's rows, and make one profile of each sample's.

    Args:
        reading: its table is from `coordinates_of`, with `log2` and `copies` added.
        segmented: whether the rows are known to be segments. Otherwise they are smoothed if they look like bins.
    """
    table = reading.table
    if (backwards := np.count_nonzero(table.end < table.start)) > max(1, len(table) // 100):
        raise UserError(f"{reading.path} has {backwards:,} segments that end before they start. Check its columns.")
    require_finite(reading.path, table.log2, table.copies)
    events = reading.format == GAINS_AND_LOSSES
    binned = not segmented and not events and are_bins(table)
    log2, copies = (table.log2, table.copies) if events else by_their_values(reading, binned)
    # Callers write -1 copies for "no value". PURPLE's estimates just below 0 are deletions.
    copies = np.where(copies == -1, np.nan, copies)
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
    if header.lower() in ("status", "type"):
        words = mapped(column, str.lower, object)
        changed = np.isin(words, ("gain", "loss"))
        if not changed.any() or not np.isin(words[~changed], ("neutral", "normal")).all():
            return False
        if ((words == "loss") & (table.copies >= 2)).any():
            raise UserError(
                f"{reading.path} lists only the gains and losses of a tumour that is not diploid. "
                "Give its whole profile, which for Control-FREEC is the _ratio.txt."
            )
    neutral = (table.copies == 2) | (table.copies.isna() & (table.log2.abs() < 0.05))
    return bool(((table.end - table.start) * neutral).sum() < MOST_NEUTRAL_SHARE * (table.end - table.start).sum())
