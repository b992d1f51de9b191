"""One tumour's alterations as a person types them: "KRAS G12D, CDKN2A loss, EML4::ALK"."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.errors import UserError
from tfcancer.genome.genes import TERT_PROMOTER, symbol_of
from tfcancer.genome.panels import PANELS, panel_genes
from tfcancer.genome.transcripts import proteins
from tfcancer.readers.clinical.codons import place
from tfcancer.readers.clinical.findings import (
    DASHES,
    LEFT_OUT,
    LONGEST_TEXT,
    NEGATIVE,
    REMARKS,
    Finding,
    reason_to_leave_out,
    understand,
)
from tfcancer.readers.clinical.fusions import fusion_genes
from tfcancer.readers.clinical.protein_changes import add_findings
from tfcancer.readers.reading import Reading

SOURCE = Path("--alterations")
# A report lists a few dozen, and a hypermutated tumour's a few hundred.
MOST_CHARACTERS = 50_000
MOST_REFUSALS_SHOWN, LONGEST_SHOWN = 5, 100
# One wrong letter in a symbol of four leaves 0.75.
LEAST_LIKENESS = 0.7
CLAUSE_END = re.compile(r";(?![^()]{0,200}\))|[\n\r]|(?<=\w\w)\.(?: (?=[A-Z])|\s*$)")
# Not within brackets, nor within a number such as 1,295,228.
COMMA = re.compile(r",(?![^()]{0,200}\))(?!\d{3}\b)")
JOINT = re.compile(r"\s+(?:and|or|nor|&|\+)\s+", re.IGNORECASE)
MINUS = re.compile(r"\( ?- ?\)|(?<=\w) ?-(?:ve\b| *(?=[,;]|$))", re.MULTILINE)
BULLET = re.compile(r"^\s*([-*\u2022]|\d{1,3}[.)]|and)\s+")
WORD = re.compile(r"[A-Za-z][\w./-]*")
# A symbol and a change with nothing or a hyphen between them, as in BRAFV600E and FLT3-ITD.
RUN_TOGETHER = re.compile(r"(?=[-_./]|(?<=[A-Z\d])([A-Z]\d{2,}|vIII|ex\d|wt$|mut$|amp$))")
# Reports say of these that they are wild type, without naming a gene.
FAMILIES = re.compile(r"\b(IDH|RAS|BRCA|NTRK)\b(?![\d/-]\w)")
LINKS = re.compile(r"\b(of|in|for)\s*$", re.IGNORECASE)
CALL_NAMES = {2: "amplification", 1: "gain", -1: "loss of one copy", -2: "deep deletion"}
CONSEQUENCE_NAMES = {"unknown": "", "inframe": "in-frame ", "noncoding": "non-coding "}
KNOWN_WORDS = "amplification gain loss deletion fusion rearrangement mutated mutation promoter skipping frameshift exon"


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
    items = list(_items(MINUS.sub(" negative", text.translate(DASHES))))
    if refused := [item for item, findings in items if not findings]:
        raise UserError(
            f"--alterations has {'; '.join(map(_refusal, refused[:MOST_REFUSALS_SHOWN]))}. Write each item as in "
            "'KRAS G12D, TP53 mutated, CDKN2A loss, ERBB2 amplification, EML4::ALK', and leave out any other result."
        )
    for (one, _), (other, _) in pairwise(items):
        after_negative = NEGATIVE.match(one) and _only_genes(other)
        if after_negative or (_only_genes(one) and NEGATIVE.search(other) and not NEGATIVE.match(other)):
            bare = other if after_negative else one
            raise UserError(
                f"--alterations has {bare[:LONGEST_SHOWN]!r} beside a negative result, which may cover it too. Add "
                "`mutated` or `wild type` to it."
            )
    findings = [finding for _, found in items for finding in found]
    whole = Reading(SOURCE, "protein_changes", "typed list", samples=[sample])
    add_findings(whole, pd.Categorical([sample] * len(findings)), findings, np.arange(len(findings)))
    readings = {one.kind: one for one in (whole, *whole.companions) if len(one.table)}
    if not readings:
        raise UserError("--alterations names no somatic alteration. List what was found, such as 'KRAS G12D'.")
    first = next(iter(readings.values()))
    first.dropped, whole.notes, whole.companions = whole.dropped, [], []
    for item, found in items:
        kind = "gene_calls" if found[0].call else "rearrangements" if found[0].partner is not None else whole.kind
        readings.get(kind, first).notes.append(f"{item!r} is {' and '.join(dict.fromkeys(map(_echo, found)))}")
    return list(readings.values())


def _items(text: str) -> Iterator[tuple[str, list[Finding]]]:
    """Each item with its findings, which are none if it is not understood."""
    for clause in CLAUSE_END.split(text):
        items = [item for part in COMMA.split(clause) if (item := " ".join(BULLET.sub("", part).split()))]
        gene = ""
        for item in _with_negatives_whole(items):
            findings = _findings(item, gene) if len(item) <= LONGEST_TEXT else []
            gene = findings[-1].gene if findings and findings[-1].change else ""
            yield item, findings


def _with_negatives_whole(items: list[str]) -> list[str]:
    """Join what one negative covers, as in "KRAS, NRAS and BRAF wild type" and "negative for EGFR, ALK"."""
    groups: list[list[str]] = []
    for number, item in enumerate(items):
        # A verdict or a change may have a comma before it, as in "T790M, negative" and "KRAS, G12D".
        only_verdict = any(pattern.fullmatch(item) for pattern in LEFT_OUT)
        only_change = groups and _only_genes(groups[-1][-1]) and not _genes_in(item)[0]
        follows_negative = groups and NEGATIVE.match(groups[-1][0]) and not NEGATIVE.search(item)
        covered = follows_negative and (_only_genes(item) or _opens_a_list(groups[-1][0], items[number:]))
        if groups and (only_verdict or only_change or covered):
            groups[-1].append(item)
            continue
        group = [item]
        while NEGATIVE.search(item) and not NEGATIVE.match(item) and groups and _only_genes(groups[-1][-1]):
            group += reversed(groups.pop())
        groups.append(group[::-1])
    return [", ".join(group) for group in groups]


def _opens_a_list(negative: str, rest: list[str]) -> bool:
    """Whether a negative may cover all that follows it. "No KRAS mutation" is complete, unless an "or" follows."""
    goes_on = any(re.search(r"\bn?or\b", item, re.IGNORECASE) for item in rest)
    return goes_on or not re.match(r"(no \S+ [a-z]+|wild.?type \S+|wt \S+)$", negative, re.IGNORECASE)


def _only_genes(item: str) -> bool:
    genes, rest = _genes_in(item)
    return bool(genes) and not rest


def _findings(item: str, gene_before: str) -> list[Finding]:
    genes, rest = _genes_in(item)
    if reason := reason_to_leave_out(item):
        if not genes and (family := FAMILIES.search(item)) and not re.search(r"\d", item):
            return [Finding(family[0], left_out=reason)]
        genes = genes or [gene_before] * bool(gene_before and re.search(r"\d", rest))
        # A change beside several genes may belong to one that is altered, as in "KRAS G12D EGFR wt".
        plain = _fusion_of(item) or (understand(genes[0], rest) if len(genes) == 1 else not re.search(r"\d", rest))
        return [Finding(gene, left_out=reason) for gene in genes] if plain and _is_one_statement(item) else []
    if (pair := _fusion_of(item)) and (all(pair) or len(genes) < 2):
        return [Finding(pair[0] or pair[1], partner=pair[1] if pair[0] else "")]
    found = [understand(gene, rest) for gene in genes or [gene_before] * bool(gene_before)]
    # Genes may share a word such as "amplification", but not a codon. A change alone belongs to the gene before it.
    coded = [bool(one and one.change and (one.change.codon or one.change.promoter)) for one in found]
    if found and all(found) and (all(coded) if not genes else len(genes) == 1 or not any(coded)):
        return [one for one in found if one]
    parts = JOINT.split(item, maxsplit=1)
    if len(parts) == 1:
        parts = re.split(r"(?<=\d[A-Z*])\s*[/+ ]\s*(?=[A-Z])", item, maxsplit=1)
    if (
        len(parts) == 2
        and (first := _findings(parts[0], gene_before))
        and (more := _findings(parts[1], first[-1].gene))
    ):
        return first + more
    return []


def _is_one_statement(item: str) -> bool:
    """Whether an item's negative holds for all of it: its genes stand together, and nothing is set against it."""
    marked = WORD.sub(lambda word: "@" if _genes_of_word(word[0]) else word[0], item)
    together = not re.search(r"@(?!(\W|and|n?or)*@).*@", marked)
    return together and not re.search(r"\b(but|except|only|with)\b", item, re.IGNORECASE)


