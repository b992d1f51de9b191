"""Delimited text as people really save it. No row is ever lost: one that cannot be read is refused."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.readers.streams import BLOCK_BYTES, LONGEST_LINE, blocks, damage_named

DELIMITERS = "\t;, "
COMMENTS = ("#", "@", '"##')
# Titles and notes may stand above a header, up to this many lines; comments do not count.
MOST_TITLE_LINES = 20
# With comments and blank lines. A VCF's header has a line for each contig, and a human genome has a few thousand.
MOST_TOP_LINES, MOST_TOP_BYTES = 100_000, 4 * LONGEST_LINE
TOP_BLOCK_BYTES = 1 << 16
MOST_COLUMNS = 500_000
# A quoted cell that runs on for longer is taken for a quote that was never closed.
MOST_LINES_IN_CELL = 100
# What a byte that is not UTF-8 is decoded as.
UNDECODED = "\N{REPLACEMENT CHARACTER}"


def lines(path: Path) -> Iterator[str]:
    """Every line of a file, which must be UTF-8."""
    for line in _lines(path):
        if UNDECODED in line or "\0" in line:
            raise _not_utf8(path)
        yield line


def _lines(path: Path, block_bytes: int | None = None) -> Iterator[str]:
    for block in blocks(path, block_bytes):
        yield from block.decode(errors="replace").removesuffix("\n").split("\n")


def _not_utf8(path: Path) -> UserError:
    return UserError(f"{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, `CSV UTF-8`).")


def head(path: Path) -> list[str]:
    """The file's leading comments, and the first lines after them. Bytes that are not UTF-8 are UNDECODED."""
    found, others, length = [], 0, 0
    for line in _lines(path, TOP_BLOCK_BYTES):
        found.append(line)
        length += len(line)
        others += not line.startswith(COMMENTS) and bool(line.strip(DELIMITERS))
        if len(line) >= MOST_COLUMNS and max(map(line.count, DELIMITERS)) >= MOST_COLUMNS:
            raise UserError(f"{path} has more than {MOST_COLUMNS:,} columns, which is the limit. Split it.")
        if others > MOST_TITLE_LINES or (others and length > MOST_TOP_BYTES):
            break
        if len(found) > MOST_TOP_LINES or length > MOST_TOP_BYTES:
            if others > 1:
                break
            raise UserError(
                f"{path} has more than {MOST_TOP_LINES:,} lines or {MOST_TOP_BYTES // 10**6} MB of comments and blanks "
                "at its start, which is the limit. Remove them."
            )
    if not any(line.strip() for line in found):
        raise UserError(f"{path} is empty. Check the step that wrote it.")
    return found


@cache
def _cell_pattern(delimiter: str, with_tabs: bool = False) -> re.Pattern[str]:
    """A cell is quoted only if its quotes enclose all of it. Any other quote is text."""
    padding = "" if delimiter == " " else " *+"
    excluded = '"' if with_tabs else '"\t'
    quoted = rf'{padding}"((?:[^{excluded}]++|"")*+)"{padding}(?={delimiter}|\Z)'
    return re.compile(rf"{delimiter}(?:{quoted}|([^{delimiter}]*))")


def _split(line: str, delimiter: str, width: int | None = None) -> list[str]:
    """Quotes around a tab are more often two strays, so they count only where the row would be wider than `width`."""
    if '"' not in line:
        return line.split(delimiter)
    found = _cell_pattern(delimiter, with_tabs=delimiter != "\t").findall(delimiter + line)
    if width and len(found) > width:
        found = _cell_pattern(delimiter, with_tabs=True).findall(delimiter + line)
    return [plain or quoted.replace('""', '"') for quoted, plain in found]


def cells(line: str, delimiter: str) -> list[str]:
    """A line's cells, without the quotes and spaces around them."""
    return list(map(str.strip, _split(line, delimiter)))


