"""Copy number by gene: a row for each gene of a tumour (long), or a matrix of genes and tumours (wide)."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import STRIDE, X
from tfcancer.genome.genes import genes, middles
from tfcancer.readers.columns import simplified
from tfcancer.readers.copy_number.calls import Scale, calls_of
from tfcancer.readers.copy_number.gene_profiles import FEWEST_GENOME_GENES, covers_genome, profile_of
from tfcancer.readers.copy_number.gene_tables import (
    GENE,
    NOT_PROFILED,
    STAINED,
    VALUES,
    gene_rows,
    genes_in_cell,
    is_stain,
    without_units,
)
from tfcancer.readers.copy_number.matrices import read_matrix
from tfcancer.readers.copy_number.profiles import require_finite
from tfcancer.readers.copy_number.scales import scale_of
from tfcancer.readers.copy_number.segments import drop_reasons
from tfcancer.readers.copy_number.words import from_words, graded, has_words, with_losses_settled
from tfcancer.readers.mutations.variants import REPEATED
from tfcancer.readers.owners import settle_owner, several_tumours
from tfcancer.readers.reading import UNKNOWN_GENE, Reading, count_dropped
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, distinct, lenient_numbers, mapped, numbers

STATED_SCALES = {"copies": Scale.COPIES, "ratio": Scale.RATIO, "log2": Scale.LOG2}
# Scales are judged on this many samples.
MOST_SAMPLES_JUDGED = 100


def read_gene_calls(text: TextTable, columns: dict[str, int], vouched: bool = False) -> Reading:
    """Read a long table, such as cBioPortal's, OncoKB's or a laboratory's list.

    Args:
        text: the table.
        columns: its columns, as `GENE_CALLS` matches them.
        vouched: whether the user said that it holds copy number.
    """
    may_name_tumours = "sample" not in columns and 0 not in columns.values()
    columns = settle_owner(text, columns)
    headers = {name: text.header[place] for name, place in columns.items()}
    cells = text.read(columns | ({"first": 0} if may_name_tumours else {}))
    if may_name_tumours and _groups_genes(cells.pop("first"), next(cells[name] for name in GENE if name in cells)):
        raise several_tumours(text, 0)
    return gene_calls_from(text.path, cells, headers, vouched)


def _groups_genes(column: Any, gene: Any) -> bool:
    """A tumour has one call for a gene, so values that repeat and share a gene are tumours, however they look."""
    (names, owners), (symbols, codes) = distinct(column), distinct(gene)
    named = np.array(list(map(bool, names)), bool)[owners] & (gene_rows(symbols) >= 0)[codes]
    pairs = pd.DataFrame({"owner": owners[named], "gene": codes[named]}).drop_duplicates()
    return bool(pairs.owner.duplicated().any() and pairs.gene.duplicated().any())


def gene_calls_from(path: Path, cells: dict[str, Any], headers: dict[str, str], vouched: bool = True) -> Reading:
    """Gene calls from columns of text, such as one section of a laboratory's report.

    Args:
        path: the file that they are from.
        cells: Arrow arrays by their meaning in `GENE_CALLS`: `gene`, one of `VALUES`, and perhaps `sample`.
        headers: what the file calls each of them.
        vouched: whether something besides these headers says that they hold copy number.
    """
    reading = Reading(path, "gene_calls", "gene calls")
    cells = _a_row_for_each_gene(cells)
    cells |= {name: without_units(cells[name]) for name in ("copies", "ratio") if name in cells}
    gene, blank = _genes(path, cells, headers)
    cells = {name: column.filter(~blank) for name, column in cells.items()}
    owners, gene = reading.sample_column(cells.get("sample"), int(np.sum(~blank))), gene[~blank]
    if "sample" in cells and not len(gene):
        reading.samples, reading.named_after_file = [], False
    stained = "method" in cells and mapped(cells["method"], is_stain, bool)
    against = {UNKNOWN_GENE: gene < 0, STAINED: stained} | drop_reasons(cells)
    known = count_dropped([reading], against, len(gene))

    column = _value_column(cells)
    worded = has_words(cells[column])
    if worded:
        values = with_losses_settled(from_words(cells[column], path, headers[column]), len(reading.samples))
        values = graded(values, cells[column], cells)
    else:
        values = numbers(cells[column], path, headers[column])
    require_finite(path, values)
    sample, gene, values = owners.codes[known], gene[known], values[known]

    if worded:
        scale = Scale.WORDS
    else:
        _, judged, loci = _as_matrix(sample, gene, values, np.unique(sample)[:MOST_SAMPLES_JUDGED])
        scale = scale_of(path, judged, loci, STATED_SCALES.get(column), vouched or column == "call", wide=False)
    reading.scale = scale.value
    # Only a table that also lists unchanged genes says anything of the stretches between its events.
    unchanged = np.bincount(sample, (calls_of(values, scale) == 0) & ~np.isnan(values), len(reading.samples))
    listed = np.bincount(sample, minlength=len(reading.samples))
    full = (listed >= FEWEST_GENOME_GENES) & ((unchanged > 0) | (scale is Scale.COPIES))
    whole, normal = np.zeros(len(full), bool), np.full((len(full), 2), 2.0)
    if full.any():
        rows, matrix, loci = _as_matrix(sample, gene, values, np.flatnonzero(full))
        whole[rows], normal[rows] = _add_profile(reading, rows, matrix, loci, scale)
    calls = calls_of(values, scale, normal[sample, (genes().chromosome.to_numpy()[gene] == X).astype(int)])
    kept = _events(reading, values, calls, whole[sample])
    _set_calls(reading, sample[kept], gene[kept], calls[kept])
    return reading


def read_gene_matrix(
    text: TextTable, columns: dict[str, int], vouched: bool = False, stated: Scale | None = None
) -> Reading:
    """Read a matrix with a column for each tumour, such as GISTIC's, or with a row for each.

    Each cell is kept or counted as dropped, like a row of a long table.

    Args:
        text: the table.
        columns: its columns, as `GENE_MATRIX` or `TURNED_GENE_MATRIX` matches them.
        vouched: whether the user said that it holds copy number.
        stated: its scale, if a study's meta file gives it.
    """
    reading = Reading(text.path, "gene_calls", "gene matrix")
    keys = {name: place for name, place in columns.items() if name in (*GENE, "sample")}
    words: set[str] = set()

    def numbers_or_words(column: Any, path: Path, name: str) -> NDArray[np.float64]:
        if not (unread := np.isnan(values := lenient_numbers(column))).any():
            return values
        column = pc.if_else(pc.equal(pc.utf8_trim_whitespace(column), NOT_PROFILED), "", column)
        if not has_words(column.filter(unread)):
            return numbers(column, path, name)
        words.add(name)
        return from_words(column, path, name)

    cells, names, values = read_matrix(text, keys, columns.values(), numbers_or_words)
    # Spreadsheets leave blank rows.
    filled = np.any([mapped(column, bool, bool) for column in cells.values()], axis=0) | ~np.isnan(values).all(axis=0)
    if not filled.all():
        cells, values = {name: column.filter(filled) for name, column in cells.items()}, values[:, filled]
    if "sample" in keys:
        if len(reading.sample_column(cells["sample"], values.shape[1]).categories) < values.shape[1]:
            raise UserError(f"{text.path} has several rows for one sample. Keep one for each.")
        gene, values = gene_rows(names), values.T
    else:
        reading.samples = names
        gene, _ = _genes(text.path, cells, {name: text.header[place] for name, place in keys.items()})
    if unknown := int(np.sum(gene < 0)) * len(values):
        reading.dropped[UNKNOWN_GENE] += unknown
    rows = np.flatnonzero(gene >= 0)
    rows = rows[np.argsort(middles(genes())[gene[rows]], kind="stable")]
    gene, values, loci = gene[rows], values[:, rows], middles(genes())[gene[rows]]
    require_finite(text.path, values)
    values = with_losses_settled(values, len(values)) if words else values

    first = list(map(simplified, text.header[:3]))
    gistic = first[0] == "genesymbol" and ("cytoband" in first or "locusid" in first)
    stated = stated or (Scale.LINEAR if gistic else None)
    judged = values[:: len(values) // MOST_SAMPLES_JUDGED + 1]
    scale = Scale.WORDS if words else scale_of(text.path, judged, loci, stated, vouched or bool(stated), wide=True)
    reading.scale = scale.value
    whole, normal = _add_profile(reading, np.arange(len(values)), values, loci, scale)
    calls = calls_of(values, scale, normal[:, (loci // STRIDE == X).astype(int)] if scale is Scale.COPIES else 2)
    sample, column = np.nonzero(_events(reading, values, calls, whole[:, None]))
    _set_calls(reading, sample, gene[column], calls[sample, column])
    return reading


def _genes(path: Path, cells: dict[str, Any], headers: dict[str, str]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each row's gene, or -1; and whether the row is no data: blank, or the repeated header of a joined file."""
    found, blank = [], []
    for name in (name for name in GENE if name in cells):
        texts, codes = distinct(cells[name])
        found.append(gene_rows(texts)[codes])
        blank.append(np.array([cell == headers[name] for cell in texts], bool)[codes])
    gene, no_data = np.where(found[0] >= 0, found[0], found[-1]), blank[0]
    if (gene < 0).any():
        no_data = no_data | np.all([mapped(column, lambda cell: not cell, bool) for column in cells.values()], axis=0)
    if (gene < 0).all() and not no_data.all():
        raise UserError(f"{path} names no known gene. It needs gene symbols, Entrez ids or Ensembl ids.")
    return gene, no_data


