"""A mutation as reports spell it: HGVS for a protein or a coding sequence, its older forms, and a few set phrases."""

import re
from typing import NamedTuple

from tfcancer.genome.chromosomes import STRIDE
from tfcancer.genome.genes import TERT_PROMOTER_LOCI

# fmt: off
ONE_LETTER = {
    "ALA": "A", "ARG": "R", "ASN": "N", "ASP": "D", "CYS": "C", "GLN": "Q", "GLU": "E", "GLY": "G", "HIS": "H",
    "ILE": "I", "LEU": "L", "LYS": "K", "MET": "M", "PHE": "F", "PRO": "P", "SER": "S", "THR": "T", "TRP": "W",
    "TYR": "Y", "VAL": "V", "TER": "*", "STOP": "*", "XAA": "?",
}
# fmt: on
THREE_LETTERS = re.compile("|".join(ONE_LETTER))
RESIDUE = "[AC-IK-NP-TV-Y*]"
# In one-letter capitals. Older annotators leave out the residues, or run several together.
PROTEIN = re.compile(
    rf"(?P<old>{RESIDUE}*|-)(?P<first>\d{{1,5}})(?:[_-](?P<end>{RESIDUE}?|\?)(?P<last>\d{{1,5}}))?(?P<event>.*)"
)
# What follows the residue's number, and its consequence. The first that matches wins.
EVENTS = {
    rf"{RESIDUE}*(FS|FRAMESHIFT)([*X]?(\d+|\?)?)": "frameshift",
    r"_?SPLICE": "splice",
    rf"{RESIDUE}*EXT.*": "missense",
    rf"[*X]|({RESIDUE}*>|DEL{RESIDUE}*INS|INS){RESIDUE}*\*{RESIDUE}*": "nonsense",
    rf"({RESIDUE}*(DEL|DUP|INS|>)){{1,2}}{RESIDUE}*\d*": "inframe",
    "=": "silent",
    rf"{RESIDUE}{{0,2}}|\?": "missense",
}
EVENT = re.compile("|".join(f"(?P<event{number}>{pattern})" for number, pattern in enumerate(EVENTS)))
CONSEQUENCE_OF_EVENT = {f"event{number}": consequence for number, consequence in enumerate(EVENTS.values())}
SMALL_WORDS = re.compile(r"^[CG]\.|DEL|INS|DUP|FS(?=[*X\d]|$)|FRAMESHIFT|EXT|SPLICE")
# An X is a stop, except at these hotspots, where clinicians write it for "any amino acid".
ANY_RESIDUE = {
    **dict.fromkeys(("KRAS", "NRAS", "HRAS"), (12, 13, 59, 61, 117, 146)),
    **{"BRAF": (600,), "EGFR": (709, 719), "IDH1": (132,), "IDH2": (140, 172), "PIK3CA": (542, 545, 546, 1047)},
    **{"ESR1": (537,), "FLT3": (835,), "KIT": (816,), "GNAQ": (209,), "GNA11": (209,), "GNAS": (201,)},
}
CODING = re.compile(
    r"C\.(?P<first>[-*]?\d{1,6})(?P<offset>[+-]\d{1,6})?(?:_(?P<last>[-*]?\d{1,6})(?P<last_offset>[+-]\d{1,6})?)?"
    r"(?:(?P<old>[ACGT]+)>(?P<new>[ACGT]+)|(?=[DI])(?P<cut>(DEL|DUP)[ACGT]*\d{0,6})?(?:INS(?P<added>[ACGT]+|\d{1,6}))?)"
)
# The bases of an intron that are its splice site.
SPLICE_SITE = 2

# TERT reads backwards from here, so c.-124 is 1,295,228, whose last digits give C228T its name.
TERT_START, TERT_THOUSANDS, COMMONEST_TERT_BASE = 1_295_104, 1_295_000, 1_295_228
TERT_PROMOTER_CHANGE = re.compile(
    r"(?:C\.1?)?-(?P<upstream>\d{2,3})(_-\d+)?([ACGT]+[>/][ACGT]+|DEL[ACGT]*INS[ACGT]+)?"
    r"|(?:CC|C|G|A)(?P<digits>2(28|42|43|50))(TT|T|A|C)|(?:G\.)?1,?295,?(?P<position>\d{3})([ACGT]+>[ACGT]+)?"
)

