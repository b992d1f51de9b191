"""Whether a call is somatic and passing. VCFs and tables give the same `Evidence`, and one function judges it."""

import re
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.readers.columns import simplified
from tfcancer.readers.parts import Fields, Parts, for_allele
from tfcancer.readers.values import is_missing, mapped

MOST_POPULATION_FREQUENCY = 0.001
LEAST_ALLELE_FRACTION = 0.05
# Halfway to a heterozygote's share. Tumour cells in a normal sample, as in leukaemia, seldom give this much.
INHERITED_FRACTION = 0.25
# Fewer reads than this may be errors.
LEAST_READS = 3
FAILED = "failed the caller's filters"
COMMON = f"no matched normal, and population frequency above {MOST_POPULATION_FREQUENCY}"
FAINT = f"no matched normal, and allele fraction below {LEAST_ALLELE_FRACTION}"

# MuSE grades its calls, and only tier 5 is thought unsound. MC3 marks amplified DNA, which is most of OV and LAML.
PASSING = {"pass", "passed", "ok", "keep", "site", "tier1", "tier2", "tier3", "tier4", "wga", "native_wga_mix"}
# What SEQC2 and SomaticSeq add to a PASS.
GRADE = re.compile(r"allpass|highconf|medconf|tier\w+")
# From the MAF specification, cBioPortal, COSMIC, VarScan, VarDict and DRAGEN.
NOT_SOMATIC = re.compile(
    r"(likely|putative|probabl[ey]|confirmed|reportedinanothersampleas)?germline.*|(strong|likely)?loh|wildtype"
    r"|reference|uncalled|afdiff|indelfilter|posttranscriptionalmodification"
)
SOMATIC = ("somatic", "strongsomatic", "likelysomatic")
# The codes of SS, from TCGA's VCF specification. 4 is an edit of the RNA.
STATUS_CODES = {"0": "wildtype", "1": "germline", "2": "somatic", "3": "loh", "4": "wildtype"}
# What a column of verdicts says of a call that was thrown out, and of any other question whose answer is no.
REJECTED, NO = ("fail", "failed", "reject", "rejected", "artifact", "artefact"), ("false", "no", "n", "0")
# From the MAF specification and ICGC.
DISPROVED = ("invalid", "wildtype", "redacted", "testedandfoundtobefalse")
# Panels fall back on a mixture of other people's DNA, which does not show what the patient has inherited.
POOLED_NORMAL = re.compile("pool(ed)?[ _.-]?normal|normal[ _.-]?pool", re.IGNORECASE)

# What each INFO key or column says, by its `simplified` name.
MEANINGS = {
    "filter": r"(vcf)?filters?|i?judgement",
    "allele filter": r"asfilterstatus",
    "status": r"(mutation|variant)?(somatic|germline)?status|(variant|allele)?origin|somatic(or)?germline|ms|type",
    "status code": r"ss",
    "has passed": r"(is)?pass(ed)?(filters?|qc)?|qc(status)?",
    # PureCN's verdict, as TRUE or FALSE.
    "is somatic": r"(ml|is)somatic",
    # Torrent Suite lists every hotspot, found or not.
    "allele call": r"allelecall",
    "validation": r"(biological)?validationstatus|verificationstatus",
    # Mutect2, Strelka, ClairS, DeepSomatic, PCGR and PCAWG's consensus write these only for a pair.
    "normal": r"nlod|nalod|nartlod|qs[si]nt|ndp|nad|naf|nvaf|dpc|numcallers",
    "population": r"""
        (dbnsfp)?
        ( gnomad[eg]?v?\d*(exomes?|genomes?|joint)?(noncancer)? | exac(nontcga)? | 1000g(enomes|p3|\d{4}[a-z]{3})? | 1kg
        | esp6500(si)?(v2)? | topmed | kaviar | gnd | pop | population | max
        ) (m?af|all|freq|frequency|allelefrequency) (popmax|grpmax|max)?
        | (noncancer)?af(popmax|grpmax|gnomad[eg]?|exac|tgp|1000g) | popfreqmax | gmaf | gnomad | exac | maxaafall
        | allsites\d{6}""",
}


@dataclass
class Evidence:
    """What a file says about its calls. Each field is an array with a row for each call, or one value for them all.

    Attributes:
        failed: it failed one of the caller's filters.
        inherited: the caller says that it is germline, a loss of heterozygosity or no variant.
        somatic: the caller says that it is somatic.
        disproved: another assay did not find it.
        uncalled: the tumour's genotype lacks the allele.
        paired: it was called against a normal sample, whether or not the file shows that sample.
        in_normal: the normal's genotype has the allele.
        fraction: the share of the tumour's reads that have the allele. This and the rest are NaN where unknown.
        normal_fraction: the same in the normal.
        normal_reads: how many of the normal's reads have the allele.
        population: the allele's highest frequency among people.
    """

    failed: Any = np.False_
    inherited: Any = np.False_
    somatic: Any = np.False_
    disproved: Any = np.False_
    uncalled: Any = np.False_
    paired: Any = np.False_
    in_normal: Any = np.False_
    fraction: Any = np.nan
    normal_fraction: Any = np.nan
    normal_reads: Any = np.nan
    population: Any = np.nan

    def __or__(self, other: "Evidence") -> "Evidence":
        """What either says; of two numbers, the higher."""
        both = ((field, getattr(self, field.name), getattr(other, field.name)) for field in fields(self))
        return Evidence(*(a | b if field.default is np.False_ else np.fmax(a, b) for field, a, b in both))