def _a_row_for_each_gene(cells: dict[str, Any]) -> dict[str, Any]:
    """Reports put neighbours that changed together in one cell."""
    if "gene" not in cells:
        return cells
    texts, codes = distinct(cells["gene"])
    named = list(map(genes_in_cell, texts))
    counts = np.array(list(map(len, named)), int)[codes]
    if (counts == 1).all():
        return cells
    rows = np.repeat(np.arange(len(codes)), counts)
    symbols = pa.array([symbol for code in codes.tolist() for symbol in named[code]], pa.string())
    return {name: symbols if name == "gene" else column.take(rows) for name, column in cells.items()}


def _value_column(cells: dict[str, Any]) -> str:
    """A column of calls in words, if any has them; else the first of `VALUES` that has numbers."""
    present = [name for name in VALUES if name in cells]
    worded = (name for name in present if name not in STATED_SCALES and has_words(cells[name]))
    numeric = (name for name in present if not np.isnan(lenient_numbers(cells[name])).all())
    return next(worded, None) or next(numeric, present[0])


def _as_matrix(
    sample: NDArray[Any], gene: NDArray[np.int64], values: NDArray[Any], chosen: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[np.float32], NDArray[np.int64]]:
    """The chosen samples, their values as a matrix, and the sorted loci of its columns."""
    theirs = np.isin(sample, chosen)
    loci, column = np.unique(middles(genes())[gene[theirs]], return_inverse=True)
    matrix = np.full((len(chosen), len(loci)), np.nan, np.float32)
    matrix[np.searchsorted(chosen, sample[theirs]), column] = values[theirs]
    return chosen, matrix, loci


