"""Amplified and deeply deleted genes: as a laboratory called them, or else derived from the segments."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.genome.panels import panel_genes
from tfcancer.models.copy_number import log2_profile
from tfcancer.models.family import TrainingSet
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.inputs.events import ClientTables, Event, TableRows, rows_of
from tfcancer.models.fusion.inputs.segments import LEAST_PROFILE_SHARE, Segments, only_profiled
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.views import COPY_NUMBER
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_bytes, as_float, as_int, count_matrix, dropped_out, place_in, ramps
from tfcancer.shards.schema import Batch, Field, Schema, owners
from tfcancer.storage.formats import Tables

# Laboratories call a gene at about twice or half the tumour's level. Segments are smoothed, so they get a margin.
CALLED_LOG2 = 0.9
# Reports name the genes of cancer panels. This one stands for them all.
CANDIDATE_PANEL = "IMPACT505"
# A gene gets features once this many training tumours have a call in it.
FEWEST_TUMOURS = 5
# Half the tumours lose calls, as under a smaller panel or a stricter laboratory, and at most this share of them.
MOST_MISSED = 0.7
# Every panel has the genes that are called most often. The commonest call is spared this share of those losses.
COMMONEST_CALL_KEPT = 0.8
CALL_WORDS = {2: "amplification", 1: "gain", -1: "loss", -2: "deletion"}
# Beyond this many calls, a tumour's table is of the whole genome, and a report names only those that the model reads.
MOST_IN_A_REPORT = 50
# A call's priority among a report's events.
CALL_PRIORITY = 0.7


class GeneCalls(Measurement):
    """A call is encoded as its gene's place in `call_symbols`. For a deletion, the number of those genes is added."""

    name, source, hidden_in_calibration = "gene_calls", COPY_NUMBER, 0.4
    sparse_blocks = ("calls",)
    client_tables = ("call_symbols",)
    fields: ClassVar[Schema] = {
        "call_gene": Field("string", group="call", optional=True),
        "call_value": Field("int32", group="call", optional=True),
        "gene_calls_assayed": Field("int32", optional=True),
    }

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        return {
            "call_count": cohort.counts("gene_calls").astype(np.int32),
            "call_gene": as_bytes(cohort.gene_calls.gene),
            "call_value": cohort.gene_calls.call.to_numpy(np.int32),
            "gene_calls_assayed": cohort.samples.gene_calls_assayed.to_numpy(np.int32),
        }

    @classmethod
    def found_in(cls, cohort: Cohort) -> NDArray[np.bool_]:
        return cohort.counts("gene_calls") > 0

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        symbols = np.intersect1d(tables["gene_symbols"][:-1], panel_genes(CANDIDATE_PANEL))
        batches = training.batches({**cls.fields, **Segments.fields})
        counts = np.sum([tf.reduce_sum(_calls(batch, symbols, tables)[0], 0) for batch in batches], axis=0)
        counts = counts.reshape(2, -1)
        kept = counts.sum(0) >= FEWEST_TUMOURS
        return {"call_symbols": symbols[kept], "call_counts": counts[:, kept].ravel()} if kept.any() else None

    @staticmethod
    def events(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
        calls, known = cohort.gene_calls, set(tables.get("call_symbols", ()))
        if calls.empty:
            return
        is_read = (calls.gene.isin(known) & (calls.call.abs() == 2)).to_numpy()
        counts = cohort.counts("gene_calls")
        named = is_read | np.repeat(counts <= MOST_IN_A_REPORT, counts)
        for row, tumour, gene, call in rows_of(calls[named], "gene", "call"):
            word, priority = CALL_WORDS[call], CALL_PRIORITY if is_read[row] else 0
            yield TableRows(
                tumour=tumour, name=f"{word} of {gene}", kind=word, priority=priority, table="gene_calls", rows=[row]
            )

    @property
    def encoded_fields(self) -> Schema:
        return {"call_event": Field("int32", group="call", packed="int16"), "gene_calls_assayed": Field("int32")}

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        calls, assayed = _calls(records, self.tables["call_symbols"], self.tables)
        return {
            "call_event": as_int(tf.where(calls > 0)[:, 1]),
            "call_count": as_int(tf.reduce_sum(calls, 1)),
            "gene_calls_assayed": as_int(assayed),
        }

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:
        if random.purpose == "plain":
            return
        count, events, counts = tf.size(tumours["call_count"]), tumours["call_event"], self.tables["call_counts"]
        missed = tf.gather(MOST_MISSED * tf.nn.relu(2 * random.uniform(count) - 1), owners(tumours["call_count"]))
        rarity = 1 - COMMONEST_CALL_KEPT * np.sqrt(counts / counts.max()).astype(np.float32)
        tumours["call_event"] = tf.where(random.chance(missed * tf.gather(rarity, events), tf.size(events)), -1, events)

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        count, genes, events = tf.size(tumours["call_count"]), len(self.tables["call_symbols"]), tumours["call_event"]
        owner = owners(tumours["call_count"])
        totals = count_matrix(owner, events // genes, (count, 2))
        total = tf.reduce_sum(totals, 1)
        # One amplicon can hold many genes, so the calls are scaled down where there are many.
        values = dropped_out(tf.gather(6 / tf.sqrt(total + 3), owner), self.settings.input_dropout / 2, random)
        blocks = {
            "calls": count_matrix(owner, events, (count, 2 * genes), values=values),
            "totals": ramps(tf.math.log1p(totals), 0, 3.5, 5),
        }
        return self.named(tumours["gene_calls_assayed"] > 0, blocks) | self.findings(total > 0, total > 0)


def _calls(records: Batch, symbols: NDArray[np.str_], tables: Tables) -> tuple[tf.Tensor, tf.Tensor]:
    """A tumours-by-events matrix of ones, and which tumours' calls are known. Shallow gains and losses are left out."""
    count, value = tf.size(records["call_count"]), records["call_value"]
    gene = place_in(symbols, records["call_gene"])
    event, is_deep = gene + len(symbols) * as_int(value < 0), (gene >= 0) & (tf.abs(value) >= 2)
    given = count_matrix(owners(records["call_count"]), event, (count, 2 * len(symbols)), is_deep)
    is_given = (records["gene_calls_assayed"] > 0) | (records["call_count"] > 0)

    sorter, bins = np.argsort(tables["gene_symbols"]), tables["bin_loci"]
    loci = tables["gene_middles"][sorter[np.searchsorted(tables["gene_symbols"], symbols, sorter=sorter)]]
    rows, profiled = only_profiled(records)
    profile = log2_profile(profiled, bins, loci)
    at_genes = profile.values[:, len(bins) :]
    enough = tf.reduce_mean(as_float(profile.known[:, : len(bins)]), 1) >= LEAST_PROFILE_SHARE
    derived = as_float(tf.concat([at_genes >= CALLED_LOG2, at_genes <= -CALLED_LOG2], 1) & enough[:, None])
    derived = tf.scatter_nd(rows, derived, (count, 2 * len(symbols)))
    is_derived = tf.scatter_nd(rows, as_int(enough), [count]) > 0
    return tf.where(is_given[:, None], tf.minimum(given, 1), derived), is_given | is_derived
