"""A table's columns about the tumour and the normal: their reads, allele fractions and genotypes."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.columns import Layout, simplified
from tfcancer.readers.mutations.evidence import POOLED_NORMAL, Evidence, first_known, share_of
from tfcancer.readers.parts import Parts
from tfcancer.readers.values import is_missing, lenient_numbers, mapped, shares
from tfcancer.readers.vcf.samples import NORMAL_NAME

# A `simplified` header names a sample and a measure in either order, as t_alt_count and "Ref Reads in Normal" do.
SAMPLES = {"tumour": "t|tum|tumou?r", "normal": "n|norm|normal|control"}
MEASURES = {
    "reads": "(alt|var|variant|mutant)(allele)?(read)?(counts?|reads|depth)|reads2",
    "ref reads": "(ref|reference)(allele)?(read)?(counts?|reads|depth)|reads1",
    "depth": "(total|read)?depth|dp|coverage|totalread(s|count)",
    # Sanger's PM-Tum and MuTect's tumor_f are spelled out, because TPM and TF mean other things.
    "fraction": "v?af|pm(?=tum|norm)|(?<=tumor)f|(var|variant|variantallele|allele|allelic)(freq|frequency|fraction)",
    "depths": "ad",
    "genotype": "gt",
}
# A measure that names no sample is the tumour's. These may as well be a population's, or of both samples.
AMBIGUOUS = ("af", "dp", "allelefreq", "allelefrequency", "varfreq", "variantfreq", "variantfrequency")
# Oncotator starts its further columns with i_.
AFFIXES = re.compile(r"^i_|percent(age)?|pct|dna", re.IGNORECASE)
PERCENT = re.compile("%|percent|pct", re.IGNORECASE)
# A sample's field as GATK's VariantsToTable, bcftools query and SnpSift head it: NAME.AD, [6]NAME:AD and GEN[0].AD.
FORMAT_FIELD = re.compile(r"(?:\[\d+\])?(.+)[.:](GT|AD|AF|VAF|DP)")
NORMALS = Layout(
    "mutations",
    {
        "normal name": "matched_norm_sample_barcode matched_icgc_sample_id normal_name normal_sample",
        "normal allele 1": "match_norm_seq_allele1",
        "normal allele 2": "match_norm_seq_allele2",
    },
    needs=(),
)
# vcf2maf writes NORMAL where there was none, so that name alone shows nothing.
NO_NORMAL = ("normal", "unmatched", "no_normal")
REFERENCE_GENOTYPE = re.compile(r"0([/|]0)+")


def support_columns(header: Sequence[str]) -> dict[str, int]:
    """The places of a table's columns, under keys such as "tumour reads" and those of NORMALS."""
    named, bare = {}, {}
    for place, name in reversed(list(enumerate(_with_roles(header)))):
        if key := _measure_of(name):
            named[key] = place
        elif simplified(name) not in AMBIGUOUS and (key := _measure_of(f"tumour {name}")):
            bare[key] = place
    return bare | named | NORMALS.match(header)


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {
        f"{sample} {measure}": re.compile(f"({who})({what})|({what})(in)?({who})")
        for (sample, who), (measure, what) in product(SAMPLES.items(), MEASURES.items())
    }


def _measure_of(header: str) -> str | None:
    name = simplified(AFFIXES.sub("", header))
    return next((key for key, pattern in _patterns().items() if pattern.fullmatch(name)), None)


def _with_roles(header: Sequence[str]) -> list[str]:
    """The header with each sample's own name replaced by its role, where just one sample can be the tumour."""
    fields = list(map(FORMAT_FIELD.fullmatch, header))
    # gnomAD.AF is no sample's.
    names = {one[1] for one in fields if one and (one[2] in ("GT", "AD") or one[1].startswith("GEN["))}
    roles = {name: "normal" if NORMAL_NAME.search(name) else "tumour" for name in names}
    if len(set(roles.values())) < len(roles):
        return list(header)
    return [
        f"{roles[one[1]]} {one[2]}" if one and one[1] in roles else name
        for one, name in zip(fields, header, strict=True)
    ]