EXON = re.compile(r"(?:exon|ex) ?(\d{1,3}) ?(.*)")
# Words for a kind of mutation, as a gene's only description or after an exon.
KINDS = {
    "deletion": ("inframe", "(in ?frame )?del(etion)?s?"),
    "insertion": ("inframe", "(in ?frame )?(ins(ertion)?|dup(lication)?)s?"),
    "skipping": ("splice", "skip(ping)?"),
    "ITD": ("inframe", "itd|internal tandem duplication"),
    "TKD": ("missense", "tkd"),
    "in-frame": ("inframe", "in ?frame( indel)?"),
    "frameshift": ("frameshift", "frame ?shift( del(etion)?| ins(ertion)?)?|fs"),
    "splice": ("splice", "splic(e|ing)( site| donor| acceptor)?"),
    "nonsense": ("nonsense", "nonsense|stop( gain(ed)?)?|truncat(ing|ion|ed)"),
    "missense": ("missense", "missense"),
    "": ("unknown", "|indel|(loss|gain) of function|[lg]of"),
}
# Mutations that are known by a name, with their consequence and the codon where they most often lie.
NAMED = {
    ("EGFR", "exon 19 deletion"): ("inframe", 746),
    ("EGFR", "exon 20 insertion"): ("inframe", 770),
    ("ERBB2", "exon 20 insertion"): ("inframe", 772),
    ("MET", "exon 14 skipping"): ("splice", 1010),
    ("MET", "exon 14 splice"): ("splice", 1010),
    ("MET", "exon 14 deletion"): ("splice", 1010),
    ("MET", "exon 14"): ("splice", 1010),
    ("KIT", "exon 11 deletion"): ("inframe", 557),
    ("KIT", "exon 9 insertion"): ("inframe", 502),
    ("KIT", "exon 9"): ("inframe", 502),
    ("FLT3", "ITD"): ("inframe", 598),
    ("FLT3", "TKD"): ("missense", 835),
    ("NPM1", "exon 12"): ("frameshift", 288),
    ("NPM1", "exon 12 insertion"): ("frameshift", 288),
    ("CALR", "exon 9"): ("frameshift", 367),
    ("CALR", "exon 9 deletion"): ("frameshift", 367),
    ("CALR", "exon 9 insertion"): ("frameshift", 385),
}


class Change(NamedTuple):
    """What a spelling says of a mutation.

    Attributes:
        text: its short spelling, such as G12D; empty for a gene that is only said to be mutated.
        consequence: one of CONSEQUENCES.
        codon: the first changed codon, in the report's own numbering; 0 where none is given.
        residues: the amino acids that it says were there, each with its distance from `codon`.
        new: the new amino acid of a substitution, or *.
        bases: for a c. substitution, the place in the codon (0 to 2), the old base and the new one.
        promoter: the position of a change in the TERT promoter.
        typical: the place is only the commonest for a mutation of this name.
    """

    text: str = ""
    consequence: str = "unknown"
    codon: int = 0
    residues: tuple[tuple[int, str], ...] = ()
    new: str = ""
    bases: tuple[int, str, str] | None = None
    promoter: int = 0
    typical: bool = False


def parse_change(gene: str, text: str) -> Change | None:
    """Understand one mutation of a gene.

    Args:
        gene: its symbol.
        text: such as G12D, p.(Gly12Asp), E746_A750del, c.35G>A, "exon 19 deletion", or for TERT C228T.

    Returns:
        None for any other text.
    """
    compact = re.sub(r"[\s()\[\]]", "", text.upper().replace("%3D", "="))
    if gene == "TERT" and (promoter := _in_tert_promoter(compact)):
        return promoter
    # FoundationOne leaves out the c. of a splice change, and ANNOVAR writes c.G35A.
    coding = re.sub(r"^(?=\d+[+-]\d\d?[ACGT_])", "C.", re.sub(r"^C\.([ACGT])(\d+)([ACGT])$", r"C.\2\1>\3", compact))
    if match := CODING.fullmatch(coding):
        return _of_coding_sequence(match)
    # Words such as "splice site" and "frameshift" are spelled in amino acids' letters too.
    starts_with_word = re.match(r"\s*[A-Za-z]{4,}\s", text)
    return _in_words(gene, text) or (None if starts_with_word else _of_protein(gene, compact))


def _with_small_words(text: str) -> str:
    return SMALL_WORDS.sub(lambda word: word[0].lower(), text)


