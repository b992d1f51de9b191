"""The findings that need no answer from the model: what was measured in each tumour, and what was not."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.cohort import WHOLE_ASSAYS, Cohort
from tfcancer.genome.chromosomes import locus
from tfcancer.genome.genes import exons, find_genes, gene_at, genes, in_territory
from tfcancer.genome.panels import PANELS, panel_genes
from tfcancer.genome.spectra import SUBSTITUTIONS, reverse_complement
from tfcancer.models.fusion.inputs.segments.events import profiles
from tfcancer.report.findings import MutationRate, Patient, Profile
from tfcancer.serving.description import Description

# A panel of fewer genes often covers only their hotspots, so its genes do not tell its size.
FEWEST_GENES_FOR_A_RATE = 280


def measurements(cohort: Cohort, description: Description, assays: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Each tumour's fields of `Findings` that describe its input.

    Args:
        cohort: the tumours.
        description: of the model, whose view of the copy number is drawn.
        assays: each tumour's, or "" where its mutations give no rate.
    """
    mutations, segments = cohort.mutations, cohort.segment_counts.tolist()
    loci = locus(mutations.chromosome, mutations.position)
    coding = _per_tumour(cohort, in_territory(loci)).tolist()
    details = zip(*(cohort.samples[name].tolist() for name in ("sex", "age", "biopsy_site", "assay")), strict=True)
    each = zip(
        details,
        _spectra(cohort),
        _rates(cohort, loci, np.array(assays)),
        _profiles(cohort, description),
        _missing(cohort, description),
        strict=True,
    )
    for row, ((sex, age, site, assay), spectrum, rate, profile, missing) in enumerate(each):
        yield {
            "patient": Patient(sex=sex or None, age=None if np.isnan(age) else age, biopsy_site=site or None),
            "assay": assay or None,
            "coding_mutations": coding[row],
            "mutation_rate": rate,
            "segments": segments[row],
            "spectrum": spectrum if any(spectrum.values()) else {},
            "profile": profile if segments[row] else None,
            "missing": missing,
        }


def _per_tumour(cohort: Cohort, counted: Any) -> NDArray[np.int64]:
    """How many of the `counted` mutations each tumour has."""
    return np.bincount(cohort.mutations["sample"].array.codes[counted], minlength=len(cohort))


def _profiles(cohort: Cohort, description: Description) -> Sequence[Profile | None]:
    if cohort.segments.empty:
        return [None] * len(cohort)
    loci, values = profiles(cohort, description.client_tables)
    loci, columns = np.unique(loci, return_index=True)
    return [Profile(loci, row) for row in values[:, columns].astype(np.float16)]


def _rates(cohort: Cohort, loci: NDArray[np.int64], assays: NDArray[np.str_]) -> list[MutationRate | None]:
    """None where the assay's size is unknown, or the mutations are a list, which may be a laboratory's selection."""
    rates: list[MutationRate | None] = [None] * len(cohort)
    gene, consequence = gene_at(loci), cohort.mutations.consequence
    altering, unmarked = ~consequence.isin(("silent", "noncoding")).to_numpy(), (consequence == "unknown").to_numpy()
    has_calls = (cohort.mutation_counts > 0) & (cohort.counts("protein_changes") == 0)
    for assay in set(assays.tolist()) - set(cohort.panels):
        if territory := _territory(assay):
            is_covered, megabases = territory
            counted = is_covered[gene] & altering
            counts, unknown = _per_tumour(cohort, counted).tolist(), _per_tumour(cohort, counted & unmarked).tolist()
            for row in np.flatnonzero(has_calls & (assays == assay)).tolist():
                rates[row] = MutationRate(
                    per_mb=counts[row] / megabases,
                    mutations=counts[row],
                    megabases=megabases,
                    includes_silent=2 * unknown[row] > counts[row],
                )
    return rates


@cache
def _territory(assay: str) -> tuple[NDArray[np.bool_], float] | None:
    """Whether an assay covers each row of `genes`, or -1, and the megabases of those genes' coding exons."""
    if assay in WHOLE_ASSAYS:
        rows = np.arange(len(genes()))
    elif assay in PANELS and len(panel_genes(assay)) >= FEWEST_GENES_FOR_A_RATE:
        rows = find_genes(panel_genes(assay))
    else:
        return None
    is_covered = np.isin(np.arange(len(genes()) + 1), rows)
    return is_covered, float((exons().end - exons().start + 1)[is_covered[exons().gene]].sum() / 1e6)


def _spectra(cohort: Cohort) -> list[dict[str, float]]:
    """Counts in 96 channels where the contexts are known, and else in the six substitutions."""
    ref, alt = cohort.mutations.ref.array, cohort.mutations.alt.array
    has_ref, has_alt = ({base: column == base for base in "ACGT"} for column in (ref, alt))
    counts = []
    for old, new in (change.split(">") for change in SUBSTITUTIONS):
        other_strand = has_ref[reverse_complement(old)] & has_alt[reverse_complement(new)]
        counts.append(_per_tumour(cohort, (has_ref[old] & has_alt[new]) | other_strand))
    channels, given = cohort.spectra.columns.tolist(), cohort.spectra.to_numpy().tolist()
    in_full = dict(zip(cohort.spectra.index.tolist(), given, strict=True))
    return [
        dict(zip(channels, in_full[sample], strict=True) if sample in in_full else zip(SUBSTITUTIONS, own, strict=True))
        for sample, own in zip(cohort.samples["sample"].tolist(), np.transpose(counts).tolist(), strict=True)
    ]


def _missing(cohort: Cohort, description: Description) -> list[list[str]]:
    samples, mutated = cohort.samples, cohort.mutation_counts > 0
    sequenced, may_be_whole = samples.sequenced.to_numpy(), samples.assay.isin(["", *WHOLE_ASSAYS]).to_numpy()
    absent = {
        "mutations": ~sequenced,
        "the mutations' consequences": mutated & (_per_tumour(cohort, cohort.mutations.consequence != "unknown") == 0),
        "the assay": sequenced & (samples.assay == "").to_numpy(),
        "copy number": (cohort.segment_counts == 0) & ~samples.gene_calls_assayed.to_numpy(),
        "rearrangements": ~samples.rearrangements_assayed.to_numpy() & ("rearrangements" in description.inputs),
        "the 96-channel spectrum": mutated & may_be_whole & ~samples["sample"].isin(cohort.spectra.index).to_numpy(),
        "sex": (samples.sex == "").to_numpy(),
        "age": samples.age.isna().to_numpy(),
    }
    names = np.array(list(absent))
    return [names[row].tolist() for row in np.transpose(list(absent.values()))]
