"""The benchmark cohorts, stripped to what a user would have, and the options that every benchmark takes."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import tfcancer
from tfcancer.cohort import WHOLE_ASSAYS, Cohort


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder of cohorts: tcga, msk_impact, pcawg and so on")
    parser.add_argument("--model", type=Path, help="default: the shipped model")
    parser.add_argument("--folds", nargs="+", default=["0", "1"], help="folds that the model was not trained on")
    return parser.parse_args()


def held_out(folder: Path, folds: list[str]) -> Cohort:
    """The cohort's test tumours, without age, and with the assay only where it is a panel."""
    cohort = tfcancer.read_cohort(*sorted(folder.glob("*.gz")), folder / "samples.tsv")
    samples = cohort.samples.assign(age=np.nan, assay=cohort.samples.assay.replace(list(WHOLE_ASSAYS), ""))
    tested = samples.fold.isin(folds) if "fold" in samples else np.ones(len(samples), bool)
    return replace(cohort, samples=samples).take(np.flatnonzero(tested))


def print_table(rows: list[dict[str, object]], decimals: int = 3) -> None:
    table = (
        pd.DataFrame(rows)
        .map(lambda cell: f"{cell:.{decimals}f}" if isinstance(cell, float) else cell)
        .replace("nan", "")
    )
    for line in (table.columns, ["---"] * table.shape[1], *table.replace("nan", "").fillna("").to_numpy()):
        print("|", " | ".join(map(str, line)), "|", flush=True)
