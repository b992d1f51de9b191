"""The input pipeline against the training step, and our networks against plain transcriptions, per 1,000 tumours."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tfcancer
from tfcancer.backend import keras, tf
from tfcancer.models.charcnn.phrases import PHRASE_WIDTH
from tfcancer.models.family import Family
from tfcancer.training.devices import devices, precision
from tfcancer.training.optimizers import optimizer_for
from tfcancer.training.streams import encoded, training_stream

BATCHES, FED_BATCHES = 32, 400


def per_thousand(step: Callable[[Any], Any], batches: list[Any]) -> float:
    for batch in batches:
        step(batch)
    began = time.perf_counter()
    for batch in batches:
        step(batch)
    return 1000 * (time.perf_counter() - began) / sum(len(batch["label"]) for batch in batches)


def our_step(family: Family[Any]) -> Callable[[Any], Any]:
    optimizer, weights = optimizer_for(family, 1000), family.network.trainable_variables

    @tf.function(reduce_retracing=True)
    def step(batch: Any) -> None:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(family.loss(family.run(batch, training=True), batch))
        optimizer.apply(tape.gradient(loss, weights), weights)

    return step


def plain_table_2(classes: int) -> Callable[[Any], Any]:
    layers, stack = keras.layers, [keras.Input((176, 176, 5))]
    for width in (32, 64, 128, 256):
        stack += [layers.Conv2D(width, 3, padding="same", activation="relu"), layers.MaxPool2D(2)]
    stack += [
        layers.Conv2D(1024, 11, activation="relu"),
        layers.Conv2D(1024, 1, activation="relu"),
        layers.Dropout(0.5),
    ]
    model = keras.Sequential([*stack, layers.Conv2D(classes, 1), layers.Flatten()])
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True), jit_compile=False)
    images = tf.random.uniform((64, 176, 176, 5))
    return lambda batch: model.train_on_batch(images, batch["label"])


def step_ratios(data: Path, scratch: Path) -> Iterator[tuple[str, float, str, float]]:
    cohort = tfcancer.read_cohort(data / "tcga").take(range(0, 8192, 2))
    maps = [tfcancer.read_hic(path) for path in sorted((data / "hic").iterdir())]
    for name in ("fusion", "deepcna-2d", "deepcna-1d", "charcnn"):
        plan = tfcancer.Plan(name)
        shards = tfcancer.prepare(cohort, name, scratch / name, hic=maps if name.startswith("deepcna") else ())
        split = plan.split(shards.samples)
        source = plan.source(shards, split, split.training)
        with precision(plan.settings.precision):
            family = plan.family(plan.settings, plan.tables(shards, split, split.training), split.classes)
        (scratch / f"{name} cache").mkdir()
        source = encoded(family, source, scratch / f"{name} cache")
        stream = iter(training_stream(family, source, devices(), 0, 0))
        batches = [next(stream) for _ in range(BATCHES if name in ("fusion", "charcnn") else 3)]
        began = time.perf_counter()
        tumours = sum(len(next(stream)["label"]) for _ in range(FED_BATCHES))
        feeding, step = 1000 * (time.perf_counter() - began) / tumours, our_step(family)
        del stream
        ours = per_thousand(step, batches)
        yield f"tf.data alone, {name}", feeding, "its training step", ours
        if name == "deepcna-2d":
            yield "a deepcna-2d step", ours, "plain Keras", per_thousand(plain_table_2(len(split.classes)), batches)
        if name == "charcnn":
            widths = [[0, 0], [0, 10_000 - batches[0]["codes"].shape[1]]]
            # The network skips true padding, so the fixed length is filled with a character that it must read.
            padded = batches[0] | {"codes": tf.maximum(tf.pad(batches[0]["codes"], widths), 0)}
            padded["driver"] = tf.zeros_like(padded["codes"][:, : 10_000 // PHRASE_WIDTH])
            yield "charcnn steps", ours, "10,000 padded characters", per_thousand(step, [padded] * 3)
