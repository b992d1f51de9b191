"""The evidence in a VCF's lines, for each tumour and allele."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfcancer.readers.mutations.evidence import (
    INHERITED_FRACTION,
    LEAST_ALLELE_FRACTION,
    LEAST_READS,
    Evidence,
    first_known,
    passes,
    stated,
)
from tfcancer.readers.parts import Fields
from tfcancer.readers.values import mapped
from tfcancer.readers.vcf.fields import FRACTIONS, NORMAL_FRACTIONS, Alleles, Sample, read_support
from tfcancer.readers.vcf.samples import Roles

REFERENCE_ONLY = 1
# In INFO, these are as often a cohort's frequency or of all samples together.
POOLED_FRACTIONS = ("AF", "FREQ", "PM")


def samples_in(cells: Mapping[str, pa.Array], roles: Roles, alleles: Alleles) -> dict[int, Sample]:
    """The tumours' and normals' columns, by their place in the header.

    Args:
        cells: `format`, and each sample's column under its place as text.
        roles: which columns are tumours and normals.
        alleles: those of the same lines.
    """
    return {place: Sample(cells[str(place)], cells["format"], alleles) for place in roles.columns}


def evidence_by_tumour(alleles: Alleles, samples: Mapping[int, Sample], roles: Roles) -> Iterator[Evidence]:
    """What the lines say of each allele, for each tumour in turn. A file without samples has one tumour."""
    info = alleles.info
    marked = info.has("SOMATIC")
    inherited = info.has("GERMLINE") | (~marked & roles.marks_all_somatic)
    line = _stated(info, alleles) | Evidence(somatic=marked, inherited=inherited)
    if not roles.tumours:
        yield _with_pairing(line | Evidence(fraction=read_support(info, alleles, FRACTIONS)[1]), roles)
    own_keys = [key for key in FRACTIONS if key in info and key not in POOLED_FRACTIONS]
    joint = len(roles.tumours) > 1
    in_info = np.nan if joint else read_support({key: info[key] for key in own_keys}, alleles, FRACTIONS)[1]
    for place, normals in zip(roles.tumours, roles.normals, strict=True):
        tumour = samples[place]
        own = _stated(tumour, alleles) | Evidence(fraction=first_known(tumour.support[1], in_info))
        if "FT" in tumour:
            own |= Evidence(failed=~mapped(tumour["FT"], passes, bool))
        for normal in (samples[one] for one in normals):
            reads, fraction = normal.support
            own |= Evidence(in_normal=normal.called, normal_reads=reads, normal_fraction=fraction)
        # A line's verdict is on all its tumours together, so it says nothing of any one's genotype.
        called = _is_called(tumour, own if joint else own | line, joint)
        yield _with_pairing(line | own | Evidence(uncalled=~called), roles)


def _stated(named: Fields, alleles: Alleles) -> Evidence:
    in_normal = first_known(*(alleles.share_in(named[key]) for key in named if key in NORMAL_FRACTIONS))
    return stated(named, alleles.number) | Evidence(normal_fraction=in_normal)


def _with_pairing(evidence: Evidence, roles: Roles) -> Evidence:
    """A caller that marks a call as somatic had a normal, unless the header shows otherwise."""
    by_line = evidence.paired | evidence.somatic
    return replace(evidence, paired=by_line if roles.paired is None else np.bool_(roles.paired))


def _is_called(tumour: Sample, evidence: Evidence, joint: bool) -> NDArray[np.bool_]:
    reads, fraction = tumour.support
    # Pindel and other callers that expect a diploid sample give a faint variant the genotype 0/0.
    supported = (reads >= LEAST_READS) & (fraction >= LEAST_ALLELE_FRACTION) & (evidence.normal_fraction == 0)
    faint = (tumour.genotype == REFERENCE_ONLY) & (evidence.somatic | supported)
    if joint:
        # Joint callers give every tumour the same genotype, or none, so only the reads tell them apart.
        return np.asarray((tumour.carries | faint) & (fraction != 0) & ~((reads == 0) & np.isnan(fraction)))
    return np.asarray(tumour.called | faint | (tumour.genotype == 0))


def tumour_votes(tumour: Sample, normal: Sample) -> Any:
    """For each allele, 1 if it looks like the tumour's own, -1 if it looks like the normal's own, and else 0."""
    excess = tumour.support[1] - normal.support[1]
    by_genotype = tumour.called.astype(int) - normal.called
    # A variant that both carry is inherited, whichever has more of it.
    shared = np.minimum(tumour.support[1], normal.support[1]) >= INHERITED_FRACTION
    return np.where(by_genotype != 0, by_genotype, np.sign(np.nan_to_num(excess)) * ~shared)
