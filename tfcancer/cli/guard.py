"""No command writes over one of its own inputs. A command's parameters say which those are."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from tfcancer.errors import UserError
from tfcancer.storage.inputs import protected, require_not_input

# Every other parameter that holds a path names an input.
OUTPUTS = ("out", "report", "embeddings", "cache")
# These hold text, because each can be more than a path: `map.mcool::40000`, `s3://...` or `pancancer`.
TEXT_INPUTS = ("hic", "records", "start_from")
FASTA_INDEXES = (".fai", ".gzi")


def guarded(callback: Callable[..., Any]) -> Callable[..., Any]:
    """A command's function, changed to protect its inputs and to refuse one place for two outputs."""

    @wraps(callback)
    def run(**parameters: Any) -> Any:
        with protected(lambda: _input_files(parameters)):
            places: dict[Path, str] = {}
            for name in OUTPUTS:
                if parameters.get(name):
                    place = Path(parameters[name])
                    require_not_input(place)
                    if (other := places.setdefault(place.resolve(), name)) != name:
                        raise UserError(f"--{other} and --{name} both name {place}. Give each a place of its own.")
            return callback(**parameters)

    return run


def _input_files(parameters: Mapping[str, Any]) -> Iterator[Path]:
    from tfcancer.serving.description import PACKAGE, shipped_model

    yield from PACKAGE.rglob("*")
    yield from shipped_model().rglob("*")
    for name, given in parameters.items():
        for value in given if isinstance(given, tuple | list) else [given]:
            if name not in OUTPUTS and (isinstance(value, Path) or (value and name in TEXT_INPUTS)):
                # The command itself reports an input that cannot be read.
                with suppress(UserError):
                    yield from _files_named(name, str(value))


def _files_named(parameter: str, value: str) -> Iterator[Path]:
    from tfcancer.readers.folders import data_files
    from tfcancer.serving.description import find_export

    path = Path(value.partition("::")[0] if parameter == "hic" else value)
    yield Path("/dev/stdin") if value == "-" else path
    if parameter in ("model", "start_from"):
        yield from find_export(path).rglob("*")
    elif parameter == "fasta":
        yield from (Path(value + ending) for ending in FASTA_INDEXES)
    elif path.is_dir():
        yield from path.iterdir() if parameter in TEXT_INPUTS else data_files(path)