def drop_reasons(evidence: Evidence) -> dict[str, Any]:
    """For each reason to drop a call, the calls that it holds for. A call is counted under the first."""
    fraction, normal_fraction = np.asarray(evidence.fraction), np.asarray(evidence.normal_fraction)
    # Reads count for more than a caller's verdict, and that for more than a genotype.
    by_reads = (normal_fraction >= INHERITED_FRACTION) & ~(np.asarray(evidence.normal_reads) < LEAST_READS)
    by_genotype = evidence.in_normal & ~evidence.somatic & (normal_fraction != 0)
    alone = ~np.asarray(evidence.paired)
    return {
        FAILED: evidence.failed,
        "not somatic": evidence.inherited,
        "disproved by validation": evidence.disproved,
        "not in the tumour's genotype": evidence.uncalled,
        "no read in the tumour": fraction == 0,
        "also in the normal sample": by_reads | by_genotype,
        COMMON: alone & (np.asarray(evidence.population) > MOST_POPULATION_FREQUENCY),
        FAINT: alone & (fraction < LEAST_ALLELE_FRACTION),
    }


def passes(filters: str) -> bool:
    """Whether the text of a FILTER names no filter that the call failed."""
    tags = {tag.strip() for tag in re.split("[;,]", filters.lower())}
    return all(tag in PASSING or is_missing(tag) or ("pass" in tags and GRADE.fullmatch(tag)) for tag in tags)


@cache
def meaning_of(name: str) -> str | None:
    """Which of MEANINGS an INFO key or a column has, if any."""
    # Mutect2's POPAF is -log10 of the frequency, and its older POP_AF the frequency itself.
    if name.upper() == "POPAF":
        return "log population"
    return next((meaning for meaning, names in MEANINGS.items() if re.fullmatch(names, simplified(name), re.X)), None)


def stated(named: Fields, allele: NDArray[np.int64] | None = None) -> Evidence:
    """The evidence in fields whose names mean the same in a VCF and in a table.

    Args:
        named: a table's columns, or a VCF's INFO or sample column.
        allele: in a VCF, which of its line's alternative alleles each row is, from 1.
    """
    evidence = Evidence()
    for name in named:
        if meaning := meaning_of(name):
            evidence |= _said(meaning, named[name], allele)
    return evidence


def _said(meaning: str, column: Any, allele: NDArray[np.int64] | None) -> Evidence:
    match meaning:
        case "filter":
            return Evidence(failed=~mapped(column, passes, bool))
        case "allele filter" if allele is not None:
            parts = Parts(column, "|")
            return Evidence(failed=~mapped(parts[np.minimum(parts.counts, allele) - 1], passes, bool))
        case "allele filter":
            # A table's row does not say which of its line's alleles it is.
            return Evidence(failed=~mapped(column, lambda text: any(map(passes, text.split("|"))), bool))
        case "status" | "status code":
            codes = STATUS_CODES if meaning == "status code" else {}
            return Evidence(
                failed=mapped(column, lambda text: text.lower() in REJECTED, bool),
                inherited=mapped(column, lambda text: NOT_SOMATIC.fullmatch(codes.get(text, simplified(text))), bool),
                somatic=mapped(column, lambda text: codes.get(text, simplified(text)) in SOMATIC, bool),
            )
        case "has passed":
            return Evidence(failed=mapped(column, lambda text: text.lower() in (*REJECTED, *NO), bool))
        case "is somatic":
            return Evidence(inherited=mapped(column, lambda text: text.lower() in NO, bool))
        case "allele call":
            return Evidence(uncalled=mapped(column, lambda text: simplified(text) in ("absent", "nocall"), bool))
        case "validation":
            return Evidence(disproved=mapped(column, lambda text: simplified(text) in DISPROVED, bool))
        case "normal":
            return Evidence(paired=~mapped(column, is_missing, bool))
        case "log population":
            return Evidence(population=10 ** -np.abs(for_allele(column, allele)))
    # A larger number is a count of alleles.
    frequency = for_allele(column, allele)
    return Evidence(population=np.where(frequency <= 1, frequency, np.nan))


def share_of(reads: Any, depth: Any) -> NDArray[np.float64]:
    """NaN where there are no reads at all, or where either count is unknown."""
    return np.asarray(reads / np.where((depth > 0) & (reads >= 0), depth, np.nan))


def first_known(*candidates: Any) -> Any:
    """For each row, the first of these numbers that is not NaN."""
    known: Any = np.nan
    for values in candidates:
        known = np.where(np.isnan(known), values, known)
    return known
