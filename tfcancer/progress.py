"""Progress bars on standard error, drawn only where that is a terminal."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

console = Console(stderr=True, highlight=False)


def with_progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a bar headed `description`. Give `total` for items that have no length."""
    yield from track(items, description, total, console=console, transient=True, disable=not console.is_terminal)
