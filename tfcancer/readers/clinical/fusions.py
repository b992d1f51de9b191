"""The genes in a fusion's name, as callers and reports spell it."""

import re

from tfcancer.genome.genes import symbol_of

# Partners that reports name, and that are not among the packaged genes.
OTHER_PARTNERS = re.compile(
    r"IG[HKL]@?|TR[ABDG]@?|TCR[ABDG]?|DUX4|P2RY8|PTC|INTERGENIC|INTRAGENIC|(LOC|LINC|MIR)\d+\w*"
)
# Names that reports still use, and that the packaged genes lack or give to another gene. RET/PTC names no partner.
OTHER_NAMES = {
    **{"SYT": "SS18", "TEL": "ETV6", "ETO": "RUNX1T1", "CHOP": "DDIT3", "TLS": "FUS", "E2A": "TCF3", "NPM": "NPM1"},
    **{"ASPL": "ASPSCR1", "JJAZ1": "SUZ12", "AF4": "AFF1", "AF9": "MLLT3", "ENL": "MLLT1", "MOZ": "KAT6A"},
    **{"CBP": "CREBBP", "PLZF": "ZBTB16", "MMSET": "NSD2", "ZFTA": "C11orf95", "DPC4": "SMAD4"},
    **{"TRKA": "NTRK1", "TRKB": "NTRK2", "TRKC": "NTRK3", "PTC": "", "PTC1": "CCDC6", "PTC3": "NCOA4"},
}
# Symbols may hold a hyphen, so it parts two genes only where nothing else does.
SEPARATORS = (r"::|--|__", r"[:/>~_]|\s+-?\s*", "-")
WORDS = re.compile(
    r"\b(gene|fusions?|fused|rearrange(ments?|d)|translocat(ions?|ed)|(in|out.of).?frame|v(ariant )?\d[ab]?(/b)?"
    r"|(exon|intron|ex)s? ?\d+( ?- ?\d+)?)\b"
    # Oncomine joins the exons to the name, as in EML4-ALK.E13A20.COSF408.
    r"|\.[A-Z]\d+(ins\d+|del\d+)*[A-Z]\d+[\w.]*",
    re.IGNORECASE,
)
# Longer names are prose.
LONGEST_NAME = 200


def fusion_gene(name: str) -> str:
    """The symbol for one side of a fusion, or an empty text. STAR-Fusion adds ^ and an id to a symbol."""
    symbol, _, identifier = name.strip().partition("^")
    return symbol_of(OTHER_NAMES.get(symbol.upper(), symbol)) or symbol_of(identifier)


def fusion_genes(name: str, strict: bool = False) -> tuple[str, str] | None:
    """The two sides of a name such as EML4::ALK, "TMPRSS2-ERG fusion" or "ALK rearrangement".

    Args:
        name: the fusion's name.
        strict: refuse a side that is no known gene or locus, as it may be a slip of the keyboard.

    Returns:
        Each side's symbol, empty for a side without a known gene; or None where neither has one.
    """
    name = WORDS.sub(" ", re.sub(r"\([^()]*\)", "", name[:LONGEST_NAME])).strip(" -:")
    if gene := fusion_gene(name):
        return gene, ""
    for separator in SEPARATORS:
        splits = [(name[: mark.start()], name[mark.end() :]) for mark in re.finditer(separator, name)]
        pairs = [(fusion_gene(one), fusion_gene(other)) for one, other in splits if not strict or _known(one, other)]
        if any(best := max(pairs, key=lambda pair: sum(map(bool, pair)), default=("", ""))):
            return best
    return None


def _known(*sides: str) -> bool:
    return all(fusion_gene(side) or OTHER_PARTNERS.fullmatch(side.strip().upper()) for side in sides)
