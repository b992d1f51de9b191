"""Fusion: one model for any subset of mutations, copy number, spectrum, sex and age, from any assay."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import keras, tf
from tfcancer.cohort import Cohort
from tfcancer.models.family import Encoder, Family
from tfcancer.models.fusion.encoding import Encode, encoded_schema
from tfcancer.models.fusion.facts import SCHEMA, fusion_facts
from tfcancer.models.fusion.forest import blended, grow_forests, require_xgboost
from tfcancer.models.fusion.network import BOTH, MUTATIONS_ALONE, PROFILE_ALONE, fusion_network
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.shifts import Shifts, partly_hidden, with_counting_noise
from tfcancer.models.fusion.tallies import KNOWN_PANEL, NOTHING, SMALL_PANEL, Tallies
from tfcancer.models.fusion.tumours import Tumours, as_float
from tfcancer.models.fusion.vocabulary import learn_tables
from tfcancer.models.random import Purpose, RandomGenerator
from tfcancer.models.settings import Settings
from tfcancer.shards.schema import Batch, Schema, signature
from tfcancer.storage.formats import Tables

DEFAULT = FusionSettings(
    epochs=24,
    batch_size=128,
    learning_rate=3e-3,
    weight_decay=0.05,
    label_smoothing=0.05,
    class_weights="tempered",
    precision="float32",
)
READINGS = ("exome or genome", "panel", "unnamed panel or quiet exome", "small panel")
# A panel is small if it covers less than this share of the hits in the top genes. It differs only in its calibration.
SMALL_PANEL_REACH = 0.6
# What `feed` gives to `loss` and `read` alone.
BESIDE_THE_NETWORK = ("reading", "has_profile", "contaminated", "available")


class Fusion(Family[FusionSettings]):
    presets: ClassVar[Mapping[str, Settings]] = {
        "default": DEFAULT,
        "fast": DEFAULT.changed({"epochs": 9, "learning_rate": 5e-3, "dropout": 0.3, "input_dropout": 0.1}),
        "shipped": DEFAULT.changed({"members": 2, "boosting_rounds": 140, "refit": True, "validation_share": 0.15}),
    }
    fine_tuning: ClassVar[Mapping[str, Any]] = {
        "epochs": 20,
        "batch_size": 32,
        "learning_rate": 3e-4,
        "refit": False,
        "boosting_rounds": 0,
    }
    needs = "mutations, copy number or spectrum"
    client_tables = ("driver_symbols", "focal_symbols", "burden_classes", "burden_quantiles")
    # In the order of 2 * reading + has_profile.
    kinds = (
        "nothing usable",
        "copy number",
        *(f"{name}{more}" for name in READINGS for more in ("", " with copy number")),
    )
    doubts = (
        "too little evidence: no coding mutation and no usable copy number",
        "many calls look like germline variants or artefacts",
    )
    # How sure a panel's calls are turns on its genes, so an average over some panels promises nothing of another.
    kinds_judged_singly = READINGS[1:]
    calibration_copies = 10
    learns_other = True
    prediction_batch = 1024
    batches_fed_together = 8

    def __init__(self, settings: FusionSettings, tables: Tables, classes: Sequence[str]) -> None:
        super().__init__(settings, tables, classes)
        schema = encoded_schema(tables)
        self.encoder = Encoder(schema, Encode(tables))
        self._shifts, self._tallies = Shifts(tables, settings), Tallies(tables)
        nobody = {name: tf.zeros((0, *spec.shape[1:]), spec.dtype) for name, spec in signature(schema).items()}
        widths = {name: values.shape[1] for name, values in self.feed(nobody).items() if name not in BESIDE_THE_NETWORK}
        self.network = fusion_network(widths, tables, len(classes) + 1, settings)

    @classmethod
    def schema(cls, tables: Tables) -> Schema:
        return SCHEMA

    @classmethod
    def usable(cls, cohort: Cohort) -> NDArray[np.bool_]:
        has_spectrum = cohort.samples["sample"].isin(cohort.spectra.index).to_numpy()
        return np.asarray((cohort.mutation_counts + cohort.segment_counts > 0) | has_spectrum)

    @classmethod
    def facts(cls, cohort: Cohort, tables: Tables) -> Batch:
        return fusion_facts(cohort)

    @classmethod
    def learn(cls, settings: FusionSettings, training: Iterable[Batch], classes: Sequence[str]) -> Tables:
        if settings.boosting_rounds:
            require_xgboost()
        return learn_tables(settings, training, classes)

    def learn_afterwards(self, copy: Callable[[Purpose], Iterable[Batch]], class_weights: NDArray[Any]) -> Tables:
        if not self.settings.boosting_rounds:
            return {}
        batches = (fed | self.run(fed)["features"] for fed in chain(copy("training"), copy("plain")))
        return grow_forests(batches, class_weights, self.settings.boosting_rounds)

    def feed(self, batch: Batch, random: RandomGenerator | None = None) -> Batch:
        tumours = Tumours.of(batch)
        if random is not None:
            self._shifts(tumours, batch["label"], random)
        fed = self._tallies(tumours, batch["row"] if random else None)
        has_mutations, has_profile = fed["reading"] != NOTHING, tumours.has_profile
        fed |= {"covered": tumours.covered, "bins": tumours.bins, "focal": tumours.focal}
        fed |= {"share": tumours.share[:, None], "age": tumours.age[:, None], "sex": tf.one_hot(tumours.sex - 1, 2)}
        fed |= {"has_profile": has_profile, "contaminated": tumours.contaminated}
        fed["available"] = as_float(tf.stack([has_mutations & has_profile, has_mutations, has_profile], 1))
        if random is None:
            return fed
        return with_counting_noise(fed, random) if random.purpose == "training" else partly_hidden(fed, random)

    def loss(self, outputs: Any, fed: Batch) -> tf.Tensor:
        available = fed["available"]
        logits = outputs["genome"] + (outputs["sex"] + outputs["age"])[:, None, None]
        smoothing, outcomes = self.settings.label_smoothing, len(self.classes) + 1
        truth = tf.one_hot(fed["label"], outcomes) * (1 - smoothing) + smoothing / outcomes
        surprise = -tf.reduce_sum(truth[:, None, None] * tf.nn.log_softmax(logits), -1)
        screening = keras.ops.binary_crossentropy(
            tf.broadcast_to(fed["contaminated"][:, None], tf.shape(outputs["contaminated"])),
            outputs["contaminated"],
            True,
        )
        return tf.reduce_mean(tf.reduce_sum(surprise * available[:, None], 2) + 3 * screening * available[:, 1:2], 1)

    def read(self, outputs: Any, fed: Batch) -> Batch:
        has_mutations, has_profile = fed["reading"] != NOTHING, fed["has_profile"]
        view = tf.where(has_profile, tf.where(has_mutations, BOTH, PROFILE_ALONE), MUTATIONS_ALONE)
        genome = tf.gather(tf.reduce_mean(outputs["genome"], 1), view, batch_dims=1)
        if self.settings.boosting_rounds:
            genome = blended(genome, view, outputs["features"], self.tables, self.settings.forest_share)
        without_sex = genome + outputs["age"]
        logits = without_sex + outputs["sex"]
        contaminated = (tf.reduce_mean(outputs["contaminated"], 1) > 0) & has_mutations
        bare = (fed["calls"][:, 0] == 0) & ~has_profile
        is_small = (fed["reading"] == KNOWN_PANEL) & (outputs["features"]["reach"] < SMALL_PANEL_REACH)
        return {
            "logits": logits[:, :-1],
            "logits_without_sex": without_sex[:, :-1],
            "familiarity": 1 - tf.nn.softmax(logits)[:, -1],
            "kind": 2 * tf.where(is_small, SMALL_PANEL, fed["reading"]) + tf.cast(has_profile, tf.int32),
            "doubt": tf.where(bare, 1, tf.where(contaminated, 2, 0)),
        }
