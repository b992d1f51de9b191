"""The kinds of table that tfcancer reads, and which of them a file's first lines show."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.genome.chromosomes import Build
from tfcancer.readers import spectra
from tfcancer.readers.clinical import protein_changes, rearrangements
from tfcancer.readers.clinical.samples import SAMPLES, read_sample_text
from tfcancer.readers.columns import Layout
from tfcancer.readers.copy_number import bin_tables, gene_tables
from tfcancer.readers.copy_number.calls import Scale
from tfcancer.readers.copy_number.cosmic import COSMIC, read_cosmic
from tfcancer.readers.copy_number.gene_calls import read_gene_calls, read_gene_matrix
from tfcancer.readers.copy_number.segments import SEGMENTS, VAGUE_SEGMENTS, read_segments
from tfcancer.readers.headers import first_rows, possible_headers, with_known_header, with_row_names
from tfcancer.readers.mutations.maf import MUTATIONS, read_maf
from tfcancer.readers.mutations.vep import VEP, read_vep
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable

Columns = dict[str, int]


class Hints(NamedTuple):
    """What the user or a study's meta file says of a file."""

    kind: str | None
    build: Build | None
    scale: Scale | None


class Format(NamedTuple):
    """A kind of table, and how to read it.

    Attributes:
        layout: its headers.
        kinds: the kinds that an option may call it. The first is its own.
        read: its reader.
        fits: for headers that other tables have too, whether the first rows are of this format.
    """

    layout: Layout
    kinds: tuple[str, ...]
    read: Callable[[TextTable, Columns, Hints], Reading]
    fits: Callable[[TextTable, Columns], bool] = lambda text, columns: True


def _plainly(read: Callable[[TextTable, Columns], Reading]) -> Callable[[TextTable, Columns, Hints], Reading]:
    return lambda text, columns, _: read(text, columns)


def _gene_calls(text: TextTable, columns: Columns, hints: Hints) -> Reading:
    return read_gene_calls(text, columns, vouched=bool(hints.kind))


def _gene_matrix(text: TextTable, columns: Columns, hints: Hints) -> Reading:
    return read_gene_matrix(text, columns, bool(hints.kind or hints.scale), hints.scale)


def _rearrangements(text: TextTable, columns: Columns, hints: Hints) -> Reading:
    return rearrangements.read_rearrangements(text, columns, hints.build)


def _has_no_positions(text: TextTable, _: Columns) -> bool:
    return "position" not in MUTATIONS.match(text.header)


def _has_no_genes(text: TextTable, _: Columns) -> bool:
    return bool(gene_tables.GENE_MATRIX.lacks(gene_tables.GENE_MATRIX.match(text.header)))


def _never(text: TextTable, columns: Columns) -> bool:
    return False


def _is_about_samples(text: TextTable, columns: Columns) -> bool:
    """Measurements of genes or regions have a column of samples too, but many rows for each."""
    measured = gene_tables.GENE_MATRIX.match(text.header).keys() & {"gene", "identifier", "chromosome"}
    names = [row[min(columns.values())] for row in first_rows(text)]
    return not measured or len(set(names)) == len(names) > 1


_protein_changes = _plainly(protein_changes.read_protein_changes)
BY_GENE = ("gene_calls", "segments")
# In order of precedence, for most tables have samples and many have genes.
FORMATS = (
    Format(MUTATIONS, ("mutations",), _plainly(read_maf)),
    Format(VEP, ("mutations",), _plainly(read_vep)),
    Format(COSMIC, ("segments",), _plainly(read_cosmic)),
    Format(bin_tables.FREEC, ("segments",), _plainly(bin_tables.read_freec), bin_tables.is_freec),
    *(Format(layout, ("rearrangements",), _rearrangements) for layout in rearrangements.REARRANGEMENTS),
    Format(protein_changes.PROTEIN_CHANGES, ("mutations",), _protein_changes, gene_tables.rows_are_genes),
    Format(protein_changes.MUTATION_COUNTS, ("mutations",), _protein_changes, _has_no_positions),
    Format(gene_tables.GENE_CALLS, BY_GENE, _gene_calls, gene_tables.lists_gene_calls),
    Format(SEGMENTS, ("segments",), _plainly(read_segments)),
    Format(VAGUE_SEGMENTS, ("segments",), _plainly(read_segments), _has_no_genes),
    Format(bin_tables.BIN_MATRIX, ("segments",), _plainly(bin_tables.read_bin_matrix), bin_tables.is_bin_matrix),
    Format(spectra.SPECTRA, ("spectra",), _plainly(spectra.read_spectra), spectra.has_channels),
    Format(spectra.TURNED_SPECTRA, ("spectra",), _plainly(spectra.read_turned_spectra), spectra.has_channel_columns),
    Format(gene_tables.GENE_MATRIX, BY_GENE, _gene_matrix, gene_tables.is_gene_matrix),
    Format(gene_tables.TURNED_GENE_MATRIX, BY_GENE, _gene_matrix, gene_tables.is_turned_gene_matrix),
    Format(SAMPLES, ("samples",), lambda text, *_: read_sample_text(text), _is_about_samples),
    Format(rearrangements.FUSION_NAMES, ("rearrangements",), _rearrangements, _never),
    Format(protein_changes.MUTATED_GENES, ("mutations",), _protein_changes, _never),
)
# These are read when an option names their kind, even if they do not fit. The reader then names any fault.
READ_ON_TRUST = (
    gene_tables.GENE_CALLS,
    spectra.SPECTRA,
    SAMPLES,
    rearrangements.FUSION_NAMES,
    protein_changes.MUTATED_GENES,
)
USUAL_HEADERS = {
    "chromosome": "Chromosome",
    "position": "Start_Position",
    "ref": "Reference_Allele",
    "alt": "Tumor_Seq_Allele2",
    "start": "Start",
    "end": "End",
    "log2": "Segment_Mean (or total_cn)",
}
MOST_HEADERS_SHOWN = 6


