"""Mutations in a VCF, plain or bgzipped, from any somatic caller.

It is read as a table, because htslib refuses what users' VCFs often have: undeclared fields, a byte-order mark, and
annotation columns after the samples.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.readers.mutations.evidence import FAILED, Evidence, drop_reasons, passes
from tfcancer.readers.mutations.proteins import short_changes
from tfcancer.readers.mutations.variants import REPEATED, repeats, spelled_as_maf, table_of
from tfcancer.readers.parts import KeyValues, Parts
from tfcancer.readers.reading import NOT_DATA, Reading, count_dropped, placed_rows, require_placed
from tfcancer.readers.tables import TextTable, read_together
from tfcancer.readers.values import categorical, distinct, mapped, positions
from tfcancer.readers.vcf.annotations import annotate, transcript_fields
from tfcancer.readers.vcf.calls import evidence_by_tumour, samples_in, tumour_votes
from tfcancer.readers.vcf.fields import Alleles
from tfcancer.readers.vcf.header import columns_for, open_vcf
from tfcancer.readers.vcf.samples import Roles, unclear_tumour

STRUCTURAL = r"^<|[\[\]]|^\.$"
# Cells are split this much text at a time, because their parts take several times the room.
BLOCK_BYTES = 1 << 23


class HeaderInfo(NamedTuple):
    """All that a VCF's header says about how to read its lines. Files that agree in it are read together."""

    width: int
    roles: Roles
    transcript_fields: tuple[tuple[str, str], ...]


def read_vcf(path: Path, top: list[str], chosen: Sequence[str] = ()) -> Reading:
    """The somatic, passing calls in a VCF.

    Args:
        path: the file.
        top: its `head`.
        chosen: the names given to --tumour.
    """
    return read_vcfs([(path, top)], chosen)[0]


def read_vcfs(files: Sequence[tuple[Path, list[str]]], chosen: Sequence[str] = ()) -> list[Reading]:
    """As `read_vcf` for each path and `head`. Files with headers alike are parsed as one."""
    opened = [_opened(path, top, chosen) for path, top in files]
    alike = defaultdict(list)
    for text, reading, header in opened:
        alike[header].append((text, reading))
    try:
        for header, group in alike.items():
            _fill([reading for _, reading in group], [text for text, _ in group], header)
    except UserError:
        if len(files) == 1:
            raise
        # One at a time, so that the message names the right file.
        return [read_vcf(path, top, chosen) for path, top in files]
    return [reading for _, reading, _ in opened]


def _opened(path: Path, top: list[str], chosen: Sequence[str]) -> tuple[TextTable, Reading, HeaderInfo]:
    text, meta, reading, roles = open_vcf(path, top, chosen)
    return text, reading, HeaderInfo(len(text.header), roles, transcript_fields(meta))


def _fill(readings: list[Reading], texts: list[TextTable], header: HeaderInfo) -> None:
    """Give each Reading its file's calls. `owner` is the file of each line."""
    columns = columns_for(header.roles)
    fields, owner = read_together(texts, columns)
    chromosome, unplaced = placed_rows(texts[0], fields, columns)
    _check_lines(readings, owner, fields, chromosome, unplaced)
    passing = count_dropped(readings, unplaced | {FAILED: ~mapped(fields["filter"], passes, bool)}, len(owner), owner)
    position = np.zeros(len(owner), np.int64)
    position[chromosome > 0] = positions(fields["position"].filter(chromosome > 0), texts[0].path, "a position")

    calls, reasons = _calls(fields, np.flatnonzero(passing), header)
    line = calls["line"]
    # Where the names only suggested the tumour, most of a file's calls must not say the opposite.
    for place in np.flatnonzero(np.bincount(owner[line], calls["tumour_votes"]) < 0):
        raise unclear_tumour(texts[place].path, [texts[place].header[one] for one in header.roles.columns])
    refs, ref_codes = distinct(fields["ref"])
    variants, unusable = spelled_as_maf(position[line], (refs, ref_codes[line]), distinct(calls["alt"]))
    kept = np.flatnonzero(count_dropped(readings, unusable | reasons, len(line), owner[line]))

    table = {"chromosome": chromosome[line], "severity": calls["severity"], "grch38": np.zeros(len(line), bool)}
    table |= variants | {"protein": short_changes(calls["protein"])}
    _split_by_file(readings, table, calls["tumour"], owner[line], kept[np.argsort(line[kept], kind="stable")])


