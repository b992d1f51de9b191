"""Mutations in a table: any MAF, the tables of ICGC, ANNOVAR and VarScan, or just chromosome, position and alleles."""

import re
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.builds import declare_build
from tfcancer.readers.clinical.protein_changes import protein_changes_from
from tfcancer.readers.columns import BUILD, CHROMOSOME, OWNER, Layout, simplified
from tfcancer.readers.mutations.alleles import NAMED, one_allele_each
from tfcancer.readers.mutations.consequences import ANNOVAR_CONSEQUENCE, UNKNOWN, severity
from tfcancer.readers.mutations.contexts import flanks
from tfcancer.readers.mutations.evidence import drop_reasons, meaning_of, stated
from tfcancer.readers.mutations.proteins import short_changes
from tfcancer.readers.mutations.support import support_columns, supported
from tfcancer.readers.mutations.variants import spelled_as_maf, table_of
from tfcancer.readers.owners import settle_owner
from tfcancer.readers.reading import NO_CHROMOSOME, NOT_DATA, Reading, count_dropped, placed_rows, require_placed
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import Texts, distinct, is_missing, is_total, mapped, positions
from tfcancer.readers.vcf.embedded import embedded_columns, embedded_evidence

SEQUENCED = "#sequenced_samples:"
NO_POSITION = "no position"
MUTATIONS = Layout(
    "mutations",
    {
        "sample": OWNER,
        "chromosome": CHROMOSOME,
        "position": """start_position position pos chromosome_start start start_pos pos_start genomic_position
            genome_start chrom_start""",
        "ref": "reference_allele ref reference_genome_allele ref_allele reference reference_call genomic_wt_allele",
        "alt": """tumor_seq_allele2 tumour_seq_allele2 alt mutated_to_allele alt_allele variant_allele tumor_allele var
            mut alternative_call alternate_allele alternate alternative_allele genomic_mut_allele variant""",
        "other_alt": "tumor_seq_allele1 tumour_seq_allele1",
        "consequence": "variant_classification consequence consequences consequence_type one_consequence effect",
        "build": BUILD,
    },
    needs=("chromosome", "position", "ref", "alt|other_alt"),
    telltale=("ref", "alt", "other_alt", "consequence"),
)
# Columns that are read where a table has them, but do not show that it holds mutations.
DETAILS = Layout(
    "mutations",
    {
        "protein": """hgvsp_short protein_change hgvsp amino_acid_change aa_change aachange_refgene
            aachange_refgenewithver aachange_ensgene aachange_knowngene aa_mutation p_dot_notation""",
        "context": "context ref_context flanking_bps trinucleotide_context",
        "consequence": "mutation_type",
    },
    needs=(),
)
GENE = Layout("mutations", {"gene": "hugo_symbol gene_symbol symbol gene gene_refgene gene_refgenewithver"}, needs=())
SAMPLE_CELL = re.compile(r"([\d.]([/|][\d.])+|[\d.,]+):[\d.]")
BED = Layout("mutations", {"start": "start chrom_start", "end": "end stop chrom_end"}, needs=())
# AF is a population's beside one of these, as VEP and ANNOVAR write it. Elsewhere it may be the tumour's.
BESIDE_POPULATION_AF = {"afraf", "afafr"}


