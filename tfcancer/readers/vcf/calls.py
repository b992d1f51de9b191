"""Which alleles of a VCF's lines are somatic in which tumours."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfcancer.readers.values import mapped
from tfcancer.readers.vcf.annotations import Alleles, Annotations
from tfcancer.readers.vcf.fields import Info, Parts, Sample, for_allele
from tfcancer.readers.vcf.samples import Roles, column_key

FRACTIONS = ("AF", "VAF", "TVAF", "FA", "VF")
VARDICT_INHERITED = ("Germline", "AFDiff", "StrongLOH", "LikelyLOH")
REFERENCE_ONLY = 1


def somatic_calls(
    cells: Mapping[str, pa.Array], roles: Roles, annotations: Annotations, dropped: Counter[str]
) -> dict[str, Any]:
    """A column each for the calls' `line`, `tumour`, `alt` and `severity`; without a normal, also `population` and
    allele `fraction`. `cells` has ref, alt and info, and where there are samples, format and their columns."""
    alts = Parts(cells["alt"], ",")
    if len(alts.all) > len(alts.counts):
        cells = {name: column.take(alts.rows) for name, column in cells.items()}
    alleles = Alleles.of(alts, cells["ref"], cells["info"])
    tumours, normals = (
        [Sample(cells[column_key(name)], cells["format"]) for name in names] for names in (roles.tumours, roles.normals)
    )

    somatic, germline = _verdicts(alleles.info)
    in_normal = np.any([_has(normal.genotype(), alleles) for normal in normals], 0) & ~somatic
    called = np.array(
        [_is_called(one, alleles, somatic, len(tumours) > 1) for one in tumours] or [np.ones_like(somatic)]
    )
    kept = called & ~in_normal & ~germline

    lost = ~alts.any(kept.any(0))
    reasons = {"not somatic": alts.any(germline), "not in the tumour's genotype": ~alts.any(called.any(0))}
    if lost.any():
        dropped.update(np.select(list(reasons.values()), list(reasons), "also in the normal sample")[lost].tolist())

    tumour, place = np.nonzero(kept)
    severity, population = annotations.read(alleles)
    calls = {"line": alts.rows[place], "tumour": tumour, "alt": alts.all.take(place), "severity": severity[place]}
    if roles.paired:
        return calls
    # In INFO, AF is as often a cohort's frequency, so it counts only in a file without samples.
    keys = [key for key in FRACTIONS if key in alleles.info.keys and not (tumours and key == "AF")]
    in_info = _first_known([for_allele(alleles.info[key], alleles.number) for key in keys], alleles)
    fractions = np.array([_first_known([_fraction(one, alleles), in_info], alleles) for one in tumours] or [in_info])
    return calls | {"population": population[place], "fraction": fractions[tumour, place]}


def _verdicts(info: Info) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which alleles the caller itself marks as somatic, and which as not. DRAGEN and VarDict have keys of their own."""
    somatic = info.has("SOMATIC")
    germline = np.zeros_like(somatic)
    if "GermlineStatus" in info.keys:
        germline = mapped(info["GermlineStatus"], lambda status: status.startswith("Germline"), bool)
    if "STATUS" in info.keys:
        somatic = somatic | mapped(info["STATUS"], lambda status: status in ("StrongSomatic", "LikelySomatic"), bool)
        germline = germline | mapped(info["STATUS"], lambda status: status in VARDICT_INHERITED, bool)
    return somatic, germline


def _has(genotype: NDArray[np.int64], alleles: Alleles) -> NDArray[np.bool_]:
    return np.asarray(genotype >> alleles.number & 1, bool)


def _is_called(tumour: Sample, alleles: Alleles, somatic: NDArray[np.bool_], joint: bool) -> NDArray[np.bool_]:
    genotype = tumour.genotype()
    called, uncalled = _has(genotype, alleles), genotype == 0
    if not joint:
        return np.asarray(called | uncalled | (somatic & (genotype == REFERENCE_ONLY)))
    # Joint callers give every tumour the same genotype, or none, so only the reads tell them apart.
    fraction = _fraction(tumour, alleles)
    return np.where(np.isnan(fraction), called, (fraction > 0) & (called | uncalled))


def _fraction(tumour: Sample, alleles: Alleles) -> NDArray[np.float64]:
    """From the reads, or else from the first field that gives it."""
    from_reads = [tumour.share_of_reads(alleles.number, alleles.in_line)] if "AD" in tumour.keys else []
    stated = [for_allele(tumour[key], alleles.number) for key in (*FRACTIONS, "FREQ") if key in tumour.keys]
    return _first_known(from_reads + stated, alleles)


def _first_known(candidates: Sequence[NDArray[np.float64]], alleles: Alleles) -> NDArray[np.float64]:
    known = np.full(len(alleles.number), np.nan)
    for values in candidates:
        known = np.where(np.isnan(known), values, known)
    return known
