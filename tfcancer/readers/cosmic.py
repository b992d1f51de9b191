"""COSMIC's copy-number export. It repeats a segment for each of its genes, and lists gains and losses only."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from tfcancer.genome.chromosomes import LENGTHS, STRIDE, X, locus
from tfcancer.readers.builds import declare_build
from tfcancer.readers.reading import Reading
from tfcancer.readers.segments import make_disjoint, set_segments
from tfcancer.readers.text import TextTable
from tfcancer.readers.values import categorical, distinct, numbers, positions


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
    owner = segments["sample"].array.codes.astype(np.int64)
    lines = (np.unique(owner)[:, None] * 32 + np.arange(1, X)).ravel()
    listed = segments.chromosome.to_numpy() < X
    line = (owner * 32 + segments.chromosome.to_numpy())[listed]
    starts = np.sort(np.append(locus(lines, 1), locus(line, segments.end[listed] + 1)))
    ends = np.sort(np.append(locus(lines, LENGTHS["GRCh37"][lines % 32]), locus(line, segments.start[listed] - 1)))
    starts, ends = starts[starts <= ends], ends[starts <= ends]
    gaps = {
        "sample": pd.Categorical.from_codes(starts // STRIDE // 32, dtype=segments["sample"].dtype),
        "chromosome": starts // STRIDE % 32,
        "start": starts % STRIDE,
        "end": ends % STRIDE,
        "copies": 2.0,
    }
    return pd.concat([segments, pd.DataFrame(gaps)], ignore_index=True)