@dataclass(frozen=True)
class TextTable:
    """A table whose header has been found.

    Attributes:
        top: the start of its file, as `head` gives it.
        header_line: the header's place in `top`; -1 for a table that starts with its first row.
        header: the columns' names.
    """

    path: Path
    top: list[str]
    header_line: int
    delimiter: str
    header: list[str]

    @property
    def comments(self) -> list[str]:
        return self.top[: max(self.header_line, 0)]

    def is_data(self, line: str) -> bool:
        return bool(line.strip(DELIMITERS)) and not line.startswith(("#", "```"))

    def top_rows(self) -> list[list[str]]:
        """The rows of data in `top`, each with as many trimmed cells as it has. Do not change them."""
        return self._top_rows

    @cached_property
    def _top_rows(self) -> list[list[str]]:
        data = [line for line in self.top[self.header_line + 1 :] if line and self.is_data(line)]
        rows = (list(map(str.strip, row)) for row in self._rows_in("\n".join(data)))
        return list(filter(any, rows))

    def rows(self) -> Iterator[list[str]]:
        """Each row below the header that is not blank, with a trimmed cell for each column.

        A sample's name may start with #, so such a line is a comment only if it is not parted into cells.
        """
        for block in self._body():
            text = block.decode(errors="replace")
            if UNDECODED in text or any(UNDECODED in name for name in self.header):
                raise _not_utf8(self.path)
            for row in self._rows_in(text):
                if any(row := list(map(str.strip, row))) and (self.is_data(row[0]) or any(row[1:])):
                    yield self._fitted(row) + [""] * (len(self.header) - len(row))

    def read(self, columns: Mapping[str, int]) -> dict[str, pa.ChunkedArray]:
        """Some columns as text. Rows may lack their trailing empty cells, or have more; comment rows are left out.

        Args:
            columns: a name for each wanted column, and its place in the header.
        """
        wanted = sorted(set(columns.values()))
        if any(UNDECODED in self.header[place] for place in wanted):
            raise _not_utf8(self.path)
        tables = []
        # Each block is parsed while the next is expanded.
        with damage_named(self.path), closing(self._body()) as body, ThreadPoolExecutor(1) as ahead:
            block = next(body, None)
            while block:
                coming = ahead.submit(next, body, None) if len(block) > BLOCK_BYTES // 2 else None
                tables.append(self._parsed(block, wanted))
                block = coming.result() if coming else next(body, None)
        if not tables:
            return {name: pa.chunked_array([], pa.string()) for name in columns}
        found = dict(zip(wanted, pa.concat_tables(tables).columns, strict=True))
        return {name: found[place] for name, place in columns.items()}

    def _body(self) -> Generator[bytes, None, None]:
        """The text below the header, in blocks that do not part a quoted cell."""
        skipped, waiting = self.header_line + 1, b""
        for block in blocks(self.path):
            if skipped:
                *above, block = block.split(b"\n", skipped)
                if skipped := skipped - len(above):
                    continue
            block = waiting + block
            if block and not block.endswith(b"\n"):
                self._require_whole_last_row(block)
            end = self._before_open_quote(block)
            block, waiting = block[:end], block[end:]
            if block:
                yield block
        if waiting:
            yield waiting

    def _before_open_quote(self, block: bytes) -> int:
        """Where the row starts whose quoted cell may go on in the next block; else the block's end."""
        if b'"' not in block or not any(line.count(b'"') % 2 for line in block.rsplit(b"\n", MOST_LINES_IN_CELL)):
            return len(block)
        # Latin-1 has a letter for each byte, so lengths stay the same.
        texts = block.decode("latin-1").split("\n")
        first = next((first for first, _, is_open in self._spans(texts) if is_open), None)
        return len(block) if first is None else sum(map(len, texts[:first])) + first

    def _require_whole_last_row(self, unended: bytes) -> None:
        """A last row without a line break was cut off if it is shorter than the header and the first rows."""
        *_, last = self._rows_in(unended.decode(errors="replace"))
        first = self.top_rows()[:-1]
        if self.is_data(shown := self.delimiter.join(last)) and len(last) < min(map(len, [self.header, *first])):
            raise UserError(f"{self.path} is cut off: its last row is {shown[:80]!r}. Copy or download it again.")

    def _parsed(self, block: bytes, wanted: list[int]) -> pa.Table:
        """Arrow parses a regular block many times faster than Python, which takes the others."""
        try:
            if (table := self._regular(block, wanted)) is not None:
                return table
        except pa.ArrowInvalid:
            pass
        rows = self._rows_in(block.decode(errors="replace"))
        kept = [self._fitted(row) for row in rows if not row[0].startswith(("#", "```")) or self._is_full(row)]
        columns = {str(place): [row[place] if place < len(row) else "" for row in kept] for place in wanted}
        if any(UNDECODED in "".join(column) for column in columns.values()):
            raise _not_utf8(self.path)
        return pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))

    def _is_full(self, row: list[str]) -> bool:
        """A row that has every cell is data even if it starts with #, as a sample's name may."""
        return len(row) >= len(self.header) > 1 and self.delimiter != " "

    def _regular(self, block: bytes, wanted: list[int]) -> pa.Table | None:
        """None, or an error, unless each line is a row with as many cells as the header."""
        has_quotes, names = b'"' in block, list(map(str, wanted))
        if has_quotes and self.delimiter != "\t" and not self._is_plainly_quoted(block):
            return None
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(len(self.header)))), block_size=len(block) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=self.delimiter, quote_char=self.delimiter != "\t" and '"'),
            pyarrow.csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.string())),
        )
        return pa.table(list(map(_unquoted, table.columns)), names) if has_quotes and self.delimiter == "\t" else table

    def _is_plainly_quoted(self, block: bytes) -> bool:
        """Whether every quote belongs to a quoted cell that ends on its own line."""
        cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{self.delimiter}]*)'
        whole = rf"\A(?:{cell}[\n{self.delimiter}])*{cell}\z"
        return bool(pc.match_substring_regex(pa.array([block], pa.binary()), whole)[0].as_py())

    def _rows_in(self, text: str) -> Iterator[list[str]]:
        """The cells of each line that is not empty, or of several lines where a quoted cell has line breaks."""
        texts = text.split("\n")
        if '"' not in text:
            return (line.split(self.delimiter) for line in texts if line)
        spans, width = self._spans(texts), len(self.header)
        return (_split("\n".join(texts[first:end]), self.delimiter, width) for first, end, _ in spans)

    def _spans(self, texts: list[str]) -> Iterator[tuple[int, int, bool]]:
        """For each row: its first line, the line after its last, and whether the lines end with its quote open."""
        end: int | None = 0
        for first, line in enumerate(texts):
            if line and first >= (end or 0):
                end = self._after_closing_quote(texts, first) if line.count('"') % 2 else first + 1
                yield first, end or first + 1, end is None

    def _after_closing_quote(self, texts: list[str], first: int) -> int | None:
        """Where a row with an open quote ends. That is with its own line if the next are rows of their own."""
        quotes, needed = 1, len(self.header) - 1
        is_whole = len(_split(texts[first], self.delimiter)) > needed
        for end in range(first + 1, first + MOST_LINES_IN_CELL):
            if end == len(texts):
                return None
            if is_whole and len(_split(texts[end], self.delimiter)) > needed:
                break
            quotes += texts[end].count('"')
            if quotes % 2 == 0:
                found = _cell_pattern(self.delimiter).findall(self.delimiter + "\n".join(texts[first : end + 1]))
                return first + 1 if any("\n" in plain for _, plain in found) else end + 1
        return first + 1

    def _fitted(self, row: list[str]) -> list[str]:
        if len(row) <= len(self.header):
            return row
        if "".join(row[len(self.header) :]).strip():
            shown = self.delimiter.join(row)[:80]
            fix = "Part the columns with tabs, not spaces" if self.delimiter == " " else "Mend that row"
            raise UserError(f"{self.path} has a row with more cells than its header: {shown!r}. {fix}.")
        return row[: len(self.header)]


