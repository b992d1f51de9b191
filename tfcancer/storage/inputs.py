"""The files that the running command reads, which nothing that it writes may replace."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from tfcancer.errors import UserError

# A file's device and inode, which are the same by whatever link or spelling it is reached.
Identity = tuple[int, int]

_inputs: ContextVar[Callable[[], dict[Identity, Path]]] = ContextVar("inputs", default=dict)


@contextmanager
def protected(list_inputs: Callable[[], Iterable[Path]]) -> Iterator[None]:
    """Keep some files from being replaced or removed while the block runs.

    Args:
        list_inputs: Lists the files. That can be slow, so it is called only if some file is about to be replaced.
    """
    token = _inputs.set(cache(lambda: {_identity(file): file for file in list_inputs() if file.is_file()}))
    try:
        yield
    finally:
        _inputs.reset(token)


def require_not_input(path: Path) -> None:
    """Refuse to go on if a file that is about to be replaced or removed is a protected one."""
    if path.is_file() and (source := _inputs.get()().get(_identity(path))):
        same = "" if source == path else f" ({source})"
        raise UserError(f"{path} is an input of this command{same}, and would be lost. Name another place for output.")


def _identity(file: Path) -> Identity:
    status = file.stat()
    return status.st_dev, status.st_ino
