"""One training run, from a cohort or its shards to an export."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import keras, tf
from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.genome.contacts import ContactMap
from tfcancer.models.settings import Settings
from tfcancer.serving.description import ClassSummary
from tfcancer.serving.export import export
from tfcancer.serving.patients import record_patients
from tfcancer.shards.schema import Batch
from tfcancer.shards.store import Shards, storage_errors
from tfcancer.storage.formats import FORMAT
from tfcancer.storage.staging import staged
from tfcancer.training.board import Board
from tfcancer.training.calibration import Calibrations, calibrate
from tfcancer.training.checkpoints import Checkpoint
from tfcancer.training.classes import listed
from tfcancer.training.devices import Devices, devices, precision
from tfcancer.training.fine_tuning.inheritance import fine_tuned_classes, is_broad, with_parents_calibration
from tfcancer.training.fine_tuning.narrowing import narrowed, narrowed_answer
from tfcancer.training.fine_tuning.parent import inherit_weights
from tfcancer.training.fine_tuning.rehearsal import Rehearsal
from tfcancer.training.folder import RunFolder, claimed
from tfcancer.training.held_out import report_held_out, report_unknown_types
from tfcancer.training.loop import fit
from tfcancer.training.plan import Plan
from tfcancer.training.preparation import prepare
from tfcancer.training.scoring import Fitted
from tfcancer.training.splits import Fold, Split, calibration_folds
from tfcancer.training.streams import encoded
from tfcancer.training.summaries import describe, summarise_classes

log = logging.getLogger(__name__)

# How often each validation tumour is augmented and scored. Cross-fitting has many more tumours, and needs fewer.
CALIBRATION_REPEATS, CROSS_FITTING_REPEATS = 10, 8
# A large validation set is repeated only until it gives this many.
ENOUGH_COPIES = 20_000


@dataclass(frozen=True)
class Trained:
    """The result of a run.

    Attributes:
        export: the folder of the new version.
        network: the trained Keras model.
        held_out: the probabilities by sample, for the test tumours or else the validation ones.
    """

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
    """Train, calibrate and export a model.

    Args:
        data: a cohort with labels, or its shards.
        out: the model's folder. The export becomes its next version.
        plan: the family, its settings and the split. Without one, `fusion` at its default preset.
        hic: contact maps for DeepCNA.
        genes: DeepCNA's genes, in place of the packaged ones.
        restart: whether to discard an unfinished run in `out`, which is otherwise resumed.

    Returns:
        The result, or None on a worker other than the chief.
    """
    plan, hardware = plan or Plan(), devices()
    _require_possible(plan, plan.split(data.samples))
    with claimed(Path(out), hardware.worker, restart) as folder, storage_errors(out):
        if isinstance(data, Cohort):
            inherited = plan.parent.tables if plan.parent and plan.family.takes_maps else None
            records = folder.scratch / "records"
            data = prepare(data, plan.family_name, records, hic=hic, genes=genes, tables=inherited)
        split, rehearsal = plan.split(data.samples), None
        for note in split.notes:
            log.info("%s", note)
        if split.inherits:
            rehearsal = Rehearsal.of(plan, data, split, folder.scratch / "synthetic")
            data, split = rehearsal.shards, rehearsal.split
        trained: Trained | None = _Run(data, plan, split, hardware, folder, rehearsal).run()
        return trained


def _require_possible(plan: Plan, split: Split) -> None:
    if not (split.inherits or split.validation.any()):
        raise UserError("The parent was trained on nearly all of these patients, so none can validate. Add others.")
    absent = [name for number, name in enumerate(split.classes) if number not in split.labels[split.training]]
    if absent and plan.settings.model_dump().get("boosting_rounds"):
        raise UserError(
            f"Trees need tumours of every class, and there are none of {listed(absent)}. Leave boosting_rounds out."
        )


def _joined(parts: Sequence[Batch]) -> Batch:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@dataclass
class _Run:
    """One run's stages: fit, cross-fit if asked, calibrate and export."""

    shards: Shards
    plan: Plan
    split: Split
    hardware: Devices
    folder: RunFolder
    rehearsal: Rehearsal | None

    # Nothing traced here has Python control flow on tensors, and converting it all would take seconds.
    @tf.autograph.experimental.do_not_convert
    def run(self) -> Trained | None:
        plan, split, settings, samples = self.plan, self.split, self.plan.settings, self.shards.samples
        counts = [int(part.sum()) for part in (split.training, split.validation, split.test)]
        named = len(split.classes) - split.dropped
        log.info("%d classes; %d tumours to train on, %d to validate, %d to test.", named, *counts)
        count = settings.calibration_folds if split.validation.any() else 1
        folds = calibration_folds(split, samples, count, plan.seed, plan.family.open_set, self._seen)
        augmented: Batch = {}
        scored: Batch = {}
        if len(folds) == 1:
            final = self._fit(settings, split.training, split.validation, "train")
            final.learn_afterwards()
            if split.validation.any():
                repeats = min(CALIBRATION_REPEATS, ceil(ENOUGH_COPIES / split.validation.sum()))
                augmented, scored = final.score_for_calibration(folds[0], repeats), final.score(split.validation)
        else:
            augmented = _joined(
                [self._cross_fit(fold, number) for number, fold in enumerate(folds, 1) if fold.validation.any()]
            )
            first = ~pd.Index(augmented["row"]).duplicated() & ~augmented["unknown"]
            scored = {name: values[first] for name, values in augmented.items()}
        if settings.refit or len(folds) > 1:
            log.info("Training afresh, with the validation tumours too.")
            final = self._fit(settings, split.development, None, "refit")
            final.learn_afterwards()
        return self._export(final, augmented, scored) if self.hardware.is_chief else None

    def _export(self, final: Fitted, augmented: Batch, scored: Batch) -> Trained:
        """Calibrate on the `augmented` validation tumours, report on the held-out ones, and write the model."""
        plan, split, samples = self.plan, self.split, self.shards.samples
        family, real, kept = final.family, samples[~self._synthetic], len(split.classes) - split.dropped
        description = describe(plan, family, self._classes, real, self._calibrated(augmented))
        if augmented:
            report_unknown_types(augmented, description)
        part, scored = ("test", final.score(split.test)) if split.test.any() else ("validation", scored)
        if split.dropped:
            scored = scored and {
                name: np.asarray(one) for name, one in narrowed_answer(scored, description, kept).items()
            }
            family, description = narrowed(family, description, kept)
        held_out = pd.DataFrame(columns=description.class_names)
        if scored and (scored["label"] < kept).any():
            with self._board("train") as board:
                held_out = report_held_out(scored, description, real, part, board)
        with staged(self.folder.export) as draft:
            export(family, description, draft)
            parent = plan.start_from.folder if plan.start_from else None
            record_patients(draft, self.folder.export, samples[split.development], parent)
        log.info("Exported %s. To see the run: tensorboard --logdir %s", self.folder.export, self.folder.logs.parent)
        return Trained(self.folder.export, family.network, held_out)

    @property
    def _synthetic(self) -> NDArray[np.bool_]:
        return self.rehearsal.synthetic if self.rehearsal else np.zeros_like(self.split.training)

    @cached_property
    def _seen(self) -> NDArray[np.bool_] | None:
        return self.plan.seen(self.shards.samples)

    @cached_property
    def _classes(self) -> list[ClassSummary]:
        summarise = fine_tuned_classes if self.split.inherits else summarise_classes
        return summarise(self.plan, self.split, self.shards.samples)

    def _calibrated(self, augmented: Batch) -> Calibrations:
        kinds, parent = self.plan.family.kinds, self.plan.parent
        if augmented:
            augmented = augmented | {"study": pd.factorize(self.shards.samples.study)[0][augmented["row"]]}
        if not (parent and self.split.inherits):
            return calibrate(augmented, kinds, self._classes)
        own = calibrate(augmented, kinds, self._classes).kinds if augmented else []
        may_replace = bool(own) and self._seen is not None and is_broad(self._classes, augmented["label"])
        return with_parents_calibration(own, kinds, parent.description, may_replace)

    def _cross_fit(self, fold: Fold, number: int) -> Batch:
        """Train one network without the fold, and score the fold with it. The scores are kept for a resumed run."""
        kept = Checkpoint(self.folder.checkpoints / f"fold-{number}-scores.npz", self._identity())
        if not kept.path.exists():
            log.info("Calibration fold %d: %d tumours held out.", number, fold.validation.sum())
            monitored = fold.validation & ~fold.unknown
            # A parent's ensemble cannot be made smaller.
            settings = self.plan.settings if self.plan.parent else self.plan.settings.for_cross_fitting()
            fitted = self._fit(settings, fold.training, monitored, f"fold-{number}")
            fitted.learn_afterwards()
            scored = fitted.score_for_calibration(fold, CROSS_FITTING_REPEATS)
            if not self.hardware.is_chief:
                return scored
            kept.save(1, [np.array(list(scored)), *scored.values()])
        names, *values = kept.load()[1]
        return dict(zip(names.tolist(), values, strict=True))

    def _fit(
        self, settings: Settings, training: NDArray[np.bool_], validation: NDArray[np.bool_] | None, stage: str
    ) -> Fitted:
        """Learn the tables and train a network on the devices, and give its weights to one that can be exported."""
        plan, split = self.plan, self.split
        tables = plan.tables(self.shards, split, training)
        # The export computes in float32 and belongs to no strategy, so that it predicts the same on any machine.
        with precision("float32"):
            final = plan.family.for_export(settings, tables, split.classes)
        wanted = split.development | split.test | self._synthetic
        source = encoded(final, plan.source(self.shards, split, wanted), self.folder.scratch / "encoded")

        keras.utils.set_random_seed(plan.seed)
        with self.hardware.strategy.scope(), precision(settings.precision):
            family = final.for_training()
            if plan.parent:
                teacher, class_mapping = plan.parent.rebuilt(tables), plan.class_mapping(split)
                inherit_weights(family.network, teacher.network, class_mapping, plan.parent.model.folder)
                if self.rehearsal:
                    self.rehearsal.teach(
                        family, teacher, class_mapping, plan.parent.description.classes, self._classes, training
                    )
        checkpoint = Checkpoint(self.folder.checkpoints / f"{stage}.npz", self._identity())
        monitored = None if validation is None or not validation.any() else replace(source, wanted=validation)
        with self._board(stage) as board:
            board.json("settings", json.dumps(checkpoint.run, indent=1))
            fit(
                family,
                replace(source, wanted=training | self._synthetic),
                monitored,
                self.hardware,
                checkpoint,
                board,
                plan.seed,
            )
        for exported, weight in zip(final.network.weights, family.network.weights, strict=True):
            exported.assign(weight.numpy().astype(exported.dtype))
        return Fitted(final, replace(source, wanted=training))

    def _board(self, stage: str) -> Board:
        return Board(self.folder.logs / stage if self.hardware.is_chief else None)

    def _identity(self) -> dict[str, Any]:
        """What must be unchanged for a checkpoint to be resumed."""
        plan, split = self.plan, self.split
        parts = np.concatenate([split.labels, split.training, split.validation])
        return plan.settings.model_dump(mode="json") | {
            # An earlier format's checkpoint holds other variables.
            "version of tfcancer": FORMAT,
            "data": hashlib.sha256(self.shards.manifest.model_dump_json(exclude={"tfcancer"}).encode()).hexdigest(),
            "model": plan.family_name,
            "label": plan.label,
            "classes": split.classes,
            "split": hashlib.sha256(parts.tobytes()).hexdigest(),
            "seed": plan.seed,
            "parent": plan.parent and plan.parent.checksum,
        }