def _add_profile(
    reading: Reading, rows: NDArray[Any], values: NDArray[Any], loci: NDArray[np.int64], scale: Scale
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Add segments for those of these samples whose values cover the genome.

    Returns:
        Which those are; and for each sample the copies that are no change, on the autosomes and on X.
    """
    whole, normal = covers_genome(values, loci), np.full((len(rows), 2), 2.0)
    if whole.any():
        values = values if whole.all() else values[whole]
        reading.companions.append(
            profile_of(reading, [reading.samples[row] for row in rows[whole]], values, loci, scale)
        )
        if scale is Scale.COPIES:
            on_x = loci // STRIDE == X
            medians = [pd.DataFrame(values[:, part]).median(axis=1).fillna(2) for part in (~on_x, on_x)]
            normal[whole] = np.transpose(medians)
    return whole, normal


def _events(
    reading: Reading, values: NDArray[Any], calls: NDArray[np.int8], has_profile: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Which calls to keep. The others are counted."""
    known = reading.keep(~np.isnan(values), "no value")
    changed = reading.keep((calls != 0) | ~known, "no change") & known
    # A third of all genes have such a call, which would fill the memory and tell nothing new.
    return changed & reading.keep(~(has_profile & (abs(calls) == 1)), "a gain or loss that the profile holds")


def _set_calls(reading: Reading, sample: NDArray[Any], gene: NDArray[np.int64], calls: NDArray[np.int8]) -> None:
    # Of a gene's several rows the strongest call counts, whatever their order.
    order = np.lexsort((calls, -abs(calls), gene, sample))
    present, codes = np.unique(gene[order], return_inverse=True)
    table = {"sample": categorical(reading.samples, sample[order]), "call": calls[order]}
    table["gene"] = categorical(genes().symbol.to_numpy()[present].tolist(), codes)
    reading.table = pd.DataFrame(table)[["sample", "gene", "call"]]
    reading.drop(reading.table.duplicated(["sample", "gene"]), REPEATED)