def supported(cells: Mapping[str, Any], headers: Mapping[str, str], alt: Any) -> Evidence:
    """What a table says of each call's reads and genotypes.

    Args:
        cells: its `ref` and `support_columns`.
        headers: what it calls each of them.
        alt: each row's variant allele.
    """
    stated = _stated_fractions(cells, headers)
    _, _, fraction = _reads(cells, "tumour", stated)
    normal_reads, normal_depth, normal_fraction = _reads(cells, "normal", stated)
    paired = (normal_depth > 0) | (~np.isnan(normal_fraction) & (normal_depth != 0))
    if "normal name" in cells:
        names = cells["normal name"]
        paired = paired | mapped(names, lambda name: not is_missing(name) and name.lower() not in NO_NORMAL, bool)
        paired &= ~mapped(names, POOLED_NORMAL.search, bool)
    uncalled = np.False_
    if "tumour genotype" in cells:
        uncalled = _has_only_reference(cells["tumour genotype"], cells["ref"]) & ~(fraction > 0)
    return Evidence(
        paired=paired,
        uncalled=uncalled,
        in_normal=_normal_has(cells, alt),
        fraction=fraction,
        normal_fraction=normal_fraction,
        normal_reads=normal_reads,
    )


def _reads(cells: Mapping[str, Any], sample: str, stated: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """A sample's reads with the allele, all its reads, and the share of the first."""
    reads, others, depth = (
        lenient_numbers(cells[key], whole=True) if (key := f"{sample} {name}") in cells else np.nan
        for name in ("reads", "ref reads", "depth")
    )
    if f"{sample} depths" in cells:
        parts = Parts(cells[f"{sample} depths"], ",")
        reads = first_known(reads, lenient_numbers(parts[np.where(parts.counts == 2, 1, -1)]))
        others = first_known(others, lenient_numbers(parts[np.where(parts.counts == 2, 0, -1)]))
    depth = first_known(reads + np.where(others >= 0, others, np.nan), depth, others)
    # Where no depth is given, no reads with the allele are still a share of none.
    counted = np.where((reads == 0) & np.isnan(depth), 0, share_of(reads, depth))
    return reads, depth, first_known(counted, stated.get(sample, np.nan))


def _stated_fractions(cells: Mapping[str, Any], headers: Mapping[str, str]) -> dict[str, Any]:
    """Each sample's column of fractions, from 0 to 1.

    They are in percent if a header says so, or if most of the tumour's are above 1. The normal's alone cannot show it.
    """
    columns = {sample: cells[key] for sample in SAMPLES if (key := f"{sample} fraction") in cells}
    in_percent, found = False, {}
    for sample, column in columns.items():
        values, bare = shares(column), ~np.asarray(pc.ends_with(column, "%"))
        in_percent |= 2 * np.sum(values[bare] > 1) > np.sum(values[bare] > 0)
        in_percent |= bool(PERCENT.search(headers[f"{sample} fraction"]) and (values[bare] > 1).any())
        found[sample] = np.where(values < 0, np.nan, np.where(bare & (in_percent | (values > 1)), values / 100, values))
    # Fractions that are 0 throughout were never filled in.
    return found if any((values > 0).any() for values in found.values()) else {}


def _has_only_reference(genotypes: Any, ref: Any) -> NDArray[np.bool_]:
    in_bases = pc.equal(pc.replace_substring(genotypes, "|", "/"), pc.binary_join_element_wise(ref, ref, "/"))
    return np.asarray(mapped(genotypes, REFERENCE_GENOTYPE.fullmatch, bool) | np.asarray(in_bases))


def _normal_has(cells: Mapping[str, Any], alt: Any) -> Any:
    """Whether the normal's genotype has the allele, be it written as 0/1, as A/T or in a MAF's two columns."""
    alleles = [cells[key] for key in ("normal allele 1", "normal allele 2") if key in cells]
    if not alleles and "normal genotype" in cells:
        parts = Parts(pc.replace_substring(cells["normal genotype"], "|", "/"), "/")
        alleles = [pc.if_else(pc.equal(parts[place], "1"), alt, parts[place]) for place in (0, 1)]
    if not alleles:
        return np.False_
    # Two dashes are more often blanks than a deletion on both of the normal's chromosomes.
    blank = np.all([pc.equal(column, "-") for column in alleles], axis=0)
    return np.any([pc.equal(column, alt) for column in alleles], axis=0) & ~blank