def _fusion_of(item: str) -> tuple[str, str] | None:
    """The two sides of an item that is a fusion's name. A slash alone, as in MDM2/CDK4, lists genes."""
    name = REMARKS.sub("", NEGATIVE.sub("", item)).strip()
    worded = re.search(r"(?i)fusion|rearrange|transloc", name)
    if symbol_of(name) or not re.search(r"::|\w ?--? ?\w" + r"|[/:_]" * bool(worded), name):
        return None
    return fusion_genes(name, strict=True)


def _genes_in(item: str) -> tuple[list[str], str]:
    """The genes that an item is about, which stand together, and the rest of its words."""
    item = re.sub(TERT_PROMOTER + "|pTERT|TERTp\\b", "TERT promoter", item, flags=re.IGNORECASE)
    genes: list[str] = []
    before, after = item, ""
    for word in WORD.finditer(item):
        if genes and not re.fullmatch(r"([\s,/&+]|and|n?or)*", item[len(item) - len(after) : word.start()]):
            break
        if found := _genes_of_word(word[0]):
            before = before if genes else item[: word.start()]
            genes, after = genes + found[0], found[1] + item[word.end() :]
        elif genes and word[0].lower() not in ("and", "or", "nor"):
            break
    if before.endswith("(") and after.startswith(")"):
        before, after = before[:-1], after[1:]
    return genes, f"{LINKS.sub('', before)} {after.lstrip('-_.,:/ ')}".strip()