def read_maf(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read a table with a row for each mutation. Rows with a protein change but no position become a companion.

    Args:
        text: the table.
        columns: its columns, as `MUTATIONS` matches them.
    """
    is_icgc = "icgcmutationid" in map(simplified, text.header)
    reading = Reading(text.path, "mutations", "ICGC" if is_icgc else "MAF")
    text, embedded = embedded_columns(text)
    named = _named_fields(text.header)
    columns = _all_columns(text, columns, embedded) | {NAMED + name: place for name, place in named.items()}
    columns = settle_owner(text, columns)
    cells, source = one_allele_each(text.read(columns))

    chromosome, unplaced = placed_rows(text, cells, columns)
    if not (is_data := ~unplaced.get(NOT_DATA, np.zeros(len(chromosome), bool))).all():
        cells, chromosome = {name: column.filter(is_data) for name, column in cells.items()}, chromosome[is_data]
        unplaced, source = {reason: holds[is_data] for reason, holds in unplaced.items()}, source[is_data]
    position = cells["position"] if not unplaced else pc.if_else(chromosome > 0, cells["position"], "")
    position = positions(position, text.path, "a position", optional=True)
    sample = _samples(reading, text, cells, columns, position > 0)

    ref, alt = distinct(cells["ref"]), _variant_allele(cells)
    is_insertion = np.array([allele == "-" for allele in ref[0]], bool)[ref[1]]
    if is_icgc:
        # ICGC puts an insertion at the base after it, and a MAF at the base before.
        position = position - is_insertion
    elif _counts_from_zero(text, columns):
        reading.notes.append("its substitutions end one past their start, so starts are counted from 0, as in a BED")
        position = position + (~is_insertion & (position > 0))
    table, unusable = spelled_as_maf(position, ref, distinct(alt))
    table |= {
        "sample": sample,
        "chromosome": chromosome,
        "grch38": declare_build(reading, text.comments, cells.get("build")),
    }
    fields = {name: cells[NAMED + name] for name in named}
    table |= _annotations(cells, fields)
    evidence = stated(fields) | supported(cells, {key: text.header[place] for key, place in columns.items()}, alt)
    if embedded:
        evidence |= embedded_evidence(text, cells | {"alt": alt}, sample[1])
    against = drop_reasons(evidence)

    if (unknown := (position == 0) & ((chromosome > 0) | unplaced.get(NO_CHROMOSOME, False))).any():
        wanted = unknown & ~reduce(np.logical_or, against.values())
        # Few tables have such rows, so their genes are read only now.
        again = text.read(columns | GENE.match(text.header))
        said = {name: column.take(source) for name, column in again.items() if name in ("gene", "consequence")}
        moved = _add_protein_changes(reading, said, table, wanted, unknown.all())
        unplaced = {NOT_DATA: moved} | {reason: holds for reason, holds in unplaced.items() if reason != NOT_DATA}
    if not reading.companions:
        require_placed(text.path, cells["chromosome"], chromosome, unplaced)
    kept = count_dropped([reading], unplaced | {NO_POSITION: unknown} | unusable | against, len(position))
    reading.table = table_of(table, slice(None) if kept.all() else np.flatnonzero(kept))
    return reading


def _all_columns(text: TextTable, required: dict[str, int], embedded: dict[str, int]) -> dict[str, int]:
    """The place of each column to read, given those of `MUTATIONS` and the `embedded_columns`."""
    names = list(map(simplified, text.header))
    columns = support_columns(text.header) | DETAILS.match(text.header) | required | embedded
    # A column TUMOR that was cut from a VCF has the tumour's reads, and not its name.
    place = columns.get("sample")
    if place is not None and any(SAMPLE_CELL.match("".join(row[place : place + 1])) for row in text.top_rows()):
        del columns["sample"]
    # Further along, a column ID names variants, as in a VCF.
    if names[0] == "id":
        columns.setdefault("sample", 0)
    # ANNOVAR's Ref and Alt go with its Start, and not with the POS of the VCF's line further along.
    if "start" in names and names.index("start") < columns["ref"] < columns["position"]:
        columns["position"] = names.index("start")
    return columns


def _named_fields(header: list[str]) -> dict[str, int]:
    """The places of the columns that could as well be keys of a VCF's INFO."""
    named = {name: place for place, name in enumerate(header) if meaning_of(name) or _is_consequence(name)}
    names = list(map(simplified, header))
    if "af" in names and BESIDE_POPULATION_AF.intersection(names):
        named["population_AF"] = names.index("af")
    return named


def _counts_from_zero(text: TextTable, columns: Mapping[str, int]) -> bool:
    """Whether the first rows' substitutions each end one past their start, under a BED's headers."""
    bed = BED.match(text.header)
    if bed.get("start") != columns["position"] or "end" not in bed or "alt" not in columns:
        return False
    places = (bed["start"], bed["end"], columns["ref"], columns["alt"])
    rows = [[row[place] for place in places] for row in text.top_rows() if len(row) > max(places)]
    lengths = {
        int(end) - int(start)
        for start, end, ref, alt in rows
        if start.isdecimal() and end.isdecimal() and {ref, alt} <= set("ACGT")
    }
    return lengths == {1}


def _is_consequence(name: str) -> bool:
    return bool(ANNOVAR_CONSEQUENCE.fullmatch(name))


def _samples(
    reading: Reading, text: TextTable, cells: Mapping[str, Any], columns: Mapping[str, int], placed: NDArray[np.bool_]
) -> Texts:
    """Each row's sample, and the reading's `samples`. One whose rows are all dropped was still sequenced."""
    column, named = cells.get("sample"), placed
    if column is not None and not placed.all():
        named = mapped(column, lambda name: name and not is_total(name), bool)
        if columns["sample"] == 0:
            # A line of prose below the table has its first cell alone.
            named &= np.any([mapped(other, bool, bool) for name, other in cells.items() if name != "sample"], axis=0)
        named |= placed
        column = column.filter(named)
    codes = reading.sample_column(column, int(named.sum())).codes
    if len(codes) < len(placed):
        codes, given = np.full(len(placed), 0 if column is None else -1), codes
        codes[named] = given
    listed = [name for line in text.comments if line.startswith(SEQUENCED) for name in line[len(SEQUENCED) :].split()]
    reading.samples = list(dict.fromkeys([*(reading.samples if named.any() or not listed else []), *listed]))
    reading.lists_assayed = bool(listed)
    return reading.samples, codes


def _variant_allele(cells: Mapping[str, Any]) -> pa.ChunkedArray:
    """Of a MAF's two tumour alleles, the one that differs from the reference. As in cBioPortal, bases go before -."""
    if "alt" not in cells or "other_alt" not in cells:
        return cells["alt" if "alt" in cells else "other_alt"]

    def rank(column: Any) -> NDArray[np.int8]:
        kinds = mapped(column, lambda allele: 1 if set(allele) == {"-"} else 2 * (not is_missing(allele)), np.int8)
        return np.asarray(kinds * np.asarray(pc.not_equal(column, cells["ref"])))

    return pc.if_else(rank(cells["other_alt"]) > rank(cells["alt"]), cells["other_alt"], cells["alt"])


def _annotations(cells: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    rows = len(cells["ref"])
    found: dict[str, Any] = {"severity": np.full(rows, UNKNOWN, np.int8), "protein": ([""], np.zeros(rows, np.int8))}
    stated_by = [fields[name] for name in filter(_is_consequence, fields)]
    for column in stated_by + ([cells["consequence"]] if "consequence" in cells else []):
        found["severity"] = np.minimum(found["severity"], mapped(column, severity, np.int8))
    if "protein" in cells:
        found["protein"] = short_changes(cells["protein"])
    if "context" in cells:
        found["flanks"] = mapped(cells["context"], flanks, np.int8)
    return found


def _add_protein_changes(
    reading: Reading, said: Mapping[str, Any], table: Mapping[str, Any], wanted: NDArray[np.bool_], genes_suffice: bool
) -> NDArray[np.bool_]:
    """Make a companion of the wanted rows that have a protein change, and say which those are.

    Args:
        reading: that of the rows with a position.
        said: each row's `gene` and `consequence`, as far as the table has them.
        table: each row's `sample` and `protein`.
        wanted: the rows without a position that nothing speaks against.
        genes_suffice: take those without a protein change too.
    """
    (changes, change), (samples, sample) = table["protein"], table["sample"]
    moved = wanted & (sample >= 0) & (np.array(list(map(bool, changes)), bool)[change] | genes_suffice)
    if "gene" not in said or not moved.any():
        return np.zeros_like(wanted)
    found = {name: column.filter(moved) for name, column in said.items()}
    found |= {"change": pa.array(changes).take(change[moved]), "sample": pa.array(samples).take(sample[moved])}
    companion = protein_changes_from(reading.path, found)
    reading.companions, companion.companions = [companion, *companion.companions], []
    for other in reading.companions:
        other.named_after_file = reading.named_after_file
    return moved
