"""Whose the rows of a table of alterations are, where its header does not plainly say.

Many tumours read as one, and one tumour read as many, both give confident nonsense. So a doubt is a refusal.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.readers.columns import simplified
from tfcancer.readers.headers import first_rows
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import distinct, is_missing

# The columns that together tell one alteration from another, and those that say roughly where it is.
ALTERATION = ("gene", "identifier", "change", "alteration", "cdna", "chromosome", "position", "start", "ref", "alt")
PLACES = ("chromosome", "gene", "symbol", "identifier", "chromosome1", "pair", "fusion")
BREAKPOINTS = ("partner", "start1", "chromosome2", "start2", "break")
VARIANT_ID = re.compile(r"(rs|cos[mvn]|vcv|(var(iant)?|mut(ation)?|seg(ment)?|cnv|snv)[ _-]?)\d+.*", re.IGNORECASE)
# The starts of names that are numbered like samples, but are accessions, places or alterations.
NOT_A_SAMPLE = re.compile(r"ens[gtp]|[nx][mrpc]_|chr|hgnc|del|dup|inv|bnd|sv|fus|cna|call|event|row|[cgp]\.", re.I)
# So many rows, each under an `ID` of its own and none like another, may as well be one tumour's.
FEWEST_NUMBERED_ROWS = 10

# A sample's name has a digit. In the last column a bare number is more often a measurement.
NAME_IN_FIRST_COLUMN = re.compile(r"(?=.*\d)[\w ./-]{1,60}")
NAME_IN_LAST_COLUMN = re.compile(r"(?=.*\d)[A-Za-z][\w-]{1,60}")

# The next three are matched to `simplified` headers.
_SAMPLE = (
    "sample|specimen|biopsy|patient|proband|case|donor|subject|individual|participant|aliquot|barcode|cellline|library"
)
_NUMBER = "id|identifier|name|no|nr|num|number|code|label|barcode|uuid|accession"
NAMES_SAMPLE = re.compile(rf"({_SAMPLE})s?|.*({_SAMPLE}|tumou?r|lab|model|pathology)({_NUMBER})")
NAMES_NORMAL = re.compile("norm|control|matched|germline")
# Columns whose values may look like names, and repeat, within one tumour.
DESCRIBES_ROW = re.compile(
    r"^$|unnamed|index|^row|tier|level|class|categ|rank|priorit|exon|intron|caller|tool|source|method|clust|clon|gene"
    r"|entrez|transcript|feature|signature|type|filter|status|state|call|change|band|version|seg"
)


def settle_owner(text: TextTable, columns: dict[str, int]) -> dict[str, int]:
    """The columns to read, without `sample` if that is an `ID` of the rows and not of tumours.

    Args:
        text: a table with a row for each alteration.
        columns: its known columns, by meaning.

    Raises:
        UserError: an `ID` may be either, or a column under an unknown header seems to name several tumours.
    """
    if "sample" in columns:
        if simplified(text.header[columns["sample"]]) != "id" or not _identifies_rows(text, columns):
            return columns
        columns = {name: place for name, place in columns.items() if name != "sample"}
    _require_one_tumour(text, columns)
    return columns


def several_tumours(text: TextTable, place: int) -> UserError:
    """The refusal of a table whose column at this place may name its tumours."""
    return UserError(
        f"{text.path} has no column `sample`, but its column {text.header[place][:40]!r} seems to name several "
        "tumours. If it does, call it `sample`. If all rows are one tumour's, remove it."
    )


def _identifies_rows(text: TextTable, columns: Mapping[str, int]) -> bool:
    first = [name for row in first_rows(text) if not is_missing(name := row[columns["sample"]])]
    if first and all(map(VARIANT_ID.fullmatch, first)):
        return True
    if len(first) < 2 or len(set(first)) < len(first):
        return False
    rows = _table(text, {name: columns[name] for name in ("sample", *ALTERATION) if name in columns})
    rows = rows[~rows["sample"].map(is_missing)]
    names = rows.pop("sample").str.replace(r"[.,]0+$", "", regex=True)
    if not names.is_unique:
        return False
    # A tumour has no alteration twice, and a cohort's commonest ones recur.
    recur = rows.duplicated().any()
    # No cohort has just one segment for each tumour.
    if "end" in columns and not recur and len(names) >= FEWEST_NUMBERED_ROWS:
        return True
    if not names.str.fullmatch(r"\d{1,9}").all():
        if recur or len(names) < FEWEST_NUMBERED_ROWS:
            return False
    elif not recur and names.astype(int).min() <= 1 and (np.diff(np.sort(names.astype(int))) == 1).all():
        return True
    raise UserError(
        f"{text.path} has another ID in each row, so it is not clear whether they are of tumours or of one tumour's "
        "alterations. If they are of tumours, call that column `sample`. If not, remove it."
    )


def _require_one_tumour(text: TextTable, columns: Mapping[str, int]) -> None:
    """Refuse a column that is headed like samples' names, or that looks like them and is the first or the last."""
    headers = {place: simplified(name) for place, name in enumerate(text.header) if place not in columns.values()}
    headers = {place: name for place, name in headers.items() if not NAMES_NORMAL.search(name)}
    headed = [place for place, name in headers.items() if NAMES_SAMPLE.fullmatch(name)]
    outer = [
        place
        for place, spelling in ((0, NAME_IN_FIRST_COLUMN), (len(text.header) - 1, NAME_IN_LAST_COLUMN))
        if place in headers
        and not DESCRIBES_ROW.search(headers[place])
        and all(spelling.fullmatch(row[place]) for row in first_rows(text))
    ]
    where = next((columns[name] for name in PLACES if name in columns), None)
    if where is None or not (headed or outer):
        return
    alteration = {name: columns[name] for name in (*ALTERATION, *PLACES, *BREAKPOINTS) if name in columns}
    rows = _table(text, {"where": where} | alteration | {str(place): place for place in (*headed, *outer)})
    for place in (*headed, *outer):
        names = rows[str(place)]
        # A cell with a colon is a VCF's sample column.
        names = names[names.isin([name for name in names.unique() if not is_missing(name) and ":" not in name])]
        if names.nunique() > 1 and (place in headed or _group_like_tumours(names, rows["where"], is_first=place == 0)):
            raise several_tumours(text, place)
        if place == 0 and _name_one_tumour_each(names, rows[list(alteration)]):
            raise several_tumours(text, place)


