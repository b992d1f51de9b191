"""COSMIC's copy-number export. It repeats a segment for each of its genes, and lists gains and losses only."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from tfcancer.genome.chromosomes import CHROMOSOME_SLOTS, LENGTHS, STRIDE, X, locus, sample_locus
from tfcancer.readers.builds import declare_build
from tfcancer.readers.columns import BUILD, CHROMOSOME, Layout
from tfcancer.readers.copy_number.segments import make_disjoint, set_segments
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, distinct, numbers, positions

COSMIC = Layout(
    "cosmic",
    {
        "sample": "sample_name",
        "copies": "total_cn",
        "change": "mut_type",
        "region": "chromosome_g_start_g_stop",
        "chromosome": CHROMOSOME,
        "start": "genome_start",
        "end": "genome_stop",
        "build": BUILD,
        "primary_site": "primary_site",
        "phenotype": "cosmic_phenotype_id",
    },
    needs=("sample", "copies", "change", "region|chromosome", "region|start", "region|end"),
)


def read_cosmic(text: TextTable, columns: dict[str, int]) -> Reading:
    reading = Reading(text.path, "segments", "COSMIC")
    cells = reading.placed_columns(text, columns, "region" if "region" in columns else "chromosome")
    if "region" in cells:
        cells["start"] = pc.replace_substring_regex(cells["region"], r".*:|\.\..*", "")
        cells["end"] = pc.replace_substring_regex(cells["region"], r".*\.\.", "")
    table = {name: cells[name] for name in ("sample", "chromosome")}
    table |= {edge: positions(cells[edge], text.path, f"a segment's {edge}") for edge in ("start", "end")}
    table |= {"log2": np.nan, "copies": numbers(cells["copies"], text.path, "TOTAL_CN")}
    set_segments(reading, pd.DataFrame(table | {"grch38": declare_build(reading, text.comments, cells.get("build"))}))
    make_disjoint(reading)

    about = {name: categorical(*distinct(cells[name])) for name in ("primary_site", "phenotype") if name in cells}
    reading.about = pd.DataFrame({"sample": cells["sample"]} | about).drop_duplicates("sample").astype(str)
    reading.notes.append("COSMIC lists gains and losses only, so the rest of each autosome counts as 2 copies")
    return reading


def with_normal_gaps(segments: pd.DataFrame) -> pd.DataFrame:
    """Disjoint GRCh37 segments, and one of 2 copies for each stretch of an autosome that they leave out."""
    owners, listed = np.unique(segments["sample"].array.codes).astype(np.int64), segments[segments.chromosome < X]
    before_first = locus(owners[:, None] * CHROMOSOME_SLOTS + np.arange(1, X), 0)
    starts = np.sort(np.append(before_first + 1, sample_locus(listed, "end") + 1))
    ends = np.sort(np.append(before_first + LENGTHS["GRCh37"][1:X], sample_locus(listed, "start") - 1))
    starts, ends = starts[starts <= ends], ends[starts <= ends]
    gaps = {
        "sample": pd.Categorical.from_codes(starts // STRIDE // CHROMOSOME_SLOTS, dtype=segments["sample"].dtype),
        "chromosome": starts // STRIDE % CHROMOSOME_SLOTS,
        "start": starts % STRIDE,
        "end": ends % STRIDE,
        "copies": 2.0,
    }
    return pd.concat([segments, pd.DataFrame(gaps)], ignore_index=True)
