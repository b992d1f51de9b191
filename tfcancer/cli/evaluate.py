import sys
from pathlib import Path
from typing import Any

import click

from tfcancer.cli import options
from tfcancer.storage.staging import require_free


@click.command()
@options.inputs
@options.model_folder
@click.option("--label", metavar="COLUMN", help="The true types.  [default: the column that the model learned]")
@options.listed("--test-folds", "0,1", "Score these values of the column `fold` only.")
@click.option("--keep-trained", is_flag=True, help="Score patients named like training ones too: they are others.")
@click.option("--out", type=options.PATH, metavar="DIR", required=True, help="For the figures, plots and page.")
@options.overwrite
def evaluate(
    model: Path | None,
    label: str | None,
    test_folds: list[str],
    keep_trained: bool,
    out: Path,
    overwrite: bool,
    **inputs: Any,
) -> None:
    """Score a model on labelled tumours that it was not trained on."""
    require_free(out, overwrite)
    cohort = options.read_inputs(inputs)

    from tfcancer.evaluation import run

    result = run.evaluate(cohort, model, label=label, test_folds=test_folds, keep_trained=keep_trained)
    result.write(out, overwrite)
    sys.stdout.writelines(f"{name}\t{'' if value is None else value}\n" for name, value in result.summary.items())
