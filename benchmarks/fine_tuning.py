"""Fine-tuning a model that saw only TCGA on 300 panel tumours, against training on them from nothing."""

import tempfile
from pathlib import Path

import numpy as np
from cohorts import arguments, print_table

import tfcancer
from tfcancer.serving.saved import SavedModel

TUMOURS = 300

if __name__ == "__main__":
    options = arguments(__doc__)
    panels = tfcancer.read_cohort(options.data / "msk_impact")
    samples = panels.samples[panels.samples.cancer_type != "OTHER"]
    drawn = samples[~samples.fold.isin(options.folds)].sample(TUMOURS, random_state=0)
    classes = drawn.cancer_type.value_counts()[lambda counts: counts >= 3].index.tolist()
    cohort = panels.take(np.union1d(drawn.index, samples.index[samples.fold.isin(options.folds)]))
    with tempfile.TemporaryDirectory() as scratch:
        tcga, out = tfcancer.read_cohort(options.data / "tcga"), Path(scratch)
        parent = SavedModel(tfcancer.train_model(tcga, out / "tcga", tfcancer.Plan(test_folds=options.folds)).export)
        models = {"TCGA alone": parent}
        for name, start in (("from nothing", None), ("fine-tuned", parent)):
            # From nothing gets smaller batches and more epochs than its preset, so that it is not starved of steps.
            overrides = {} if start else {"batch_size": 32, "epochs": 60}
            plan = tfcancer.Plan(classes=classes, test_folds=options.folds, start_from=start, overrides=overrides)
            models[name] = SavedModel(tfcancer.train_model(cohort, out / name, plan).export)
        tested = cohort.take(
            np.flatnonzero(cohort.samples.fold.isin(options.folds) & cohort.samples.cancer_type.isin(classes))
        )
        figures = {name: tfcancer.evaluate(tested, model).summary for name, model in models.items()}
    print_table(
        [{"model": name, "tumours": one["tumours"], "accuracy": one["accuracy"]} for name, one in figures.items()]
    )
