"""A cohort to shards, for one model family. Nothing is learned here, so the shards serve any label and any split."""

import logging
from collections.abc import Sequence
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.genome.contacts import ContactMap
from tfcancer.models import family_named
from tfcancer.progress import with_progress
from tfcancer.shards.store import Shards, write_shards
from tfcancer.storage.formats import Tables

log = logging.getLogger(__name__)

TUMOURS_PER_SHARD = 256
# Workers divide the shards between them, so even a small cohort gets several.
FEWEST_SHARDS = 8


def prepare(
    cohort: Cohort,
    model: str,
    out: str | Path,
    *,
    hic: Sequence[ContactMap] = (),
    genes: pd.DataFrame | None = None,
    tables: Tables | None = None,
    overwrite: bool = False,
) -> Shards:
    """Write a cohort's records as shards. Samples that lack the family's inputs are left out.

    Args:
        cohort: what `read_cohort` returned.
        model: the family.
        out: the folder to write, on a disk or in object storage.
        hic: contact maps for DeepCNA.
        genes: DeepCNA's genes, in place of the packaged ones.
        tables: an exported model's, to prepare the cohort as its own was. They stand in for `hic` and `genes`.
        overwrite: whether to replace earlier shards in `out`.

    Returns:
        The shards, as `open_shards` would give them.
    """
    family = family_named(model)
    tables = family.reference(genes, hic) if tables is None else tables
    usable = family.usable(cohort)
    if not usable.any():
        raise UserError(f"{model} needs {family.needs}, and no sample has any. Give such a file, or another --model.")
    if not usable.all():
        log.info("Left out %d of %d samples, which have no %s.", (~usable).sum(), len(cohort), family.needs)
        cohort = cohort.take(np.flatnonzero(usable))

    # Files are often sorted by type. Mixing them here lets a small buffer shuffle well.
    order = np.random.default_rng(0).permutation(len(cohort)).astype(np.int32)
    parts = np.array_split(order, min(len(order), max(FEWEST_SHARDS, ceil(len(order) / TUMOURS_PER_SHARD))))
    batches = (family.records(cohort.take(rows), tables) | {"row": rows} for rows in with_progress(parts, "Preparing"))
    settings = {"hic": [source.name for source in hic]}
    return write_shards(str(out), batches, family.schema(tables), cohort.samples, tables, model, settings, overwrite)
