import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tfcancer.cli import options
from tfcancer.comparison import BASELINES
from tfcancer.errors import UserError
from tfcancer.models import FAMILIES
from tfcancer.storage.inputs import require_not_input


@click.command()
@options.inputs
@options.reference
@click.option(
    "--model",
    "models",
    type=click.Choice([*FAMILIES, *BASELINES]),
    metavar="NAME",
    multiple=True,
    default=["fusion"],
    help=f"A family of `train`, or {', '.join(BASELINES)}. Repeat it to compare.  [default: fusion]",
)
@options.training
@click.option("--folds", "count", type=click.IntRange(2), metavar="K", default=10, show_default=True, help="How many.")
@click.option("--group", metavar="COLUMN", default="patient", show_default=True, help="Keep each of its values whole.")
@options.listed("--only-folds", "0,1", "Run these folds only, as one job of an array does.")
@options.files("--against", "Another tool's predictions, to compare with on the same tumours.")
@click.option("--out", type=options.PATH, metavar="DIR", required=True, help="Run it again to resume.")
def crossval(
    models: tuple[str, ...],
    count: int,
    group: str,
    only_folds: list[str],
    against: tuple[Path, ...],
    out: Path,
    **given: Any,
) -> None:
    """Cross-validate models on the same folds, with intervals and paired differences."""
    # An earlier run's predictions are a likely --against, and would be found to clash only after all the training.
    require_not_input(out / "predictions.tsv")
    chosen, reference = options.read_training(given), options.read_reference(given)
    cohort = options.read_inputs(given)

    from tfcancer.comparison.candidates import Candidate
    from tfcancer.comparison.crossval import cross_validate
    from tfcancer.comparison.folds import assign_folds
    from tfcancer.comparison.results import read_predictions
    from tfcancer.storage.tsv import write_tsv
    from tfcancer.training.plan import Plan

    folds = assign_folds(cohort.samples, chosen["label"], count, group, chosen["classes"], chosen["seed"])
    others = {str(path): read_predictions(path, folds["sample"]) for path in against}
    candidates = [Candidate(name, Plan(name, **chosen)) for name in dict.fromkeys(models)]
    if reference and not any(one.takes_maps for one in candidates):
        raise UserError("Only the DeepCNA models and the baselines take --hic and --genes. Add one, or leave them out.")
    candidates = [replace(one, hic=reference.get("hic", ())) if one.takes_maps else one for one in candidates]
    results = cross_validate(
        cohort, candidates, folds, out, only=only_folds, genes=reference.get("genes"), others=others
    )
    results.write(out)
    write_tsv(results.summary().round(3), sys.stdout)
