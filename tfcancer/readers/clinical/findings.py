"""What a laboratory says of one gene: a mutation, a copy number, a rearrangement, or that it found nothing."""

import re
from typing import NamedTuple

import numpy as np

from tfcancer.readers.clinical.fusions import WORDS, fusion_genes
from tfcancer.readers.clinical.hgvs import Change, parse_change
from tfcancer.readers.copy_number.calls import Scale, call_named, calls_of

NEGATIVE = re.compile(
    r"\b(wild[ _-]?type|wt|neg(ative)?( for)?|(not|non?)[ _-]?(detected|found|identified|seen|present)|un(detect|mutat"
    r"|amplifi|alter)ed|not|non?(?!.?(frameshift|synonymous|stop))|none|nil|never|without|absent|absence of|lacks?"
    r"|intact|retained|normal|nd|false)\b",
    re.IGNORECASE,
)
NO_RESULT = re.compile(
    r"\b(pending|fail(ed)?|indeterminate|inconclusive|insufficient|qns|untested|no.?call)\b", re.IGNORECASE
)
INHERITED = re.compile(r"\b(germ[ -]?line|inherited)\b", re.IGNORECASE)
OF_BLOOD = re.compile(r"\b(CHIP|(?i:clonal ha?ematopoiesis))\b")
NEGATIVE_RESULT = "a negative result"
LEFT_OUT = {
    NO_RESULT: "no result",
    NEGATIVE: NEGATIVE_RESULT,
    INHERITED: "not somatic",
    OF_BLOOD: "from a clone in the blood",
}
REARRANGED = re.compile(
    r"::|--|\b(fusions?|fused|rearrange(ments?|d)|translocat(ions?|ed)|intragenic)\b", re.IGNORECASE
)
# Exons that are lost or repeated, as in EGFRvIII.
EXONS = r"exons? \d+ ?(?:-|to) ?\d+"
WITHIN_GENE = re.compile(
    rf"v(II|III|IV[ab]?|V)|KDD|kinase domain duplication|{EXONS} (deletion|duplication)"
    rf"|(deletion|duplication)( of)? {EXONS}",
    re.IGNORECASE,
)
# FoundationOne's "loss exons 2-5" is of both copies, like its plain "loss".
EXONS_LOST = re.compile(rf"(?<=loss)( of)? ({EXONS}|exon \d+)$", re.IGNORECASE)
MUTATED = re.compile(r"\b(mut(ations?|ated|ant)?|variants?)\b", re.IGNORECASE)
# What reports add to an alteration without changing what it is.
REMARKS = re.compile(
    r"\b(N[MP]_|ENS[TP])\d+(\.\d+)?:?|\b(V?AF|MAF)\W{0,3}[\d.]+ ?%?|(?<![\w.])[\d.]+ ?%|\b(somatic"
    r"|(likely )?(pathogenic|oncogenic)|vus|(sub)?clonal|hotspot|activating|inactivating|detected|present|positive|gene"
    r"|point)\b|\bco-(?=amp|del)|\b(t|inv)\([\dXY;]+\)(\([pq\d.;]+\))?|\bp\. ?\(?\?\)?|- [LG]OF\b"
    r"|\btier (I{1,3}|[1-3])[A-D]?\b|\b\d[\d,]* reads\b|\b(depth|coverage)\W{0,3}\d+x?\b"
    # FoundationOne spells a change of CDKN2A for both its proteins.
    r"|\bp16INK4a\b|\band p14ARF (loss exons? [\d-]+|\S+)",
    re.IGNORECASE,
)
COPIES = re.compile(r"(\d{1,4}(?:\.\d+)?) ?copies|\b(?:copy number|copies|cn)\W{0,3}(\d{1,4}(?:\.\d+)?)", re.IGNORECASE)
FOLD = re.compile(r"[\d.]+[ -]?(fold|x)\b|\bfold[ -]change\W{0,3}[\d.]+", re.IGNORECASE)
# Daggers mark footnotes.
SIGNS = {"\u2217": "*", "\u2237": "::", "\u2020": "", "\u2021": ""}
DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | SIGNS)
# No alteration takes more to spell, and patterns stay quick below it.
LONGEST_TEXT = 400


class Finding(NamedTuple):
    """One result for a gene. Just one of `change`, `call`, `partner` and `left_out` is set.

    Attributes:
        change: a mutation.
        call: a gene call, from -2 to 2 and never 0.
        partner: for a rearrangement, the gene at its 3' end, or an empty text.
        left_out: why it is no somatic alteration.
        unread: a table spells the mutation out, but in no known way.
    """

    gene: str
    change: Change | None = None
    call: int = 0
    partner: str | None = None
    left_out: str = ""
    unread: bool = False


