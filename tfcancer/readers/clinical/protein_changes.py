"""Mutations without coordinates: a table of genes and their protein changes, or of mutated genes alone."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tfcancer.cohort.tables import CONSEQUENCES, PROTEIN_CHANGE_COLUMNS
from tfcancer.errors import UserError
from tfcancer.genome.genes import TERT_PROMOTER
from tfcancer.readers.clinical.codons import Placed, place
from tfcancer.readers.clinical.findings import LONGEST_TEXT, Finding, reason_to_leave_out, understand
from tfcancer.readers.clinical.hgvs import Change, parse_change
from tfcancer.readers.clinical.rows import filled_rows, symbol_in
from tfcancer.readers.columns import PATIENT, SAMPLE, Layout, simplified
from tfcancer.readers.copy_number.calls import call_named
from tfcancer.readers.copy_number.gene_calls import read_gene_calls
from tfcancer.readers.copy_number.gene_tables import GENE, GENE_CALLS, lists_gene_calls
from tfcancer.readers.mutations.consequences import CODES, severity
from tfcancer.readers.mutations.evidence import meaning_of, objections, stated
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import MISSING, distinct

HEADERS = {
    "sample": f"{SAMPLE} {PATIENT}",
    "gene": " ".join(GENE.values()),
    "change": """hgvsp_short protein_change hgvsp hgvs_protein hgvs_protein_change amino_acid_change aa_change
        aa_mutation mutation_aa protein_effect protein_alteration protein_variant p_dot p_dot_notation p_change""",
    # In these a laboratory may also list amplifications, fusions and negative results.
    "alteration": "alteration alterations variant mutation genomic_alteration finding",
    "cdna": "hgvsc hgvs_coding cdna_change cds_change coding_change cds_mutation mutation_cds cds_effect c_dot cdna",
    "count": "mutations mutation_count n_mutations num_mutations mutated",
    "consequence": "variant_classification consequence mutation_type",
    "type": "alteration_type variant_type effect type",
    "status": "mutation_status somatic_status origin",
    "result": "result status call detected",
}
PROTEIN_CHANGES = Layout("protein changes", HEADERS, needs=("gene", "change|alteration|cdna"))
MUTATION_COUNTS = Layout("mutated genes", HEADERS, needs=("gene", "sample", "count|consequence"))
# Any table of genes would match this, so it is tried only on a file that is said to hold mutations.
MUTATED_GENES = Layout("mutated genes", HEADERS, needs=("gene",))
UNKNOWN_GENE = "not a known gene on 1 to 22 or X"
OTHER_RESULTS = re.compile("cn[av]|copy|express|methyl", re.IGNORECASE)
MOST_EXAMPLES = 3


def read_protein_changes(text: TextTable, columns: dict[str, int]) -> Reading:
    """Read a table with a row for each alteration of a gene. Its gene calls and fusions become companions.

    Args:
        text: the table.
        columns: its columns, as `PROTEIN_CHANGES` matches them.
    """
    if not columns.keys() & {"change", "alteration", "cdna", "count", "consequence", "type", "status", "result"}:
        _require_only_genes(text, columns)
    judged = {name: place for place, name in enumerate(text.header) if meaning_of(name)}
    cells = filled_rows(text, columns | {f"judged {name}": place for name, place in judged.items()})
    if judged:
        reasons = objections(stated({name: cells.pop(f"judged {name}") for name in judged}))
        held = [np.broadcast_to(rows, len(cells["gene"])) for rows in reasons.values()]
        cells["objection"] = pa.array(np.select(held, list(reasons), ""), pa.string())
    if not columns.keys() & {"change", "cdna", "count"} and _only_copy_number(text, cells):
        return read_gene_calls(text, GENE_CALLS.match(text.header))
    reading = protein_changes_from(text.path, cells)
    if reading.dropped[UNKNOWN_GENE] == len(cells["gene"]) > 0:
        raise UserError(f"{text.path} names no known gene (one is {cells['gene'][0].as_py()[:40]!r}). Give symbols.")
    return reading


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
        cells: Arrow arrays of text under the keys of `HEADERS`. Only `gene` is needed. A row with an `objection` is
            left out for that reason.
    """
    reading = Reading(path, "protein_changes", "protein changes")
    owners = reading.sample_column(cells.get("sample"), len(cells["gene"]))
    said = pa.table({name: column for name, column in cells.items() if name != "sample"}).to_pandas()
    codes = said.groupby(list(said), sort=False).ngroup().to_numpy()
    rows = [{name: cell.strip() for name, cell in row.items()} for row in said.drop_duplicates().to_dict("records")]
    each = [[_finding(path, one) for one in _one_change_each(row)] for row in rows]
    sizes = np.array(list(map(len, each)), int)
    source = np.repeat(np.arange(len(codes)), sizes[codes])
    within = np.arange(len(source)) - np.searchsorted(source, source)
    places = (np.cumsum(sizes) - sizes)[codes[source]] + within
    add_findings(reading, owners[source], list(chain.from_iterable(each)), places)
    return reading


