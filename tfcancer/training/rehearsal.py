"""Fine-tuning without forgetting: the network learns the user's tumours, and rehearses its parent's answers."""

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
from tfcancer.training.plan import Plan
from tfcancer.training.preparation import FEWEST_SHARDS
from tfcancer.training.replay import ASSAY_COLUMNS, made_up_tumours
from tfcancer.training.splits import Split

# This many tumours are made up for each of the parent's classes. A larger cohort gets as many as it has, up to a limit.
MADE_UP_PER_CLASS, MOST_MADE_UP = 60, 20_000
# The share of the loss that is for tumours of none of the classes.
OTHER_SHARE = 0.05
# A real tumour counts for at most this many made-up ones, so that a class's only patient cannot redefine it.
MOST_WEIGHT = 3.0
# With this many tumours of a class, the labels and not the parent say where it ends and the cohort's others begin.
FEWEST_TO_TEACH = 10
# The cohort cannot show what else looks like its tumours. So a label takes only this share of the probability that the
# parent gives to classes that the cohort lacks.
LABEL_TRUST = 0.1
# What a made-up tumour takes from a real one, so that merely having it tells the two apart no better.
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
    """The cohort's shards and split, with made-up tumours in further rows.

    Attributes:
        shards: with the made-up tumours' records and rows.
        split: in which they are in no part, and have the label of the class that they were made for.
        made_up: which rows they are.
    """

    shards: Shards
    split: Split
    made_up: NDArray[np.bool_]

    @classmethod
    def of(cls, plan: Plan, shards: Shards, split: Split, scratch: Path) -> Self:
        """Make the tumours up, and write their records under `scratch`."""
        assert plan.parent is not None
        model, real, random = plan.parent.model, len(shards.samples), np.random.default_rng(plan.seed)
        succession, named = plan.succession(split), len(model.description.classes)
        shares = np.append(class_shares(plan.parent.description.classes), OTHER_SHARE * plan.family.open_set)
        count = max(MADE_UP_PER_CLASS * len(shares), min(int(split.training.sum()), MOST_MADE_UP))
        outcomes = random.choice(len(shares), count, p=shares / shares.sum())
        like = shards.samples.assign(profiled=_profiled(plan, shards, split))[[*ASSAY_COLUMNS, *BORROWED_COLUMNS]]
        # A parent that was itself narrowed calls its dropped classes unknown.
        cohort = made_up_tumours(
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
        labels = np.append(split.labels, succession.argmax(1)[outcomes]).astype(np.int32)
        return cls(
            replace(shards, files=[*shards.files, *files], samples=everyone),
            replace(split, labels=labels, **masks),
            np.arange(real + count) >= real,
        )

    def teach(
        self,
        student: Family[Any],
        teacher: Family[Any],
        succession: NDArray[Any],
        parent: Sequence[ClassSummary],
        classes: Sequence[ClassSummary],
        training: NDArray[np.bool_],
    ) -> None:
        """Give the student a loss that holds it to the teacher wherever the labels have nothing to say.

        Args:
            student: the network to fine-tune.
            teacher: the rebuilt parent.
            succession: the teacher's outcomes by the student's.
            parent: the teacher's classes.
            classes: the student's classes, whose shares its probabilities are to assume.
            training: the real tumours that it trains on.
        """
        labels, outcomes = self.split.labels, succession.shape[1]
        counts = np.bincount(labels[training], minlength=len(self.split.label_sets))
        shares = np.append(class_shares(classes), OTHER_SHARE)
        # A coarse label has the weight of a made-up tumour.
        by_label = np.ones(len(counts))
        by_label[: len(shares)] = np.minimum(
            shares * self.made_up.sum() / np.maximum(counts[: len(shares)], 1), MOST_WEIGHT
        )
        weights = np.where(self.made_up, 1, by_label[labels])
        weights = (weights / weights[self.made_up | training].mean()).astype(np.float32)

        # For each label, the share of the teacher's probability of each outcome that goes to the label instead.
        allowed, is_new = self.split.label_sets[:, :outcomes], succession.sum(0) == 0
        taken = np.where(allowed | (counts[:outcomes] >= FEWEST_TO_TEACH), 1, LABEL_TRUST).astype(np.float32)
        taken[~(allowed & ~is_new).any(1)] = 1
        # The teacher's probabilities assume its own priors, which the user's class weights may have changed.
        inherited = np.append(class_shares(parent), OTHER_SHARE)[: len(succession)] @ succession
        rescaled = (succession * shares[:outcomes] / np.where(is_new, 1, inherited)).astype(np.float32)
        rescaled[len(parent) :] *= shares[:-1][~is_new[: len(classes)]].sum()

        def loss(outputs: Any, fed: Batch) -> tf.Tensor:
            logits, answer_weights = student.answers(outputs, fed)
            log_p = tf.nn.log_softmax(logits)
            taught = tf.nn.softmax(teacher.answers(teacher.run(fed), fed)[0])
            taught = tf.stop_gradient(tf.linalg.normalize(taught @ rescaled, 1, -1)[0])
            is_real = tf.cast(~tf.gather(self.made_up, fed["row"]), tf.float32)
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
