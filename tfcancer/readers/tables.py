"""Delimited text, plain or gzipped, as people really save it."""

import csv
import gzip
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from tfcancer.errors import UserError

DELIMITERS = "\t;, "
COMMENTS = ("#", "@")
# Titles and notes may stand above a header, up to this many lines; comments do not count.
MOST_TITLE_LINES = 20
LONGEST_LINE = 1 << 22
MOST_GB, MOST_GZIPPED_GB = 20, 4


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def require_within_limit(path: Path) -> None:
    if (size := path.stat().st_size / 1e9) > (most := MOST_GZIPPED_GB if is_gzipped(path) else MOST_GB):
        raise UserError(
            f"{path} has {size:.1f} GB, and the limit is {most} GB. Keep its somatic calls only, or split it."
        )


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except (EOFError, OSError, zlib.error) as error:
        raise UserError(f"{path} is cut off or damaged ({error}). Copy or download it again.") from error
    except (pa.ArrowInvalid, csv.Error) as error:
        raise UserError(f"{path} cannot be read as a table ({error}). Save it again as UTF-8 text.") from error


def lines(path: Path) -> Iterator[str]:
    opener: Any = gzip.open if is_gzipped(path) else open
    with damage_named(path), opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(LONGEST_LINE):
            yield line.rstrip("\n")


def head(path: Path) -> list[str]:
    """The file's leading comments, and the first lines after them."""
    found, others = [], 0
    for line in lines(path):
        found.append(line)
        others += bool(line.strip(DELIMITERS)) and not line.startswith(COMMENTS)
        if others > MOST_TITLE_LINES:
            break
    if not any(line.strip() for line in found):
        raise UserError(f"{path} is empty. Check the step that wrote it.")
    return found


def cells(line: str, delimiter: str) -> list[str]:
    fields = next(csv.reader([line], delimiter=delimiter), []) if '"' in line else line.split(delimiter)
    return [field.strip() for field in fields]


@dataclass(frozen=True)
class TextTable:
    """A table whose header has been found. `top` is the start of its file, where the header is line `header_line`."""

    path: Path
    top: list[str]
    header_line: int
    delimiter: str
    header: list[str]

    @property
    def comments(self) -> list[str]:
        return self.top[: self.header_line]

    def read(self, columns: Mapping[str, int]) -> dict[str, pa.ChunkedArray]:
        """These columns as text, without comment rows. Rows may lack their trailing empty cells, or have more."""
        first = next((line for line in self.top[self.header_line + 1 :] if self.is_data(line)), None)
        if first is None:
            return {name: pa.chunked_array([], pa.string()) for name in columns}
        width = max(len(cells(first, self.delimiter)), max(columns.values()) + 1)
        wanted = sorted({str(place) for place in columns.values()})
        ragged: list[str] = []

        def set_aside(row: Any) -> str:
            ragged.append(row.text)
            return "skip"

        with damage_named(self.path):
            table = pyarrow.csv.read_csv(
                pa.input_stream(self.path, "gzip" if is_gzipped(self.path) else None),
                pyarrow.csv.ReadOptions(
                    skip_rows=self.header_line + 1, column_names=list(map(str, range(width))), block_size=LONGEST_LINE
                ),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, invalid_row_handler=set_aside),
                pyarrow.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())),
            )
            rows = [self._padded(line) for line in sorted(ragged) if self.is_data(line)]
        self.require_whole_last_row(width)
        if rows:
            extra = pa.table({name: [row[int(name)] for row in rows] for name in wanted}, table.schema)
            table = pa.concat_tables([table, extra])
        return {name: table[str(place)] for name, place in columns.items()}

    def is_data(self, line: str) -> bool:
        return bool(line.strip(DELIMITERS)) and not line.startswith(("#", "```"))

    def _padded(self, line: str) -> list[str]:
        row = cells(line, self.delimiter)
        if any(row[len(self.header) :]):
            raise UserError(f"{self.path} has a row with more cells than its header: {line[:80]!r}. Mend that row.")
        return row + [""] * (len(self.header) - len(row))

    def require_whole_last_row(self, width: int) -> None:
        if is_gzipped(self.path):
            return
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - (1 << 16)))
            _, newline, last = file.read().decode(errors="replace").replace("\r", "\n").rpartition("\n")
        if newline and self.is_data(last) and len(cells(last, self.delimiter)) < min(width, len(self.header)):
            raise UserError(f"{self.path} is cut off: its last row is {last[:80]!r}. Copy or download it again.")
