"""A whole genome's substitutions: how they spread along the chromosomes, how many there are, and their mix.

The spread follows the chromatin of the cell of origin. It is scored against templates of 25 types. No training tumour
has calls of its own outside the exons, so training draws these scores from its type's template.
"""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import locus
from tfcancer.genome.density import SMALL_BIN, density_model, templates_of
from tfcancer.genome.genes import in_territory
from tfcancer.models.copy_number import tensor_locus
from tfcancer.models.family import TRAINING_ONLY, TrainingSet
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.inputs.events import ClientTables, Event, TableRows
from tfcancer.models.fusion.inputs.mutations.features import substitutions_and_indels
from tfcancer.models.fusion.inputs.mutations.variants import GENOME, base_changes, interval_at
from tfcancer.models.fusion.inputs.mutations.vocabulary import USUAL_MIX
from tfcancer.models.fusion.inputs.spectrum import Spectrum, is_genome
from tfcancer.models.fusion.kinds import Scope
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.views import MUTATIONS
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_bytes, as_float, as_int, count_matrix, ramps, row_sums
from tfcancer.shards.schema import Batch, Field, Schema, owners
from tfcancer.storage.formats import Tables

# In a genome about 4% of calls lie this near a coding exon. An exome's off-target calls mostly do, so a call set
# counts as genome-wide only below this share, and with this many substitutions.
NEAR_EXON, MOST_NEAR_EXONS, FEWEST_CALLS = 300, 0.15, 100
# A genome has about this many substitutions for each coding one, and this ratio of each kind's share to an exome's.
CALLS_PER_CODING_CALL = 110
EXOME_TO_GENOME = np.array([1.1, 1.0, 0.68, 1.7, 1.4, 1.55], np.float32)
# A simulated genome's mix is its exome's own calls with this many of its class's, as real genomes of the class show it.
CLASS_MIX_CALLS = 60
# The ranges of the weight of a tumour's own template, and of the standard deviation of each other one's. They enclose
# those of five real genomes, which are 0.76 to 1.08, and 0.02 to 0.09.
OWN_STRENGTH, SCATTER = (0.5, 1.25), (0.02, 0.1)
# A type without a template shows any one faintly, and this many times the scatter.
UNKNOWN_STRENGTH, UNKNOWN_SCATTER = (0.0, 0.5), 1.5
# The standard deviation, between tumours, of how much the density follows replication timing.
AMPLITUDE_SPREAD = 0.09
# Of genomes known only by their spectrum, the share that is given a simulated density.
SPECTRA_GIVEN_DENSITY = 0.35
# The standard deviation of the logarithm of a simulated genome's burden.
BURDEN_SPREAD = 0.3
# Another caller changes the logarithms of the counts: all together, each substitution's alone, and on average.
CALLER_SPREAD, CALLER_MIX_SPREAD, CALLER_LOSS = 0.25, 0.1, 0.15
# About this share of a genome's substitutions lies in the templates' bins.
SHARE_IN_BINS = 0.85
# The noise that no template explains, as a share of the scatter.
RESIDUAL_SCATTER = 0.15


