"""Which of a VCF's sample columns are tumours, and which is their normal."""

import re
from collections.abc import Sequence
from pathlib import Path

from tfcancer.errors import UserError
from tfcancer.readers.columns import simplified
from tfcancer.readers.reading import PLACEHOLDERS

TUMOUR_TAG = re.compile(r"##tumou?r_sample=(.+)|##PEDIGREE=<.*Derived=([^,>]+)", re.IGNORECASE)
NORMAL_TAG = re.compile(r"##normal_sample=(.+)|##PEDIGREE=<.*Original=([^,>]+)", re.IGNORECASE)
TUMOUR_NAME = re.compile(r"(?i:tumou?r|primary|metasta)|(^|[-_.\d])T\d*$|^TCGA-\w\w-\w{4}-0\d")
NORMAL_NAME = re.compile(r"(?i:normal|germline|blood|control)|(^|[-_.\d])[NR]\d*$|^TCGA-\w\w-\w{4}-1\d")
# Where the column is just called TUMOR, MuSE, the GDC and Sanger's callers give the real name in the header.
REAL_NAME = re.compile(r'##TUMOR="Sample=([^,"]+)|##SAMPLE=<ID=TUMOU?R,.*?(?:SampleName|NAME)=([^,>]+)')


def tumours_and_normal(
    path: Path, meta: Sequence[str], columns: Sequence[str], chosen: Sequence[str]
) -> tuple[list[str], str | None]:
    def tagged(pattern: re.Pattern[str]) -> list[str]:
        names = {match[match.lastindex or 0].strip() for line in meta if (match := pattern.match(line))}
        return [column for column in columns if column in names]

    tumours = [column for column in columns if column in chosen] or tagged(TUMOUR_TAG)
    others = [column for column in columns if column not in tumours]
    normals = [column for column in tagged(NORMAL_TAG) if column in others]
    if len(columns) == 1 and not normals:
        return list(columns), None
    normals = normals or [name for name in others if NORMAL_NAME.search(name) and not TUMOUR_NAME.search(name)]
    if not tumours:
        rest = [column for column in columns if column not in normals]
        tumours = rest if normals else [column for column in rest if TUMOUR_NAME.search(column)]
        if not tumours or (not normals and len(tumours) != len(columns) and len(columns) > 2):
            raise UserError(
                f"{path} does not say which of its samples ({', '.join(columns[:6])}) is the tumour. Name each tumour "
                "with --tumour."
            )
    if not normals and len(columns) == 2 and len(tumours) == 1:
        normals = [column for column in columns if column not in tumours]
    return tumours, normals[0] if len(normals) == 1 else None


def real_name(column: str, meta: Sequence[str]) -> str | None:
    """The tumour's name, or None where the file has only a placeholder for it."""
    if simplified(column) not in PLACEHOLDERS:
        return column
    names = (match[match.lastindex or 0] for line in meta if (match := REAL_NAME.match(line)))
    return next((name for name in names if simplified(name) not in PLACEHOLDERS), None)
