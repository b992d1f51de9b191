"""The bytes of an input: a file, a pipe or a DataFrame, plain or gzipped, within limits of size."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tfcancer.errors import UserError

STANDARD_INPUT = "-"
# Of text, after any expansion. The largest public tables of mutations have about half as much.
MOST_GB, MOST_LINES = 20, 100_000_000
MOST_GZIPPED_GB = 4
# A pipe is held in memory.
MOST_PIPED_GB = 1
# Room for a header that names 500,000 samples.
LONGEST_LINE = 16_000_000
BLOCK_BYTES = 1 << 23
# After this much text, a file's start says well enough how large the whole will be.
BYTES_TO_JUDGE_BY = 1 << 22
USUAL_EXPANSION = 20
GZIP_START = b"\x1f\x8b"
# From the SAM specification, section 4.1: how each block of bgzip starts, and the empty block that ends a file.
BGZIP_START = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")

# Before Python 3.12, only the system's own kind of Path can be subclassed.
if TYPE_CHECKING:
    SystemPath = Path
else:
    SystemPath = type(Path())


class HeldFile(SystemPath):
    """An input that exists in memory only, so that patients' data is never copied to disk. Make one with `held`."""

    data: bytes

    def open(self, *_: Any, **__: Any) -> Any:
        """The bytes, as a binary file."""
        return io.BytesIO(self.data)


def held(name: str, data: bytes) -> Path:
    """Bytes that every reader takes in place of a file.

    Args:
        name: what messages call them. A tumour that they do not name is named after it.
        data: what the file would hold.
    """
    file = HeldFile(name)
    file.data = data
    return file


def held_frame(name: str, frame: pd.DataFrame) -> Path:
    """A DataFrame as `held` text, so that it may have any columns that a file may. A named index is a column."""
    return held(name, frame.to_csv(sep="\t", index=frame.index.name is not None).encode())


def is_pipe(path: Path) -> bool:
    """Whether this is `-`, a process substitution or anything else that can be read only once."""
    if isinstance(path, HeldFile):
        return False
    return str(path) == STANDARD_INPUT or path.is_fifo() or path.is_char_device() or path.is_socket()


def held_pipe(path: Path) -> Path:
    """All that a pipe gives, `held`. Standard input is called `stdin`, and /dev/fd/63 `pipe63`."""
    if str(path) in (STANDARD_INPUT, "/dev/stdin"):
        if sys.stdin is None or sys.stdin.isatty():
            raise UserError("Nothing is piped to standard input. Name a file in place of `-`.")
        return held("stdin", _drained(sys.stdin.buffer, "Standard input"))
    with path.open("rb") as pipe:
        return held(f"pipe{path.name}" if path.name.isdecimal() else str(path), _drained(pipe, str(path)))


def _drained(pipe: Any, name: str) -> bytes:
    data = io.BytesIO()
    while block := pipe.read(BLOCK_BYTES):
        data.write(block)
        if data.tell() > MOST_PIPED_GB * 1e9:
            raise UserError(f"{name} gives more than {MOST_PIPED_GB} GB, the limit for a pipe. Name a file instead.")
    return data.getvalue()


def size_of(path: Path) -> int:
    """In bytes, before any expansion."""
    return len(path.data) if isinstance(path, HeldFile) else path.stat().st_size


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == GZIP_START


def require_within_limit(path: Path) -> None:
    """Refuse a file that is too large as it lies on disk."""
    size = size_of(path) / 1e9
    if size > MOST_GZIPPED_GB and size > (most := MOST_GZIPPED_GB if is_gzipped(path) else MOST_GB):
        raise _too_large(path, f"has {size:.1f} GB", f"{most} GB")


def _too_large(path: Path, found: str, limit: str) -> UserError:
    return UserError(f"{path} {found}, and the limit is {limit}. Keep its somatic calls only, or split it.")


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    """Turn a library's complaint about this file's bytes into a UserError."""
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except (EOFError, OSError) as error:
        raise UserError(f"{path} is cut off or damaged ({error}). Copy or download it again.") from error
    except pa.ArrowInvalid as error:
        raise UserError(f"{path} cannot be read as a table ({error}). Save it again as UTF-8 text.") from error


def blocks(path: Path, size: int | None = None) -> Iterator[bytes]:
    """The file's text, expanded, in blocks of whole lines. Every line but the file's last ends in a line feed alone.

    Args:
        path: a file, or `held` bytes.
        size: about how many bytes a block has, if not BLOCK_BYTES.

    Raises:
        UserError: the file is cut off, or past a limit.
    """
    with damage_named(path), path.open("rb") as file:
        start, total = file.read(16), file.seek(0, io.SEEK_END)
        if BGZIP_START.match(start):
            file.seek(max(0, total - len(BGZIP_END)))
            if file.read() != BGZIP_END:
                raise UserError(f"{path} is cut off: bgzip's end marker is missing. Copy or download it again.")
        file.seek(0)
        stream = pa.input_stream(file, "gzip") if start.startswith(GZIP_START) else file
        # Room for a whole block would cost a small file more than reading it does.
        size = min(size or BLOCK_BYTES, max(total, 1) * (1 if stream is file else USUAL_EXPANSION))
        rest, length, lines = b"", 0, 0
        while more := stream.read(size):
            text = rest + more if length else more.removeprefix(b"\xef\xbb\xbf")
            length += len(more)
            # A carriage return at the very end may be half of a line's ending.
            end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
            block, rest = _with_line_feeds(text[:end]), text[end:]
            if max(len(rest), block.find(b"\n")) > LONGEST_LINE:
                raise UserError(
                    f"{path} has a line of more than {LONGEST_LINE // 10**6} MB, which is the limit. Check that it is "
                    "a table or a VCF."
                )
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if length >= BYTES_TO_JUDGE_BY:
                _require_whole_within_limits(path, length, lines, file.tell() / total)
            if block:
                yield block
        if rest:
            yield _with_line_feeds(rest)


def _with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _require_whole_within_limits(path: Path, length: int, lines: int, share_read: float) -> None:
    """Judging by the share read so far, because reading up to a limit would itself take minutes."""
    if (gigabytes := length / share_read / 1e9) > MOST_GB:
        raise _too_large(path, f"expands to about {gigabytes:.0f} GB", f"{MOST_GB} GB")
    if lines / share_read > MOST_LINES:
        raise _too_large(path, f"has {lines / share_read / 1e6:,.0f} million lines or more", f"{MOST_LINES:,}")
