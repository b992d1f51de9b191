"""The cells of an xlsx workbook, within limits. A few kilobytes of one can stand for gigabytes of cells."""

import warnings
import zipfile
import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError

from tfcancer.errors import UserError
from tfcancer.readers.streams import held
from tfcancer.readers.tables import MOST_TITLE_LINES

# A table of 50,000 samples and 30 columns has 1.5 million cells, in 60 MB.
MOST_EXPANDED_MB, MOST_CELLS = 100, 5_000_000
# What zipfile and openpyxl raise for a damaged file.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    OSError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
)


def sheet_rows(path: Path) -> list[list[str]]:
    """The rows of the first sheet that are not blank, as trimmed text, without their trailing empty cells.

    Raises:
        UserError: the workbook is damaged, or past a limit.
    """
    from openpyxl import load_workbook

    rows, cells = [], 0
    # openpyxl warns of styles and extensions, which do not bear on the values.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MOST_EXPANDED_MB * 10**6:
                raise _too_large(path, f"expands to more than {MOST_EXPANDED_MB} MB")
            sheet = load_workbook(file, read_only=True, data_only=True).worksheets[0]
            # The size that a sheet states would pad every row to its farthest cell.
            sheet.reset_dimensions()
            for row in sheet.iter_rows(values_only=True):
                if (cells := cells + max(len(row), 1)) > MOST_CELLS:
                    raise _too_large(path, f"spans more than {MOST_CELLS:,} cells")
                if row and any(texts := [_text(cell) for cell in row]):
                    rows.append(texts[: max(place for place, text in enumerate(texts) if text) + 1])
        except UserError:
            raise
        except DAMAGE as error:
            raise UserError(f"{path} is damaged, or no xlsx workbook. Save it again, or as CSV.") from error
    # Every row will be padded to the header, which is among the first.
    if len(rows) * max(map(len, rows[:MOST_TITLE_LINES]), default=0) > MOST_CELLS:
        raise _too_large(path, f"spans more than {MOST_CELLS:,} cells")
    return rows


def sheet_as_text(path: Path, rows: list[list[str]]) -> Path:
    """What `sheet_rows` gave for this workbook, as a table of text in memory, which every reader takes."""
    lines = ("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows)
    return held(str(path), "".join(lines).encode())


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell).strip()


def _too_large(path: Path, found: str) -> UserError:
    return UserError(f"{path} {found}, which is the limit for a workbook. Save its table alone as CSV.")
