from pathlib import Path

import click

from tfcancer.cli import options
from tfcancer.storage.staging import require_free


@click.command()
@click.option("--out", type=options.PATH, metavar="DIR", default="tcga", show_default=True, help="The cohort's folder.")
@click.option("--cache", type=options.PATH, metavar="DIR", help="For the raw files.  [default: your user cache]")
@click.option("--mirror", metavar="URL", help="Fetch from here, and not from the Genomic Data Commons.")
@options.overwrite
def download(out: Path, cache: Path | None, mirror: str | None, overwrite: bool) -> None:
    """Fetch TCGA's public mutations, copy number and types, as a cohort ready to train on."""
    require_free(out, overwrite)

    from tfcancer.readers import tcga

    tcga.download(out, cache, mirror or tcga.GDC, overwrite)