def _split_by_file(
    readings: list[Reading], table: dict[str, Any], tumour: NDArray[Any], owner: NDArray[Any], kept: NDArray[np.int64]
) -> None:
    """Give each Reading its own rows, without repeats.

    Args:
        readings: one for each file.
        table: the columns of all files' calls.
        tumour, owner: each call's tumour within its file, and its file.
        kept: the calls that are not dropped, in the order of their files.
    """
    # Files may share a sample's name, so here each file's tumours have numbers of their own.
    in_each = len(readings[0].samples)
    sample = list(map(str, range(len(readings) * in_each))), owner * in_each + tumour
    whole = table_of({"sample": sample} | table, kept)
    is_first = count_dropped(readings, {REPEATED: repeats(whole)}, len(kept), owner[kept])
    # The files' tables share their categories, which would cost more to make for each than its lines cost to read.
    columns, kept = {name: whole[name].values[is_first] for name in table}, kept[is_first]
    ends = np.searchsorted(owner[kept], np.arange(len(readings) + 1)).tolist()
    for reading, first, end in zip(readings, ends, ends[1:], strict=False):
        own = {name: column[first:end] for name, column in columns.items()}
        samples = categorical(reading.samples, tumour[kept[first:end]])
        reading.table = pd.DataFrame({"sample": samples} | own, copy=False)


def _check_lines(
    readings: list[Reading],
    owner: NDArray[np.int64],
    fields: Mapping[str, Any],
    chromosome: NDArray[np.int8],
    unplaced: Mapping[str, Any],
) -> None:
    """Refuse a file whose lines are broken, and note one that was never filtered or has no small variants."""

    def files_with(flags: Any) -> NDArray[np.bool_]:
        return np.bincount(owner, np.asarray(flags) & (chromosome > 0), len(readings)) > 0

    has_calls = files_with(True)
    for place in np.flatnonzero(~has_calls) if unplaced else ():
        own = owner == place
        names = fields["chromosome"].filter(own)
        require_placed(readings[place].path, names, chromosome[own], {NOT_DATA: unplaced[NOT_DATA][own]})
    for place in np.flatnonzero(files_with(pc.and_(pc.equal(fields["filter"], ""), pc.equal(fields["info"], "")))):
        raise UserError(
            f"{readings[place].path} has a row without its FILTER and INFO, so it is cut off or altered. Copy it again."
        )
    never_filtered = has_calls & ~files_with(pc.not_equal(fields["filter"], "."))
    structural = has_calls & ~files_with(mapped(fields["alt"], lambda alt: not re.search(STRUCTURAL, alt), bool))
    for reading, unfiltered, no_variants in zip(readings, never_filtered.tolist(), structural.tolist(), strict=True):
        reading.unfiltered |= unfiltered
        if reading.unfiltered:
            reading.notes.append("never filtered: no call is marked PASS, so none was dropped as failing")
        if no_variants:
            reading.notes.append("it has no small variants; for copy number, give the caller's segments")


def _calls(
    fields: Mapping[str, Any], lines: NDArray[np.int64], header: HeaderInfo
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The calls on these lines, with a row for each tumour and allele; and the reasons to drop them."""
    table = pa.table({name: fields[name] for name in fields.keys() - {"chromosome", "position", "filter"}})
    found = []
    for some in np.array_split(lines, table.nbytes // BLOCK_BYTES + 1):
        first, last = some[[0, -1]] if len(some) else (0, 0)
        block = table[first : last + 1].take(some - first)
        found += _calls_in_block({name: block[name].combine_chunks() for name in block.column_names}, some, header)

    def joined(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
        columns = {name: [part[name] for part in parts] for name in parts[0]}
        return {
            name: pa.chunked_array(pieces) if isinstance(pieces[0], pa.Array) else np.concatenate(pieces)
            for name, pieces in columns.items()
        }

    return joined([calls for calls, _ in found]), joined([reasons for _, reasons in found])


def _calls_in_block(
    texts: dict[str, pa.Array], lines: NDArray[np.int64], header: HeaderInfo
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """For each tumour, its calls and the reasons to drop them."""
    alts, roles = Parts(texts["alt"], ","), header.roles
    if len(alts.all) > len(lines):
        texts = {name: column.take(alts.rows) for name, column in texts.items()}
    alleles = Alleles(texts["ref"], alts.all, KeyValues(texts["info"]), alts.places + 1, alts.counts[alts.rows])
    samples, annotation = samples_in(texts, roles, alleles), annotate(alleles, dict(header.transcript_fields))
    evidence = list(evidence_by_tumour(alleles, samples, roles))
    called = np.array([np.broadcast_to(~one.uncalled, len(alts.all)) for one in evidence])
    # A line that no tumour has still needs a row, to be counted as dropped.
    called[0] |= ~alts.any(called.any(0))[alts.rows] & (alleles.number == 1)

    found = []
    for tumour, own in enumerate(evidence):
        rows = np.flatnonzero(called[tumour])
        votes = np.zeros(len(alts.all))
        for normal in roles.normals[tumour] if roles.guessed else ():
            votes += tumour_votes(samples[roles.tumours[tumour]], samples[normal]) * ~own.inherited
        calls = {
            "line": lines[alts.rows[rows]],
            "tumour": np.full(len(rows), tumour),
            "alt": alts.all.take(rows),
            "severity": annotation.severity[rows],
            "protein": annotation.protein.take(rows),
            "tumour_votes": votes[rows],
        }
        reasons = drop_reasons(own | Evidence(population=annotation.population))
        found.append(
            (calls, {reason: np.broadcast_to(holds, len(alts.all))[rows] for reason, holds in reasons.items()})
        )
    return found
