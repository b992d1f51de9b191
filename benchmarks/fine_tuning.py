"""What fine-tuning on 400 panel tumours of five known and two new types gains, and what it costs the other types."""

import tempfile
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from cohorts import arguments, held_out, print_table

import tfcancer
from tfcancer.cohort import Cohort
from tfcancer.cohort.taxonomy import OTHER

KNOWN = ["LUAD", "BRCA", "COADREAD", "PRAD", "PAAD"]
TUMOURS, MOST_SCORED = 400, 3000


def with_new_types(cohort: Cohort, new: list[str]) -> Cohort:
    """The tumours of these OncoTree codes get the code as their type."""
    samples = cohort.samples
    if "oncotree" not in samples:
        return cohort
    return replace(
        cohort,
        samples=samples.assign(cancer_type=samples.cancer_type.mask(samples.oncotree.isin(new), samples.oncotree)),
    )


def figures(calls: pd.DataFrame, truth: pd.Series, parts: dict[str, pd.Series]) -> list[dict[str, object]]:
    right, confident = (calls.prediction == truth).to_numpy(), (calls.call == "confident").to_numpy()
    return [
        {"types": name, "tumours": int(rows.sum()), "accuracy": right[rows].mean(), "confident": confident[rows].mean()}
        | {"right if confident": right[rows & confident].mean() if (rows & confident).any() else np.nan}
        for name, rows in parts.items()
        if rows.any()
    ]


if __name__ == "__main__":
    options = arguments(__doc__)
    parent = tfcancer.load_model(options.model)
    classes = parent.description.class_names
    # msk_impact has copy number too, and so more by which the cohort could be told from the made-up tumours.
    panels = tfcancer.read_cohort(options.data / "msk_impact")
    samples = panels.samples[~panels.samples.fold.isin(["0", "1", *options.folds])]
    # GIST and SCLC if the model lacks them, and else the commonest types that it lacks.
    lacking = samples.oncotree[samples.cancer_type == OTHER].value_counts().index
    new = [name for name in ("GIST", "SCLC", *lacking) if name not in classes][:2]
    panels = with_new_types(panels, new)
    pool = panels.samples.loc[samples.index].sample(frac=1, random_state=0)
    of_new = pool[pool.cancer_type.isin(new)].groupby("cancer_type").head(TUMOURS // (len(KNOWN) + len(new)))
    of_known = pool[pool.cancer_type.isin(KNOWN)].groupby("cancer_type").head((TUMOURS - len(of_new)) // len(KNOWN))
    drawn = pd.concat([of_new, of_known])
    print("Fine-tuning on", drawn.cancer_type.value_counts().to_dict())

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        began = time.process_time()
        tuned = tfcancer.train_model(panels.take(drawn.index), scratch, tfcancer.Plan(start_from=parent))
        print(f"That took {time.process_time() - began:.0f} s of CPU time.")
        models = {"parent": parent, "fine-tuned": tfcancer.load_model(tuned.export)}
        for name in ("tcga", "msk_impact", "msk_met"):
            cohort = with_new_types(held_out(options.data / name, options.folds), new)
            cohort = cohort.take(np.flatnonzero(~cohort.samples.patient.isin(drawn.patient))[:MOST_SCORED])
            truth = cohort.samples.cancer_type
            parts = {"other": truth.isin(classes) & ~truth.isin(KNOWN), "five known": truth.isin(KNOWN)}
            parts |= {"two new": truth.isin(new), "unknown": ~truth.isin([*classes, *new, ""])}
            for title, model in models.items():
                scored = figures(tfcancer.predict(cohort, model), truth, parts)
                rows += [{"cohort": name, "model": title} | row for row in scored]
    print_table(sorted(rows, key=lambda row: (row["cohort"], row["types"])))
