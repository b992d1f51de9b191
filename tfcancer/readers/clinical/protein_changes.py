"""Mutations without coordinates: a table of genes and their protein changes, or of mutated genes alone."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfcancer.cohort.tables import PROTEIN_CHANGE_COLUMNS
from tfcancer.errors import UserError
from tfcancer.readers.clinical.codons import Placed, place
from tfcancer.readers.clinical.findings import NEGATIVE, Finding
from tfcancer.readers.clinical.results import findings_of
from tfcancer.readers.clinical.rows import filled_rows, owners_of
from tfcancer.readers.columns import OWNER, SAMPLE, Layout
from tfcancer.readers.copy_number.calls import call_named
from tfcancer.readers.copy_number.gene_calls import read_gene_calls
from tfcancer.readers.copy_number.gene_tables import EVIDENCE, GENE, GENE_CALLS, lists_gene_calls
from tfcancer.readers.mutations.evidence import drop_reasons, meaning_of, stated
from tfcancer.readers.mutations.variants import REPEATED
from tfcancer.readers.owners import settle_owner
from tfcancer.readers.reading import UNKNOWN_GENE, Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import distinct, lenient_numbers, mapped, shares

HEADERS = {
    "sample": f"{SAMPLE} {OWNER}",
    "gene": " ".join([*GENE.values(), "biomarker"]),
    "change": """hgvsp_short protein_change hgvsp hgvs_protein hgvs_protein_change amino_acid_change aa_change
        aa_mutation mutation_aa protein_effect protein_alteration protein_variant p_dot p_dot_notation p_change""",
    # In these a laboratory may also list amplifications, fusions and negative results.
    "alteration": "alteration alterations variant mutation genomic_alteration finding",
    "cdna": """hgvsc hgvs_coding cdna_change cds_change coding_change cds_mutation mutation_cds cds_effect c_dot cdna
        dna_change dna_alteration nucleotide_change coding""",
    "count": "mutations mutation_count n_mutations num_mutations mutated",
    "consequence": "variant_classification consequence mutation_type",
    "type": "alteration_type variant_type effect type",
    "status": "mutation_status somatic_status origin",
    "result": "result status call detected",
    "method": EVIDENCE["method"],
    # A table of all kinds of result may give the others columns of their own.
    "fusion": "fusion gene_fusion partner partner_gene fusion_partner",
    "cna": "cna cnv copy_number_alteration cna_type cnv_type",
    "copies": "copy_number copies",
}
PROTEIN_CHANGES = Layout("protein changes", HEADERS, needs=("gene", "change|alteration|cdna"))
MUTATION_COUNTS = Layout("mutated genes", HEADERS, needs=("gene", "sample", "count|consequence"))
# Any table of genes would match this, so it is tried only on a file that is said to hold mutations.
MUTATED_GENES = Layout("mutated genes", HEADERS, needs=("gene|alteration",))
# These headers mean as much only in a table that is known to list mutations.
DETAILS = Layout(
    "protein changes",
    {"change": "protein", "undetected": "vaf allele_fraction variant_allele_fraction variant_frequency cfdna"},
    needs=(),
)
MOST_EXAMPLES = 3


def read_protein_changes(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read a table with a row for each alteration of a gene. Its gene calls and fusions become companions.

    Args:
        text: the table.
        columns: its columns, as `PROTEIN_CHANGES` matches them.
    """
    if not columns.keys() & {"change", "alteration", "cdna", "count", "consequence", "type", "status", "result"}:
        _require_only_genes(text, columns)
    columns = settle_owner(text, columns)
    if columns.keys() & {"change", "alteration", "cdna"}:
        details = DETAILS.match(text.header)
        columns = {name: place for name, place in details.items() if name != "change" or "cdna" in columns} | columns
    if "gene" not in columns:
        # Each cell is then a whole statement, such as "KRAS G12D".
        columns = {("gene" if name == "alteration" else name): place for name, place in columns.items()}
    judged = {name: place for place, name in enumerate(text.header) if meaning_of(name)}
    cells = filled_rows(text, columns | {f"judged {name}": place for name, place in judged.items()})
    if judged:
        reasons = drop_reasons(stated({name: cells.pop(f"judged {name}") for name in judged}))
        held = [np.broadcast_to(rows, len(cells["gene"])) for rows in reasons.values()]
        cells["drop_reason"] = pa.array(np.select(held, list(reasons), ""), pa.string())
    if not columns.keys() & {"change", "cdna", "count"} and _only_copy_number(text, cells):
        return read_gene_calls(text, GENE_CALLS.match(text.header))
    if "undetected" in cells:
        cells["undetected"] = _undetected(cells["undetected"])
    if "count" in cells:
        cells["count"] = _counts_in_words(text.path, cells["count"])
    reading = protein_changes_from(text.path, cells)
    if reading.dropped[UNKNOWN_GENE] == len(cells["gene"]) > 0:
        raise UserError(f"{text.path} names no known gene (one is {cells['gene'][0].as_py()[:40]!r}). Give symbols.")
    return reading


