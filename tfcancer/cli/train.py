import logging
from pathlib import Path
from typing import Any

import click

from tfcancer.cli import options
from tfcancer.errors import UserError
from tfcancer.models import FAMILIES

SAVED_MODELS = Path("saved_models")


@click.command()
@options.inputs
@options.reference
@click.option("--records", metavar="DIR", help="Shards from `prepare`, in place of input files.")
@click.option("--model", type=click.Choice(list(FAMILIES)), help="The family.  [default: the shards', else fusion]")
@click.option("--from", "start_from", metavar="DIR", help="Fine-tune this export; `pancancer` is the shipped model.")
@options.training
@options.listed("--test-folds", "0,1", "Values of the column `fold` to hold out and test on.")
@click.option("--out", type=options.PATH, metavar="DIR", help="Gets the next version.  [default: saved_models/MODEL]")
@click.option("--restart", is_flag=True, help="Discard an unfinished run in --out, and do not resume it.")
def train(
    records: str | None,
    model: str | None,
    start_from: str | None,
    test_folds: list[str],
    out: Path | None,
    restart: bool,
    **given: Any,
) -> None:
    """Train a model and export it for TF Serving. With no input, on a small simulated cohort."""
    chosen, reference = options.read_training(given), options.read_reference(given)
    if records and (options.names_inputs(given) or reference):
        raise UserError("--records already holds the cohort, its genes and its maps. Leave the other inputs out.")
    if start_from and reference:
        raise UserError("--from keeps that model's genes and maps. Leave --hic and --genes out.")
    cohort = options.read_inputs(given) if options.names_inputs(given) else None

    from tfcancer.cohort.simulation import simulate
    from tfcancer.serving.saved import SavedModel
    from tfcancer.shards.store import open_shards
    from tfcancer.training import run
    from tfcancer.training.devices import devices
    from tfcancer.training.plan import Plan

    devices()
    parent = SavedModel(start_from) if start_from else None
    if parent and model not in (None, parent.description.family):
        raise UserError(f"{start_from} is a {parent.description.family} model. Leave --model out.")
    shards = open_shards(records) if records else None
    model = model or (shards.manifest.family if shards else "fusion")
    plan = Plan(model, test_folds=test_folds, start_from=parent, **chosen)
    data = shards or cohort
    if data is None:
        logging.getLogger(__name__).info(
            "No input was given, so this run trains on a SIMULATED cohort. It shows that the program works, and says "
            "nothing about real tumours."
        )
        data, out = simulate(seed=plan.seed), out or SAVED_MODELS / f"simulated-{plan.family_name}"
    run.train_model(data, out or SAVED_MODELS / plan.family_name, plan, restart=restart, **reference)
