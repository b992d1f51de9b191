"""Cells of text to chromosomes, numbers and words."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import NAMES

MISSING = ("", ".", "-", "--", "'--", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "[not available]")
USUAL_BLANKS = pa.array(["", ".", "NA"])
CHROMOSOMES = {name.lower(): number for number, name in enumerate(NAMES, 1)} | {"23": 23, "24": 24}


def distinct(column: Any) -> tuple[list[str], NDArray[np.int32]]:
    """A column's distinct texts, trimmed, and each row's index among them. Work on the first is then quick."""
    encoded = pc.dictionary_encode(column)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return [text.strip() for text in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def mapped(column: Any, convert: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
    texts, codes = distinct(column)
    return np.array([convert(text) for text in texts], dtype)[codes]


def categorical(texts: list[str], codes: NDArray[Any]) -> pd.Categorical:
    """`texts[codes]`, where texts may repeat."""
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    renumbered = np.array([places[text] for text in texts], np.int32)[codes]
    return pd.Categorical.from_codes(renumbered, pd.Index(list(places), dtype=object), validate=False)


def chromosome_number(name: str) -> int:
    """1 to 24 for any spelling of a main chromosome, and 0 for anything else."""
    name = name.lower().removeprefix("chr").removesuffix(".0")
    if name.startswith("nc_0000"):
        name = name[7:9]
    return CHROMOSOMES.get(name.lstrip("0"), 0)


def numbers(column: Any, path: Path, name: str, whole: bool = False) -> NDArray[np.float64]:
    """NaN where a cell is empty. A comma is a decimal mark, or in whole numbers a thousands mark."""
    values = lenient_numbers(column, whole)
    if (unread := np.isnan(values)).any():
        for text in distinct(column.filter(unread))[0]:
            if text.lower().lstrip("+-") not in MISSING:
                raise UserError(f"{path} has {text[:40]!r} as {name}, where a number belongs. Mend that row.")
    return values


def lenient_numbers(column: Any, whole: bool = False) -> NDArray[np.float64]:
    """As `numbers`, but any other text is NaN too."""
    try:
        return np.asarray(pc.cast(pc.if_else(pc.is_in(column, USUAL_BLANKS), None, column), pa.float64()), np.float64)
    except pa.ArrowInvalid:
        return mapped(column, lambda text: _number_as_typed(text, whole), np.float64)


def _number_as_typed(text: str, whole: bool) -> float:
    grouped = whole and all(len(group) == 3 for group in text.replace(".", ",").split(",")[1:])
    digits = text.replace(".", "").replace(",", "") if grouped else text.replace(",", ".")
    try:
        return float("".join(digits.split()).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def positions(column: Any, path: Path, name: str) -> NDArray[np.int64]:
    values = numbers(column, path, name, whole=True)
    bad = ~((values >= 0) & (values < 2**31) & (values == np.round(values)))
    if bad.any():
        text = column[int(bad.argmax())].as_py()
        raise UserError(f"{path} has {text!r} as {name} in {bad.sum():,} rows, where a position belongs. Mend them.")
    return values.astype(np.int64)
