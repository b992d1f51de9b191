import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from tfcancer.cli import options


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.PATH)
@options.build
@options.tumours
@click.option("--json", "as_json", is_flag=True, help="Print a list with an object for each file.")
def inspect(paths: tuple[Path, ...], build: Any, tumours: tuple[str, ...], as_json: bool) -> None:
    """Show what each file is taken for: kind, build, samples, and rows kept and dropped."""
    from tfcancer.readers import inspection
    from tfcancer.readers.summary import printable

    files = inspection.inspect(paths, build, tumours)
    shown = (printable(line) for file in files for line in lines(file))
    click.echo(json.dumps(files, indent=1) if as_json else "\n".join(shown))


def lines(file: dict[str, Any]) -> Iterator[str]:
    yield file["path"]
    yield f"  kind     {file['kind']} ({file['format']})"
    if file["needs_build"]:
        source = f", from {file['build_from']}" if file["build_from"] else ""
        yield f"  build    {file['build'] or 'cannot be told; give --build'}{source}"
    if file["samples"]:
        more = ", ..." if file["samples"] > len(file["sample_names"]) else ""
        yield f"  samples  {file['samples']:,} ({', '.join(file['sample_names'])}{more})"
    if file["scale"]:
        yield f"  scale    {file['scale']}"
    yield f"  kept     {file['rows_kept']:,} rows"
    yield from (f"  dropped  {count:,}: {reason}" for reason, count in file["rows_dropped"].items())
    yield from (f"  note     {note}" for note in file["notes"])
