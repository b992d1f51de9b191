"""Output that appears whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from tfcancer.errors import UserError
from tfcancer.storage.inputs import require_not_input

# The hidden folders in which output is written before it is moved into place.
DRAFTS = ".*.partial-*"
# A draft folder's name holds this much of its target's, which keeps it within a file system's 255 bytes.
DRAFT_NAME_LENGTH = 50


def require_free(target: Path, overwrite: bool = False) -> None:
    """Refuse a place that is an input, or that holds earlier output. Commands call this before their work starts.

    Args:
        target: A file or a folder.
        overwrite: Whether earlier output may be replaced. An input never may.
    """
    require_not_input(target)
    if target.is_dir():
        taken = any(not entry.match(DRAFTS) for entry in target.iterdir())
    else:
        taken = target.is_file() and target.stat().st_size > 0
    if taken and not overwrite:
        raise UserError(f"{target} already exists. Name another place, or add --overwrite to replace it.")


@contextmanager
def staged(
    target: Path, overwrite: bool = False, is_outdated: Callable[[Path], bool] = lambda _: False
) -> Iterator[Path]:
    """Yield a hidden path to write a file or a folder at, and move that into place once it is whole.

    Args:
        target: The place. A folder that exists stays, since it may hold the user's other files.
        overwrite: Whether earlier output may be replaced. A replaced file keeps its permissions.
        is_outdated: Picks the files to remove from a folder, among those that the new output does not replace.
    """
    require_free(target, overwrite)
    target = target.resolve()
    # A folder that exists may be a mount point, or lie in one that the user cannot write to.
    home = target if target.is_dir() else target.parent
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name[:DRAFT_NAME_LENGTH]}.partial-", dir=home) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        require_free(target, overwrite)
        moves, outdated = {target: draft}, []
        if draft.is_dir() and target.is_dir():
            # JSON goes last: it is what marks a folder's output as whole.
            entries = sorted(draft.iterdir(), key=lambda path: path.suffix == ".json")
            moves = {target / entry.name: entry for entry in entries}
            outdated = [entry for entry in target.iterdir() if entry not in moves and is_outdated(entry)]
        for place in (*moves, *outdated):
            require_not_input(place)
        for place, new in moves.items():
            _prepare_to_replace(place, new)
        try:
            _move_in(moves, outdated)
        except KeyboardInterrupt:
            # To stop here would leave a folder with files of two runs.
            _move_in(moves, outdated)
            raise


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


def _prepare_to_replace(old: Path, new: Path) -> None:
    """Check that `new` can take the place of `old`, and give it the same group, mode and access list."""
    if not old.exists():
        return
    if old.is_dir() != new.is_dir():
        found, wanted = ("folder", "file") if old.is_dir() else ("file", "folder")
        raise UserError(f"{old} is a {found}, and a {wanted} is to be written there. Name another place.")
    # Windows has no groups, only a group's members may give it a file, and some file systems keep no permissions.
    with suppress(AttributeError, OSError):
        os.chown(new, -1, old.stat().st_gid)
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new)


def _move_in(moves: dict[Path, Path], outdated: list[Path]) -> None:
    for file in outdated:
        file.unlink(missing_ok=True)
    for place, new in moves.items():
        if new.exists():
            new.replace(place)
