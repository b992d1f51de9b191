"""One tumour's alterations as a person types them: "KRAS G12D, CDKN2A loss, EML4::ALK"."""

import difflib
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.genome.genes import genes as gene_table
from tfcancer.genome.genes import symbol_of
from tfcancer.readers.clinical.codons import place
from tfcancer.readers.clinical.findings import (
    DASHES,
    LEFT_OUT,
    LONGEST_TEXT,
    NEGATIVE,
    NEGATIVE_RESULT,
    REMARKS,
    Finding,
    reason_to_leave_out,
)
from tfcancer.readers.clinical.protein_changes import add_findings
from tfcancer.readers.clinical.statements import JOINT, cancer_genes, findings_in, genes_in, only_genes, typed_gene
from tfcancer.readers.copy_number.calls import call_named
from tfcancer.readers.reading import Reading

SOURCE = Path("--alterations")
# A report lists a few dozen, and a hypermutated tumour's a few hundred.
MOST_CHARACTERS = 50_000
MOST_REFUSALS_SHOWN, LONGEST_SHOWN = 5, 100
# One negative covers no more items than this.
LONGEST_LIST = 50
# One wrong letter in a symbol of four leaves 0.75.
LEAST_LIKENESS = 0.7
# A semicolon outside brackets, a line break, a full stop, or a comma before a heading.
CLAUSE_END = re.compile(r";(?![^()]{0,200}\))|[\n\r]|(?<=\w\w)\.(?: (?=[A-Z])|\s*$)|,(?= ?[A-Za-z][a-z ]{5,40}:(?!:))")
# Not within brackets, nor within a number such as 1,295,228.
COMMA = re.compile(r",(?![^()]{0,200}\))(?!\d{3}\b)")
# Shorthand, and how it is spelled out before the text is parted.
SPELLED_OUT = {
    re.compile(r"\( ?- ?\)|(?<=\w) ?-(?:ve\b| *(?=[,;]|$))", re.MULTILINE): " negative",
    re.compile(r"\bg(?=BRCA|ATM\b|PALB2)"): "germline ",
    # A change's second spelling belongs to it, whatever stands between them.
    re.compile(r"(\bc\.[^\s,;]{1,60}) ?[,;] ?(?=p\.)|(\bp\.[^\s,;]{1,60}) ?[,;] ?(?=c\.)"): r"\1\2 ",
}
HEADING = re.compile(r"\s*([A-Za-z][A-Za-z /]{1,40}):(?!:)(.+)")
# Headings that say nothing of any one item. That each is a mutation goes without saying.
PLAIN_HEADING = re.compile(
    r"((somatic|pathogenic|genomic|other|short|small|sequence|copy number) )*"
    r"(alterations?|changes|findings?|results?|mutations?|variants?|vus|snvs?|indels|cn[av]s?|copy number)",
    re.IGNORECASE,
)
EXON = re.compile(r"exon \d+", re.IGNORECASE)
ALIAS = re.compile(r"\b([\w-]{1,20}) ?\(([\w-]{1,20})\)")
BULLET = re.compile(r"^\s*([-*\u2022]|\d{1,3}[.)]|and)\s+")
CALL_OF = re.compile(r"(\w+ ){0,2}(amplification|gain|loss|deletion)(s|es)? (of|in) ", re.IGNORECASE)
CALL_NAMES = {2: "amplification", 1: "gain", -1: "loss of one copy", -2: "deep deletion"}
CONSEQUENCE_NAMES = {"unknown": "", "inframe": "in-frame ", "noncoding": "non-coding "}
KNOWN_WORDS = "amplification gain loss deletion fusion rearrangement mutated mutation promoter skipping frameshift exon"


class Item(NamedTuple):
    """One statement of a list. It has no findings if it is not understood."""

    text: str
    findings: list[Finding]
    heading: str


