"""TruSight Oncology 500's Combined Variant Output: one tumour's small variants, amplifications and fusions."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfcancer.errors import UserError
from tfcancer.readers.clinical.rearrangements import rearrangements_from
from tfcancer.readers.copy_number.gene_calls import gene_calls_from
from tfcancer.readers.mutations.maf import MUTATIONS, read_maf
from tfcancer.readers.reading import Reading, name_from_path
from tfcancer.readers.streams import held
from tfcancer.readers.tables import DELIMITERS, TextTable, cells, lines
from tfcancer.readers.values import categorical

ASSAY = "TSO500"
SECTION = re.compile(r'"?\[([\w -]+)\][\t;, "]*')
DETAILS_SECTION, SMALL_VARIANTS, FUSIONS = "Analysis Details", "Small Variants", "Fusions"
# Later versions list deletions too, under the second name.
COPY_NUMBER = ("Gene Amplifications", "Copy Number Variants")
# A further gene at the same break, as in CD74-ROS1;GOPC and PPARG/AC016683.6-PAX8.
OVERLAPPING_GENE = r";[^-/;]+|/[A-Z]+\d+\.\d+"
# It stands for an empty section's rows, and for the ID of a sample that was not run.
NOTHING = "NA"
# The panel has no matched normal, and its report no population frequencies.
NOTE = "the report lists inherited variants among the somatic ones; a filtered or annotated VCF tells them apart"

Section = list[list[str]]


def is_tso500(top: Sequence[str]) -> bool:
    """Whether a file's `head` is a combined output's. The pipeline's other reports have the same first section."""
    has_details = any((section := SECTION.fullmatch(line)) and section[1] == DETAILS_SECTION for line in top)
    return has_details and any(line.lstrip('"').startswith(("DNA Sample ID", "RNA Sample ID")) for line in top)


def read_tso500(path: Path) -> Reading:
    """The small variants, with the gene calls and fusions as companions. A part that was not run is left out."""
    sections = _sections(path)
    if SMALL_VARIANTS not in sections:
        raise UserError(f"{path} has no section [{SMALL_VARIANTS}], so it is cut off or altered. Copy it again.")
    details = {row[0]: row[1] for row in sections[DETAILS_SECTION] if len(row) > 1}
    dna, rna = details.get("DNA Sample ID"), details.get("RNA Sample ID")
    readings = []
    if dna != NOTHING:
        readings.append(_small_variants(path, sections[SMALL_VARIANTS]))
        for name in filter(sections.__contains__, COPY_NUMBER):
            headers = {"gene": "Gene", "ratio": "Fold Change"}
            readings.append(gene_calls_from(path, _columns(path, name, sections[name], headers), headers))
    if rna != NOTHING and FUSIONS in sections:
        pairs = _columns(path, FUSIONS, sections[FUSIONS], {"pair": "Gene Pair"})["pair"]
        readings.append(rearrangements_from(path, {"pair": pc.replace_substring_regex(pairs, OVERLAPPING_GENE, "")}))
    if not readings:
        raise UserError(f"{path} has results for neither DNA nor RNA. Check the run's MetricsOutput.tsv.")

    tumour = next((name for name in (dna, rna) if name and name != NOTHING), None)
    for reading in readings:
        reading.path, reading.format, reading.named_after_file = path, ASSAY, tumour is None
        reading.samples = [tumour or name_from_path(path)]
        reading.table["sample"] = categorical(reading.samples, np.zeros(len(reading.table), np.int8))
    first, *others = readings
    first.companions, first.about = others, pd.DataFrame({"sample": first.samples, "assay": ASSAY})
    return first


def _sections(path: Path) -> dict[str, Section]:
    """Each section's rows, without the empty cells that pad them."""
    sections: dict[str, Section] = {}
    name = delimiter = ""
    for line in lines(path):
        if found := SECTION.fullmatch(line):
            if (name := found[1]) in sections:
                raise UserError(f"{path} has two sections [{name}]. Give each tumour's report as a file of its own.")
            sections[name] = []
        elif name and line.strip(DELIMITERS):
            delimiter = delimiter or next((mark for mark in DELIMITERS.strip(" ") if mark in line), "")
            row = cells(line, delimiter or "\t")
            while row and not row[-1]:
                row.pop()
            if row not in ([], [NOTHING]):
                sections[name].append(row)
    return sections


def _columns(path: Path, name: str, section: Section, headers: dict[str, str]) -> dict[str, pa.ChunkedArray]:
    """The columns with these headers, under their keys."""
    header, *rows = section or [list(headers.values())]
    if lacking := [wanted for wanted in headers.values() if wanted not in header]:
        raise UserError(f"{path} has no column {lacking[0]} in [{name}]. Give the report as it was written.")
    places = {key: header.index(wanted) for key, wanted in headers.items()}
    return {
        key: pa.chunked_array([["".join(row[place : place + 1]) for row in rows]], pa.string())
        for key, place in places.items()
    }


def _small_variants(path: Path, section: Section) -> Reading:
    top = ["\t".join(row) for row in section] or ["Chromosome\tPosition\tRef\tAlt"]
    header = cells(top[0], "\t")
    if MUTATIONS.lacks(columns := MUTATIONS.match(header)):
        raise UserError(f"{path} lacks positions or alleles in [{SMALL_VARIANTS}]. Give the report as it was written.")
    if "Allele Frequency" in header:
        columns["tumour fraction"] = header.index("Allele Frequency")
    text = TextTable(held(str(path), "\n".join([*top, ""]).encode()), top, 0, "\t", header)
    reading = read_maf(text, columns)
    # The pipeline runs on no other genome.
    reading.build, reading.build_evidence = "GRCh37", "its assay"
    reading.notes.append(NOTE)
    return reading
