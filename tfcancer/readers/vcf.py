"""Mutations in a VCF, plain or bgzipped, from any somatic caller.

It is read as a table, because htslib refuses what users' VCFs often have: undeclared fields, a byte-order mark, and
annotation columns after the samples.
"""

from collections.abc import Iterator, Sequence
from math import isnan, nan
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tfcancer.errors import UserError
from tfcancer.readers.builds import declare_build
from tfcancer.readers.reading import Reading, name_from_path
from tfcancer.readers.text import TextTable, cells
from tfcancer.readers.values import categorical, distinct, mapped, positions
from tfcancer.readers.variants import filter_tumour_only, passes, set_variants
from tfcancer.readers.vcf_fields import Annotations, allele_fraction, genotype, with_reads
from tfcancer.readers.vcf_samples import real_name, tumours_and_normal

FIXED = {"chromosome": 0, "position": 1, "ref": 3, "alt": 4, "filter": 6, "info": 7}
FORMAT = 8


def is_vcf(top: Sequence[str]) -> bool:
    return any(line.upper().startswith(("##FILEFORMAT=VCF", "#CHROM\tPOS\tID\t")) for line in top)


def read_vcf(path: Path, top: list[str], chosen: Sequence[str] = ()) -> Reading:
    line = next((number for number, text in enumerate(top) if text.upper().startswith("#CHROM\t")), None)
    if line is None or len(cells(top[line], "\t")) < FORMAT:
        raise UserError(f"{path} has no whole, tab-separated #CHROM line, so it is cut off or altered. Copy it again.")
    text, reading = TextTable(path, top, line, "\t", cells(top[line], "\t")), Reading(path, "mutations", "VCF")
    columns = _sample_columns(text)
    tumours, normal = tumours_and_normal(path, text.comments, list(columns), chosen) if columns else ([], None)
    places = {f"tumour {name}": columns[name] for name in tumours} | ({"normal": columns[normal]} if normal else {})
    fields = reading.placed_columns(text, FIXED | places | ({"format": FORMAT} if places else {}))
    if "" in distinct(fields["filter"])[0] and "" in distinct(fields["info"])[0]:
        raise UserError(f"{path} has a row without its FILTER and INFO, so it is cut off or altered. Copy it again.")

    names = [real_name(name, text.comments) for name in tumours] or [None]
    reading.named_after_file = None in names
    reading.samples = [name or name_from_path(path) for name in names]
    if len(columns) > 1:
        reading.notes.append(f"tumour: {', '.join(tumours[:6])}; normal: {normal or 'none'}")
    warned = any("unfiltered Mutect" in line for line in text.comments)
    reading.unfiltered = warned or distinct(fields["filter"])[0] == ["."]
    if reading.unfiltered:
        reading.notes.append("never filtered: no call is marked PASS, so all were kept")

    passing = np.flatnonzero(reading.keep(mapped(fields["filter"], passes, bool), "failed the caller's filters"))
    calls = list(_calls(reading, fields, passing, tumours, Annotations(text.comments), len(columns) > len(tumours)))
    row, tumour, alt, severity, population, fraction = zip(*calls, strict=True) if calls else [()] * 6
    rows, (refs, ref_codes) = np.array(row, int), distinct(fields["ref"])
    table = {
        "sample": categorical(reading.samples, np.array(tumour, int)),
        "chromosome": fields["chromosome"][rows],
        "position": positions(fields["position"], path, "a position")[rows],
        "severity": np.array(severity, np.int8),
        "grch38": declare_build(reading, text.comments),
        "population": np.array(population, float),
        "fraction": np.array(fraction, float),
    }
    set_variants(reading, table, (refs, ref_codes[rows]), distinct(pa.array(alt, pa.string())))
    if alt and all(allele.startswith("<") or "[" in allele or "]" in allele or allele == "." for allele in alt):
        reading.notes.append("copy number and structural variants are not read from a VCF; give the caller's segments")
    filter_tumour_only(reading)
    return reading


def _sample_columns(text: TextTable) -> dict[str, int]:
    """The columns after FORMAT, up to the first that an annotator has appended."""
    if len(text.header) <= FORMAT or text.header[FORMAT].upper() != "FORMAT":
        return {}
    rows = [line.split("\t") for line in text.top[text.header_line + 1 :] if line.count("\t") > FORMAT]

    def follows_format(row: list[str], place: int) -> bool:
        cell = row[place].strip() if place < len(row) else ""
        if row[FORMAT].startswith("GT"):
            return bool(cell) and set(cell.partition(":")[0]) <= set("0123456789./|")
        return cell == "." or cell.count(":") == row[FORMAT].count(":")

    columns: dict[str, int] = {}
    for place, name in list(enumerate(text.header))[FORMAT + 1 :]:
        plausible = [follows_format(row, place) for row in rows]
        shaped = [":" in row[place] or "/" in row[place] or "|" in row[place] for row in rows if place < len(row)]
        if not name or (columns and rows and not (all(plausible) and any(shaped))):
            break
        columns[name] = place
    return columns


def _calls(
    reading: Reading, fields: dict[str, Any], rows: Any, tumours: list[str], annotations: Annotations, paired: bool
) -> Iterator[tuple[int, int, str, int, float, float]]:
    """Each somatic allele of each tumour: its row, tumour, allele, severity, population frequency and fraction."""

    def column(name: str) -> list[str]:
        return list(fields[name].take(rows).to_pylist()) if name in fields else [""] * len(rows)

    texts = [column(name) for name in ("ref", "alt", "info", "format", "normal")]
    texts += [column(f"tumour {name}") for name in tumours or [""]]
    for row, ref, alt_list, info_text, keys, normal, *samples in zip(rows.tolist(), *texts, strict=True):
        alts, names = alt_list.split(","), keys.split(":") if keys else []
        info = dict(item.partition("=")[::2] for item in info_text.split(";"))
        somatic = "SOMATIC" in info
        inherited = (
            set() if somatic or not normal else genotype(dict(zip(names, normal.split(":"), strict=False))) or set()
        )
        if info.get("GermlineStatus", "").startswith("Germline"):
            reading.dropped["not somatic"] += 1
            continue
        found, reason = False, "not in the tumour's genotype"
        for tumour, sample_text in enumerate(samples):
            sample = dict(zip(names, sample_text.split(":"), strict=False))
            called = genotype(sample)
            if len(samples) == 1 and (called is None or (somatic and called == {0})):
                called = set(range(1, len(alts) + 1))
            elif len(samples) > 1 and (supported := with_reads(sample, len(alts))) is not None:
                # Joint callers give every tumour the same genotype, or none, so only the reads tell them apart.
                called = supported & (called or supported)
            for allele in sorted((called or set()) & set(range(1, len(alts) + 1))):
                if allele in inherited:
                    reason = "also in the normal sample"
                    continue
                severity, frequencies = annotations.read(info, ref, alts, allele)
                population = max((value for value in frequencies if not isnan(value)), default=nan)
                evidence = (nan, nan) if paired else (population, allele_fraction(sample, info, allele, len(alts)))
                found = True
                yield row, tumour, alts[allele - 1], severity, *evidence
        if not found:
            reading.dropped[reason] += 1