def read_alterations(text: str, sample: str) -> list[Reading]:
    """Read a typed list of one tumour's alterations.

    Args:
        text: items parted by commas, semicolons or line breaks.
        sample: the tumour's name.

    Returns:
        A reading for each of protein changes, gene calls and rearrangements that the list has. Their notes say how each
        item was understood. A kind that the list lacks counts as not looked for.

    Raises:
        UserError: an item is not understood, or none is an alteration.
    """
    if len(text) > MOST_CHARACTERS:
        raise UserError(f"--alterations has more than {MOST_CHARACTERS:,} characters. Give a table with --mutations.")
    items = list(_items(_spelled_out(text)))
    if refused := [item.text for item in items if not item.findings]:
        raise UserError(
            f"--alterations has {'; '.join(map(_refusal, refused[:MOST_REFUSALS_SHOWN]))}. Write each item as in "
            "'KRAS G12D, TP53 mutated, CDKN2A loss, ERBB2 amplification, EML4::ALK', and leave out any other result."
        )
    for one, other in pairwise(items):
        _require_own_words(one, other)
    findings = [finding for item in items for finding in item.findings]
    whole = Reading(SOURCE, "protein_changes", "typed list", samples=[sample])
    add_findings(whole, pd.Categorical([sample] * len(findings)), findings, np.arange(len(findings)))
    readings = {one.kind: one for one in (whole, *whole.companions) if len(one.table)}
    if not readings:
        raise UserError("--alterations names no somatic alteration. List what was found, such as 'KRAS G12D'.")
    first = next(iter(readings.values()))
    first.dropped, whole.notes, whole.companions = whole.dropped, [], []
    for item, found, _ in items:
        kind = "gene_calls" if found[0].call else "rearrangements" if found[0].partner is not None else whole.kind
        readings.get(kind, first).notes.append(f"{item!r} is {' and '.join(dict.fromkeys(map(_echo, found)))}")
    return list(readings.values())


def _spelled_out(text: str) -> str:
    # Chinese and Japanese keyboards give full-width letters and commas.
    text = normalize("NFKC", text).translate(DASHES)
    for pattern, words in SPELLED_OUT.items():
        text = pattern.sub(words, text)
    # A second name in brackets, as in "ERBB2 (HER2)", adds nothing.
    return ALIAS.sub(lambda pair: pair[1] if "" != symbol_of(pair[1]) == symbol_of(pair[2]) else pair[0], text)


def _require_own_words(first: Item, second: Item) -> None:
    """Refuse a gene alone if its neighbour's words may be meant for it too."""
    for bare, other, leads in ((second, first, True), (first, second, False)):
        if not only_genes(bare.text) or bare.findings[0].change is None:
            continue
        said = other.findings[0]
        if NEGATIVE.search(other.text) and leads == bool(NEGATIVE.match(other.text)):
            beside, words = NEGATIVE_RESULT, "wild type"
        elif leads and other.heading:
            beside, words = "a heading", other.heading.lower()
        # Neighbours are gained and lost together, as in "CCND1, FGF19 amplification".
        elif said.call and not leads and _chromosome(said.gene) == _chromosome(bare.findings[-1].gene):
            beside, words = repr(other.text[:LONGEST_SHOWN]), "amplification" if said.call > 0 else "loss"
        else:
            continue
        raise UserError(
            f"--alterations has {bare.text[:LONGEST_SHOWN]!r} beside {beside}, which may cover it too. Add `mutated` "
            f"or `{words}` to it."
        )


def _chromosome(gene: str) -> int:
    return int(gene_table().chromosome[gene_table().symbol == gene].iloc[0])


def _items(text: str) -> Iterator[Item]:
    for clause in CLAUSE_END.split(text):
        heading, clause = _under_heading(BULLET.sub("", clause))
        parts = [part for one in COMMA.split(clause) if (part := " ".join(BULLET.sub("", one).split()))]
        gene = ""
        for part in _whole_statements(parts):
            item = f"{part} {heading}".strip()
            findings = findings_in(item, gene) if len(item) <= LONGEST_TEXT else []
            gene = findings[-1].gene if findings and findings[-1].change else ""
            yield Item(item, findings, heading)


def _under_heading(clause: str) -> tuple[str, str]:
    """What a heading such as "Amplifications:" or "Germline:" says of each item after it, and those items."""
    found = HEADING.fullmatch(clause)
    if not found or genes_in(found[1])[0] or NEGATIVE.search(clause):
        return "", clause
    return "" if PLAIN_HEADING.fullmatch(found[1].strip()) else found[1].strip(), found[2]


def _whole_statements(parts: list[str]) -> list[str]:
    """Join again what commas have parted, as in "KRAS, NRAS and BRAF wild type" and "negative for EGFR, ALK"."""
    groups: list[list[str]] = []
    for number, part in enumerate(parts):
        if groups and _continues(groups[-1], parts[number : number + LONGEST_LIST]):
            groups[-1].append(part)
            continue
        group = [part]
        while _closes_a_list(part) and groups and only_genes(groups[-1][-1]):
            group = groups.pop() + group
        groups.append(group)
    return [", ".join(group) for group in groups]


