"""A tumour's mutations as one sentence, and sentences as character codes."""

import string
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import Field as Setting
from pydantic import PositiveInt

from tfcancer.backend import keras, tf
from tfcancer.cohort import CONSEQUENCES, Cohort
from tfcancer.genome.chromosomes import NAMES
from tfcancer.models.charcnn.packing import LENGTH_STEP, rounded_up
from tfcancer.models.charcnn.phrases import split_phrases
from tfcancer.models.family import Family, Kind
from tfcancer.models.random import RandomGenerator
from tfcancer.models.settings import Settings, Share
from tfcancer.shards.schema import Batch, Field, Schema
from tfcancer.storage.formats import Tables

ALPHABET = string.ascii_lowercase + string.digits + string.punctuation + " \n"
# What is not in the alphabet gets -1, and so is padding.
CODES = np.array([ALPHABET.find(chr(byte)) for byte in range(256)], np.int32)
WORDS = dict(zip(CONSEQUENCES, ("unk", "sil", "mis", "non", "fsh", "inf", "spl", "ncd"), strict=True))
LONGEST_ALLELE = 8
PAPER_SCHEDULE = {"epochs": 150, "batch_size": 8, "learning_rate": 1e-4, "schedule": "constant", "most_mutations": 4096}


class SentenceSettings(Settings):
    most_mutations: PositiveInt = Setting(
        default=192,
        description="Longer sentences are cut to this many: drawn afresh in training, evenly spaced in prediction.",
    )
    mutation_dropout: Share = Setting(
        default=0, description="The share of a tumour's mutations left out in each epoch."
    )
    hidden_share: Share = Setting(
        default=0.1, description="The share of tumours trained on without consequences, or sex."
    )


def sentences(cohort: Cohort) -> list[str]:
    """For each tumour, its mutations in genome order, each like `17 7577120 c>t mis f.`"""
    mutations = cohort.mutations

    def spelled(words: Sequence[str], codes: Any) -> pa.Array:
        return pa.array(words, pa.large_string()).take(np.asarray(codes))

    def joined(*parts: pa.Array, by: str) -> pa.Array:
        return pc.binary_join_element_wise(*parts, pa.scalar(by, pa.large_string()))

    ref, alt = (
        spelled([allele[:LONGEST_ALLELE].lower() for allele in column.array.categories], column.array.codes)
        for column in (mutations.ref, mutations.alt)
    )
    phrases = joined(
        spelled([name.lower() for name in NAMES], mutations.chromosome - 1),
        pa.array(mutations.position).cast(pa.large_string()),
        joined(ref, alt, by=">"),
        spelled(list(WORDS.values()), mutations.consequence.array.codes),
        spelled([f"{sex[:1] or 'u'}." for sex in cohort.samples.sex], mutations["sample"].array.codes),
        by=" ",
    )
    by_tumour = pa.LargeListArray.from_arrays(np.append(0, np.cumsum(cohort.mutation_counts)), phrases)
    return list(pc.binary_join(by_tumour, pa.scalar("", pa.large_string())).to_pylist())


class OneHot(keras.layers.Layer):
    """Character codes to rows of 70. Padding is a row of zeros."""

    def call(self, codes: Any) -> Any:
        return tf.one_hot(codes, len(ALPHABET), dtype=self.compute_dtype)


class SentenceFamily(Family[Any]):
    """The records and input layers of every network that reads sentences."""

    needs = "mutations"
    kinds = (Kind("mutations", inputs=("mutations",)),)

    @classmethod
    def schema(cls, tables: Tables) -> Schema:
        return {"sentence": Field("string")}

    @classmethod
    def usable(cls, cohort: Cohort, inputs: Sequence[str] = ()) -> NDArray[np.bool_]:
        return cohort.mutation_counts > 0

    @classmethod
    def records(cls, cohort: Cohort, tables: Tables, inputs: Sequence[str] = ()) -> Batch:
        return {"sentence": np.array([sentence.encode() for sentence in sentences(cohort)], object)}

    def length(self, batch: Batch) -> tf.Tensor:
        return tf.strings.length(batch["sentence"])

    def feed(self, batch: Batch, random: RandomGenerator | None = None) -> Batch:
        phrases = split_phrases(batch["sentence"])
        owner, tumours = phrases.value_rowids(), phrases.nrows()
        kept = self.kept(owner, tumours, tf.ones_like(owner, tf.bool), random)
        return {"codes": self.codes(phrases.values[kept], owner[kept], tumours, random)}

    def codes(self, phrases: tf.Tensor, owner: tf.Tensor, tumours: Any, random: RandomGenerator | None) -> tf.Tensor:
        """Each tumour's phrases as a padded row of character codes. In training, some tumours have fields hidden."""
        text = tf.strings.unsorted_segment_join(phrases + ".", owner, tumours)
        if random is not None:
            for known, unknown in ((f" ({'|'.join(WORDS.values())}) ", " unk "), (r" [fm]\.", " u.")):
                hidden = random.chance(self.settings.hidden_share, tf.size(text))
                replaced = tf.strings.regex_replace(tf.where(hidden, text, ""), known, unknown)
                text = tf.where(hidden, replaced, text)
        longest = tf.maximum(tf.reduce_max(tf.strings.length(text)), 1)
        width = rounded_up(longest, LENGTH_STEP)
        characters = tf.io.decode_raw(text, tf.uint8, fixed_length=width)
        return tf.gather(CODES, tf.cast(tf.reshape(characters, (-1, width)), tf.int32))

    def kept(self, owner: tf.Tensor, tumours: Any, among: tf.Tensor, random: RandomGenerator | None) -> tf.Tensor:
        """A mask of at most `most_mutations` phrases of each tumour, from `among` those of another mask."""
        ones = tf.cast(among, tf.int64)
        counts = tf.math.unsorted_segment_sum(ones, owner, tumours)
        count = tf.maximum(tf.gather(counts, owner), 1)
        most = tf.minimum(count, self.settings.most_mutations)
        if random is None:
            place = tf.cumsum(ones, exclusive=True) - tf.gather(tf.cumsum(counts, exclusive=True), owner)
            return among & (place * most % count < most)
        share = tf.minimum(tf.cast(most / count, tf.float32), 1 - self.settings.mutation_dropout)
        return among & random.chance(share, tf.size(owner))