class Density(Measurement):
    """Encoded as `genome_changes`, which counts the six substitutions, and `density_scores` over `density_calls`."""

    name, source, hidden_in_calibration = "density", MUTATIONS, 0.0
    client_tables, outputs = ("density_templates",), ("density_likeness",)
    # `assay` is `none` for a tumour without mutations, so a genome that comes as a spectrum alone needs this field.
    fields: ClassVar[Schema] = {"stated_assay": Field("string", optional=True)}

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        return {"stated_assay": as_bytes(cohort.samples.assay.where(cohort.samples.assay == "genome", ""))}

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        if "mutations" not in tables["inputs"] or not settings.genome_share or not templates_of(training.classes).any():
            return None
        mixes = np.zeros((len(training.classes) + 1, 6))
        for batch in training.batches({**cls.fields, **Spectrum.fields}):
            counts = (
                batch["spectrum"].numpy().reshape(-1, 6, 16).sum(2)
                * (batch["stated_assay"].numpy() == b"genome")[:, None]
            )
            np.add.at(
                mixes, np.minimum(batch["label"], len(training.classes)), counts / (counts.sum(1, keepdims=True) + 1)
            )
        # A class with no genomes falls back on its exomes' mix, which counts as much as one genome.
        from_exomes = tables.get(f"{TRAINING_ONLY}class_mixes", USUAL_MIX[None])[:, :6] * EXOME_TO_GENOME
        mixes += from_exomes / from_exomes.sum(1, keepdims=True)
        learned = {f"{TRAINING_ONLY}genome_mixes": (mixes / mixes.sum(1, keepdims=True)).astype(np.float32)}
        return learned | {f"density_{name}": table for name, table in density_model().items()}

    @staticmethod
    def events(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
        """A genome's calls outside the coding exons, all together."""
        mutations, counts = cohort.mutations, cohort.mutation_counts
        loci, firsts = locus(mutations.chromosome, mutations.position), np.cumsum(counts) - counts
        name = "genome-wide density and mix"
        for tumour in np.flatnonzero(counts >= FEWEST_CALLS).tolist():
            rows = firsts[tumour] + np.flatnonzero(~in_territory(loci[firsts[tumour] :][: counts[tumour]]))
            if len(rows) >= (1 - MOST_NEAR_EXONS) * counts[tumour]:
                yield TableRows(tumour=tumour, name=name, priority=2, table="mutations", rows=rows)

    @property
    def encoded_fields(self) -> Schema:
        return {
            "genome_changes": Field("float32", (6,)),
            "density_scores": Field("float32", (self.tables["density_weights"].shape[1],)),
            "density_calls": Field("float32"),
        }

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        tables, count, owner = self.tables, tf.size(encoded["assay"]), owners(records["variant_count"])
        rows = tf.where(tf.gather(encoded["assay"] == GENOME, owner))[:, 0]
        owner, chromosome, position, ref, alt = (
            tf.gather(values, rows)
            for values in (owner, *(records[f"variant_{name}"] for name in ("chromosome", "position", "ref", "alt")))
        )
        change, first = base_changes(ref, alt), tf.zeros_like(owner)
        changes = count_matrix(owner, change // 2, (count, 6))
        loci = tensor_locus(chromosome, position)
        near = count_matrix(owner, first, (count, 1), (change >= 0) & self._is_near_exon(loci))
        is_genome_wide = (row_sums(changes) >= FEWEST_CALLS) & (near <= MOST_NEAR_EXONS * row_sums(changes))

        bins = tables["density_bins"]
        place = tf.stack(
            [
                tf.clip_by_value(one, 0, size - 1)
                for one, size in zip((chromosome, (position - 1) // SMALL_BIN), bins.shape, strict=True)
            ],
            1,
        )
        in_bins = count_matrix(
            owner, as_int(tf.gather_nd(bins, place)), (count, len(tables["density_weights"])), change >= 0
        )
        calls = row_sums(in_bins) * as_float(is_genome_wide)
        from_spectrum = tf.reduce_sum(tf.reshape(records["spectrum"], (-1, 6, 16)), 2)
        from_spectrum *= as_float(is_genome(records, encoded)[:, None] & (row_sums(from_spectrum) >= FEWEST_CALLS))
        # A genome's coding calls alone give a spectrum too, but no genome-wide burden.
        from_spectrum *= as_float(
            row_sums(from_spectrum) * MOST_NEAR_EXONS > as_float(encoded["variant_count"])[:, None]
        )
        return {
            "genome_changes": tf.where(is_genome_wide, changes, from_spectrum),
            "density_scores": tf.math.divide_no_nan(in_bins @ tables["density_weights"], calls),
            "density_calls": calls[:, 0],
        }

    def _is_near_exon(self, loci: tf.Tensor) -> tf.Tensor:
        widened = self.tables["exon_lengths"].astype(np.int32) + 2 * NEAR_EXON
        return interval_at(loci + NEAR_EXON, self.tables["exon_steps"], widened)[2]

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:
        count, real = tf.size(tumours["density_calls"]), tumours["genome_changes"]
        classes = self.tables[f"{TRAINING_ONLY}classes"]
        label, is_real = tf.minimum(tumours["label"], len(classes)), tf.reduce_sum(real, 1) > 0
        coding = substitutions_and_indels(tumours["changes"])[:, :6]
        is_exome = (tumours["scope"] == Scope.EXOME.value) & (tumours.get("contaminated", 0.0) == 0)
        simulated = is_exome & ~is_real & random.chance(self.settings.genome_share, count)

        mixes = self.tables.get(f"{TRAINING_ONLY}genome_mixes", USUAL_MIX[None, :6] * EXOME_TO_GENOME)
        mix = coding * EXOME_TO_GENOME + CLASS_MIX_CALLS * tf.gather(mixes, tf.minimum(label, len(mixes) - 1))
        total = (row_sums(coding) + 1) * CALLS_PER_CODING_CALL * tf.exp(BURDEN_SPREAD * random.normal(count, 1))
        changes = tf.where(simulated[:, None], total * mix / row_sums(mix), real)
        if random.purpose != "plain":
            # Callers differ in how many calls they find, and a little in which.
            changes *= tf.exp(
                CALLER_SPREAD * random.normal(count, 1) + CALLER_MIX_SPREAD * random.normal(count, 6) - CALLER_LOSS
            )
        drawn = (simulated | (is_real & random.chance(SPECTRA_GIVEN_DENSITY, count))) & (tumours["density_calls"] == 0)
        calls = SHARE_IN_BINS * tf.reduce_sum(changes, 1)
        scores = self._drawn_scores(tf.gather(templates_of([*classes, "OTHER"]), label), calls, random)
        tumours["genome_changes"] = changes
        tumours["density_scores"] = tf.where(drawn[:, None], scores, tumours["density_scores"])
        tumours["density_calls"] = tf.where(drawn, calls, tumours["density_calls"])

    def _drawn_scores(self, templates: tf.Tensor, calls: tf.Tensor, random: RandomGenerator) -> tf.Tensor:
        """Scores of genomes with this many calls, each from one of its `templates` if it has any."""
        count, means = tf.size(calls), self.tables["density_means"]
        has_template = tf.reduce_any(templates > 0, 1, keepdims=True)
        choice = tf.argmax(random.uniform(count, len(means)) * tf.where(has_template, tf.sign(templates), 1.0), 1)
        strength = tf.where(
            has_template,
            tf.gather(templates, choice, batch_dims=1)[:, None] * random.between(*OWN_STRENGTH, count, 1),
            random.between(*UNKNOWN_STRENGTH, count, 1),
        )
        scatter = random.between(*SCATTER, count, 1) * tf.where(has_template, 1.0, UNKNOWN_SCATTER)
        shown = strength * tf.one_hot(choice, len(means)) + scatter * random.normal(count, len(means))
        spread = tf.sqrt(1 / tf.maximum(calls, 1)[:, None] + (RESIDUAL_SCATTER * scatter) ** 2)
        scores = shown @ means + spread * (random.normal(count, means.shape[1]) @ self.tables["density_noise"])
        return scores + AMPLITUDE_SPREAD * random.normal(count, 1) * tf.one_hot(0, means.shape[1])

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        # The bare numbers here only bring features to about unit size.
        changes, scores, calls = (tumours[name] for name in ("genome_changes", "density_scores", "density_calls"))
        total, has_regions = row_sums(changes), calls > 0
        present = as_float(total > 0)
        usual = USUAL_MIX[:6] * EXOME_TO_GENOME / (USUAL_MIX[:6] @ EXOME_TO_GENOME)
        enrichment = tf.math.log((changes + 10 * usual) / (total + 10) / usual)
        # The first score is the amplitude, which all types share. The likeness is to the templates' other scores.
        likeness = tf.matmul(
            tf.math.l2_normalize(scores[:, 1:], 1),
            tf.math.l2_normalize(self.tables["density_means"][:, 1:], 1),
            transpose_b=True,
        )
        length = tf.norm(scores[:, 1:], axis=1, keepdims=True)
        # From 0 to 1: how far the scores rise above the noise of counting this many calls.
        clarity = length / (length + 3 / tf.sqrt(calls[:, None] + 1))
        blocks = {
            "burden": present
            * tf.concat([ramps(tf.math.log1p(total), 5, 12, 10) - 0.5, as_float(has_regions)[:, None]], 1),
            "mix": present * tf.concat([2 * enrichment, ramps(enrichment, -1, 1, 4) - 0.5], 1),
            "likeness": 4 * clarity * tf.concat([likeness, 2 * tf.nn.relu(likeness - 0.4)], 1),
            "strength": as_float(has_regions)[:, None] * tf.concat([5 * scores[:, :1], 2 * clarity, 4 * length], 1),
        }
        extra = {"has_regions": has_regions, "density_likeness": likeness}
        return self.named(total[:, 0] > 0, blocks) | self.findings(total[:, 0] > 0, total[:, 0] > 0) | extra
