"""A family's Keras model and its data, for those who want to write the training themselves."""

from dataclasses import dataclass, replace
from typing import Any

from tfcancer.backend import keras, tf
from tfcancer.models.family import Family
from tfcancer.models.random import RandomGenerator
from tfcancer.shards.pipeline import without_autotuning
from tfcancer.shards.schema import Batch
from tfcancer.shards.store import Shards
from tfcancer.training.fine_tuning.parent import inherit_weights
from tfcancer.training.plan import Plan


@dataclass(frozen=True)
class Parts:
    """What a training loop needs.

    Attributes:
        family: the network's tables, settings and input layers.
        network: gives each class's logit.
        training: one shuffled and augmented pass of (inputs, label) batches.
        validation: one pass over the validation tumours, as they are.
    """

    family: Family[Any]
    network: keras.Model
    training: tf.data.Dataset
    validation: tf.data.Dataset


# AutoGraph would take our `random.uniform` for Python's, and warn of it.
@tf.autograph.experimental.do_not_convert
def network_and_data(shards: Shards, plan: Plan) -> Parts:
    """The network and the batches that `train_model` would start from.

    Args:
        shards: what `prepare` or `open_shards` returned.
        plan: the family, its settings and the split.
    """
    split = plan.split(shards.samples)
    family = plan.family(plan.settings, plan.tables(shards, split, split.training), split.classes)
    if plan.parent:
        parent = plan.parent.rebuilt(family.tables).network
        inherit_weights(family.network, parent, plan.class_mapping(split), plan.parent.model.folder)
    # A plain cross-entropy has no place for coarse labels or for OTHER.
    plain = (split.labels >= 0) & (split.labels < len(split.classes))
    source = replace(plan.source(shards, split, split.training & plain), length=family.length)

    def pair(batch: Batch, random: RandomGenerator | None = None) -> tuple[Batch, tf.Tensor]:
        fed = family.feed(batch | (family.encoder.encode(batch) if family.encoder else {}), random)
        return {name: fed[name] for name in family.network.input}, batch["label"]

    size = plan.settings.batch_size
    seeds = tf.data.Dataset.random(plan.seed, rerandomize_each_iteration=True)
    shuffled = seeds.take(1).flat_map(lambda seed: source.batches(size, seed))
    training = tf.data.Dataset.zip(shuffled, seeds.batch(2)).map(
        lambda batch, key: pair(batch, RandomGenerator(key, "training"))
    )
    validation = replace(source, wanted=split.validation & plain).batches(size).map(pair)
    return Parts(family, family.classifier(), without_autotuning(training.prefetch(2)), validation.prefetch(2))