def _one_change_each(row: dict[str, str]) -> list[dict[str, str]]:
    """A cell may list several changes of its gene, as in "R175H; R248Q"."""
    name = "change" if row.get("change") else "alteration"
    parts = re.split(r"\s*[,;/]\s*", row.get(name, "")[:LONGEST_TEXT])
    if len(parts) > 1 and all((change := parse_change("", part)) and change.residues for part in parts):
        return [row | {name: part, "consequence": "", "type": ""} for part in parts]
    return [row]


def _finding(path: Path, row: dict[str, str]) -> Finding:
    promoter = simplified(row["gene"]) == simplified(TERT_PROMOTER)
    if not (gene := "TERT" if promoter else symbol_in(row["gene"])):
        return Finding("", left_out=UNKNOWN_GENE)
    if row.get("alteration", "").lower() in ("0", "1", "yes", "true"):
        row = {name: cell for name, cell in row.items() if name != "alteration"} | {"count": row["alteration"]}
    if reason := _verdict(path, row):
        return Finding(gene, left_out=reason)
    kind = row.get("consequence") or row.get("type", "")
    consequence = kind if kind in CONSEQUENCES else CONSEQUENCES[CODES[severity(kind)]]
    names = [name for name in ("change", "alteration", "cdna") if row.get(name, "").lower() not in (*MISSING, "p.?")]
    names += [name for name in ("change", "alteration") if row.get(name, "").lower() == "none"]
    # cBioPortal keeps no upstream mutation but those of the TERT promoter.
    promoter |= gene == "TERT" and bool(re.search("5.?flank|upstream|promoter", kind, re.IGNORECASE))
    understood = (understand(gene, "promoter " * promoter + row[name]) or understand(gene, row[name]) for name in names)
    found = next(filter(None, understood), None)
    if not found and promoter:
        found = understand(gene, "promoter")
    if not found or found.change == Change():
        found = _by_kind(path, gene, row, consequence, [row[name] for name in names] * (not found))
    if found.change and consequence != "unknown" and not found.change.promoter:
        return found._replace(change=found.change._replace(consequence=consequence, bases=None))
    return found


def _verdict(path: Path, row: dict[str, str]) -> str:
    """Why a row's other columns rule it out, or an empty text."""
    if row.get("objection"):
        return row["objection"]
    count = row.get("count", "1").lower()
    if count in MISSING or re.fullmatch(r"0+([.,]0*)?", count):
        return "a negative result"
    if re.fullmatch(r"-?[\d.,]+", count) and not re.fullmatch(r"\d+([.,]0*)?", count):
        raise UserError(f"{path} has {count[:40]!r} as a gene's number of mutations. Give whole numbers from 0.")
    return reason_to_leave_out(" ".join(row.get(name, "") for name in ("status", "result", "count")))


def _by_kind(path: Path, gene: str, row: dict[str, str], consequence: str, unread: list[str]) -> Finding:
    """A row that spells out no change counts for its gene, if anything says that the gene is mutated."""
    alone = Finding(gene, Change(), unread=bool(unread))
    if consequence != "unknown":
        return alone
    # Among protein changes, DEL is a MAF's word for a small deletion.
    small = "change" in row and row.get("type") == "DEL"
    for name in ("consequence", "type", "result", "count"):
        if row.get(name) and not small and (found := understand(gene, row[name])):
            return found
        if OTHER_RESULTS.search(row.get(name, "")):
            raise _not_understood(path, row, row[name])
    if unread and (row.get("alteration") in unread or not re.search(r"\d|del|ins|dup|fs", unread[0])):
        raise _not_understood(path, row, unread[0])
    if not unread and row.get("result", "").lower() not in (*MISSING, "yes", "true", "1", "positive"):
        raise _not_understood(path, row, row["result"])
    if row.get("alteration") == "" and not row.keys() & {"change", "cdna", "count"}:
        return Finding(gene, left_out="no result")
    return alone


def _not_understood(path: Path, row: dict[str, str], cell: str) -> UserError:
    return UserError(
        f"{path} has {cell[:40]!r} for {row['gene']}, which is not understood. Write a change such as G12D, or "
        "`mutated`, `amplification`, `deletion`, `fusion` or `wild type`; or remove that row."
    )


def add_findings(reading: Reading, owners: pd.Categorical, findings: Sequence[Finding], codes: Any) -> None:
    """Fill a reading of protein changes, and give it companions for any gene calls and rearrangements.

    Args:
        reading: an empty reading that has its samples.
        owners: each row's sample.
        findings: the distinct findings.
        codes: each row's place in `findings`.
    """
    placed = [place(one.gene, one.change) if one.change else Placed("", "unknown") for one in findings]
    facts = pd.DataFrame(findings, columns=Finding._fields).drop(columns="change")
    facts = facts.join(pd.DataFrame(placed, columns=Placed._fields))
    facts["mutated"] = np.array([one.change is not None for one in findings], bool)
    table = facts.iloc[codes].reset_index(drop=True).assign(sample=owners)
    reading.dropped.update(table.left_out[table.left_out != ""].value_counts().to_dict())

    reading.table = table.loc[table.mutated, list(PROTEIN_CHANGE_COLUMNS)].reset_index(drop=True)
    reading.drop(reading.table.duplicated(), "repeats another row")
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
