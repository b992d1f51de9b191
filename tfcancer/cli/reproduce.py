import sys
from pathlib import Path
from typing import Any

import click

from tfcancer.cli import options
from tfcancer.comparison import PAPERS


@click.command()
@click.argument("paper", type=click.Choice(PAPERS))
@options.inputs
@options.reference
@click.option(
    "--scale",
    type=click.Choice(["quick", "full"]),
    default="quick",
    show_default=True,
    help="`quick` fits two cores; `full` follows the paper.",
)
@click.option(
    "--label", metavar="COLUMN", help="[default: primary_site for deepcna where there is one, else cancer_type]"
)
@options.listed("--test-folds", "0,1", "Test on these values of the column `fold`, and not on a random split.")
@options.epochs
@click.option("--config", type=options.PATH, metavar="FILE", help="Overrides every network's settings at full scale.")
@options.listed("--only-folds", "0,1", "Run these of DeepCNA's ten folds only, as one job of an array does.")
@click.option("--out", type=options.PATH, metavar="DIR", required=True, help="Run it again to resume.")
def reproduce(paper: str, out: Path, **given: Any) -> None:
    """Run a paper's experiments on a cohort, and set its figures beside ours."""
    chosen = {name: given.pop(name) for name in ("scale", "label", "test_folds", "epochs", "config", "only_folds")}
    reference = options.read_reference(given)
    cohort = options.read_inputs(given)

    from tfcancer.comparison import papers
    from tfcancer.storage.tsv import write_tsv

    write_tsv(papers.reproduce(paper, cohort, out, **chosen, **reference), sys.stdout)
