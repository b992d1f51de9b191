"""Gene fusions and other rearrangements, by the genes that they break."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.models.family import TrainingSet
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.inputs.events import ClientTables, Event, TableRows, rows_of
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.views import REARRANGEMENTS
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_bytes, as_float, as_int, count_matrix, place_in
from tfcancer.shards.schema import Batch, Field, Schema, owners
from tfcancer.storage.formats import Tables

# A gene or a pair gets a feature once this many training tumours have it, up to this many genes.
FEWEST_TUMOURS, MOST_GENES = 4, 400
# Most tumours have no rearrangement, so the features are scaled up to let the few that do be learned.
GAIN = 6.0
# A panel finds a few. Beyond this many, as in a whole genome, most are chance, and only known pairs count in full.
USUAL_COUNT = 6
# The chance that a caller misses one, and that a report names only one of its genes.
MISSED, PARTNER_UNNAMED = 0.1, 0.2
# An event's priority in a report, for each of its genes that the model knows.
GENE_PRIORITY = 0.6


class Rearrangements(Measurement):
    """Each is encoded as its two genes' places in `rearranged_symbols` and its pair's in `rearranged_pairs`, or -1."""

    name, source = "rearrangements", REARRANGEMENTS
    hidden_in_calibration = 0.4
    sparse_blocks = ("genes", "pairs")
    client_tables = ("rearranged_symbols",)
    fields: ClassVar[Schema] = {
        "rearrangement_gene": Field("string", group="rearrangement", optional=True),
        "rearrangement_partner": Field("string", group="rearrangement", optional=True),
        "rearrangements_assayed": Field("int32", optional=True),
    }

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        return {
            "rearrangement_count": cohort.counts("rearrangements").astype(np.int32),
            "rearrangement_gene": as_bytes(cohort.rearrangements.gene),
            "rearrangement_partner": as_bytes(cohort.rearrangements.partner),
            "rearrangements_assayed": cohort.samples.rearrangements_assayed.to_numpy(np.int32),
        }

    @classmethod
    def found_in(cls, cohort: Cohort) -> NDArray[np.bool_]:
        return cohort.counts("rearrangements") > 0

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        found = pd.concat(
            pd.DataFrame(
                {name: batch[f"rearrangement_{name}"].numpy().astype(str) for name in ("gene", "partner")}
                | {"row": np.repeat(batch["row"], batch["rearrangement_count"])}
            )
            for batch in training.batches(cls.fields)
        )
        genes = found.melt("row").query("value != ''").groupby("value").row.nunique()
        symbols = np.sort(genes[genes >= FEWEST_TUMOURS].nlargest(MOST_GENES).index.to_numpy(str))
        if not len(symbols):
            return None
        first, second = (pd.Index(symbols).get_indexer(found[name]) for name in ("gene", "partner"))
        keys = np.minimum(first, second) * len(symbols) + np.maximum(first, second)
        pairs = found.row.groupby(np.where(first != second, keys, -1)).nunique()
        recurrent = pairs.index[(pairs >= FEWEST_TUMOURS) & (pairs.index >= 0)]
        return {"rearranged_symbols": symbols, "rearranged_pairs": recurrent.to_numpy(np.int32)}

    @staticmethod
    def events(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
        known, table = set(tables.get("rearranged_symbols", ())), "rearrangements"
        for row, tumour, gene, partner in rows_of(cohort.rearrangements, "gene", "partner"):
            name = f"{gene}::{partner}" if partner else f"rearrangement of {gene}"
            priority = GENE_PRIORITY * len(known & {gene, partner})
            yield TableRows(tumour=tumour, name=name, kind="rearrangement", priority=priority, table=table, rows=[row])

    @property
    def encoded_fields(self) -> Schema:
        return {
            "rearrangement": Field("int32", (3,), "rearrangement", packed="int16"),
            "rearrangements_assayed": Field("int32"),
        }

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        symbols, pairs = self.tables["rearranged_symbols"], self.tables["rearranged_pairs"]
        first, second = (place_in(symbols, records[f"rearrangement_{name}"]) for name in ("gene", "partner"))
        key = tf.minimum(first, second) * len(symbols) + tf.maximum(first, second)
        pair = tf.reduce_sum(as_int(key[:, None] == pairs) * np.arange(1, len(pairs) + 1, dtype=np.int32), 1) - 1
        count = records["rearrangement_count"]
        return {
            "rearrangement": tf.stack([first, second, pair], 1),
            "rearrangement_count": count,
            "rearrangements_assayed": as_int((records["rearrangements_assayed"] > 0) | (count > 0)),
        }

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:
        if random.purpose != "plain":
            size = tf.shape(tumours["rearrangement"])[0]
            unnamed = random.chance(PARTNER_UNNAMED / 2, size, 2)
            unnamed = tf.concat([unnamed, tf.reduce_any(unnamed, 1, keepdims=True)], 1)
            tumours["rearrangement"] = tf.where(unnamed | random.chance(MISSED, size, 1), -1, tumours["rearrangement"])

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        places, total = tumours["rearrangement"], tumours["rearrangement_count"]
        owner, count = owners(total), tf.size(total)
        genes = count_matrix(owner[:, None], places[:, :2], (count, len(self.tables["rearranged_symbols"])))
        pairs = count_matrix(owner, places[:, 2], (count, len(self.tables["rearranged_pairs"])))
        in_pair = count_matrix(owner[:, None], places[:, :2], (count, genes.shape[1]), places[:, 2:] >= 0)
        trust = USUAL_COUNT / tf.maximum(as_float(total), USUAL_COUNT)[:, None]
        blocks = {
            "genes": GAIN * tf.minimum(tf.minimum(genes, 1) * trust + in_pair, 1),
            "pairs": GAIN * tf.minimum(pairs, 1),
        }
        is_known = tf.reduce_any(genes > 0, 1)
        return self.named(tumours["rearrangements_assayed"] > 0, blocks) | self.findings(total > 0, is_known)
