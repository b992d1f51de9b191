"""The tumour types that tfcancer has words for, and the groups that they fall in."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

TYPES_FILE = Path(__file__).parent / "data" / "types.tsv"
# The label of a tumour outside the classes. It is never a class itself.
OTHER = "OTHER"
# TCGA's cohorts that are one type here.
MERGED = {"COAD": "COADREAD", "READ": "COADREAD"}


class TumourType(NamedTuple):
    """`oncotree` has the OncoTree codes that, with their descendants, make up the type."""

    code: str
    name: str
    group: str
    oncotree: tuple[str, ...]


@cache
def tumour_types() -> dict[str, TumourType]:
    """The packaged types, by code."""
    with TYPES_FILE.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {
        row["code"]: TumourType(row["code"], row["name"], row["group"], tuple(row["oncotree"].split())) for row in rows
    }


def full_name(code: str) -> str:
    """A type in words. A user's own class keeps its name."""
    return tumour_types()[code].name if code in tumour_types() else code


def group_of(code: str) -> str:
    """A type's group. A user's own class is a group by itself."""
    code = MERGED.get(code, code)
    return tumour_types()[code].group if code in tumour_types() else code


def class_named(name: str, classes: Sequence[str]) -> str | None:
    """The class that a user means by a code or a full name, in any case."""
    if name in classes:
        return name
    spellings = {spelling.lower(): code for code in classes for spelling in (full_name(code), code)}
    return spellings.get(name.lower()) or spellings.get(MERGED.get(name.upper(), "").lower())
