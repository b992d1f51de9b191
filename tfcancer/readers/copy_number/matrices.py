"""Tables with a column for each sample: copy number by gene, and mutation spectra."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import STRIDE
from tfcancer.genome.genes import find_genes, genes, middles
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.columns import Layout, simplified
from tfcancer.readers.copy_number.segments import set_segments
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, numbers

# Typical log2 ratios for GISTIC's calls of -2, -1, 0, 1 and 2.
CALL_LOG2 = np.array([-1.2, -0.4, 0, 0.35, 1.2])
# Columns are converted together, because a spectrum's are too short to be worth a call each.
CELLS_AT_A_TIME = 1 << 20
SPECTRA = Layout("spectra", {"channel": "mutation_type mutation_types"}, needs=("channel",))

GENE_MATRIX = Layout(
    "gene matrix",
    {"gene": "hugo_symbol gene_symbol gene", "identifier": "entrez_gene_id locus_id gene_id", "band": "cytoband"},
    needs=("gene",),
)


def _matrix(reading: Reading, text: TextTable, key: int, skipped: set[int]) -> tuple[list[str], NDArray[np.float32]]:
    """The names in the key column, and a matrix with a row for each sample."""
    places = [place for place, name in enumerate(text.header) if name and place not in skipped]
    reading.samples = [text.header[place] for place in places]
    if not places or len(set(reading.samples)) < len(places):
        raise UserError(f"{text.path} needs a column for each sample, under a name of its own. Mend its header.")
    cells = text.read({str(place): place for place in [key, *places]})
    names = [name.strip() for name in cells.pop(str(key)).to_pylist()]
    values, step = np.empty((len(places), len(names)), np.float32), CELLS_AT_A_TIME // max(len(names), 1) + 1
    for first in range(0, len(places), step):
        block = {text.header[place]: cells.pop(str(place)) for place in places[first : first + step]}
        values[first : first + step] = _end_to_end(block, text.path).reshape(len(block), len(names))
    return names, values


def _end_to_end(columns: dict[str, pa.ChunkedArray], path: Path) -> NDArray[np.float64]:
    joined = pa.chunked_array([chunk for column in columns.values() for chunk in column.chunks], pa.string())
    try:
        return numbers(joined.combine_chunks(), path, "a sample's value")
    except UserError:
        # One at a time, so that the message names the sample.
        for sample, column in columns.items():
            numbers(column, path, sample)
        raise


def read_gene_matrix(text: TextTable, columns: dict[str, int]) -> Reading:
    reading = Reading(text.path, "segments", "gene matrix", build="GRCh37", build_evidence="its genes")
    names, values = _matrix(reading, text, columns["gene"], set(columns.values()))
    rows = find_genes(name.partition("|")[0] for name in names)
    reading.keep((rows >= 0) | (np.array(names, object) == ""), "not a known gene on 1 to 22 or X")
    if not (rows >= 0).any():
        raise UserError(f"{text.path} names no known gene. Its first column needs gene symbols or Ensembl ids.")
    loci, first = np.unique(middles(genes())[rows[rows >= 0]], return_index=True)
    reading.keep(np.isin(np.arange(np.sum(rows >= 0)), first), "repeats another row")
    values, column = _scaled(reading, text, values[:, rows >= 0][:, first])

    # Neighbouring genes with one value become one segment, unless they lie far apart.
    apart = np.diff(loci, prepend=-STRIDE) > 10_000_000
    begins = apart | (values != np.roll(values, 1, axis=1))
    sample, gene = np.nonzero(begins)
    last = (np.append(np.flatnonzero(begins)[1:], begins.size) - 1) % len(loci)
    table = {"sample": categorical(reading.samples, sample), "chromosome": (loci[gene] // STRIDE).astype(np.int8)}
    table |= {"start": loci[gene] % STRIDE, "end": loci[last] % STRIDE, "log2": np.nan, "copies": np.nan}
    set_segments(reading, pd.DataFrame(table | {column: values[sample, gene], "grch38": False}))
    reading.notes.append(f"{len(loci):,} genes, joined into segments where neighbours agree")
    return reading


def _scaled(reading: Reading, text: TextTable, values: NDArray[np.float32]) -> tuple[NDArray[np.float32], str]:
    known = values[~np.isnan(values)]
    level = float(np.median(known[:: len(known) // 100_000 + 1])) if len(known) else 0
    if np.isin(known, (-2, -1, 0, 1, 2)).all() and level < 2:
        reading.scale = "calls from -2 to 2"
        return np.where(np.isnan(values), np.nan, CALL_LOG2[np.nan_to_num(values).astype(int) + 2]), "log2"
    if known.min() >= 0 and 1.5 <= level <= 5 and np.mean(known[:100_000] > 0) > 0.9:
        return values, "copies"
    if abs(level) > 0.7:
        raise UserError(f"{text.path} has values around {level:.3g}, which are no copy numbers. Leave the file out.")
    if simplified(text.header[0]) == "genesymbol" and known.min() >= -2:
        reading.scale = "copies less 2, as GISTIC writes them"
        return np.log2(np.maximum(values + 2, 0.01) / 2), "log2"
    return values, "log2"


def read_spectra(text: TextTable, columns: dict[str, int]) -> Reading:
    reading = Reading(text.path, "spectra", "SigProfiler matrix")
    names, counts = _matrix(reading, text, columns["channel"], set(columns.values()))
    table = pd.DataFrame(counts, reading.samples, [name.upper() for name in names]).drop(columns="", errors="ignore")
    if sorted(table.columns) != sorted(CHANNELS) or not (table >= 0).all(axis=None):
        raise UserError(
            f"{text.path} needs a count for each of the 96 channels, such as A[C>A]A. Give an SBS96 matrix."
        )
    reading.table = (
        table[list(CHANNELS)].reset_index(drop=True).assign(sample=categorical(reading.samples, np.arange(len(table))))
    )
    return reading