def reason_to_leave_out(text: str) -> str:
    """Why a result with these words is no somatic alteration, or an empty text."""
    return next((reason for pattern, reason in LEFT_OUT.items() if pattern.search(text)), "")


def understand(gene: str, text: str) -> Finding | None:
    """Understand what is said of a gene.

    Args:
        gene: a symbol of `genes`.
        text: such as "p.G12D", "c.35G>A (p.Gly12Asp)", "mutated", "amplification", "EML4-ALK fusion" or "wild type".

    Returns:
        None for a text that says anything else.
    """
    if len(text) > LONGEST_TEXT:
        return None
    text = text.translate(DASHES)
    if reason := reason_to_leave_out(text):
        return Finding(gene, left_out=reason) if _is_all_negative(gene, text) else None
    words = " ".join(REMARKS.sub(" ", text).split())
    words = re.sub(r"\(\W*\)", "", words).strip(" :,.").removesuffix(" -")
    # "HER2 positive" and "PD-L1 50%" are a stain's results as often as a sequencer's.
    if not words and re.search("positive|%", text, re.IGNORECASE):
        return None
    if WITHIN_GENE.fullmatch(words):
        return Finding(gene, partner="")
    if REARRANGED.search(words):
        return _rearrangement(gene, words)
    if not MUTATED.search(words) and (call := _call(words)) is not None:
        return Finding(gene, call=call) if call else Finding(gene, left_out="no gain or loss")
    change = _mutation(gene, MUTATED.sub(" ", words))
    return Finding(gene, change) if change else _rearrangement(gene, words)


def _is_all_negative(gene: str, text: str) -> bool:
    """False where something was found as well, as in "L858R without T790M" and "mutated (T790M negative)"."""
    before, *after = NEGATIVE.split(text, maxsplit=1)
    if not after:
        return True
    if re.search(r"\w.*\(.*\w", before) and ")" in after[-1]:
        return False
    sides = [side for side in (before, NEGATIVE.sub("", after[-1])) if re.search(r"\w", REMARKS.sub("", side))]
    return not sides or (len(sides) == 1 and (not re.search(r"\d", sides[0]) or bool(understand(gene, sides[0]))))


def _rearrangement(gene: str, words: str) -> Finding | None:
    """A gene's rearrangement, from words that may name its partner or both genes."""
    rest = re.sub(r"\b(with|to)\b", " ", REARRANGED.sub(lambda word: word[0] * (not word[1]), words), flags=re.I)
    if not WORDS.sub("", rest).strip(" -()"):
        return Finding(gene, partner="")
    if not (pair := fusion_genes(rest, strict=bool(not REARRANGED.search(words)))):
        return None
    if gene in pair and (all(pair) or REARRANGED.search(words)):
        return Finding(pair[0] or pair[1], partner=pair[1] if pair[0] else "")
    return Finding(gene, partner=pair[0]) if not pair[1] and REARRANGED.search(words) else None


def _call(words: str) -> int | None:
    """The laboratory's own word goes before a number of copies."""
    rest = FOLD.sub("", COPIES.sub("", EXONS_LOST.sub("", words)))
    if re.search(r"\w", rest):
        return call_named(rest)
    copies = COPIES.search(words)
    return int(calls_of(np.array([float(copies[1] or copies[2])]), Scale.COPIES)[0]) if copies else None


def _mutation(gene: str, words: str) -> Change | None:
    """Of several spellings of one mutation, such as "exon 2 c.35G>A (p.G12D)", the one that says most."""
    if whole := parse_change(gene, words):
        return whole
    # Words such as "exon 19 deletion" stay together, and each spelling with a number stands alone.
    parts = re.findall(r"[^\s:|()]*\d[^\s:|()]*|[^\s:|()]+", re.sub(r"\bp\. ?\(([^()]*)\)", r"p.\1", words))
    spelled = [
        part.strip(",;") for part in parts if re.search(r"\d", part) and not re.fullmatch(r"(?i)(ex(on)?)?\d+,?", part)
    ]
    rest = " ".join(part for part in parts if part.strip(",;") not in spelled).strip(",; ")
    changes = [change for part in (*spelled, rest) if (change := parse_change(gene, part))]
    if len(changes) <= len(spelled) or len({(one.codon, one.new) for one in changes if one.residues}) > 1:
        return None
    return max(changes, key=lambda one: (bool(one.residues), bool(one.codon or one.promoter), not one.typical))
