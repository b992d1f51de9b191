"""Where a table's header may be, and the header of a table whose tool writes none."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from tfcancer.genome.genes import find_genes
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.clinical.hgvs import parse_change
from tfcancer.readers.columns import CHROMOSOME, simplified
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
# What Xena, R and pandas write above a matrix's row names, whatever those are.
CORNERS = ("", "sample", "id", "name", "x", "v1", "unnamed0", "index", "rownames")
# A few rows may name an unknown gene or contig.
LEAST_FITTING_SHARE = 0.7
MOST_HEADLESS_TITLE_LINES = 5
MOST_NAMES_JUDGED = 50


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
    """The table with a true header for its row names, which R's `write.table` gives none."""
    if not (rows := first_rows(text)) or len(rows[0]) < 2:
        return text
    shifted = all(len(row) == len(text.header) + 1 and row[-1] for row in rows)
    corner, others = ("", text.header) if shifted else (simplified(text.header[0]), text.header[1:])
    if CHANNELS[0] in others:
        return replace(text, header=[corner and text.header[0], *others])
    if shifted and all(row[0].isdecimal() for row in rows):
        return replace(text, header=["", *others])
    if all(row[0] in CHANNELS for row in rows) and text.header[0] not in CHANNELS:
        return replace(text, header=["MutationType", *others])
    # DepMap heads a gene's column with its symbol and its id.
    symbols = [[name.partition(" (")[0]] for name in others[:MOST_NAMES_JUDGED]]
    if not corner and len(symbols) > 1 and _mostly_fit("gene", symbols, 0):
        return replace(text, header=["sample", *others])
    # A sample may be called like a gene, as T is, but not most of several in a table of numbers.
    is_matrix = corner in CORNERS and len({row[0] for row in rows}) == len(rows) > 1 and bool(NUMBER(rows[0][1]))
    # A chromosome is a number too, but beside one the first column names samples.
    is_matrix = is_matrix and simplified(others[0]) not in CHROMOSOME.split()
    if (not corner or is_matrix) and _mostly_fit("gene", rows, 0):
        return replace(text, header=["gene", *others])
    return text


def with_known_header(path: Path, top: list[str]) -> TextTable | None:
    """The table under the header of `HEADLESS` that its rows fit, if it has none of its own. It may have a title."""
    filled = [number for number, line in enumerate(top) if line.strip(DELIMITERS) and not line.startswith(COMMENTS)]
    for place, first in enumerate(filled[:MOST_HEADLESS_TITLE_LINES]):
        for delimiter in _delimiters(top[first]):
            row = cells(top[first].rstrip(delimiter), delimiter)
            titles = (top[number].strip(DELIMITERS) for number in filled[:place])
            # One word above two columns is R's header of a matrix with one sample.
            if all(delimiter not in title and (" " in title or len(row) > 2) for title in titles):
                for header in _headers_for(row):
                    text = TextTable(path, top, first - 1, delimiter, header)
                    if all(_mostly_fit(name, first_rows(text), at) for at, name in enumerate(header)):
                        return text
    return None


def _headers_for(row: list[str]) -> Iterator[list[str]]:
    """Those of `HEADLESS` that the row is as wide as, and has a value of. Any other row is a header."""
    for columns in HEADLESS:
        needed, header = columns.partition("|")[0].split(), columns.replace("|", "").split()[: len(row)]
        tests = (CELL_TESTS[name](row[at]) for at, name in enumerate(header) if name in CELL_TESTS and name != "gene")
        if len(needed) <= len(row) == len(header) and any(tests):
            yield header


def _is_protein_change(cell: str) -> bool:
    return bool((change := parse_change("", cell)) and change.codon)


def _mostly_fit(column: str, rows: list[list[str]], place: int) -> bool:
    test = CELL_TESTS.get(column)
    return test is None or sum(bool(test(row[place])) for row in rows) >= LEAST_FITTING_SHARE * len(rows)


def _delimiters(line: str) -> list[str]:
    # Spaces part columns only where nothing else does, and never in a comment.
    found = [delimiter for delimiter in DELIMITERS if delimiter in line and delimiter != " "]
    return found or (["\t"] if line.startswith("#") else ["\t", " "])
