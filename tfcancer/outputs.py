"""Output that appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfcancer.errors import UserError


def require_free(target: Path, overwrite: bool = False) -> None:
    """Refuse a place that holds earlier output. Commands call this before their work starts."""
    taken = any(target.iterdir()) if target.is_dir() else target.is_file()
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
