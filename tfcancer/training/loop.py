"""The training loop. It is a `strategy.run` step and not `fit`, which fails on several workers."""

import logging
import time
from collections.abc import Callable, Iterator
from math import ceil, isfinite
from typing import Any

import numpy as np

from tfcancer.backend import keras, tf
from tfcancer.errors import UserError
from tfcancer.models.family import Family
from tfcancer.progress import with_progress
from tfcancer.shards.pipeline import Source
from tfcancer.shards.schema import Batch
from tfcancer.training.board import Board
from tfcancer.training.checkpoints import Checkpoint
from tfcancer.training.devices import Devices
from tfcancer.training.optimizers import optimizer_for
from tfcancer.training.scoring import Scorer
from tfcancer.training.streams import training_stream

log = logging.getLogger(__name__)


def fit(
    family: Family[Any],
    training: Source,
    validation: Source | None,
    hardware: Devices,
    checkpoint: Checkpoint,
    board: Board,
    seed: int,
) -> None:
    """Train the family's network, from the checkpoint if there is one.

    Args:
        family: was built in the scope of the devices' strategy.
        training: the encoded tumours to train on.
        validation: those to score after each epoch, if any.
        hardware: the devices, and this worker's place among them.
        checkpoint: is replaced after each epoch.
        board: takes each epoch's figures.
        seed: sets the order of the tumours and their augmentation.
    """
    settings, strategy = family.settings, hardware.strategy
    tumours = int(training.wanted.sum())
    steps_per_epoch = ceil(tumours / settings.batch_size)
    steps = settings.steps or settings.epochs * steps_per_epoch
    epochs = ceil(steps / steps_per_epoch)
    # Clustering compiles what XLA can and leaves the rest, such as the Hi-C operator. It touches no CPU operation.
    tf.config.optimizer.set_jit(settings.xla)
    with strategy.scope():
        optimizer = optimizer_for(family, steps)
    state = [*family.network.variables, *optimizer.variables]

    done, values = checkpoint.load()
    if done:
        log.info("Resuming after epoch %d of %d.", done, epochs)
        for variable, value in zip(state, values, strict=True):
            variable.assign(value)
    if done == epochs:
        return

    # A distributed iterator would start an autotuner, and make malloc return every large block to the system.
    batches = iter(training_stream(family, training, hardware, done, seed))
    step, scorer = _step_function(family, optimizer, strategy, batches), Scorer(family)
    monitored = scorer.records(validation) if validation else None
    for epoch in range(done + 1, epochs + 1):
        began, totals = time.perf_counter(), np.zeros(2)
        numbers = range((epoch - 1) * steps_per_epoch, min(epoch * steps_per_epoch, steps))
        for _ in with_progress(numbers, f"Epoch {epoch}/{epochs}"):
            try:
                totals += step().numpy()
            except tf.errors.OpError as error:
                if isinstance(error, tf.errors.ResourceExhaustedError):
                    raise UserError("A batch does not fit in memory. Lower batch_size with --config.") from error
                if hardware.workers > 1 and "Collective" in error.message:
                    raise UserError("Another worker stopped. Start them all again, and they will resume.") from error
                raise
            if not isfinite(totals[0]):
                checkpoint.path.unlink(missing_ok=True)
                raise UserError(
                    f"The loss became NaN in epoch {epoch}, so nothing was exported. Lower learning_rate with --config."
                )
        if not hardware.is_chief:
            continue
        speed = min(tumours, len(numbers) * settings.batch_size) / (time.perf_counter() - began)
        figures = {"loss": totals[0] / totals[1], "tumours_per_second": speed}
        figures["learning_rate"] = float(optimizer.learning_rate.numpy())
        if monitored is not None:
            figures |= _validation_figures(scorer(scorer.fed(monitored)), len(family.classes))
        checkpoint.save(epoch, [strategy.experimental_local_results(variable.value)[0] for variable in state])
        board.scalars(figures, epoch)
        shown = ", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in figures.items())
        log.info("Epoch %d/%d: %s", epoch, epochs, shown)


def _step_function(
    family: Family[Any],
    optimizer: keras.optimizers.Optimizer,
    strategy: tf.distribute.Strategy,
    batches: Iterator[Batch],
) -> Callable[[], tf.Tensor]:
    """A function that trains on the next batch, and returns its summed loss and summed weight."""
    weights = family.network.trainable_variables

    def on_replica(batch: Batch) -> tf.Tensor:
        with tf.GradientTape() as tape:
            total = tf.reduce_sum(family.loss(family.run(batch, training=True), batch) * batch["weight"])
            # Gradients are summed over replicas, so dividing by the global batch makes their number irrelevant.
            loss = total / family.settings.batch_size + sum(family.network.losses) / strategy.num_replicas_in_sync
        optimizer.apply(tape.gradient(loss, weights), weights)
        return tf.stack([total, tf.reduce_sum(batch["weight"])])

    @tf.function(autograph=False)
    def step() -> tf.Tensor:
        shares = strategy.experimental_distribute_values_from_function(lambda _: next(batches))
        return strategy.reduce("SUM", strategy.run(on_replica, (shares,)), None)

    return step


def _validation_figures(scored: Batch, classes: int) -> dict[str, float]:
    known = scored["label"] < classes
    logits, labels = scored["logits"][known], scored["label"][known]
    loss = np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(labels)), labels]
    return {"validation_loss": loss.mean(), "validation_accuracy": np.mean(logits.argmax(1) == labels)}
