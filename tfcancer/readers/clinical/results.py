"""What one row of a laboratory's table of results says, from whichever of its columns are filled."""

import re
from pathlib import Path
from typing import NoReturn

from tfcancer.cohort.tables import CONSEQUENCES
from tfcancer.errors import UserError
from tfcancer.genome.genes import TERT_PROMOTER
from tfcancer.readers.clinical.findings import (
    LONGEST_TEXT,
    NEGATIVE_RESULT,
    REARRANGED,
    Finding,
    reason_to_leave_out,
    understand,
)
from tfcancer.readers.clinical.hgvs import Change, parse_change
from tfcancer.readers.clinical.rows import symbol_in
from tfcancer.readers.clinical.statements import findings_in, genes_in
from tfcancer.readers.columns import simplified
from tfcancer.readers.copy_number.gene_tables import STAINED, is_stain
from tfcancer.readers.mutations.consequences import CODES, severity
from tfcancer.readers.reading import UNKNOWN_GENE
from tfcancer.readers.values import MISSING, is_missing

FLAGS = dict.fromkeys(("1", "yes", "y", "true"), "mutated") | dict.fromkeys(("0", "n"), "none")
OTHER_RESULTS = re.compile("cn[av]|copy|express|methyl", re.IGNORECASE)
# The word that makes a cell of each such column a whole statement.
OTHER_COLUMNS = {"fusion": "fusion", "cna": "", "copies": "copies"}


def findings_of(path: Path, row: dict[str, str]) -> list[Finding]:
    """Understand one row.

    Args:
        path: its file.
        row: its trimmed cells, under the keys of `protein_changes.HEADERS`.

    Raises:
        UserError: the row may say something other than that its gene is altered.
    """
    if not _gene_of(row):
        return _as_statement(row) or [Finding("", left_out=UNKNOWN_GENE)]
    found = [_finding(path, one) for one in _one_change_each(row)]
    return [
        Finding(one.gene, left_out=NEGATIVE_RESULT) if one.change and row.get("undetected") else one for one in found
    ]


def _is_promoter(row: dict[str, str]) -> bool:
    return simplified(row["gene"]) == simplified(TERT_PROMOTER)


def _gene_of(row: dict[str, str]) -> str:
    return "TERT" if _is_promoter(row) else symbol_in(row["gene"])


def _as_statement(row: dict[str, str]) -> list[Finding]:
    """The findings of a row whose gene is no plain symbol, such as "CDKN2A/B" with "loss", or "KRAS G12D" alone."""
    said = [row[name] for name in ("change", "alteration", "type") if not is_missing(row.get(name, ""))]
    statement = " ".join([row["gene"], *said[:1]])
    found = findings_in(statement) if len(statement) <= LONGEST_TEXT and genes_in(row["gene"])[0] else []
    # A transcript that reads through two genes is named like their fusion.
    if any(one.partner for one in found) and not REARRANGED.search(statement):
        return []
    reason = _verdict(_with_flags_in_words(row))
    return [Finding(one.gene, left_out=reason) if reason else one for one in found]


def _with_flags_in_words(row: dict[str, str]) -> dict[str, str]:
    flagged = row.keys() & {"alteration", "count", "result"}
    return row | {name: FLAGS.get(row[name].lower(), row[name]) for name in flagged}


def _one_change_each(row: dict[str, str]) -> list[dict[str, str]]:
    """A cell may list several changes of its gene, as in "R175H; R248Q"."""
    name = "change" if row.get("change") else "alteration"
    parts = re.split(r"\s*[,;/]\s*", row.get(name, "")[:LONGEST_TEXT])
    if len(parts) > 1 and all((change := parse_change("", part)) and change.residues for part in parts):
        return [row | {name: part, "consequence": "", "type": ""} for part in parts]
    return [row]


def _finding(path: Path, row: dict[str, str]) -> Finding:
    gene, promoter, row = _gene_of(row), _is_promoter(row), _with_flags_in_words(row)
    if reason := _verdict(row):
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
    if (not names and consequence == "unknown") or (found and found.partner == ""):
        found = _other_result(path, gene, row) or found
    if not found or found.change == Change():
        found = _by_kind(path, gene, row, consequence, [row[name] for name in names] * (not found))
    if found.change and consequence != "unknown" and not found.change.promoter:
        return found._replace(change=found.change._replace(consequence=consequence))
    return found


def _verdict(row: dict[str, str]) -> str:
    """Why a row's other columns rule it out, or an empty text."""
    if row.get("drop_reason"):
        return row["drop_reason"]
    if is_stain(row.get("method", "")):
        return STAINED
    if is_missing(row.get("count", "mutated")):
        return NEGATIVE_RESULT
    status = "" if is_missing(row.get("status", "")) else row["status"]
    return reason_to_leave_out(" ".join([status, row.get("result", ""), row.get("count", "")]))


def _other_result(path: Path, gene: str, row: dict[str, str]) -> Finding | None:
    """What the columns for fusions and copy number say of a row that has no mutation."""
    given = [(row[name], word) for name, word in OTHER_COLUMNS.items() if not is_missing(row.get(name, ""))]
    found = [understand(gene, f"{cell} {word}") or _refuse(path, row, cell) for cell, word in given]
    return min(found, key=lambda one: bool(one.left_out), default=None)


def _by_kind(path: Path, gene: str, row: dict[str, str], consequence: str, unread: list[str]) -> Finding:
    """A row that spells out no change counts for its gene, if anything says that the gene is mutated."""
    alone = Finding(gene, Change(), unread=bool(unread))
    if consequence != "unknown":
        return alone
    if unread and (row.get("alteration") in unread or not re.search(r"\d|del|ins|dup|fs", unread[0])):
        # The type may say what a cell such as "exons 3-5" belongs to.
        typed = understand(gene, row.get("type", ""))
        return typed if typed and not typed.change else _refuse(path, row, unread[0])
    # Among protein changes, DEL is a MAF's word for a small deletion.
    small = "change" in row and row.get("type") == "DEL"
    for name in ("consequence", "type", "result", "count"):
        if row.get(name) and not small and (found := understand(gene, row[name])):
            return found._replace(unread=bool(unread and found.change == Change()))
        if OTHER_RESULTS.search(row.get(name, "")):
            _refuse(path, row, row[name])
    for name in ("result", "count"):
        if not unread and not is_missing(row.get(name, "")):
            _refuse(path, row, row[name])
    if row.get("alteration") == "" and not row.keys() & {"change", "cdna", "count"}:
        return Finding(gene, left_out="no result")
    return alone


def _refuse(path: Path, row: dict[str, str], cell: str) -> NoReturn:
    raise UserError(
        f"{path} has {cell[:40]!r} for {row['gene']}, which is not understood. Write a change such as G12D, or "
        "`mutated`, `amplification`, `deletion`, `fusion` or `wild type`; or remove that row."
    )
