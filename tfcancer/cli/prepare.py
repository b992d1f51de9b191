import logging
from pathlib import Path
from typing import Any

import click

from tfcancer.cli import options
from tfcancer.models import FAMILIES
from tfcancer.storage.staging import require_free


@click.command()
@options.inputs
@options.reference
@click.option("--model", type=click.Choice(list(FAMILIES)), required=True, help="The family that the shards are for.")
@click.option("--out", metavar="DIR", required=True, help="A folder, or a gs:// or s3:// address.")
@options.overwrite
def prepare(model: str, out: str, overwrite: bool, **inputs: Any) -> None:
    """Write a cohort as TFRecord shards, to train on many times."""
    require_free(Path(out), overwrite)
    reference = options.read_reference(inputs)
    cohort = options.read_inputs(inputs)

    from tfcancer.training import preparation

    shards = preparation.prepare(cohort, model, out, overwrite=overwrite, **reference)
    logging.getLogger(__name__).info(
        "Wrote %d tumours in %d shards to %s.", len(shards.samples), len(shards.files), out
    )
