"""Output that appears whole or not at all."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tfcancer.errors import UserError


def require_free(target: Path, overwrite: bool = False) -> None:
    """Refuse a place that holds earlier output. Commands call this before their work starts."""
    taken = any(target.iterdir()) if target.is_dir() else target.is_file() and target.stat().st_size > 0
    if taken and not overwrite:
        raise UserError(f"{target} already exists. Name another place, or add --overwrite to replace it.")


@contextmanager
def staged(target: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path beside `target` to write a file or a folder at, and rename it into place once it is whole."""
    require_free(target, overwrite)
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.partial-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        require_free(target, overwrite)
        if draft.is_dir() and target.is_dir():
            # The folder stays, because it may hold the user's other files or be their working directory.
            # JSON goes last: it is what marks a folder's output as whole.
            for entry in sorted(draft.iterdir(), key=lambda path: path.suffix == ".json"):
                entry.replace(target / entry.name)
        else:
            draft.replace(target)


@contextmanager
def written(target: Path | None, overwrite: bool = False) -> Iterator[TextIO]:
    """A text file that appears once it is whole. Without a target, standard output."""
    if target is None or str(target) == "-":
        yield sys.stdout
    elif target.exists() and not target.is_file() and not target.is_dir():
        # A pipe or a device must be written to, not replaced.
        with target.open("w", encoding="utf-8") as stream:
            yield stream
    else:
        with staged(target, overwrite) as draft, draft.open("w", encoding="utf-8") as stream:
            yield stream