def _of_protein(gene: str, text: str) -> Change | None:
    marked, text = text.startswith("P."), re.sub(r"^(DEL)(.*\d)$", r"\2\1", text.removeprefix("P."))
    # V600E/K names only the codon for certain.
    text = re.sub(r"(?<=\d)[A-Z](/[A-Z])+$", "", text)
    if THREE_LETTERS.match(text):
        text = THREE_LETTERS.sub(lambda name: ONE_LETTER[name[0]], text)
    match = PROTEIN.fullmatch(re.sub("(TER|STOP)(?=\\d*$)", "*", text))
    if not match or not (event := EVENT.fullmatch(match["event"])) or not int(match["first"]):
        return None
    old, first, after = match["old"].strip("-"), int(match["first"]), match["event"]
    consequence = CONSEQUENCE_OF_EVENT[event.lastgroup or ""]
    if consequence in ("missense", "nonsense") and len(after) < 3 and (not old or len(old) < len(after) or old[2:]):
        return None
    # Without a residue or a p., as in 185delAG, the numbers count bases.
    if not old and not marked and consequence not in ("frameshift", "splice"):
        return None
    if after == "X" and first in ANY_RESIDUE.get(gene, ()):
        consequence, after = "missense", ""
    after = "*" if after == "X" else after
    last = int(match["last"] or first + max(len(old), 1) - 1)
    if last < first:
        return None
    # As many new residues as old ones is a substitution, however it is spelled.
    put = re.split("INS|>", after)[-1] if re.match(r"DEL.*INS|.*>", after) else ""
    if consequence == "inframe" and put.isalpha() and len(put) == last - first + 1:
        consequence = "missense"
    new = {"missense": (put or after)[:1].strip("?"), "nonsense": "*"}.get(consequence, "")
    if after == old and consequence == "missense":
        consequence, new = "silent", ""
    residues = [*enumerate(old), (last - first, match["end"] or "")]
    spelling = "p." * (marked and not old) + match[0][: match.start("event")] + _with_small_words(after)
    stated = tuple((distance, residue) for distance, residue in residues if residue not in ("", "X", "?"))
    return Change(spelling, consequence, first, stated, new)


def _of_coding_sequence(match: re.Match[str]) -> Change:
    text = _with_small_words(match[0])
    if not match["first"].isdecimal():
        return Change(text, "noncoding")
    first, last = int(match["first"]), abs(int((match["last"] or match["first"]).lstrip("*")))
    codon = (first + 2) // 3
    if offsets := [int(match[name]) for name in ("offset", "last_offset") if match[name]]:
        crosses = bool(match["last"]) and (len(offsets) == 1 or first != last)
        at_site = crosses or min(map(abs, offsets)) <= SPLICE_SITE
        return Change(text, "splice", codon) if at_site else Change(text, "noncoding")
    if match["old"] and len(match["old"]) == len(match["new"]) == 1:
        return Change(text, "unknown", codon, bases=((first - 1) % 3, match["old"], match["new"]))
    added = match["new"] or match["added"] or ""
    removed = len(match["old"]) if match["old"] else (last - first + 1) * bool(match["cut"])
    shift = (int(added) if added.isdecimal() else len(added)) - removed
    return Change(text, "frameshift" if shift % 3 else "inframe" if shift else "unknown", codon)


def _in_tert_promoter(text: str) -> Change | None:
    if (rest := re.sub("PROMOTER|PROMOTOR", "", text)) != text and not rest:
        return Change("promoter", "noncoding", promoter=COMMONEST_TERT_BASE, typical=True)
    if not (match := TERT_PROMOTER_CHANGE.fullmatch(rest)):
        return None
    digits = match["digits"] or match["position"]
    position = TERT_THOUSANDS + int(digits) if digits else TERT_START + int(match["upstream"])
    inside = TERT_PROMOTER_LOCI[0] % STRIDE <= position <= TERT_PROMOTER_LOCI[1] % STRIDE
    spelling = _with_small_words(rest)
    return Change("c." * spelling.startswith("-") + spelling, "noncoding", promoter=position * bool(inside))


def _in_words(gene: str, text: str) -> Change | None:
    words = " ".join(text.lower().replace("-", " ").replace("_", " ").split())
    if codon := re.fullmatch(r"codon ?([1-9]\d{0,4})", words):
        return Change(f"codon {codon[1]}", "missense", int(codon[1]))
    # "del19" and "19del" are the clinic's shorthand for exons of EGFR.
    short = re.sub(r"^(del|ins) ?(19|20)$|^(19|20) ?(del|ins)$", r"exon \2\3 \1\4", words) if gene == "EGFR" else words
    exon = EXON.fullmatch(re.sub(r"^(.+?) (?:in |of )?(exon \d+)$", r"\2 \1", short))
    for name, (consequence, pattern) in KINDS.items():
        if re.fullmatch(pattern, exon[2] if exon else words):
            spelling = f"exon {exon[1]} {name}".strip() if exon else name
            if named := NAMED.get((gene, spelling)):
                return Change(spelling, *named, typical=True)
            # An exon's deletion or insertion may be of any size.
            stated = name not in ("deletion", "insertion") or "frame" in words
            return Change(spelling if exon else "", consequence if stated else "unknown")
    return None
