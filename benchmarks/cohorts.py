"""The benchmark cohorts, stripped to what a user would have, and the options that every benchmark takes."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import tfcancer
from tfcancer.cohort import Cohort


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder of cohorts: tcga, msk_impact, pcawg and so on")
    parser.add_argument("--model", type=Path, help="default: the shipped model")
    parser.add_argument("--folds", nargs="+", default=["0", "1"], help="folds that the model was not trained on")
    return parser.parse_args()


def held_out(folder: Path, folds: Sequence[str], details: Sequence[str] = ()) -> Cohort:
    """The cohort's tumours in these folds, or all without folds. Age and biopsy site stay only if among `details`."""
    cohort = tfcancer.read_cohort(folder)
    tested = cohort.samples.fold.isin(folds) if folds and "fold" in cohort.samples else np.ones(len(cohort), bool)
    cohort = cohort.take(np.flatnonzero(tested))
    return without_details(cohort, *({"age", "biopsy_site"} - set(details)))


def without_details(cohort: Cohort, *details: str) -> Cohort:
    unknown = {"age": np.nan, "biopsy_site": ""}
    return replace(cohort, samples=cohort.samples.assign(**{name: unknown[name] for name in details}))


def as_protein_changes(cohort: Cohort, maf: Path) -> Cohort:
    """The cohort with its mutations as a laboratory's report gives them: gene and protein change, no coordinates."""
    listed = pd.read_csv(maf, sep="\t", usecols=["Tumor_Sample_Barcode", "Hugo_Symbol", "HGVSp_Short"])
    changes = tfcancer.read_cohort(mutations=listed[listed.Tumor_Sample_Barcode.isin(cohort.samples["sample"])])
    tables = {name: getattr(cohort, name) for name in ("segments", "gene_calls", "rearrangements")}
    return Cohort.of(cohort.samples, protein_changes=changes.protein_changes, **tables)


def print_table(rows: list[dict[str, object]], decimals: int = 3) -> None:
    table = pd.DataFrame(rows).map(
        lambda cell: "" if pd.isna(cell) else f"{cell:.{decimals}f}" if isinstance(cell, float) else cell
    )
    for line in (table.columns, ["---"] * table.shape[1], *table.to_numpy()):
        print("|", " | ".join(map(str, line)), "|")
    print(flush=True)
