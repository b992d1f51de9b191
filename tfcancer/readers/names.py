"""One name for each tumour, however its files spell it."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path

import numpy as np

from tfcancer.errors import UserError
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import categorical

log = logging.getLogger(__name__)

# What is often in a file apart from a tumour's substitutions, and how to speak of the two.
PARTS = {
    "indels": "substitutions and indels",
    "segments": "mutations and copy number",
    "gene_calls": "mutations and gene calls",
    "rearrangements": "mutations and rearrangements",
}
# A file of indels may have a few complex changes too.
INDEL_FILE_SHARE = 0.8
BARCODE = re.compile(r"TCGA[-.](\w\w)[-.](\w{4})(?:[-.](\d\d)[A-Z]?(?:[-.]\w+){0,3})?")


def tcga_patient(name: str) -> str:
    """The patient of a TCGA barcode, or nothing."""
    match = BARCODE.fullmatch(name)
    return f"TCGA-{match[1]}-{match[2]}" if match else ""


def rename(reading: Reading, names: dict[str, str]) -> None:
    """Change these samples' names, in the reading's list and in its tables."""
    # A table may speak of samples that it does not list, because it only adds to those that have data.
    present = reading.samples or (reading.table["sample"] if names and "sample" in reading.table else ())
    if all(names.get(name, name) == name for name in present):
        return
    reading.samples = list(dict.fromkeys(names.get(name, name) for name in reading.samples))
    for table in (reading.table, reading.about):
        if table is not None and "sample" in table:
            column = table["sample"].astype("category").array
            table["sample"] = categorical([names.get(name, name) for name in column.categories], column.codes)


def as_one_tumour(data: Sequence[Reading], tables: Sequence[Reading], name: str) -> None:
    """Give every file's tumour one name.

    Args:
        data: the readings of alterations, each of one sample.
        tables: the sample tables. They may list the tumour under the new name, or under one of its old ones.
        name: what --as-sample says.
    """
    old = {sample for reading in data for sample in reading.samples}
    for reading in data:
        if len(reading.samples) > 1:
            raise UserError(f"--as-sample joins one tumour's files, but {reading.path} has several. Leave it out.")
        rename(reading, dict.fromkeys(reading.samples, name))
    for table in (table for table in tables if "sample" in table.table):
        listed = set(table.table["sample"])
        if name not in listed and len(theirs := listed if table.named_after_file else listed & old) == 1:
            rename(table, dict.fromkeys(theirs, name))


def hint_at_joining(readings: Sequence[Reading]) -> None:
    """Say so where files of different names look like the parts of one tumour."""
    holds: dict[str, set[str]] = defaultdict(set)
    for reading in readings:
        part = reading.kind
        if part == "mutations" and len(reading.samples) == 1 and len(reading.table):
            alleles = [reading.table[name].array for name in ("ref", "alt")]
            is_indel = np.any([(column.categories.values == "-")[column.codes] for column in alleles], axis=0)
            part = "indels" if is_indel.mean() > INDEL_FILE_SHARE else part
        holds[part].update(reading.samples)
    for part, words in PARTS.items():
        if holds["mutations"] and holds[part] and not holds["mutations"] & holds[part]:
            log.info(
                "No sample has both %s. If these files are one tumour's, add --as-sample NAME; for several tumours, "
                "give each one's files the same sample name.",
                words,
            )


def separate_namesakes(readings: Sequence[Reading]) -> None:
    """Nameless files that share a file name in different folders are different tumours."""
    nameless = [reading for reading in readings if reading.named_after_file and reading.samples]
    folders = defaultdict(set)
    for reading in nameless:
        folders[reading.kind, reading.samples[0]].add(reading.path.absolute().parent)
    shared = {name for (_, name), places in folders.items() if len(places) > 1}
    places: dict[str, list[Path]] = defaultdict(list)
    for (_, name), found in folders.items():
        places[name] += found
    depths = {name: len(Path(commonpath(places[name])).parts) for name in shared}
    for reading in nameless:
        if (name := reading.samples[0]) in shared:
            rename(reading, {name: "_".join([*reading.path.absolute().parent.parts[depths[name] :], name])})


def join_barcodes(readings: Sequence[Reading]) -> None:
    """TCGA barcodes of one patient and sample type are one tumour, under the first spelling among the readings.

    A patient's barcode stands for their first tumour. Barcodes that one file keeps apart stay apart.
    """
    # Patients' barcodes alone, with hyphens, have only one spelling.
    barcodes_given = {name for reading in readings for name in reading.samples if name.startswith("TCGA")}
    if all(len(name) == len("TCGA-AA-0001") and "." not in name for name in barcodes_given):
        return
    parsed = [{name: match for name in reading.samples if (match := BARCODE.fullmatch(name))} for reading in readings]
    first_tumour: dict[tuple[str, str], str] = {}
    for match in (match for barcodes in parsed for match in barcodes.values() if match[3] and match[3] < "10"):
        first_tumour[match[1], match[2]] = min(match[3], first_tumour.get((match[1], match[2]), "99"))
    listed = {name for reading in readings if reading.kind == "samples" for name in reading.samples}
    spelling: dict[tuple[str, str, str | None], str] = {}
    for reading, barcodes in zip(readings, parsed, strict=True):
        normals = {name for name, match in barcodes.items() if (match[3] or "").startswith("1")} - listed
        if normals and reading.kind in ("segments", "gene_calls") and len(normals) < len(reading.samples):
            reading.drop(np.asarray(reading.table["sample"].isin(normals)), "from a normal sample")
            reading.samples = [name for name in reading.samples if name not in normals]
        keys = {name: (m[1], m[2], m[3] or first_tumour.get((m[1], m[2]))) for name, m in barcodes.items()}
        uses = Counter(keys.values())
        names = {name: spelling.setdefault(key, name) for name, key in keys.items()}
        rename(reading, {name: joined for name, joined in names.items() if uses[keys[name]] == 1})
