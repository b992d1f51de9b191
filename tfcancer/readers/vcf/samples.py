"""Which of a VCF's columns are samples, which of those are tumours, and which their normals."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tfcancer.errors import UserError
from tfcancer.readers.columns import simplified
from tfcancer.readers.reading import PLACEHOLDERS
from tfcancer.readers.tables import TextTable

FORMAT = 8
# How a sample's cell starts, with and without GT.
GENOTYPE, OTHER_FIELDS = re.compile(r"(\d+|\.)([/|](\d+|\.))*(:|$)"), re.compile(r"[\d.,eE+%-]+$|[^:]*:")
TUMOUR_TAG = re.compile(r"##tumou?r_sample=(.+)|##PEDIGREE=<.*Derived=([^,>]+)", re.IGNORECASE)
NORMAL_TAG = re.compile(r"##normal_sample=(.+)|##PEDIGREE=<.*Original=([^,>]+)", re.IGNORECASE)
TUMOUR_NAME = re.compile(r"(?i:tumou?r|primary|metasta)|(^|[-_.\d])T\d*$|^TCGA-\w\w-\w{4}-0\d")
# Some labs end a reference sample's name in R and others a relapse's, so that counts only where nothing else does.
NORMAL_NAMES = (
    re.compile(r"(?i:normal|germline|blood|control)|(^|[-_.\d])N\d*$|^TCGA-\w\w-\w{4}-1\d"),
    re.compile(r"(^|[-_.\d])R\d*$"),
)
# Where the column is just called TUMOR, MuSE, the GDC and Sanger's callers give the real name in the header.
REAL_NAME = re.compile(r'##TUMOR="Sample=([^,"]+)|##SAMPLE=<ID=TUMOU?R,.*?(?:SampleName|NAME)=([^,>]+)')


class Roles(NamedTuple):
    """The columns to read. Calls are `paired` if made against a normal, even one that cannot be picked out."""

    tumours: list[str]
    normals: list[str]
    paired: bool


def column_key(name: str) -> str:
    """What a sample's column is called once read, apart from the fixed columns whatever the sample's name."""
    return f"sample {name}"


def sample_columns(text: TextTable) -> dict[str, int]:
    """The columns after FORMAT, up to the first that an annotator has appended."""
    if len(text.header) <= FORMAT or text.header[FORMAT].upper() != "FORMAT":
        return {}
    rows = [line.split("\t") for line in text.top[text.header_line + 1 :] if line.count("\t") > FORMAT]

    places = range(FORMAT + 1, len(text.header))
    samples = takewhile(
        lambda place: text.header[place] and (place == places[0] or _holds_a_sample(rows, place)), places
    )
    return {text.header[place]: place for place in samples}


def _holds_a_sample(rows: list[list[str]], place: int) -> bool:
    """Any cell may lack its last fields, but every cell must start as FORMAT says, and one must be unmistakable."""
    unmistakable = not rows
    for row in rows:
        keys, first_sample, cell = row[FORMAT], row[FORMAT + 1], "".join(row[place : place + 1]).strip()
        if not (GENOTYPE if keys.startswith("GT") else OTHER_FIELDS).match(cell):
            return False
        # A lone number could be an annotator's score, unless the first sample's cell is one too.
        is_whole = cell.count(":") == keys.count(":") and (":" in cell or first_sample.isdecimal())
        unmistakable |= is_whole or bool(re.match(r"[\d.]+[/|]", cell))
    return unmistakable


def roles_of(path: Path, meta: Sequence[str], columns: list[str], chosen: Sequence[str]) -> Roles:
    def tagged(pattern: re.Pattern[str]) -> list[str]:
        names = {match[match.lastindex or 0].strip() for line in meta if (match := pattern.match(line))}
        return [column for column in columns if column in names]

    tumours = [column for column in columns if column in chosen] or tagged(TUMOUR_TAG)
    normals = [column for column in tagged(NORMAL_TAG) if column not in tumours]
    if len(columns) <= 1 and not normals:
        return Roles(columns, [], False)
    like_tumours = [column for column in columns if column in tagged(TUMOUR_TAG) or TUMOUR_NAME.search(column)]
    others = [column for column in columns if column not in (*tumours, *like_tumours)]
    for pattern in NORMAL_NAMES:
        normals = normals or list(filter(pattern.search, others))
    if not tumours:
        tumours = [column for column in columns if column not in normals] if normals else like_tumours
        if not tumours or (not normals and others and len(columns) > 2):
            raise UserError(
                f"{path} does not say which of its samples ({', '.join(columns[:6])}) is the tumour. Name each tumour "
                "with --tumour."
            )
    if len(columns) == 2 and not normals:
        normals = [name for name in columns if name not in tumours and (name in others or NORMAL_NAMES[0].search(name))]
    return Roles(tumours, normals, bool(normals or others))


def real_name(column: str, meta: Sequence[str]) -> str | None:
    """The tumour's name, or None where the file has only a placeholder for it."""
    if simplified(column) not in PLACEHOLDERS:
        return column
    names = (match[match.lastindex or 0] for line in meta if (match := REAL_NAME.match(line)))
    return next((name for name in names if simplified(name) not in PLACEHOLDERS), None)
