"""The findings that need no model: what was measured in each tumour, and what was not."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import locus
from tfcancer.genome.genes import in_territory
from tfcancer.genome.spectra import SUBSTITUTIONS, reverse_complement
from tfcancer.report.profile import Profiles


def measurements(cohort: Cohort) -> Iterator[dict[str, Any]]:
    mutations, segments = cohort.mutations, cohort.segment_counts
    is_coding = in_territory(locus(mutations.chromosome, mutations.position))
    coding = np.bincount(mutations["sample"].array.codes[is_coding], minlength=len(cohort))
    profiles = Profiles.of(cohort, np.zeros(0, np.int64)).along_genome().astype(np.float16)
    for row, (spectrum, absent) in enumerate(zip(_spectra(cohort), _absent(cohort).to_dict("records"), strict=True)):
        yield {
            "coding_mutations": coding[row],
            "segments": segments[row],
            "spectrum": spectrum if any(spectrum.values()) else {},
            "profile": profiles[row] if segments[row] else None,
            "missing": [name for name, is_absent in absent.items() if is_absent],
        }


def _spectra(cohort: Cohort) -> list[dict[str, float]]:
    """Counts in 96 channels where the contexts are known, and else in the six substitutions."""
    mutations, counts = cohort.mutations, {}
    for change in SUBSTITUTIONS:
        pairs = (change.split(">"), map(reverse_complement, change.split(">")))
        is_change = np.any([(mutations.ref == ref) & (mutations.alt == alt) for ref, alt in pairs], 0)
        counts[change] = np.bincount(mutations["sample"].array.codes, is_change, len(cohort))
    given, plain = cohort.spectra.to_dict("index"), pd.DataFrame(counts).to_dict("records")
    return [given.get(sample, own) for sample, own in zip(cohort.samples["sample"], plain, strict=True)]


def _absent(cohort: Cohort) -> pd.DataFrame:
    samples, mutations, mutated = cohort.samples, cohort.mutations, cohort.mutation_counts > 0
    annotated = np.bincount(mutations["sample"].array.codes, mutations.consequence != "unknown", len(cohort))
    return pd.DataFrame(
        {
            "mutations": ~samples.sequenced,
            "the mutations' consequences": mutated & (annotated == 0),
            "the assay": samples.sequenced & (samples.assay == ""),
            "copy number": cohort.segment_counts == 0,
            "the 96-channel spectrum": mutated & ~samples["sample"].isin(cohort.spectra.index),
            "sex": samples.sex == "",
            "age": samples.age.isna(),
        }
    )