def _undetected(fractions: Any) -> pa.Array:
    """Marks the allele fractions that are ND, or 0 beside others. A liquid biopsy lists earlier findings so."""
    values = shares(fractions)
    absent = mapped(fractions, NEGATIVE.fullmatch, bool) | ((values == 0) & (values > 0).any())
    return pa.array(np.where(absent, "yes", ""), pa.string())


def _counts_in_words(path: Path, column: Any) -> pa.Array:
    """A number of mutations as `mutated` or `none`. Any other text stays as it is."""
    counts = lenient_numbers(column)
    if (odd := ~np.isnan(counts) & ((counts < 0) | (counts != np.round(counts)))).any():
        raise UserError(f"{path} has {counts[odd][0]:g} as a gene's number of mutations. Give whole numbers from 0.")
    return pc.if_else(np.isnan(counts), column, pa.array(np.where(counts > 0, "mutated", "none"), pa.string()))


def _only_copy_number(text: TextTable, cells: Mapping[str, Any]) -> bool:
    """A column `alteration` may hold nothing but gene calls, whose own reader knows their scales."""
    as_calls = GENE_CALLS.match(text.header)
    if "alteration" not in cells or GENE_CALLS.lacks(as_calls) or not lists_gene_calls(text, as_calls):
        return False
    return all(
        call_named(cell) is not None or not re.search("[A-Za-z]{3}|[A-Z]\\d", cell)
        for cell in distinct(cells["alteration"])[0]
    )


def _require_only_genes(text: TextTable, columns: dict[str, int]) -> None:
    """Another column may say that a gene is amplified, or unchanged, and not mutated."""
    known = {*columns.values(), *(place for name, place in GENE_CALLS.match(text.header).items() if name in GENE)}
    if others := [
        name for place, name in enumerate(text.header) if name and place not in known and not meaning_of(name)
    ]:
        raise UserError(
            f"{text.path} has genes, but neither positions nor protein changes, and its column {others[0][:40]!r} is "
            "not understood. Name the column of changes Protein_Change, or keep only the mutated genes and samples."
        )


def protein_changes_from(path: Path, cells: Mapping[str, Any]) -> Reading:
    """Read mutations from columns of text, such as the rows of a MAF that have no position.

    Args:
        path: the file that they came from.
        cells: Arrow arrays of text under the keys of `HEADERS`. Only `gene` is needed. A row with a `drop_reason` is
            left out for that reason.
    """
    reading = Reading(path, "protein_changes", "protein changes")
    owners = owners_of(reading, cells)
    said = pa.table({name: column for name, column in cells.items() if name != "sample"}).to_pandas()
    codes = said.groupby(list(said), sort=False).ngroup().to_numpy()
    distinct_rows = said.drop_duplicates().to_dict("records")
    rows = [{name: normalize("NFKC", cell).strip() for name, cell in row.items()} for row in distinct_rows]
    each = [findings_of(path, row) for row in rows]
    sizes = np.array(list(map(len, each)), int)
    source = np.repeat(np.arange(len(codes)), sizes[codes])
    within = np.arange(len(source)) - np.searchsorted(source, source)
    places = (np.cumsum(sizes) - sizes)[codes[source]] + within
    add_findings(reading, owners[source], list(chain.from_iterable(each)), places)
    return reading


def add_findings(reading: Reading, owners: pd.Categorical, findings: Sequence[Finding], codes: Any) -> None:
    """Fill a reading of protein changes, and give it companions for any gene calls and rearrangements.

    Args:
        reading: an empty reading that has its samples.
        owners: each row's sample.
        findings: the distinct findings.
        codes: each row's place in `findings`.
    """
    placed = [place(one.gene, one.change) if one.change else Placed("", "unknown") for one in findings]
    parsed = pd.DataFrame(findings, columns=Finding._fields).drop(columns="change")
    parsed = parsed.join(pd.DataFrame(placed, columns=Placed._fields))
    parsed["mutated"] = np.array([one.change is not None for one in findings], bool)
    table = parsed.iloc[codes].reset_index(drop=True).assign(sample=owners)
    reading.dropped.update(table.left_out[table.left_out != ""].value_counts().to_dict())

    reading.table = table.loc[table.mutated, list(PROTEIN_CHANGE_COLUMNS)].reset_index(drop=True)
    reading.drop(reading.table.duplicated(), REPEATED)
    for kind, column, rows in (
        ("gene_calls", "call", table.call != 0),
        ("rearrangements", "partner", table.partner.notna()),
    ):
        if rows.any():
            events = table.loc[rows, ["sample", "gene", column]].reset_index(drop=True)
            reading.companions.append(
                Reading(reading.path, kind, reading.format, events, reading.samples, reading.named_after_file)
            )
    if misfits := int(table.misfit.sum()):
        # A cohort's notes go into every tumour's report, so they show no other tumour's mutations.
        named = (table.gene + " " + table.change)[table.misfit].unique()[: MOST_EXAMPLES * (len(reading.samples) == 1)]
        examples = f" ({', '.join(named)})" if len(named) else ""
        reading.notes.append(f"{misfits:,} fit no transcript, and count for their gene alone{examples}")
    if unread := int(table.unread.sum()):
        reading.notes.append(f"{unread:,} are spelled in no known way, and count for their gene alone")
