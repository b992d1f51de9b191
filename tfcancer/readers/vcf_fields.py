"""Consequences, population frequencies and allele fractions from a VCF's INFO and sample columns."""

import re
from collections.abc import Sequence
from functools import cache
from math import nan

from tfcancer.readers.consequences import severity

POPULATION = re.compile(
    r"(gnomad[eg]?(_exome|_genome)?|exac|1000g(enomes)?|max|pop)_(af|all)|af_popmax|1000g2015aug_all", re.IGNORECASE
)
PLAIN_CONSEQUENCES = ("Variant_Classification", "Consequence", "ExonicFunc.refGene", "Func.refGene", "VC", "IMPACT")
FRACTIONS = ("AF", "VAF", "TVAF", "FA", "VF")
# SnpEff's fields are fixed by its specification; the others list theirs in the header.
TRANSCRIPT_LISTS = {"CSQ": "", "vep": "", "ANN": "Allele|Annotation", "FUNCOTATION": ""}
CONSEQUENCE_FIELD = re.compile(r"Consequence|Annotation|Gencode_\d+_variantClassification")


@cache
def is_population(key: str) -> bool:
    return bool(POPULATION.fullmatch(key))


def number(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return nan


def for_allele(values: str, allele: int) -> float:
    """From a field that has one value, or one for each alternative allele."""
    parts = values.split(",")
    return number(parts[min(allele, len(parts)) - 1])


class Annotations:
    """Reads the INFO column of one VCF, whose header says what that holds."""

    def __init__(self, meta: Sequence[str]) -> None:
        described = {match[1]: match[2] for line in meta if (match := re.match(r"##INFO=<ID=([^,]+),(.*)", line))}
        self.lists = {}
        for key, usual in TRANSCRIPT_LISTS.items():
            listed = re.search(r"(?:Format|annotations|fields are): *'?([^\"']+)", described.get(key, ""))
            names = [name.strip() for name in (listed[1] if listed else usual).split("|")]
            effect = next((place for place, name in enumerate(names) if CONSEQUENCE_FIELD.fullmatch(name)), 1)
            chosen = [names.index(name) for name in ("PICK", "CANONICAL") if name in names]
            self.lists[key] = effect, chosen, [place for place, name in enumerate(names) if is_population(name)]

    def read(self, info: dict[str, str], ref: str, alts: list[str], allele: int) -> tuple[int, list[float]]:
        """One allele's severity, and every population frequency given for it."""
        frequencies = [for_allele(value, allele) for key, value in info.items() if is_population(key)]
        if "POPAF" in info:
            frequencies.append(10 ** -for_allele(info["POPAF"], allele))
        key = next((key for key in self.lists if key in info), None)
        if key is None:
            return severity(",".join(info.get(name, "") for name in PLAIN_CONSEQUENCES)), frequencies

        effect, chosen, populations = self.lists[key]
        entries = [entry.strip("[]").split("|") for entry in info[key].split(",")]
        if key == "FUNCOTATION":
            entries = entries[allele - 1 : allele]
        elif len(alts) > 1:
            # VEP drops the first base where all alleles share it.
            shared = key != "ANN" and all(alt[0] == ref[0] for alt in alts) and any(len(a) != len(ref) for a in alts)
            spelled = (alts[allele - 1][1:] or "-") if shared else alts[allele - 1]
            entries = [entry for entry in entries if entry[0] == spelled]
        entries = [entry for entry in entries if len(entry) > max([effect, *chosen, *populations])]
        for place in chosen:
            entries = [entry for entry in entries if entry[place] in ("1", "YES")] or entries
        frequencies += [number(entry[place].partition("&")[0]) for entry in entries[:1] for place in populations]
        return severity(",".join(entry[effect] for entry in entries)), frequencies


def allele_fraction(sample: dict[str, str], info: dict[str, str], allele: int, alts: int) -> float:
    reads = [number(count) for count in sample.get("AD", "").split(",")]
    if len(reads) == alts + 1 and sum(reads) > 0:
        return reads[allele] / sum(reads)
    given = [sample[key] for key in (*FRACTIONS, "FREQ") if key in sample]
    # In INFO, AF is as often a cohort's frequency, so it counts only in a file without samples.
    given += [info[key] for key in FRACTIONS[bool(sample) :] if key in info]
    return for_allele(given[0], allele) if given else nan


def with_reads(sample: dict[str, str], alts: int) -> set[int] | None:
    """The alternative alleles that any read supports, or None where the reads are not given."""
    reads = [number(count) for count in sample.get("AD", "").split(",")]
    return {allele for allele in range(1, alts + 1) if reads[allele] > 0} if len(reads) == alts + 1 else None


def genotype(sample: dict[str, str]) -> set[int] | None:
    """The alleles called, or None where the caller gives no genotype."""
    return {int(allele) for allele in re.findall(r"\d+", sample.get("GT", ""))} or None
