"""Fusion: one model for any subset of a tumour's inputs, from any assay."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import keras, tf
from tfcancer.cohort import Cohort
from tfcancer.models.family import TRAINING_ONLY, Encoder, Family, TrainingSet
from tfcancer.models.fusion.forest import blended, grow_forests, require_xgboost
from tfcancer.models.fusion.inheritance import clusters_with_new_classes, known_drivers, tables_handed_down
from tfcancer.models.fusion.inputs import INPUTS, with_fields
from tfcancer.models.fusion.inputs.base import Detail, Measurement
from tfcancer.models.fusion.kinds import KINDS, Scope, kind_of
from tfcancer.models.fusion.neighbours import similar_types
from tfcancer.models.fusion.network import fusion_network
from tfcancer.models.fusion.priors import classes_recorded, study_priors
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.territory import territory
from tfcancer.models.fusion.views import SOURCE_VIEWS, view_weights, views_of
from tfcancer.models.random import Purpose, RandomGenerator
from tfcancer.models.settings import Settings
from tfcancer.models.tensors import as_float, as_int
from tfcancer.shards.schema import Batch, Field, Schema, signature
from tfcancer.storage.formats import Tables

DEFAULT = FusionSettings(
    epochs=16,
    batch_size=128,
    learning_rate=3e-3,
    weight_decay=0.05,
    label_smoothing=0.05,
    class_weights="tempered",
    precision="float32",
)
# The values of the export's output `doubt`. `prediction.calls` has their words.
NO_EVIDENCE, CONTAMINATED, LOOKS_NORMAL = 1, 2, 3
# The weights of the further terms of the loss, beside the cross-entropy of the full view.
QUALITY_FLAG_WEIGHT, NEUTRALITY_WEIGHT = 3.0, 0.02
DISTILLATION_WEIGHT, DISTILLATION_TEMPERATURE = 2.0, 2.0
# Added to a logit, this takes its class out of a softmax.
RULED_OUT = -1e4


class Fusion(Family[FusionSettings]):
    """An ensemble of networks over the named inputs that its training tumours could teach.

    Args:
        settings: a preset, with the user's changes.
        tables: what `learn` returned.
        classes: the names of the network's outputs, without OTHER.
        storage: the type that the large kernels are kept in.
    """

    presets: ClassVar[Mapping[str, Settings]] = {
        "default": DEFAULT,
        "fast": DEFAULT.changed({"epochs": 9, "learning_rate": 5e-3, "dropout": 0.3, "input_dropout": 0.1}),
        "shipped": DEFAULT.changed(
            {"members": 3, "width": 384, "boosting_rounds": 80, "calibration_folds": 4, "batch_size": 256, "epochs": 14}
        ),
    }
    fine_tuning: ClassVar[Mapping[str, Any]] = {
        "epochs": 8,
        "learning_rate": 1e-3,
        "boosting_rounds": 0,
        # A faster decay would erase what the parent knows of the alterations that the user's tumours lack.
        "sparse_weight_decay": DEFAULT.weight_decay,
    }
    needs = "mutations, copy number, rearrangement or spectrum"
    kinds = KINDS
    client_tables = tuple(name for one in INPUTS for name in one.client_tables)
    open_set = True
    prediction_batch = 1024

    def __init__(
        self, settings: FusionSettings, tables: Tables, classes: Sequence[str], storage: str = "float32"
    ) -> None:
        super().__init__(settings, tables, classes)
        self.inputs = [one(tables, settings) for one in INPUTS if one.name in tables["inputs"]]
        # In order of name, as the head's layers take them.
        self._measurements = sorted((one for one in self.inputs if isinstance(one, Measurement)), key=lambda x: x.name)
        self._details = [one for one in self.inputs if isinstance(one, Detail)]
        schema = {name: field for one in self.inputs for name, field in one.encoded_fields.items()}
        self.encoder = Encoder(schema, self._encode)
        # Tracing the features takes about a second, so it is done once for each purpose and not for each use.
        self._feeds: dict[Purpose | None, Any] = {}
        self.network = self._new_network(storage)

    def _new_network(self, storage: str) -> keras.Model:
        fed = self._traced_feed(None).structured_outputs
        shapes = {name: values.shape[1:] for name, values in fed.items() if "." in name or name == "views"}
        return fusion_network(self.inputs, shapes, len(self.classes) + 1, self.settings, storage)

    def for_training(self) -> Self:
        # The inputs have no weights, so the twin shares them and their traces.
        twin = copy.copy(self)
        twin.network = twin._new_network("float32")
        return twin

    @classmethod
    def for_export(cls, settings: FusionSettings, tables: Tables, classes: Sequence[str]) -> Self:
        return cls(settings, tables, classes, "float16")

    @property
    def input_names(self) -> list[str]:
        return [one.name for one in self.inputs]

    @classmethod
    def schema(cls, tables: Tables) -> Schema:
        return {name: field for one in with_fields(tables.get("inputs", ())) for name, field in one.fields.items()}

    @classmethod
    def usable(cls, cohort: Cohort, inputs: Sequence[str] = ()) -> NDArray[np.bool_]:
        alterations = [one for one in with_fields(inputs) if not issubclass(one, Detail)]
        return np.asarray(np.any([one.found_in(cohort) for one in alterations], axis=0))

    @classmethod
    def records(cls, cohort: Cohort, tables: Tables, inputs: Sequence[str] = ()) -> Batch:
        return {name: values for one in with_fields(inputs) for name, values in one.records(cohort).items()}

    @classmethod
    def learn(cls, settings: FusionSettings, training: TrainingSet, inherited: Tables) -> Tables:
        if settings.boosting_rounds:
            require_xgboost()
        tables = {"inputs": np.array([], str)} | (inherited or territory())
        for one in INPUTS:
            if one.name not in tables["inputs"] and (learned := one.learn(training, tables, settings)) is not None:
                tables |= learned | {"inputs": np.append(tables["inputs"], one.name)}
            if issubclass(one, Detail):
                simulated = np.isin([*training.classes, ""], one.simulated_for())
                tables[f"{TRAINING_ONLY}{one.name}_classes"] = (
                    classes_recorded(training, one.known(training.samples)) | simulated
                )
        tables[f"{TRAINING_ONLY}pools"], tables[f"{TRAINING_ONLY}pool_priors"] = study_priors(training)
        tables[f"{TRAINING_ONLY}label_sets"] = training.label_sets
        tables[f"{TRAINING_ONLY}classes"] = np.array(training.classes)
        return tables

    @classmethod
    def handed_down(cls, tables: Tables, places: NDArray[Any]) -> Tables:
        return tables_handed_down(tables, places)

    @classmethod
    def known_drivers(cls, tables: Tables) -> pd.DataFrame | None:
        return known_drivers(tables) if "key_genes" in tables else None

    def learn_afterwards(self, one_pass: Callable[[Purpose], Iterable[Batch]], class_weights: NDArray[Any]) -> Tables:
        embedded = tf.function(lambda fed: self.run(fed)["embedding"], reduce_retracing=True, autograph=False)
        embeddings, labels = zip(*((embedded(fed), fed["label"]) for fed in one_pass("plain")), strict=True)
        tables = clusters_with_new_classes(
            self.tables, np.concatenate(embeddings), np.concatenate(labels), len(self.classes)
        )
        if self.settings.boosting_rounds:
            batches = chain(one_pass("plain"), one_pass("training"))
            tables |= grow_forests(batches, self._measurements, class_weights, self.settings.boosting_rounds)
        return tables

    def _encode(self, records: Batch) -> Batch:
        encoded: Batch = {}
        for one in self.inputs:
            encoded |= one.encode(records, encoded)
        return encoded

    def feed(self, batch: Batch, random: RandomGenerator | None = None) -> Batch:
        traced = self._traced_feed(random.purpose if random else None)
        given = batch | {"seed": random.seed} if random else batch
        return dict(traced({name: given[name] for name in traced.structured_input_signature[0][0]}))

    def _traced_feed(self, purpose: Purpose | None) -> Any:
        if purpose not in self._feeds:
            assert self.encoder is not None
            specs = signature(self.encoder.schema)
            if purpose:
                specs |= signature(dict.fromkeys(("row", "label"), Field("int32")))
                specs["seed"] = tf.TensorSpec((2,), tf.int64)

            def feed(batch: Batch) -> Batch:
                return self._feed(batch, RandomGenerator(batch["seed"], purpose) if purpose else None)

            self._feeds[purpose] = tf.function(feed, autograph=False).get_concrete_function(specs)
        return self._feeds[purpose]

    def _feed(self, batch: Batch, random: RandomGenerator | None) -> Batch:
        tumours: Batch = dict(batch)
        fed: Batch = {}
        for one in self.inputs:
            one.unpack(tumours)
            if random is not None:
                one.augment(tumours, random)
            fed |= one.features(tumours, random)
        present = as_float(tf.stack([fed[f"has_{one.name}"] for one in self._measurements], 1))
        if random is not None and random.purpose != "training":
            # Calibration needs every kind of input, so some copies of a tumour have inputs hidden.
            rates = [one.hidden_in_calibration for one in self._measurements]
            shown = present * as_float(~random.chance(rates, tf.shape(present)[0], len(rates)))
            present = tf.where(tf.reduce_any(shown > 0, 1, keepdims=True), shown, present)
        fed["views"] = views_of(present, [one.source for one in self._measurements], random)
        if random is not None:
            priors = tf.gather(self._training("pool_priors"), tf.gather(self._training("pools"), batch["row"]))
            fed["study_prior"] = self.settings.study_priors * priors
        return fed

    def classifier(self) -> keras.Model:
        outputs = self.network.output
        genome = keras.ops.mean(outputs["logits"][:, :, 0], 1)
        logits = sum((outputs[one.name] for one in self._details), genome)
        return keras.Model(self.network.input, logits[:, :-1], name="fusion_classifier")

    def weight_decay(self, weight: keras.Variable) -> float:
        sparse = {f"{name}_kernel" for one in self._measurements for name in one.sparse_blocks}
        return self.settings.sparse_weight_decay if weight.name in sparse else super().weight_decay(weight)

    def _training(self, name: str) -> NDArray[Any]:
        return self.tables[f"{TRAINING_ONLY}{name}"]

    def answers(self, outputs: Any, fed: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        logits, weights = outputs["logits"], view_weights(fed["views"])
        _, members, views, outcomes = logits.shape
        genome = tf.stop_gradient(tf.reduce_mean(logits[:, :, 0], 1))
        with_details = sum((outputs[one.name] for one in self._details), genome)
        return (
            tf.concat([tf.reshape(logits, (-1, members * views, outcomes)), with_details[:, None]], 1),
            tf.concat([tf.tile(weights, (1, members)) / members, tf.ones_like(weights[:, :1])], 1),
        )

    def loss(self, outputs: Any, fed: Batch) -> tf.Tensor:
        allowed, weights = tf.gather(self._training("label_sets"), fed["label"]), view_weights(fed["views"])
        logits = outputs["logits"] + (fed["study_prior"][:, None, None] if "study_prior" in fed else 0.0)
        log_p, smoothing = tf.nn.log_softmax(logits), self.settings.label_smoothing
        cross_entropy = (1 - smoothing) * _cross_entropy(log_p, allowed[:, None, None])
        cross_entropy -= smoothing * tf.reduce_mean(log_p, -1)
        loss = tf.reduce_sum(tf.reduce_mean(cross_entropy, 1) * weights, 1)

        # A view that shows less learns from the one that shows everything, which says more than a label does.
        teacher = tf.stop_gradient(tf.nn.softmax(logits[:, :, :1] / DISTILLATION_TEMPERATURE))
        taught = -tf.reduce_sum(teacher * tf.nn.log_softmax(logits[:, :, 1:] / DISTILLATION_TEMPERATURE), -1)
        loss += DISTILLATION_WEIGHT * tf.reduce_sum(tf.reduce_mean(taught, 1) * weights[:, 1:], 1)

        # The details learn what they add to the genome's answer, and cannot change that answer. A class that was never
        # seen with a detail takes no part, or merely giving an age would count against it.
        with_details = tf.stop_gradient(tf.reduce_mean(logits[:, :, 0], 1))
        for one in self._details:
            unseen = fed[f"has_{one.name}"][:, None] & ~self._training(f"{one.name}_classes") & ~allowed
            with_details += outputs[one.name] * self._training(f"{one.name}_classes") + RULED_OUT * as_float(unseen)
            if one.is_neutral:
                loss += NEUTRALITY_WEIGHT * _neutrality_penalty(outputs[one.name], fed[f"has_{one.name}"])
        loss += _cross_entropy(tf.nn.log_softmax(with_details), allowed)
        if "contaminated" in outputs:
            flagged = keras.ops.binary_crossentropy(fed["contaminated"], as_float(outputs["contaminated"][:, 0]), True)
            loss += QUALITY_FLAG_WEIGHT * flagged * as_float(fed["has_mutations"])
        return loss

    def read(self, outputs: Any, fed: Batch) -> Batch:
        by_view, views = tf.reduce_mean(outputs["logits"], 1), fed["views"]
        nobody = tf.zeros_like(views[:, 0, 0], tf.bool)
        used = {one.name: nobody for one in INPUTS} | {one.name: fed[f"has_{one.name}"] for one in self._details}
        used |= {one.name: views[:, 0, place] > 0 for place, one in enumerate(self._measurements)}
        used["protein_changes"] = used["mutations"] & fed.get("has_protein_changes", nobody)

        genome = by_view[:, 0]
        if self.settings.boosting_rounds:
            genome = blended(genome, fed, self._measurements, self.tables, self.settings.forest_share)
        without_sex = sum((outputs[one.name] for one in self._details if one.name != "sex"), genome)
        logits = without_sex + outputs.get("sex", 0.0)

        scope = tf.where(used["spectrum"] | used["density"], Scope.SPECTRUM_ONLY.value, Scope.NOTHING.value)
        scope = tf.where(used["mutations"], fed.get("scope", scope), scope)
        scope = tf.where(used["density"] & fed.get("has_regions", nobody), Scope.GENOME.value, scope)
        answer = {
            "logits": logits[:, :-1],
            "logits_without_sex": without_sex[:, :-1],
            "source_logits": by_view[:, SOURCE_VIEWS, :-1],
            "sources_used": as_int(tf.reduce_any(views[:, SOURCE_VIEWS] > 0, 2)),
            "inputs_used": as_int(tf.stack([used[name] for name in self.input_names], 1)),
            "known_logit": tf.reduce_logsumexp(logits[:, :-1], 1) - logits[:, -1],
            "kind": kind_of(scope, used["gene_calls"], used["segments"]),
            "doubt": self._doubt(outputs, fed, used),
            "embedding": outputs["embedding"],
        }
        if "cluster_classes" in self.tables:
            answer["similar"] = similar_types(outputs["embedding"], self.tables, len(self.classes))
        return answer | {name: fed[name] for one in self.inputs for name in one.outputs}

    def _doubt(self, outputs: Any, fed: Batch, used: Batch) -> tf.Tensor:
        def any_input(trait: str) -> tf.Tensor:
            return tf.reduce_any([used[one.name] & fed[f"{one.name}_{trait}"] for one in self._measurements], 0)

        doubt = tf.where(any_input("abnormal"), 0, tf.where(any_input("measured"), LOOKS_NORMAL, NO_EVIDENCE))
        if "contaminated" in outputs:
            doubt = tf.where((outputs["contaminated"][:, 0] > 0) & used["mutations"], CONTAMINATED, doubt)
        return doubt


def _neutrality_penalty(offsets: Any, known: Any) -> tf.Tensor:
    """How far a detail's offsets are from likelihood ratios, which average 1 over the tumours that have the detail."""
    known = as_float(known)[:, None]
    mean_ratio = (tf.reduce_sum(tf.exp(tf.minimum(offsets, 10)) * known, 0) + 1) / (tf.reduce_sum(known) + 1)
    return tf.reduce_sum(tf.math.log(mean_ratio) ** 2)


def _cross_entropy(log_probabilities: Any, allowed: Any) -> tf.Tensor:
    """Minus the log of the probability that the allowed classes have together."""
    return -tf.reduce_logsumexp(log_probabilities + RULED_OUT * as_float(~allowed), -1)
