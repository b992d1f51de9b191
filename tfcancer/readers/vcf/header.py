"""What a VCF's header says, whether its lines are small variants or rearrangements."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tfcancer.errors import UserError
from tfcancer.readers.builds import declare_build
from tfcancer.readers.reading import Reading, name_from_path
from tfcancer.readers.tables import TextTable, cells
from tfcancer.readers.vcf.samples import FORMAT, Roles, real_name, roles_of, sample_columns

FIXED = {"chromosome": 0, "position": 1, "ref": 3, "alt": 4, "filter": 6, "info": 7}
# A table that starts like a VCF but has other columns after INFO, such as a sample's name, is no VCF.
VCF_LINE = re.compile(
    r'"?##fileformat=VCF|#CHROM\tPOS\tID\t|CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t', re.I
)
COLUMN_LINE = re.compile(r'"?#?CHROM"?\t', re.IGNORECASE)
MOST_NAMES_SHOWN = 6


class OpenVcf(NamedTuple):
    """A VCF whose lines are not yet read. `meta` is the text above its columns' names, less the contigs.

    `reading` has no table.
    """

    text: TextTable
    meta: str
    reading: Reading
    roles: Roles


def is_vcf(top: Sequence[str]) -> bool:
    return any(map(VCF_LINE.match, top))


def columns_for(roles: Roles) -> dict[str, int]:
    """The columns to read: FIXED, and with samples `format` and each of theirs, named by its place."""
    return FIXED | {str(place): place for place in roles.columns} | ({"format": FORMAT} if roles.columns else {})


def open_vcf(
    path: Path,
    top: list[str],
    chosen: Sequence[str],
    find_roles: Callable[[Path, str, dict[str, int], Sequence[str]], Roles] = roles_of,
) -> OpenVcf:
    """Find a VCF's tumours, their names and its build.

    Args:
        path: the file.
        top: its `head`.
        chosen: the names given to --tumour.
        find_roles: what tells tumours from normals, with the arguments of `roles_of`.
    """
    line = next((number for number, text in enumerate(top) if text[:2] != "##" and COLUMN_LINE.match(text)), None)
    if line is None or len(header := cells(top[line], "\t")) < FORMAT:
        raise UserError(f"{path} has no whole, tab-separated #CHROM line, so it is cut off or altered. Copy it again.")
    text, reading = TextTable(path, top, line, "\t", header), Reading(path, "mutations", "VCF")
    # A spreadsheet pads the header's lines with tabs, and quotes some.
    comments = [cells(one, "\t")[0] if one[-1:] in '\t"' else one for one in text.comments]
    meta = "".join(f"{one}\n" for one in comments if not one.startswith("##contig"))
    columns = sample_columns(text)
    roles = find_roles(path, meta, columns, chosen)

    names = [real_name(header[place], meta) for place in roles.tumours] or [None]
    reading.named_after_file = None in names
    reading.samples = [name or name_from_path(path) for name in names]
    if len(set(reading.samples)) < len(names):
        reading.samples = [
            f"{name}_{header[place]}" for name, place in zip(reading.samples, roles.tumours, strict=True)
        ]
    if len(columns) > 1:
        tumours = [header[place] for place in roles.tumours[:MOST_NAMES_SHOWN]]
        normals = [header[place] for place in roles.columns if place not in roles.tumours][:MOST_NAMES_SHOWN]
        reading.roles = f"tumour: {', '.join(tumours)}; normal: {', '.join(normals) or 'none'}"
    reading.unfiltered = "unfiltered Mutect" in meta
    declare_build(reading, comments)
    return OpenVcf(text, meta, reading, roles)
