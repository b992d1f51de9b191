"""The patient's sex and age, and the site of a metastasis."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import SEXES, Cohort
from tfcancer.cohort.sites import BIOPSY_SITES
from tfcancer.models.family import TRAINING_ONLY, TrainingSet
from tfcancer.models.fusion.inputs.base import Detail
from tfcancer.models.fusion.inputs.events import ClientTables, Event, SampleValue
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_bytes, as_float, as_int, coded, ramps
from tfcancer.shards.schema import Batch, Field, Schema
from tfcancer.storage.formats import Tables

# The public cohorts of these types give no ages. Training draws one around this median, with this spread of its
# logarithm, or else a child's age would count against the very types that children get.
CHILDHOOD_AGES = {"NBL": (2, 0.9), "WT": (3.5, 0.7), "ALL": (10, 1.1), "ES": (17, 0.55), "BL": (15, 0.9)}
OLDEST_DRAWN = 85.0
# A report weighs the age below this, where it can decide a call.
YOUNG = 30


class Category(Detail):
    """A detail that is one of a few words."""

    words: ClassVar[tuple[str, ...]]
    # A detail has few weights, which must grow large. Scaling its features lets them do so in a short run.
    gain: ClassVar[float]
    # The share of tumours that augmentation hides it from.
    hidden_share: ClassVar[float]

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        return {cls.name: as_bytes(cohort.samples[cls.name])}

    @classmethod
    def known(cls, samples: pd.DataFrame) -> NDArray[np.bool_]:
        return np.asarray(samples[cls.name] != "")

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        is_taught = super().learn(training, tables, settings) is not None
        return {f"{cls.name}_words": np.array(cls.words)} if is_taught else None

    @property
    def encoded_fields(self) -> Schema:
        return {self.name: Field("int32")}

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        codes = {word: code for code, word in enumerate(self.tables[f"{self.name}_words"].tolist(), 1)}
        return {self.name: coded(records[self.name], codes, 0)}

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:
        tumours[self.name] *= as_int(~random.chance(self.hidden_share, tf.size(tumours[self.name])))

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        word = tf.one_hot(tumours[self.name] - 1, len(self.tables[f"{self.name}_words"]))
        return self.named(tumours[self.name] > 0, {self.name: self.gain * word})


class Sex(Category):
    name, words, gain, hidden_share = "sex", SEXES, 8.0, 0.2
    fields: ClassVar[Schema] = {"sex": Field("string")}


class BiopsySite(Category):
    name, words, gain, hidden_share = "biopsy_site", BIOPSY_SITES, 3.0, 0.3
    # Only a metastasis has one, and some types seldom spread.
    is_neutral = False
    fields: ClassVar[Schema] = {"biopsy_site": Field("string", optional=True)}

    @staticmethod
    def events(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
        for row, site in enumerate(cohort.samples.biopsy_site.tolist()):
            if site:
                yield SampleValue(tumour=row, name=f"biopsy site: {site}", priority=1, column="biopsy_site", unknown="")


class Age(Detail):
    """In years. A negative number stands for an unknown age."""

    name, gain, hidden_share = "age", 3.0, 0.5
    fields: ClassVar[Schema] = {"age": Field("float32")}

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        return {"age": cohort.samples.age.fillna(-1).to_numpy(np.float32)}

    @classmethod
    def known(cls, samples: pd.DataFrame) -> NDArray[np.bool_]:
        return np.asarray(samples.age.notna())

    @classmethod
    def simulated_for(cls) -> tuple[str, ...]:
        return tuple(CHILDHOOD_AGES)

    @staticmethod
    def events(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
        for row, age in enumerate(cohort.samples.age.tolist()):
            if age < YOUNG:
                yield SampleValue(tumour=row, name=f"age {int(age)}", priority=1, column="age", unknown=np.nan)

    @property
    def encoded_fields(self) -> Schema:
        return self.fields

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        return {"age": records["age"]}

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:
        age, count = tumours["age"], tf.size(tumours["age"])
        if random.purpose == "training":
            classes = self.tables[f"{TRAINING_ONLY}classes"]
            usual = np.array([*(CHILDHOOD_AGES.get(name, (-1, 0)) for name in classes), (-1, 0)], np.float32)
            median, spread = tf.unstack(tf.gather(usual, tf.minimum(tumours["label"], len(classes))), axis=1)
            age = tf.where(age >= 0, age, tf.minimum(median * tf.exp(spread * random.normal(count)), OLDEST_DRAWN))
        tumours["age"] = tf.where(random.chance(self.hidden_share, count), -1.0, age)

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        age = tumours["age"][:, None]
        scale = self.gain * as_float(age >= 0)
        adult = tf.concat([ramps(age, 20, 80, 5) - 0.5, tf.ones_like(age)], 1)
        return self.named(age[:, 0] >= 0, {"age": scale * adult, "childhood": scale * (1 - ramps(age, 4, 28, 2))})
