"""Fine-tuning without forgetting: the network learns the user's tumours, and distils its parent's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.models.family import SURVEY_BATCH, Family
from tfcancer.serving.description import ClassSummary, class_shares
from tfcancer.shards.schema import Batch
from tfcancer.shards.store import Shards, write_records
from tfcancer.training.fine_tuning.replay import synthetic_tumours
from tfcancer.training.fine_tuning.synthetic import ASSAY_COLUMNS
from tfcancer.training.plan import Plan
from tfcancer.training.preparation import FEWEST_SHARDS
from tfcancer.training.splits import Split

# Synthetic tumours for each of the parent's classes. A larger cohort gets as many as it has, up to a limit.
SYNTHETIC_PER_CLASS, MOST_SYNTHETIC = 60, 20_000
# The share of the loss that is for tumours of none of the classes.
OTHER_SHARE = 0.05
# A real tumour counts for at most this many synthetic ones, so that a class's only patient cannot redefine it.
MOST_WEIGHT = 3.0
# Once the cohort has this many tumours of a class, its labels overrule the parent's probability of that class.
FEWEST_TO_TEACH = 10
# The cohort cannot show what else looks like its tumours. So a label takes only this share of the probability that the
# parent gives to classes that the cohort lacks.
LABEL_TRUST = 0.1
# A synthetic tumour borrows these from a real one. Otherwise having them would mark a tumour as real.
BORROWED_COLUMNS = ("age", "biopsy_site")
# Added to a logit, this takes its class out of a softmax.
RULED_OUT = -1e4


def _profiled(plan: Plan, shards: Shards, split: Split) -> NDArray[np.bool_]:
    """Which training rows have segments. The sample table does not say."""
    source, found = plan.source(shards, split, split.training), np.zeros(len(shards.samples), bool)
    if "segment_value" in source.schema:
        for batch in replace(source, schema={"segment_value": source.schema["segment_value"]}).batches(SURVEY_BATCH):
            found[batch["row"]] = batch["segment_count"] > 0
    return found


@dataclass(frozen=True)
class Rehearsal:
    """The cohort's shards and split, with synthetic tumours in further rows.

    Attributes:
        shards: with the synthetic tumours' records and rows.
        split: gives each the label of the class that it was made for, and puts it in none of the three sets.
        synthetic: which rows they are.
    """

    shards: Shards
    split: Split
    synthetic: NDArray[np.bool_]

    @classmethod
    def of(cls, plan: Plan, shards: Shards, split: Split, scratch: Path) -> Self:
        """Draw the synthetic tumours, and add them to the cohort.

        Args:
            plan: a plan with a parent.
            shards: the cohort.
            split: its labels and sets.
            scratch: a new folder, for the synthetic tumours' records.
        """
        assert plan.parent is not None
        model, real, random = plan.parent.model, len(shards.samples), np.random.default_rng(plan.seed)
        class_mapping, named = plan.class_mapping(split), len(model.description.classes)
        shares = np.append(class_shares(plan.parent.description.classes), OTHER_SHARE * plan.family.open_set)
        count = max(SYNTHETIC_PER_CLASS * len(shares), min(int(split.training.sum()), MOST_SYNTHETIC))
        outcomes = random.choice(len(shares), count, p=shares / shares.sum())
        like = shards.samples.assign(profiled=_profiled(plan, shards, split))[[*ASSAY_COLUMNS, *BORROWED_COLUMNS]]
        # A parent that was itself narrowed calls its dropped classes unknown.
        cohort = synthetic_tumours(
            model, plan.parent.tables, np.minimum(outcomes, named), like[split.training], plan.seed
        )

        scratch.mkdir()
        parts = np.array_split(np.arange(count, dtype=np.int32), FEWEST_SHARDS)
        batches = (plan.family.records(cohort.take(rows), shards.tables) | {"row": rows + real} for rows in parts)
        files = write_records(scratch, batches, plan.family.schema(shards.tables))
        everyone = pd.concat([shards.samples, cohort.samples], ignore_index=True)
        masks: dict[str, Any] = {
            name: np.pad(getattr(split, name), (0, count)) for name in ("training", "validation", "test")
        }
        labels = np.append(split.labels, class_mapping.argmax(1)[outcomes]).astype(np.int32)
        return cls(
            replace(shards, files=[*shards.files, *files], samples=everyone),
            replace(split, labels=labels, **masks),
            np.arange(real + count) >= real,
        )

    def teach(
        self,
        student: Family[Any],
        teacher: Family[Any],
        class_mapping: NDArray[Any],
        parent: Sequence[ClassSummary],
        classes: Sequence[ClassSummary],
        training: NDArray[np.bool_],
    ) -> None:
        """Give the student a loss that holds it to the teacher wherever the labels have nothing to say.

        Args:
            student: the network to fine-tune.
            teacher: the rebuilt parent.
            class_mapping: teacher's outcomes by student's: the share of each that goes to each.
            parent: the teacher's classes.
            classes: the student's classes, whose shares its probabilities are to assume.
            training: the real tumours that it trains on.
        """
        labels, outcomes = self.split.labels, class_mapping.shape[1]
        counts = np.bincount(labels[training], minlength=len(self.split.label_sets))
        shares = np.append(class_shares(classes), OTHER_SHARE)
        # A coarse label has the weight of a synthetic tumour.
        by_label = np.ones(len(counts))
        by_label[: len(shares)] = np.minimum(
            shares * self.synthetic.sum() / np.maximum(counts[: len(shares)], 1), MOST_WEIGHT
        )
        weights = np.where(self.synthetic, 1, by_label[labels])
        weights = (weights / weights[self.synthetic | training].mean()).astype(np.float32)

        # For each label, the share of the teacher's probability of each outcome that goes to the label instead.
        allowed, is_new = self.split.label_sets[:, :outcomes], class_mapping.sum(0) == 0
        taken = np.where(allowed | (counts[:outcomes] >= FEWEST_TO_TEACH), 1, LABEL_TRUST).astype(np.float32)
        taken[~(allowed & ~is_new).any(1)] = 1
        # The teacher's probabilities assume its own priors, which the user's class weights may have changed.
        inherited = np.append(class_shares(parent), OTHER_SHARE)[: len(class_mapping)] @ class_mapping
        rescaled = (class_mapping * shares[:outcomes] / np.where(is_new, 1, inherited)).astype(np.float32)
        rescaled[len(parent) :] *= shares[:-1][~is_new[: len(classes)]].sum()

        def loss(outputs: Any, fed: Batch) -> tf.Tensor:
            logits, answer_weights = student.answers(outputs, fed)
            log_p = tf.nn.log_softmax(logits)
            taught = tf.nn.softmax(teacher.answers(teacher.run(fed), fed)[0])
            taught = tf.stop_gradient(tf.linalg.normalize(taught @ rescaled, 1, -1)[0])
            is_real = tf.cast(~tf.gather(self.synthetic, fed["row"]), tf.float32)
            moved = taught * (tf.gather(taken, fed["label"]) * is_real[:, None])[:, None]
            outside = RULED_OUT * tf.cast(~tf.gather(allowed, fed["label"]), tf.float32)
            of_label = tf.reduce_logsumexp(log_p + outside[:, None], -1)
            cross_entropy = -tf.reduce_sum((taught - moved) * log_p, -1) - tf.reduce_sum(moved, -1) * of_label
            # Any further output, such as a quality flag, stays as it is. This gives its weights their zero gradient.
            unchanged = 0 * sum(tf.reduce_sum(tf.cast(one, tf.float32)) for one in tf.nest.flatten(outputs))
            return tf.reduce_sum(cross_entropy * answer_weights, 1) * tf.gather(weights, fed["row"]) + unchanged

        # The loss has weights of its own, so the stream must add none.
        student.settings = student.settings.changed({"class_weights": "none"})
        # Without dropout and batch statistics the student starts out equal to the teacher, so only labels move it.
        run = student.run
        student.run = lambda fed, training=False: run(fed)  # type: ignore[method-assign]
        student.loss = loss  # type: ignore[method-assign]
