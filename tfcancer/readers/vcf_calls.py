"""Which alleles of a VCF's lines are somatic in which tumours."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.vcf_annotations import Alleles, Annotations
from tfcancer.readers.vcf_fields import Parts, Sample, for_allele

FRACTIONS = ("AF", "VAF", "TVAF", "FA", "VF")
REFERENCE_ONLY = 1


def somatic_calls(
    cells: Mapping[str, pa.Array], tumours: Sequence[str], annotations: Annotations, paired: bool, dropped: Counter[str]
) -> dict[str, Any]:
    """A column each for the calls' `line`, `tumour`, `alt`, `severity`, and `population` and allele `fraction`.

    `cells` has ref, alt and info; with samples also format, the columns that `tumours` names, and perhaps normal.
    """
    alts = Parts(cells["alt"], ",")
    if len(alts.all) > len(alts.counts):
        cells = {name: column.take(alts.rows) for name, column in cells.items()}
    alleles = Alleles.of(alts, cells["ref"], cells["info"])
    info, samples = alleles.info, [Sample(cells[name], cells["format"]) for name in tumours]

    germline = inherited = np.zeros(len(alts.all), bool)
    if "GermlineStatus" in info.keys:
        germline = np.asarray(pc.starts_with(info["GermlineStatus"], "Germline"))
    if "normal" in cells:
        inherited = _has(Sample(cells["normal"], cells["format"]).genotype(), alleles) & ~info.has("SOMATIC")
    called = np.array([_is_called(one, alleles, len(samples) > 1) for one in samples] or [np.ones_like(germline)])
    kept = called & ~inherited & ~germline

    lost = ~alts.any(kept.any(0))
    for reason, applies in (
        ("not somatic", alts.any(germline)),
        ("also in the normal sample", alts.any(called.any(0))),
        ("not in the tumour's genotype", lost),
    ):
        dropped += Counter({reason: int(np.sum(lost & applies))})
        lost = lost & ~applies

    tumour, place = np.nonzero(kept)
    severity, population = annotations.read(alleles)
    calls = {"line": alts.rows[place], "tumour": tumour, "alt": alts.all.take(place), "severity": severity[place]}
    if paired:
        return calls
    fractions = np.array([_fraction(one, alleles) for one in samples] or [_fraction(None, alleles)])
    return calls | {"population": population[place], "fraction": fractions[tumour, place]}


def _has(genotype: NDArray[np.int64], alleles: Alleles) -> NDArray[np.bool_]:
    return np.asarray(genotype >> alleles.number & 1, bool)


def _is_called(tumour: Sample, alleles: Alleles, joint: bool) -> NDArray[np.bool_]:
    genotype = tumour.genotype()
    called, uncalled = _has(genotype, alleles), genotype == 0
    if not joint:
        return np.asarray(called | uncalled | (alleles.info.has("SOMATIC") & (genotype == REFERENCE_ONLY)))
    # Joint callers give every tumour the same genotype, or none, so only the reads tell them apart.
    counted, reads, _ = tumour.reads(alleles.number, alleles.in_line)
    return np.where(counted, (reads > 0) & (called | uncalled), called)


def _fraction(tumour: Sample | None, alleles: Alleles) -> NDArray[np.float64]:
    """From the reads, or else from the first field that gives it."""
    # In INFO, AF is as often a cohort's frequency, so it counts only in a file without samples.
    given = [alleles.info[key] for key in FRACTIONS[tumour is not None :] if key in alleles.info.keys]
    fraction = np.full(len(alleles.number), np.nan)
    if tumour is not None:
        given = [tumour[key] for key in (*FRACTIONS, "FREQ") if key in tumour.keys] + given
        if "AD" in tumour.keys:
            counted, reads, total = tumour.reads(alleles.number, alleles.in_line)
            np.divide(reads, total, out=fraction, where=counted & (total > 0))
    for values in given:
        if np.isnan(fraction).any():
            fraction = np.where(np.isnan(fraction), for_allele(values, alleles.number), fraction)
    return fraction