def _continues(group: list[str], rest: list[str]) -> bool:
    """Whether the first of `rest` belongs to the statement before it."""
    opening, part = group[0], rest[0]
    # A verdict, a detail or a change may have a comma before it: "T790M, negative", "G12D, 34%" and "KRAS, G12D".
    if any(pattern.fullmatch(part) for pattern in LEFT_OUT) or not re.search(
        r"\w", EXON.sub("", REMARKS.sub("", part))
    ):
        return True
    if only_genes(group[-1]) and not genes_in(part)[0]:
        return True
    if NEGATIVE.match(opening):
        return not NEGATIVE.search(part) and (only_genes(part) or _opens_a_list(opening, rest))
    return only_genes(part) and bool(CALL_OF.match(opening))


def _closes_a_list(part: str) -> bool:
    """Whether the words after a gene cover the bare genes before it: a negative, a plural, or a call after "and"."""
    if NEGATIVE.search(part):
        return not NEGATIVE.match(part)
    genes, rest = genes_in(part)
    is_plural = rest.lower().endswith(("ions", "gains", "losses")) or (len(genes) > 1 and JOINT.search(part))
    return bool(is_plural and call_named(rest) and not CALL_OF.match(part))


def _opens_a_list(negative: str, rest: list[str]) -> bool:
    """Whether a negative may cover all that follows it. "No KRAS mutation" is complete, unless an "or" follows."""
    goes_on = any(re.search(r"\bn?or\b", item, re.IGNORECASE) for item in rest)
    return goes_on or not re.match(r"(no \S+ [a-z]+|wild.?type \S+|wt \S+)$", negative, re.IGNORECASE)


def _echo(finding: Finding) -> str:
    gene, change = finding.gene, finding.change
    if finding.left_out:
        return f"{finding.left_out}, and is left out"
    if finding.call:
        return f"{'an' if finding.call == 2 else 'a'} {CALL_NAMES[finding.call]} of {gene}"
    if not change:
        return f"a fusion of {gene} with {finding.partner}" if finding.partner else f"a rearrangement of {gene}"
    placed, usual = place(gene, change), ", its commonest site" * change.typical
    if change.promoter:
        return f"a mutation of the TERT promoter at chr5:{change.promoter:,} (GRCh37){usual}"
    kind = CONSEQUENCE_NAMES.get(placed.consequence, f"{placed.consequence} ")
    what = f"{'an' if kind.startswith('i') else 'a'} {kind}mutation of {gene}"
    if placed.misfit:
        return f"{what} that fits no transcript, and counts for its gene alone"
    if not placed.codon:
        return f"{what}, at no stated codon"
    return f"{what} at codon {placed.codon}{usual}{' of the main transcript' * (placed.codon != change.codon)}"


def _refusal(item: str) -> str:
    shown = repr(item[:LONGEST_SHOWN])
    if len(item) > LONGEST_SHOWN:
        return f"an item that starts with {shown}, which is not understood (part the items with semicolons)"
    if reason_to_leave_out(item) and genes_in(item)[0]:
        return f"{shown}, where it is not clear what was found and what was not (part the results with semicolons)"
    nearest = re.sub(r"[A-Za-z][A-Za-z\d]{3,}|[A-Z][A-Z\d]{2}", lambda word: _nearest_word(word[0]), item)
    if nearest == item or not findings_in(nearest):
        # Where the gene is known, the nearest thing that can be said of it is that it is mutated.
        genes = genes_in(nearest)[0]
        nearest = f"{genes[0]} mutated" if genes and re.search(r"[A-Za-z]\d{2,}", genes_in(nearest)[1]) else ""
    return f"{shown}, which is not understood" + (f" (did you mean {nearest!r}?)" if nearest else "")


def _nearest_word(word: str) -> str:
    is_change = re.fullmatch(r"([A-Za-z]|[A-Z][a-z]{2})\d+[A-Za-z]+", word)
    if is_change or typed_gene(word) or NEGATIVE.match(word) or word.lower() in KNOWN_WORDS.split():
        return word
    known = {name.upper(): name for name in (*KNOWN_WORDS.split(), *cancer_genes())}
    typed = word.upper()

    def likelihood(name: str) -> tuple[bool, float, int]:
        """Swapped letters are the commonest slip. Of symbols that are equally near, the better known is meant."""
        return sorted(name) == sorted(typed), difflib.SequenceMatcher(None, name, typed).ratio(), cancer_genes()[name]

    best = max(difflib.get_close_matches(typed, known, len(known), LEAST_LIKENESS), key=likelihood, default="")
    return known.get(best, word)
