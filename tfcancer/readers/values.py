"""Cells of text to chromosomes, numbers and words."""

import re
from collections.abc import Callable
from functools import lru_cache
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
# How a spreadsheet shows a long number. R and Python write a small e, and all the digits that matter.
SPREADSHEET_NUMBER = re.compile(r"\d[.,]?(\d*)E\+?(\d+)")
# Zeros at a number's end may be left out, and one exact position in a hundred ends in two.
MOST_DIGITS_LEFT_OUT = 2
# Lists of categories up to this long are cached.
FEW_CATEGORIES = 8

# A column as its distinct texts, and each row's index among them. Work on the first is quick.
Texts = tuple[list[str], NDArray[Any]]


def is_missing(text: str) -> bool:
    """Whether a trimmed cell says nothing. Funcotator has a word of its own for that."""
    return text.lower() in MISSING or text.upper() == "__UNKNOWN__"


def is_total(name: str) -> bool:
    """Whether a cell that should name a sample heads a spreadsheet's row of sums."""
    return name.lower().rstrip(":") in ("total", "totals", "grand total")


def encoded(column: Any) -> tuple[pa.Array, NDArray[np.int32]]:
    """A column's distinct cells, and each row's index among them."""
    coded = pc.dictionary_encode(column)
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    return coded.dictionary, coded.indices.to_numpy()


def distinct(column: Any) -> Texts:
    """A column as Texts, trimmed."""
    cells, codes = encoded(column)
    return [text.strip() for text in cells.to_pylist()], codes


def mapped(column: Any, convert: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
    """`convert` applied to each trimmed cell, once for each distinct one."""
    texts, codes = distinct(column)
    return np.array([convert(text) for text in texts], dtype)[codes]


def categorical(texts: list[str], codes: NDArray[Any]) -> pd.Categorical:
    """`texts[codes]`, where texts may repeat."""
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    renumbered = codes if len(places) == len(texts) else np.array([places[text] for text in texts], np.int32)[codes]
    as_type = _few_categories if len(places) <= FEW_CATEGORIES else _categories
    return pd.Categorical.from_codes(renumbered, dtype=as_type(tuple(places)), validate=False)


def _categories(texts: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(texts, dtype=object))


# Thousands of small files have the same few alleles.
_few_categories = lru_cache(maxsize=256)(_categories)


def chromosome_number(name: str) -> int:
    """1 to 24 for any spelling of a main chromosome, and 0 for anything else."""
    name = name.lower().removeprefix("chr").removesuffix(".0")
    if name.startswith("nc_0000"):
        name = name[7:9]
    return CHROMOSOMES.get(name.lstrip("0"), 0)


def numbers(column: Any, path: Path, name: str, whole: bool = False) -> NDArray[np.float64]:
    """A column of text as numbers, with NaN where a cell is empty. Any other text is refused.

    Args:
        column: an Arrow array.
        path: its file, for a message.
        name: what it holds, for a message.
        whole: whether a comma is a thousands mark, and not a decimal mark.
    """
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


def shares(column: Any) -> NDArray[np.float64]:
    """As `lenient_numbers`, where 30% is 0.3."""
    return np.asarray(lenient_numbers(pc.utf8_rtrim(column, "%")) / np.where(pc.ends_with(column, "%"), 100, 1))


def _number_as_typed(text: str, whole: bool) -> float:
    grouped = whole and all(len(group) == 3 for group in text.replace(".", ",").split(",")[1:])
    digits = text.replace(".", "").replace(",", "") if grouped else text.replace(",", ".")
    try:
        return float("".join(digits.split()).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def positions(column: Any, path: Path, name: str, optional: bool = False) -> NDArray[np.int64]:
    """Positions on a chromosome.

    Args:
        column: their text.
        path, name: the file and the column, for a message.
        optional: a cell may be empty, or -1 as in cBioPortal, and is then 0.

    Raises:
        UserError: a cell is no position, or a spreadsheet has rounded it.
    """
    try:
        values = np.asarray(pc.cast(column, pa.int64()))
        if not len(values) or (values.min() >= 0 and values.max() < 2**31):
            return values
    except pa.ArrowInvalid:
        values = numbers(column, path, name, whole=True)
        require_unrounded(column, values, path)
        values = np.nan_to_num(values, nan=-1)
    if (bad := (values != np.round(values)) | (values < -optional) | (values >= 2**31)).any():
        text = column[int(bad.argmax())].as_py()
        raise UserError(f"{path} has {text!r} as {name} in {bad.sum():,} rows, where a position belongs. Mend them.")
    return np.maximum(values, 0).astype(np.int64, copy=False)


def require_unrounded(column: Any, values: NDArray[np.float64], path: Path) -> None:
    """Refuse positions like 2.09E+08, unless the others show that they are the round edges of bins."""

    def lacks_digits(text: str) -> bool:
        number = SPREADSHEET_NUMBER.fullmatch(text)
        return bool(number and int(number[2]) - len(number[1]) > MOST_DIGITS_LEFT_OUT)

    if not pc.any(pc.match_substring(column, "E")).as_py() or not (rounded := mapped(column, lacks_digits, bool)).any():
        return
    exact = values[~rounded & (values > 1)]
    if not (len(exact) and (exact % 1000 <= 1).all() and exact.max() > values[rounded].min()):
        example = column[int(rounded.argmax())].as_py()
        raise UserError(f"{path} has positions like {example}, rounded by a spreadsheet. Use the original file.")
