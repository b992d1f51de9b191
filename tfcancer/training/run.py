"""One training run, from a cohort or its shards to an export."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.backend import keras, tf
from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.genome.contacts import ContactMap
from tfcancer.models import family_named
from tfcancer.models.family import Family
from tfcancer.models.random import Purpose
from tfcancer.serving.export import export
from tfcancer.serving.patients import record_patients
from tfcancer.shards.pipeline import Source
from tfcancer.shards.store import Shards, storage_errors
from tfcancer.storage.formats import Tables
from tfcancer.storage.staging import staged
from tfcancer.training.board import Board
from tfcancer.training.calibration import calibrate
from tfcancer.training.checkpoints import Checkpoint
from tfcancer.training.devices import Devices, devices, precision
from tfcancer.training.folder import RunFolder, claimed
from tfcancer.training.loop import fit
from tfcancer.training.outcome import describe, report_held_out
from tfcancer.training.plan import Plan
from tfcancer.training.preparation import prepare
from tfcancer.training.splits import Split
from tfcancer.training.streams import Scorer, encoded
from tfcancer.training.transfer import inherit_weights

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """`held_out` has the network's probabilities, from the shards, for the test tumours or else the validation ones."""

    export: Path
    network: keras.Model
    held_out: pd.DataFrame


def train_model(
    data: Cohort | Shards,
    out: str | Path,
    plan: Plan | None = None,
    *,
    hic: Sequence[ContactMap] = (),
    genes: pd.DataFrame | None = None,
    restart: bool = False,
) -> Trained | None:
    """Train, calibrate and export the next version under `out`. Workers other than the chief return None."""
    plan, where = plan or Plan(), devices()
    plan.split(data.samples)
    with claimed(Path(out), where.worker, restart) as folder, storage_errors(out):
        if isinstance(data, Cohort):
            inherited = plan.start_from.tables() if plan.start_from else None
            records = folder.scratch / "records"
            data = prepare(data, plan.family_name, records, hic=hic, genes=genes, tables=inherited)
        elif family_named(data.manifest.family).needs != plan.family.needs:
            raise UserError(f"These shards are for {data.manifest.family}. Prepare others for {plan.family_name}.")
        trained: Trained | None = _Run(data, plan, plan.split(data.samples), where, folder).carry_out()
        return trained


@dataclass
class _Run:
    shards: Shards
    plan: Plan
    split: Split
    where: Devices
    folder: RunFolder

    # Nothing traced here has Python control flow on tensors, and converting it all would take seconds.
    @tf.autograph.experimental.do_not_convert
    def carry_out(self) -> Trained | None:
        plan, split, settings, samples = self.plan, self.split, self.plan.settings, self.shards.samples
        counts = [int(part.sum()) for part in (split.training, split.validation, split.test)]
        log.info("%d classes; %d tumours to train on, %d to validate, %d to test.", len(split.classes), *counts)
        source = Source(self.shards.files, self.shards.manifest.fields, split.developing | split.test, split.labels)
        tables = plan.tables(self.shards, replace(source, wanted=split.training), split.classes)
        # The export is float32 and belongs to no strategy, so that it predicts the same on any machine.
        with precision("float32"):
            final = plan.family(settings, tables, split.classes)
        source = encoded(final, source, self.folder.scratch)
        validation = replace(source, wanted=split.validation)

        scorer = self._fit(final, tables, replace(source, wanted=split.training), validation, "train")
        purposes: tuple[Purpose | None, ...] = ("plain", "shifted") if final.calibration_copies else (None,)
        copies = [scorer(scorer.batches(validation, purpose, final.calibration_copies)) for purpose in purposes]
        calibration = calibrate(copies, final.kinds, len(split.classes), final.kinds_judged_singly)
        # Validation tumours are scored now, because a refit trains on them.
        part, scored = "validation", scorer(scorer.batches(validation))
        if settings.refit:
            log.info("Training afresh, with the validation tumours too.")
            scorer = self._fit(final, tables, replace(source, wanted=split.developing), None, "refit")
        if not self.where.is_chief:
            return None

        if split.test.any():
            part, scored = "test", scorer(scorer.batches(replace(source, wanted=split.test)))
        with self._board("train") as board:
            held_out = report_held_out(scored, calibration, samples, split.classes, part, board)
        with staged(self.folder.export) as draft:
            export(final, describe(plan, split, samples, tables, calibration), draft)
            parent = plan.start_from.folder if plan.start_from else None
            record_patients(draft, self.folder.export, samples[split.developing], parent)
        log.info("Exported %s. To see the run: tensorboard --logdir %s", self.folder.export, self.folder.logs.parent)
        return Trained(self.folder.export, final.network, held_out)

    def _fit(
        self, final: Family[Any], tables: Tables, training: Source, validation: Source | None, stage: str
    ) -> Scorer:
        """Train a copy of `final` on the devices, and give `final` its weights."""
        plan = self.plan
        keras.utils.set_random_seed(plan.seed)
        with self.where.strategy.scope(), precision(plan.settings.precision):
            family = plan.family(plan.settings, tables, final.classes)
        if plan.start_from:
            inherit_weights(family, plan.start_from)
        checkpoint = Checkpoint(self.folder.checkpoints / f"{stage}.npz", self._identity())
        with self._board(stage) as board:
            board.json("settings", json.dumps(checkpoint.run, indent=1))
            fit(family, training, validation, self.where, checkpoint, board, plan.seed)
        for exported, weight in zip(final.network.weights, family.network.weights, strict=True):
            exported.assign(weight.numpy())
        scorer, weights = Scorer(final), plan.settings.weights_of(final.classes, training.labels[training.wanted])
        if self.where.is_chief:
            final.tables = final.tables | final.learn_afterwards(lambda why: scorer.batches(training, why), weights)
        return scorer

    def _board(self, stage: str) -> Board:
        return Board(self.folder.logs / stage if self.where.is_chief else None)

    def _identity(self) -> dict[str, Any]:
        """What must be unchanged for a checkpoint to be resumed."""
        plan, split = self.plan, self.split
        parts = np.concatenate([split.labels, split.training, split.validation])
        return plan.settings.model_dump(mode="json") | {
            "data": hashlib.sha256(self.shards.manifest.model_dump_json(exclude={"tfcancer"}).encode()).hexdigest(),
            "model": plan.family_name,
            "label": plan.label,
            "classes": split.classes,
            "split": hashlib.sha256(parts.tobytes()).hexdigest(),
            "seed": plan.seed,
            "parent": plan.start_from and plan.start_from.name,
        }
