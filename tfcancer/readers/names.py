"""One name for each tumour, however its files spell it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path

import numpy as np

from tfcancer.errors import UserError
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import categorical

BARCODE = re.compile(r"TCGA[-.](\w\w)[-.](\w{4})(?:[-.](\d\d)[A-Z]?(?:[-.]\w+){0,3})?")


def tcga_patient(name: str) -> str:
    """The patient of a TCGA barcode, or nothing."""
    match = BARCODE.fullmatch(name)
    return f"TCGA-{match[1]}-{match[2]}" if match else ""


def rename(reading: Reading, names: dict[str, str]) -> None:
    if all(names.get(name, name) == name for name in reading.samples):
        return
    reading.samples = list(dict.fromkeys(names.get(name, name) for name in reading.samples))
    for table in (reading.table, reading.about):
        if table is not None and "sample" in table:
            column = table["sample"].astype("category").array
            table["sample"] = categorical([names.get(name, name) for name in column.categories], column.codes)


def as_one_tumour(readings: Sequence[Reading], name: str) -> None:
    for reading in readings:
        if len(reading.samples) > 1:
            raise UserError(f"--as-sample joins one tumour's files, but {reading.path} has several. Leave it out.")
        rename(reading, dict.fromkeys(reading.samples, name))


def part_namesakes(readings: Sequence[Reading]) -> None:
    """Nameless files that share a file name in different folders are different tumours."""
    nameless = [reading for reading in readings if reading.named_after_file and reading.samples]
    folders = defaultdict(set)
    for reading in nameless:
        folders[reading.kind, reading.samples[0]].add(reading.path.absolute().parent)
    shared = {name for (_, name), places in folders.items() if len(places) > 1}
    for reading in nameless:
        if (name := reading.samples[0]) in shared:
            places = set().union(*(places for (_, other), places in folders.items() if other == name))
            depth = len(Path(commonpath(places)).parts)
            rename(reading, {name: "_".join([*reading.path.absolute().parent.parts[depth:], name])})


def join_barcodes(readings: Sequence[Reading]) -> None:
    """TCGA barcodes of one patient and sample type are one tumour, under the first spelling among the readings.

    A patient's barcode stands for their first tumour. Barcodes that one file keeps apart stay apart.
    """
    parsed = [{name: match for name in reading.samples if (match := BARCODE.fullmatch(name))} for reading in readings]
    first_tumour: dict[tuple[str, str], str] = {}
    for match in (match for barcodes in parsed for match in barcodes.values() if match[3] and match[3] < "10"):
        first_tumour[match[1], match[2]] = min(match[3], first_tumour.get((match[1], match[2]), "99"))
    listed = {name for reading in readings if reading.kind == "samples" for name in reading.samples}
    spelling: dict[tuple[str, str, str | None], str] = {}
    for reading, barcodes in zip(readings, parsed, strict=True):
        normals = {name for name, match in barcodes.items() if (match[3] or "").startswith("1")} - listed
        if normals and reading.kind == "segments" and len(normals) < len(reading.samples):
            reading.drop(np.asarray(reading.table["sample"].isin(normals)), "from a normal sample")
            reading.samples = [name for name in reading.samples if name not in normals]
        keys = {name: (m[1], m[2], m[3] or first_tumour.get((m[1], m[2]))) for name, m in barcodes.items()}
        uses = Counter(keys.values())
        names = {name: spelling.setdefault(key, name) for name, key in keys.items()}
        rename(reading, {name: joined for name, joined in names.items() if uses[keys[name]] == 1})
