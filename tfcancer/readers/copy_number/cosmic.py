"""COSMIC's copy-number export. It repeats a segment for each of its genes, and lists gains and losses only."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from tfcancer.readers.builds import declare_build
from tfcancer.readers.columns import BUILD, CHROMOSOME, Layout
from tfcancer.readers.copy_number.profiles import make_disjoint, set_segments
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, distinct, mapped, numbers, positions

COSMIC = Layout(
    "cosmic",
    {
        "sample": "sample_name",
        "identifier": "cosmic_sample_id id_sample",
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
# For a row without TOTAL_CN: the least change that its MUT_TYPE can mean.
LEAST_CHANGED_COPIES = {"gain": 3, "loss": 1}


def read_cosmic(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read the export. Its sites and phenotypes become the reading's `about`."""
    reading = Reading(text.path, "segments", "COSMIC")
    cells = reading.placed_columns(text, columns, "region" if "region" in columns else "chromosome")
    if "region" in cells:
        cells["start"] = pc.replace_substring_regex(cells["region"], r".*:|\.\..*", "")
        cells["end"] = pc.replace_substring_regex(cells["region"], r".*\.\.", "")
    if "identifier" in cells:
        cells["sample"] = _namesakes_by_id(cells["sample"], categorical(*distinct(cells["identifier"])))
        reading.samples = cells["sample"].categories.tolist()
    copies = numbers(cells["copies"], text.path, "TOTAL_CN")
    by_word = mapped(cells["change"], lambda word: LEAST_CHANGED_COPIES.get(word.lower(), np.nan), float)
    table = {name: cells[name] for name in ("sample", "chromosome")}
    table |= {edge: positions(cells[edge], text.path, f"a segment's {edge}") for edge in ("start", "end")}
    table |= {"log2": np.nan, "copies": np.where(np.isnan(copies), by_word, copies)}
    set_segments(reading, pd.DataFrame(table | {"grch38": declare_build(reading, text.comments, cells.get("build"))}))
    make_disjoint(reading)

    about = {name: categorical(*distinct(cells[name])) for name in ("primary_site", "phenotype") if name in cells}
    reading.about = pd.DataFrame({"sample": cells["sample"]} | about).drop_duplicates("sample").astype(str)
    reading.notes.append("COSMIC lists gains and losses only, so the rest of each autosome counts as 2 copies")
    return reading


def _namesakes_by_id(names: pd.Categorical, identifiers: pd.Categorical) -> pd.Categorical:
    """Many of COSMIC's studies call a sample `1`. A name that several samples have gives way to their ids."""
    shared = pd.Series(identifiers.codes).groupby(names.codes).transform("nunique").to_numpy() > 1
    texts = [*names.categories, *identifiers.categories]
    codes = np.where(shared, identifiers.codes.astype(int) + len(names.categories), names.codes)
    return categorical(texts, codes).remove_unused_categories()
