"""The experiments of the two papers, with their published figures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.comparison import BASELINES
from tfcancer.comparison.candidates import Candidate
from tfcancer.comparison.crossval import cross_validate
from tfcancer.comparison.folds import assign_folds
from tfcancer.comparison.results import Results, with_interval
from tfcancer.errors import UserError
from tfcancer.evaluation import plots
from tfcancer.genome.contacts import ContactMap, by_distance_alone
from tfcancer.readers.clinical.labels import in_folds, labels_of
from tfcancer.storage.staging import staged
from tfcancer.storage.tsv import write_tsv
from tfcancer.training.plan import Plan

Scale = Literal["quick", "full"]

CELL_LINES = {"hESC": re.compile("hesc|h1", re.IGNORECASE), "IMR90": re.compile("imr-?90", re.IGNORECASE)}
SEEDS = (0, 1, 2)
QUICK_GENE_STEP = 50
QUICK: dict[str, dict[str, float]] = {
    "deepcna": {
        "width": 0.125,
        "epochs": 5,
        "learning_rate": 2e-3,
        "dropout": 0.2,
        "swapped_share": 0,
        "weight_decay": 0.05,
    },
    "charcnn": {"epochs": 6, "most_mutations": 96},
}
# A default preset may have aids that the networks beside it lack. These settings take them away, for a fair comparison.
UNAIDED: dict[str, dict[str, float]] = {
    "deepcna-2d": {"tiled": False, "compression": 0},
    "charcnn": {"ranked": False, "driver_loss": 0, "refit": False},
}
TWELVE_TYPES = ("BLCA", "BRCA", "COADREAD", "GBM", "KIRC", "LGG", "LUSC", "OV", "PRAD", "SKCM", "THCA", "UCEC")

# Accuracies as the papers print them. DeepCNA shows its other networks in figures only.
_KNN = ((0.257, 0.259, 0.262, 0.265, 0.266), (0.263, 0.273, 0.283, 0.279, 0.277), (0.254, 0.259, 0.264, 0.258, 0.262))
PUBLISHED = {
    "2D, both": 0.574,
    "svm, no Hi-C linear": 0.317,
    "svm, no Hi-C poly": 0.322,
    "svm, no Hi-C rbf": 0.275,
    "svm, both poly": 0.284,
    "naive-bayes, no Hi-C bernoulli": 0.161,
    "naive-bayes, no Hi-C multinomial": 0.238,
    "naive-bayes, no Hi-C gaussian": 0.139,
    "naive-bayes, both multinomial": 0.163,
    **{f"knn, no Hi-C k{k}-p{p}": value for p, row in enumerate(_KNN, 1) for k, value in enumerate(row, 3)},
    "knn, both k5-p2": 0.232,
    "charcnn": 0.7411,
    "alexnet": 0.5668,
    "resnet18": 0.6607,
    "resnet34": 0.6769,
}
PUBLISHED_F_SCORES = dict(
    zip(TWELVE_TYPES, (0.606, 0.734, 0.870, 0.606, 0.788, 0.811, 0.919, 0.743, 0.711, 0.733, 0.778, 0.593), strict=True)
)


@dataclass(frozen=True)
class Paper:
    """`reference` is the candidate that every other is set against."""

    label: str
    reference: str
    classes: tuple[str, ...] = ()


PAPER_NAMED = {"deepcna": Paper("primary_site", "2D, both"), "charcnn": Paper("cancer_type", "charcnn", TWELVE_TYPES)}


def reproduce(
    paper: str,
    cohort: Cohort,
    out: str | Path,
    *,
    hic: Sequence[ContactMap] = (),
    genes: pd.DataFrame | None = None,
    scale: Scale = "quick",
    label: str | None = None,
    test_folds: Sequence[str] = (),
    epochs: int | None = None,
    config: Path | None = None,
    only_folds: Sequence[str] = (),
) -> pd.DataFrame:
    """Run a paper's experiments, and set each result beside the published one.

    Args:
        paper: deepcna or charcnn.
        cohort: The tumours.
        out: A folder for the tables and figures. Give it again to resume.
        hic: For DeepCNA, maps with hESC and IMR90 in their names.
        genes: The user's own genes, for DeepCNA.
        scale: quick has narrow networks and one split. full has the published networks and schedules, and for
            DeepCNA ten folds.
        label: The column of true types, if not the paper's.
        test_folds: Values of the column `fold` that make the one split, at either scale.
        epochs: In place of the scale's.
        config: At the full scale, a file of settings that replace every network's published ones.
        only_folds: The folds for this job, if several jobs share `out`.

    Returns:
        The main table: each model's accuracy, its interval and the paper's figure.
    """
    if config and scale == "quick":
        raise UserError("--config changes the published networks' settings. Add --scale full, or leave it out.")
    about = PAPER_NAMED[paper]
    label = label or (about.label if about.label in cohort.samples else "cancer_type")
    classes = about.classes if set(about.classes) <= set(labels_of(cohort.samples, label)) else ()
    ten_folds = (paper, scale) == ("deepcna", "full") and not test_folds
    if only_folds and not ten_folds:
        raise UserError("This run has one split, and --only-folds shares DeepCNA's ten at full scale. Leave it out.")
    folds = assign_folds(cohort.samples, label, 10 if ten_folds else 5, classes=classes)
    if test_folds:
        tested = cohort.samples["sample"][in_folds(cohort.samples, test_folds)]
        folds["fold"] = np.where(folds["sample"].isin(tested), "0", "training")

    overrides = (QUICK[paper] if scale == "quick" else {}) | ({"epochs": epochs} if epochs else {})
    plan = Plan(preset="default" if scale == "quick" else "paper", config=config, overrides=overrides)
    gene_step = QUICK_GENE_STEP if scale == "quick" else 1
    candidates = list(_deepcna(plan, hic, gene_step) if paper == "deepcna" else _charcnn(plan))
    results = cross_validate(cohort, candidates, folds, out, only=only_folds if ten_folds else ("0",), genes=genes)

    table, scored = _with_published_figures(results, about.reference), results.scored[about.reference]
    per_class = scored.per_class()
    if classes:
        per_class["paper_f_score"] = per_class["class"].map(PUBLISHED_F_SCORES)
    with staged(Path(out), overwrite=True) as folder:
        folder.mkdir()
        write_tsv(table, folder / "results.tsv")
        write_tsv(per_class, folder / "classes.tsv")
        for name, figure in (
            ("results", plots.comparison_plot(table)),
            ("confusion", plots.confusion_plot(scored.truth, scored.predicted, scored.classes)),
            ("roc", plots.roc_plot(scored.truth, scored.probabilities, scored.classes)),
        ):
            (folder / f"{name}.png").write_bytes(plots.png(figure))
    return table


def _for_model(plan: Plan, model: str, seed: int = 0, **changes: float) -> Plan:
    unaided = UNAIDED.get(model, {}) if plan.preset == "default" else {}
    return replace(plan, model=model, seed=seed, overrides={**unaided, **plan.overrides, **changes})


def _deepcna(plan: Plan, maps: Sequence[ContactMap], gene_step: int) -> Iterator[Candidate]:
    lines = {line: [one for one in maps if pattern.search(one.name)] for line, pattern in CELL_LINES.items()}
    if not all(lines.values()):
        raise UserError(
            "DeepCNA compares two cell lines. Give --hic maps with hESC and with IMR90 in their file names."
        )
    choices = {"both": list(maps), "no Hi-C": [], "distance alone": list(map(by_distance_alone, maps))} | lines
    for seed in SEEDS:
        for name, hic in choices.items():
            yield Candidate(f"2D, {name}" + f" #{seed}" * bool(seed), _for_model(plan, "deepcna-2d", seed), hic)
    for name in ("both", "no Hi-C"):
        yield Candidate(f"1D, {name}", _for_model(plan, "deepcna-1d"), choices[name])
        yield from (Candidate(f"{model}, {name}", Plan(model), choices[name], gene_step) for model in BASELINES)


def _charcnn(plan: Plan) -> Iterator[Candidate]:
    yield Candidate("charcnn", _for_model(plan, "charcnn"))
    yield Candidate("charcnn, plain max pooling", _for_model(plan, "charcnn", k=1))
    yield from (Candidate(model, _for_model(plan, model)) for model in ("alexnet", "resnet18", "resnet34"))


def _with_published_figures(results: Results, reference: str) -> pd.DataFrame:
    """Seeds are averaged for each tumour, so the intervals cover the choice of tumours, and `seeds` shows the rest."""
    runs: dict[str, list[str]] = {}
    for name in results.predictions:
        runs.setdefault(name.partition(" #")[0], []).append(name)
    rows, means = [], {name: results.accuracies[seeds].mean(axis=1) for name, seeds in runs.items()}
    for name, seeds in runs.items():
        each = " ".join(f"{results.accuracies[seed][0]:.3f}" for seed in seeds) if len(seeds) > 1 else ""
        gap = means[name] - means[reference]
        rows.append((name, PUBLISHED.get(name), *with_interval(means[name]), *with_interval(gap), each))
    columns = ["model", "paper", "accuracy", "low", "high", "difference", "difference_low", "difference_high", "seeds"]
    return pd.DataFrame(rows, columns=columns).astype({"paper": float}).round(3)