def _name_one_tumour_each(names: pd.Series, alterations: pd.DataFrame) -> bool:
    """Whether the names differ only in their numbers, or two have the same alteration. Bare numbers may count rows."""
    names = names[[not (VARIANT_ID.fullmatch(name) or name.replace(".", "").isdigit()) for name in names]]
    stems = {re.sub(r"\d+", "0", name) for name in names.unique()}
    if names.nunique() > 1 and len(stems) == 1 and (stem := stems.pop())[0].isalpha() and not NOT_A_SAMPLE.match(stem):
        return True
    return bool(alterations.loc[names.index].assign(name=names).drop_duplicates().duplicated(list(alterations)).any())


def _group_like_tumours(names: pd.Series, where: pd.Series, is_first: bool) -> bool:
    """A tumour's name stands beside several genes or chromosomes, and a variant's ID does not."""
    spread = where.groupby(names).nunique()
    if is_first:
        return bool((spread > 1).any())
    # The last column is more often an annotation, so each name must also keep its rows together.
    return bool((spread > 1).sum() > 1 and (names != names.shift()).sum() == len(spread))


def _table(text: TextTable, columns: Mapping[str, int]) -> pd.DataFrame:
    """These columns as trimmed text, without the repeated headers of joined files."""
    cells = {name: distinct(column) for name, column in text.read(columns).items()}
    table = pd.DataFrame({name: np.array(texts, object)[codes] for name, (texts, codes) in cells.items()}, dtype=object)
    name, place = next(iter(columns.items()))
    return table[table[name] != text.header[place]]