def _genes_of_word(word: str) -> tuple[list[str], str] | None:
    """The genes that a word starts with, and the rest of it. CDKN2A/B and IDH1/2 are two genes each."""
    if gene := _typed_gene(word):
        return [gene], ""
    first, *others = word.split("/")
    listed = [_typed_gene(first), *(_typed_gene(first[:-1] + name if len(name) == 1 else name) for name in others)]
    if all(listed):
        return listed, ""
    for cut in reversed([mark.start() for mark in RUN_TOGETHER.finditer(word)]):
        if cut > 1 and (gene := _typed_gene(word[:cut])):
            return [gene], word[cut:]
    return None


def _typed_gene(word: str) -> str:
    """Many words and abbreviations, such as MSS, were once the symbol of a gene that has nothing to do with cancer."""
    gene = symbol_of(word)
    return gene if gene == word or gene in _cancer_genes() or re.search(r"[A-Za-z]{2}\d", word) else ""


@cache
def _cancer_genes() -> Counter[str]:
    """How many of the packaged lists of cancer genes have each."""
    return Counter([*proteins(), *(gene for panel in PANELS for gene in panel_genes(panel))])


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
    if reason_to_leave_out(item) and _genes_in(item)[0]:
        return f"{shown}, where it is not clear what was found and what was not (part the results with semicolons)"
    nearest = re.sub(r"[A-Za-z][A-Za-z\d]{3,}|[A-Z][A-Z\d]{2}", lambda word: _nearest_word(word[0]), item)
    if nearest == item or not _findings(nearest, ""):
        # Where the gene is known, the nearest thing that can be said of it is that it is mutated.
        genes = _genes_in(nearest)[0]
        nearest = f"{genes[0]} mutated" if genes and re.search(r"[A-Za-z]\d{2,}", _genes_in(nearest)[1]) else ""
    return f"{shown}, which is not understood" + (f" (did you mean {nearest!r}?)" if nearest else "")


def _nearest_word(word: str) -> str:
    is_change = re.fullmatch(r"([A-Za-z]|[A-Z][a-z]{2})\d+[A-Za-z]+", word)
    if is_change or _typed_gene(word) or word.lower() in KNOWN_WORDS.split():
        return word
    known = {name.upper(): name for name in (*KNOWN_WORDS.split(), *_cancer_genes())}
    typed = word.upper()

    def likelihood(name: str) -> tuple[bool, float, int]:
        """Swapped letters are the commonest slip. Of symbols that are equally near, the better known is meant."""
        return sorted(name) == sorted(typed), difflib.SequenceMatcher(None, name, typed).ratio(), _cancer_genes()[name]

    best = max(difflib.get_close_matches(typed, known, len(known), LEAST_LIKENESS), key=likelihood, default="")
    return known.get(best, word)