def read_together(
    tables: Sequence[TextTable], columns: Mapping[str, int]
) -> tuple[dict[str, pa.ChunkedArray], NDArray[np.int64]]:
    """`read` small tables of one width and delimiter end to end, which is quicker than one at a time.

    Returns:
        The columns, and for each row the place of its table.
    """
    wanted, owners = sorted(set(columns.values())), np.arange(len(tables))
    if len(tables) > 1 and not any(UNDECODED in name for table in tables for name in table.header):
        bodies = [b"".join(table._body()).strip(b"\n") for table in tables]
        counts = [body.count(b"\n") + bool(body) for body in bodies]
        with suppress(pa.ArrowInvalid):
            joined = tables[0]._regular(b"\n".join(bodies), wanted)
            if joined is not None and len(joined) == sum(counts):
                return {name: joined[str(place)] for name, place in columns.items()}, owners.repeat(counts)
    each = [table.read(columns) for table in tables]
    found = {
        name: pa.chunked_array([chunk for one in each for chunk in one[name].chunks], pa.string()) for name in columns
    }
    return found, owners.repeat([len(next(iter(one.values()))) for one in each])


def _unquoted(column: pa.ChunkedArray) -> pa.ChunkedArray:
    quoted = pc.match_substring_regex(column, r'^ *"(?:[^"]|"")*" *$')
    inner = pc.replace_substring(pc.utf8_slice_codeunits(pc.utf8_trim(column, " "), 1, -1), '""', '"')
    return pc.if_else(quoted, inner, column)
