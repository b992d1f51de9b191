"""One statement of a report, which names its own genes: "KRAS G12D", "loss of CDKN2A/B" or "EML4-ALK fusion"."""

import re
from collections import Counter
from functools import cache

from tfcancer.genome.genes import TERT_PROMOTER, symbol_of
from tfcancer.genome.panels import PANELS, panel_genes
from tfcancer.genome.transcripts import proteins
from tfcancer.readers.clinical.findings import (
    NEGATIVE,
    REMARKS,
    Finding,
    reason_to_leave_out,
    understand,
)
from tfcancer.readers.clinical.fusions import OTHER_NAMES, fusion_gene, fusion_genes
from tfcancer.readers.copy_number.calls import call_named

JOINT = re.compile(r"\s+(?:and|or|nor|&|\+)\s+", re.IGNORECASE)
WORD = re.compile(r"[A-Za-z][\w./-]*")
# A symbol and a change with nothing or a hyphen between them, as in BRAFV600E and FLT3-ITD.
RUN_TOGETHER = re.compile(r"(?=[-_./]|(?<=[A-Z\d])([A-Z]\d{2,}|vIII|ex\d|wt$|mut$|amp$))")
# Reports say of these that they are wild type, without naming a gene.
FAMILIES = re.compile(r"\b(IDH|RAS|BRCA|NTRK)\b(?![\d/-]\w)")
LINKS = re.compile(r"\b(of|in|for)\s*$", re.IGNORECASE)


def only_genes(item: str) -> bool:
    """Whether a statement names genes and says nothing of them."""
    genes, rest = genes_in(item)
    return bool(genes) and not rest


def findings_in(item: str, gene_before: str = "") -> list[Finding]:
    """What a statement says, or nothing if it is not understood.

    Args:
        item: such as "KRAS G12D", "CDKN2A/B loss" or "negative for ALK, ROS1".
        gene_before: the gene that a change without one belongs to.
    """
    genes, rest = genes_in(item)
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
    return _two_statements(item, gene_before)


def _two_statements(item: str, gene_before: str) -> list[Finding]:
    """The findings of an item like "EGFR L858R/T790M" or "KRAS G12D and amplification"."""
    worded = JOINT.split(item, maxsplit=1)
    parts = worded if len(worded) == 2 else re.split(r"(?<=\d[A-Z*])\s*[/+ ]\s*(?=[A-Z])", item, maxsplit=1)
    if len(parts) < 2 or not (first := findings_in(parts[0], gene_before)):
        return []
    gene = first[-1].gene
    second = findings_in(f"{gene} {parts[1]}" if len(worded) == 2 and call_named(parts[1]) else parts[1], gene)
    return first + second if second else []


def _is_one_statement(item: str) -> bool:
    """Whether an item's negative holds for all of it: its genes stand together, and nothing is set against it."""
    marked = WORD.sub(lambda word: "@" if _genes_of_word(word[0]) else word[0], item)
    together = not re.search(r"@(?!(\W|and|n?or)*@).*@", marked)
    return together and not re.search(r"\b(but|except|only|with)\b", item, re.IGNORECASE)


def _fusion_of(item: str) -> tuple[str, str] | None:
    """The two sides of an item that is a fusion's name. A slash alone, as in MDM2/CDK4, lists genes."""
    name = REMARKS.sub("", NEGATIVE.sub("", item)).strip()
    worded = re.search(r"(?i)fusion|rearrange|transloc", name)
    if symbol_of(name) or not re.search(r"[\w)] ?(--?|::?) ?\w" + r"|[/_]" * bool(worded), name):
        return None
    # FoundationOne names the gene first, as in "ALK EML4-ALK fusion".
    first, _, rest = name.partition(" ")
    if (pair := fusion_genes(rest, strict=True)) and all(pair) and fusion_gene(first) in pair:
        return pair
    return fusion_genes(name, strict=True)


def genes_in(item: str) -> tuple[list[str], str]:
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
    return list(dict.fromkeys(genes)), f"{LINKS.sub('', before)} {after.lstrip('-_.,:/ ')}".strip()


def _genes_of_word(word: str) -> tuple[list[str], str] | None:
    """The genes that a word starts with, and the rest of it. CDKN2A/B and IDH1/2 are two genes each."""
    if gene := typed_gene(word):
        return [gene], ""
    first, *others = word.split("/")
    listed = [typed_gene(first), *(typed_gene(first[:-1] + name if len(name) == 1 else name) for name in others)]
    if all(listed):
        return listed, ""
    for cut in reversed([mark.start() for mark in RUN_TOGETHER.finditer(word)]):
        if cut > 1 and (gene := typed_gene(word[:cut])):
            return [gene], word[cut:]
    return None


def typed_gene(word: str) -> str:
    """Many words and abbreviations, such as MSS, were once the symbol of a gene that has nothing to do with cancer."""
    if word in OTHER_NAMES:
        return fusion_gene(word)
    gene = symbol_of(word)
    return gene if gene == word or gene in cancer_genes() or re.search(r"[A-Za-z]{2}\d", word) else ""


@cache
def cancer_genes() -> Counter[str]:
    """How many of the packaged lists of cancer genes have each."""
    return Counter([*proteins(), *(gene for panel in PANELS for gene in panel_genes(panel))])
