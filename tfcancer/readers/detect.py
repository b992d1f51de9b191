"""What kind of file this is, told from its content, and the reader for it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import Build
from tfcancer.readers.builds import settle_build
from tfcancer.readers.clinical.samples import SAMPLES, read_sample_text, read_sample_workbook
from tfcancer.readers.columns import Layout
from tfcancer.readers.copy_number.cosmic import COSMIC, read_cosmic
from tfcancer.readers.copy_number.gene_calls import GENE_CALLS, GENE_MATRIX, read_gene_calls, read_gene_matrix
from tfcancer.readers.copy_number.segments import SEGMENTS, read_segments
from tfcancer.readers.mutations.maf import MUTATIONS, read_maf
from tfcancer.readers.mutations.variants import repeats
from tfcancer.readers.reading import Reading
from tfcancer.readers.regions import GENE_LIST, read_panel
from tfcancer.readers.spectra import SPECTRA, read_spectra
from tfcancer.readers.streams import require_within_limit
from tfcancer.readers.tables import DELIMITERS, TextTable, cells, head
from tfcancer.readers.unknown import UnknownKindError as UnknownKindError
from tfcancer.readers.vcf.reader import is_vcf, read_vcf

# For each layout: the kind of data that it holds, and its reader. In order of precedence, for most tables have samples.
READERS: dict[Layout, tuple[str, Callable[[TextTable, dict[str, int]], Reading]]] = {
    MUTATIONS: ("mutations", read_maf),
    COSMIC: ("segments", read_cosmic),
    SEGMENTS: ("segments", read_segments),
    SPECTRA: ("spectra", read_spectra),
    GENE_CALLS: ("gene_calls", read_gene_calls),
    GENE_MATRIX: ("gene_calls", read_gene_matrix),
    SAMPLES: ("samples", lambda text, _: read_sample_text(text)),
}
USUAL_HEADERS = {
    "chromosome": "Chromosome",
    "position": "Start_Position",
    "ref": "Reference_Allele",
    "alt": "Tumor_Seq_Allele2",
    "start": "Start",
    "end": "End",
    "log2": "Segment_Mean (or total_cn)",
    "channel": "MutationType",
}


def read_file(path: Path, kind: str | None = None, build: Build | None = None, tumours: Sequence[str] = ()) -> Reading:
    """Read a file of any kind, or of the kind given: mutations, segments, spectra or samples."""
    require_within_limit(path)
    if path.suffix.lower() == ".xlsx" and kind in (None, "samples"):
        return read_sample_workbook(path)
    top = head(path)
    if "\0" in top[0] + top[-1]:
        raise UnknownKindError(f"{path} is not UTF-8 text. Save it as that: a workbook as CSV, a BCF as a VCF.")
    if kind in (None, "mutations") and is_vcf(top):
        reading = read_vcf(path, top, tumours)
    elif kind is None and any(line.startswith(GENE_LIST) for line in top):
        return read_panel(path)
    else:
        layout, text = find_table(path, top, kind)
        reading = READERS[layout][1](text, layout.match(text.header))
    if reading.kind == "mutations":
        reading.drop(repeats(reading.table), "repeats another row")
    if reading.kind in ("mutations", "segments"):
        settle_build(reading, build)
    return reading


def find_table(path: Path, top: list[str], kind: str | None = None) -> tuple[Layout, TextTable]:
    """The line that makes the best header, and the layout that it follows."""
    candidates = []
    for text in _possible_headers(path, top):
        layout = _layout_of(text.header, kind)
        if layout is None or (layout is SAMPLES and text.delimiter == " "):
            continue
        found = layout.match(text.header)
        whole, plain = not layout.lacks(found), not top[text.header_line].startswith("#")
        candidates.append(((whole, plain, len(found), -text.header_line), layout, text))
        # A title may pass for a header of one column, but not for one of several.
        if whole and plain and len(text.header) > 2 and layout is not SAMPLES:
            break
    if not candidates:
        raise UnknownKindError(
            f"{path} has no header that tfcancer knows{f' for {kind}' if kind else ''}. Compare it with the formats in "
            "docs/formats.md; a sample table needs a column `sample`."
        )
    _, layout, text = max(candidates, key=lambda candidate: candidate[0])
    if lacking := layout.lacks(layout.match(text.header)):
        names = dict.fromkeys(USUAL_HEADERS.get(first := need.partition("|")[0], first) for need in lacking)
        raise UserError(f"{path} looks like a table of {layout.kind}, but has no column {', '.join(names)}. Add it.")
    return layout, _with_row_names(text)


def _possible_headers(path: Path, top: list[str]) -> Iterator[TextTable]:
    for number, line in enumerate(top):
        if not line.startswith(("##", "@")):
            delimiters = [delimiter for delimiter in DELIMITERS if delimiter in line and delimiter != " "]
            # Spaces part columns only where nothing else does, and never in a comment.
            for delimiter in delimiters or ("\t" if line.startswith("#") else "\t "):
                yield TextTable(path, top, number, delimiter, cells(line, delimiter))


def _layout_of(header: list[str], kind: str | None) -> Layout | None:
    layouts = [
        layout
        for layout, (holds, _) in READERS.items()
        if kind in (None, holds) or (kind, holds) == ("segments", "gene_calls")
    ]
    matches = [(layout, layout.match(header)) for layout in layouts]
    whole = [layout for layout, found in matches if not layout.lacks(found)]
    meant = [layout for layout, found in matches if len(found) > 2 and any(name in found for name in layout.telltale)]
    # A mutation table that lacks a column must not pass for a gene matrix or a sample table.
    exact = [layout for layout in whole if "chromosome" in layout.headers]
    return next(iter(exact + meant + whole), None)


def _with_row_names(text: TextTable) -> TextTable:
    """R's `write.table` gives row names a column but no header."""
    rows = [cells(line, text.delimiter) for line in text.top[text.header_line + 1 :] if line.strip()]
    if rows and all(len(row) == len(text.header) + 1 and row[-1] and row[0].isdecimal() for row in rows):
        return TextTable(text.path, text.top, text.header_line, text.delimiter, ["", *text.header])
    return text
