"""A model's accuracy on each cohort, what each input adds, its calls on unknown primaries, and each type's results."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pandas as pd
from cohorts import arguments, as_protein_changes, held_out, print_table, without_details

import tfcancer
from tfcancer.cohort import Cohort
from tfcancer.evaluation.metrics import Scored
from tfcancer.readers.clinical.labels import classes_meant
from tfcancer.serving.answers import Model

TRAINING_COHORTS = ("tcga", "msk_impact", "msk_met", "pcawg", "exomes")
FIGURES = {
    "accuracy": "accuracy",
    "balanced": "balanced_accuracy",
    "confident type": "confident_share",
    "right": "confident_accuracy",
    "confident group": "group_confident_share",
    "group right": "group_confident_accuracy",
    "shortlist holds it": "shortlist_coverage",
    "its length": "shortlist_size",
}


def row(name: str, predictions: pd.DataFrame, labels: pd.Series) -> dict[str, object]:
    figures = Scored.of(predictions, labels).summary()
    found = {"input": name, "tumours": str(figures["tumours"])} | {
        words: figures[key] for words, key in FIGURES.items()
    }
    return found | {"OTHER confident": (predictions.call[labels.to_numpy() == "OTHER"] == "confident").mean()}


def accuracy(data: Path, model: Model, folds: list[str]) -> Iterator[dict[str, object]]:
    def scored(name: str, cohort: Cohort, exclude: tuple[str, ...] = ()) -> dict[str, object]:
        return row(name, tfcancer.predict(cohort, model, exclude=exclude), cohort.samples.cancer_type)

    impact = held_out(data / "msk_impact", folds, ["biopsy_site"])
    yield scored("`msk_impact`: mutations, segments, gene calls, fusions, biopsy site", impact)
    report = as_protein_changes(impact.without("segments"), data / "msk_impact/mutations.maf.gz")
    yield scored("`msk_impact` as a report: protein changes, gene calls, fusions, biopsy site", report)
    yield scored(
        "`msk_met`: mutations, fusions, age, biopsy site", held_out(data / "msk_met", folds, ["age", "biopsy_site"])
    )
    tcga = held_out(data / "tcga", folds).without("spectra")
    yield scored("`tcga`: mutations and segments", tcga)
    others = tuple(set(model.description.class_names) - set(tcga.samples.cancer_type))
    yield scored("the same, with the types that TCGA lacks excluded", tcga, others)
    yield scored("`tcga`: mutations", tcga.without("segments"))
    yield scored("`tcga`: segments", tcga.without("mutations"))
    yield scored("`pcawg`: segments and spectra", held_out(data / "pcawg", folds))
    yield scored("`exomes`: mutations, segments or both", held_out(data / "exomes", folds))
    for name, inputs in (
        ("tcga_other_caller", "mutations"),
        ("genome_calls", "mutations"),
        ("other_panels", "mutations"),
    ):
        yield scored(f"`{name}`: {inputs}", held_out(data / name, []))

    exomes = held_out(data / "other_exomes", [])
    predictions = tfcancer.predict(exomes, model)
    yield row("`other_exomes`: mutations, segments or both", predictions, exomes.samples.cancer_type)
    studies = [
        row(f"- {name}", predictions.loc[own.index], own.cancer_type) for name, own in exomes.samples.groupby("study")
    ]
    yield {"input": "the same, mean over its studies", "accuracy": pd.DataFrame(studies).accuracy.mean()}
    yield from studies


def worth_of_inputs(data: Path, model: Model, folds: list[str]) -> Iterator[dict[str, object]]:
    """Accuracy on MSK-IMPACT with each subset of gene calls, fusions and biopsy site."""
    impact = held_out(data / "msk_impact", folds, ["biopsy_site"])
    bases = {
        "mutations": impact.without("segments"),
        "protein changes": as_protein_changes(impact.without("segments"), data / "msk_impact/mutations.maf.gz"),
        "mutations and segments": impact,
    }
    for site, fusions, calls in product((False, True), repeat=3):
        given = [
            name for name, is_given in (("gene calls", calls), ("fusions", fusions), ("biopsy site", site)) if is_given
        ]
        found: dict[str, object] = {"added": ", ".join(given) or "nothing"}
        for name, cohort in bases.items():
            cohort = cohort.without(*["gene_calls"] * (not calls), *["rearrangements"] * (not fusions))
            cohort = cohort if site else without_details(cohort, "biopsy_site")
            found[name] = row("", tfcancer.predict(cohort, model), cohort.samples.cancer_type)["accuracy"]
        yield found


def unknown_primaries(data: Path, model: Model) -> Iterator[dict[str, object]]:
    for name in ("unknown_primary", "unknown_primary_genes_only"):
        cohort = held_out(data / name, [], ["age", "biopsy_site"])
        table = tfcancer.predict(cohort, model)
        found: dict[str, object] = {"cohort": f"`{name}`", "tumours": str(len(table))}
        found |= {
            "confident type": str((table.call == "confident").sum()),
            "confident group": str((table.group_call == "confident").sum()),
        }
        if "onconpc_prediction" in cohort.samples:
            theirs = cohort.samples.onconpc_prediction.loc[lambda names: names != ""]
            allowed = {label: classes_meant(label, model.description.class_names) or () for label in set(theirs)}
            agrees = pd.Series(
                [table.prediction[place] in allowed[label] for place, label in theirs.items()], theirs.index
            )
            sure = agrees[table.call == "confident"]
            found |= {
                "agree with OncoNPC": f"{agrees.sum()} of {len(agrees)}",
                "when confident": f"{sure.sum()} of {len(sure)}",
            }
        yield found


def each_type(data: Path, model: Model, folds: list[str]) -> Iterator[dict[str, object]]:
    """Over the training cohorts together, with every input that each tumour has."""
    cohorts = [held_out(data / name, folds, ["age", "biopsy_site"]) for name in TRAINING_COHORTS]
    predictions = pd.concat([tfcancer.predict(cohort, model) for cohort in cohorts], ignore_index=True)
    scored = Scored.of(predictions, pd.concat([cohort.samples.cancer_type for cohort in cohorts])).per_class()
    rows = zip(model.description.classes, scored.itertuples(), strict=True)
    for one, figures in sorted(rows, key=lambda pair: (pair[0].group, pair[0].name)):
        yield {
            "group": one.group,
            "type": one.name,
            "name": one.full_name,
            **{f"{assay}s": str(one.assays.get(assay, "")) for assay in ("panel", "exome", "genome")},
            "tested": str(figures.tumours),
            "sensitivity": figures.sensitivity,
            "precision": figures.precision,
        }


if __name__ == "__main__":
    options = arguments(__doc__)
    loaded = tfcancer.load_model(options.model)
    print_table(list(accuracy(options.data, loaded, options.folds)))
    print_table(list(worth_of_inputs(options.data, loaded, options.folds)))
    print_table(list(unknown_primaries(options.data, loaded)))
    print_table(list(each_type(options.data, loaded, options.folds)), decimals=2)