def find_table(path: Path, top: list[str], kind: str | None = None) -> tuple[Layout, TextTable]:
    """The layout that a file follows, and its table. The arguments are those of `table_in`."""
    found, text, _ = table_in(path, top, kind)
    return found.layout, text


def table_in(path: Path, top: list[str], kind: str | None) -> tuple[Format, TextTable, Columns]:
    """The format of a file, its table, and the place of each known column.

    Args:
        path: the file.
        top: its first lines.
        kind: what an option or a meta file says that it holds, if any does.

    Raises:
        UnknownKindError: it has no known header.
        UserError: it is of another kind, or lacks a column.
    """
    best = _best_header(path, top, kind)
    if best is None and kind and (other := _best_header(path, top, None)) and not other[0].layout.lacks(other[2]):
        raise UserError(
            f"{path} was given as {kind.replace('_', ' ')}, but looks like a table of {other[0].layout.kind}. Give it "
            "without the option, or mend its header."
        )
    if best is None:
        raise _unknown(path, top, kind)
    found, _, columns = best
    if lacking := found.layout.lacks(columns):
        names = dict.fromkeys(USUAL_HEADERS.get(first := need.partition("|")[0], first) for need in lacking)
        raise UserError(
            f"{path} looks like a table of {found.layout.kind}, but has no column {', '.join(names)}. Add it."
        )
    return best


def _best_header(path: Path, top: list[str], kind: str | None) -> tuple[Format, TextTable, Columns] | None:
    """The line that makes the best header. A whole one goes before a tool's unwritten one, and that before the rest."""
    candidates = []
    for text in map(with_row_names, possible_headers(path, top)):
        if (found := _format_of(text, kind)) is None or (found.layout is SAMPLES and text.delimiter == " "):
            continue
        columns = found.layout.match(text.header)
        whole, plain = not found.layout.lacks(columns), not top[text.header_line].startswith("#")
        candidates.append(((whole, plain, len(columns), -text.header_line), (found, text, columns)))
        # A title may pass for a header of one column, but not for one of several.
        if whole and plain and len(text.header) > 2 and found.layout is not SAMPLES:
            return candidates[-1][1]
    if (headless := with_known_header(path, top)) and (found := _format_of(headless, kind)):
        return found, headless, found.layout.match(headless.header)
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _format_of(text: TextTable, kind: str | None) -> Format | None:
    matches = [(one, one.layout.match(text.header)) for one in FORMATS if kind is None or kind in one.kinds]
    whole = [(one, columns) for one, columns in matches if not one.layout.lacks(columns)]
    fitting = next((one for one, columns in whole if one.fits(text, columns)), None)
    if fitting and fitting.layout is not SAMPLES:
        return fitting
    # A mutation table that lacks a column must not pass for a sample table.
    meant = (one for one, columns in matches if _is_meant(one.layout, columns, vouched=bool(kind)))
    trusted = (one for one, _ in whole if kind and one.layout in READ_ON_TRUST)
    return next(meant, None) or fitting or next(trusted, None)


def _is_meant(layout: Layout, columns: Columns, vouched: bool) -> bool:
    """Whether a table that lacks a column was meant to follow this layout. Coordinates alone show nothing."""
    signs = columns.keys() & {*layout.telltale, *(("start", "end") if vouched and layout is SEGMENTS else ())}
    if layout is SEGMENTS and not vouched and not columns.keys() & {"chromosome", "start", "end"}:
        return False
    return len(columns) > 2 and bool(signs) and bool(layout.lacks(columns))


def _unknown(path: Path, top: list[str], kind: str | None) -> UnknownKindError:
    tables = (text for text in possible_headers(path, top) if text.is_data(top[text.header_line].lstrip("#")))
    header = max((text.header for text in tables if text.delimiter != " "), key=len, default=[])
    names = [name[:30] for name in header[:MOST_HEADERS_SHOWN] if name] if len(header) > 1 else []
    shown = (
        f" Its table starts with {', '.join(map(repr, names))}{' and more' * (len(header) > len(names))}."
        if names
        else ""
    )
    if not SEGMENTS.match(header).keys() >= {"chromosome", "start", "end"}:
        fix = "Compare it with the formats in docs/formats.md; a sample table needs a column `sample`."
    else:
        fix = "If its regions are copy-number segments, name their values `log2` or `total_cn`."
    what = f"table of {kind.replace('_', ' ')}" if kind else "kind of file"
    return UnknownKindError(f"{path} is no {what} that tfcancer knows.{shown} {fix}")
