"""Where a table's header may be, and the header of a table whose tool writes none."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from tfcancer.genome.genes import find_genes
from tfcancer.readers.clinical.hgvs import parse_change
from tfcancer.readers.copy_number.calls import call_named
from tfcancer.readers.tables import COMMENTS, DELIMITERS, MOST_TITLE_LINES, TextTable, cells
from tfcancer.readers.values import chromosome_number

UNSIGNED = re.compile(r"\d[\d.,\s]*(e\+\d+)?", re.IGNORECASE).fullmatch
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]+(e[-+]?\d+)?|NA|NaN|", re.IGNORECASE).fullmatch
# How a cell of each column looks. A column that is not here may hold anything.
CELL_TESTS: dict[str, Callable[[str], object]] = {
    "chromosome": chromosome_number,
    **dict.fromkeys(("start", "end", "seg_no", "normal_total", "normal_minor", "total_cn", "minor_cn"), UNSIGNED),
    **dict.fromkeys(("num_mark", "seg_mean"), NUMBER),
    "status": re.compile("gain|loss|neutral|normal").fullmatch,
    "gene": lambda cell: find_genes([cell])[0] >= 0,
    "alteration": lambda cell: call_named(cell) is not None or _is_protein_change(cell),
    "value": re.compile(r"[-+]?[012]|-1[.,]5").fullmatch,
}
# The columns that some tools write without a header. Those after the bar may be absent.
HEADLESS = (
    # ascatNgs's copynumber.caveman.csv
    "seg_no chromosome start end normal_total normal_minor total_cn minor_cn",
    # GISTIC's input
    "sample chromosome start end num_mark seg_mean",
    # Control-FREEC's _CNVs
    "chromosome start end total_cn status | genotype uncertainty somatic_germline germline_share",
    # Typed lists
    "gene alteration",
    "gene value",
    "sample gene alteration",
)
# A few rows may name an unknown gene or contig.
LEAST_FITTING_SHARE = 0.7


def possible_headers(path: Path, top: list[str]) -> Iterator[TextTable]:
    """The table under each of a file's first lines, parted in each way that the line allows."""
    filled = [number for number, line in enumerate(top) if line.strip(DELIMITERS) and not line.startswith(("##", "@"))]
    # A header that starts with # stands at the start or the end of the comments, however many there are.
    comments = [number for number in filled if top[number].startswith("#")]
    for number in sorted(set(filled) - set(comments[MOST_TITLE_LINES:-MOST_TITLE_LINES])):
        for delimiter in _delimiters(top[number]):
            yield TextTable(path, top, number, delimiter, cells(top[number], delimiter))


def first_rows(text: TextTable) -> list[list[str]]:
    """The rows in the file's first lines, with a cell for each column. They are enough to tell a table's kind."""
    return [row + [""] * (len(text.header) - len(row)) for row in text.top_rows() if row != text.header]


def with_row_names(text: TextTable) -> TextTable:
    """The table with a header for R's row names, which `write.table` gives none and `write.csv` an empty one."""
    rows = first_rows(text)
    shifted = bool(rows) and all(len(row) == len(text.header) + 1 and row[-1] for row in rows)
    if shifted and all(row[0].isdecimal() for row in rows):
        return replace(text, header=["", *text.header])
    if (shifted or not text.header[0]) and len(rows[0] if rows else "") > 1 and _mostly_fit("gene", rows, 0):
        return replace(text, header=["gene", *text.header[not shifted :]])
    return text


def with_known_header(path: Path, top: list[str]) -> TextTable | None:
    """The table under the header of `HEADLESS` that its rows fit, if it has none of its own."""
    first = next((n for n, line in enumerate(top) if line.strip(DELIMITERS) and not line.startswith(COMMENTS)), None)
    if first is None:
        return None
    for delimiter in _delimiters(top[first]):
        row = cells(top[first].rstrip(delimiter), delimiter)
        for columns in HEADLESS:
            needed, header = columns.partition("|")[0].split(), columns.replace("|", "").split()[: len(row)]
            # Some value of the first row must fit, or it is a header.
            values = (place for place, name in enumerate(header) if name in CELL_TESTS and name != "gene")
            if len(needed) <= len(row) == len(header) and any(_mostly_fit(header[at], [row], at) for at in values):
                text = TextTable(path, top, first - 1, delimiter, header)
                if all(_mostly_fit(name, first_rows(text), place) for place, name in enumerate(header)):
                    return text
    return None


def _is_protein_change(cell: str) -> bool:
    return bool((change := parse_change("", cell)) and change.codon)


def _mostly_fit(column: str, rows: list[list[str]], place: int) -> bool:
    test = CELL_TESTS.get(column)
    return test is None or sum(bool(test(row[place])) for row in rows) >= LEAST_FITTING_SHARE * len(rows)


def _delimiters(line: str) -> list[str]:
    # Spaces part columns only where nothing else does, and never in a comment.
    found = [delimiter for delimiter in DELIMITERS if delimiter in line and delimiter != " "]
    return found or (["\t"] if line.startswith("#") else ["\t", " "])
