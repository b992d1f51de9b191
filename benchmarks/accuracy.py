"""A model's accuracy on each kind of input and each outside cohort, as a Markdown table."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from cohorts import arguments, held_out, print_table

import tfcancer
from tfcancer.cohort import Cohort
from tfcancer.evaluation.metrics import Scored
from tfcancer.serving.answers import Model

# Tuned boosted trees on folds 0 and 1. These figures came with the data, and are not measured here.
PEER = {
    "TCGA, mutations and copy number": 0.840,
    "the same, with spectra": 0.848,
    "TCGA, mutations only": 0.692,
    "TCGA, copy number only, 25 sites": 0.746,
    "msk_impact": 0.759,
    "tcga_other_caller": 0.610,
    "pcawg": 0.631,
    "other_exomes": 0.511,
}


def row(name: str, predictions: pd.DataFrame, labels: pd.Series) -> dict[str, object]:
    other = predictions.call[labels.to_numpy() == "OTHER"] == "confident"
    found: dict[str, object] = {"input": name, "peer": PEER.get(name, np.nan)}
    if len(other) < len(labels):
        figures = Scored.of(predictions, labels).summary()
        found |= {
            "tumours": str(figures["tumours"]),
            "accuracy": figures["accuracy"],
            "95% interval": f"{figures['accuracy_low']:.3f} to {figures['accuracy_high']:.3f}",
            "balanced": figures["balanced_accuracy"],
            "top-3": figures["top3"],
            "calibration error": figures["calibration_error"],
            "confident": figures["confident_share"],
            "of those, right": figures["confident_accuracy"],
        }
    return found | {"OTHER confident": other.mean()}


def by_site(predictions: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    sites = cohort.samples.groupby("cancer_type").primary_site.first().add_prefix("p_")
    return predictions.filter(regex="^p_").T.groupby(sites).sum().T.add_prefix("p_").assign(call=predictions.call)


def rows(data: Path, model: Model, folds: list[str]) -> Iterator[dict[str, object]]:
    tcga = held_out(data / "tcga", folds)
    types = tcga.samples.cancer_type
    yield row("TCGA, mutations and copy number", tfcancer.predict(tcga.without("spectra"), model), types)
    yield row("the same, with spectra", tfcancer.predict(tcga, model), types)
    yield row("TCGA, mutations only", tfcancer.predict(tcga.without("spectra", "segments"), model), types)
    profiles = tfcancer.predict(tcga.without("spectra", "mutations"), model)
    yield row("TCGA, copy number only, 25 sites", by_site(profiles, tcga), tcga.samples.primary_site)
    for name, part in (
        ("msk_impact", "sample_type"),
        ("tcga_other_caller", ""),
        ("pcawg", ""),
        ("other_exomes", "study"),
    ):
        cohort = held_out(data / name, folds) if (data / name).exists() else None
        if cohort is not None:
            predictions, samples = tfcancer.predict(cohort, model), cohort.samples
            yield row(name, predictions, samples.cancer_type)
            for value, some in samples.groupby(part) if part else ():
                yield row(f"- {value}", predictions.loc[some.index], some.cancer_type)


if __name__ == "__main__":
    options = arguments(__doc__)
    print_table(list(rows(options.data, tfcancer.load_model(options.model), options.folds)))
