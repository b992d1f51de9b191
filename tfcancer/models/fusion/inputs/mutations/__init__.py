"""Small somatic mutations in coding exons and the TERT promoter, with the assay that found them."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import keras, tf
from tfcancer.cohort import WHOLE_ASSAYS, Cohort
from tfcancer.models.family import TrainingSet
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.inputs.mutations.augmentation import CallAugmentation
from tfcancer.models.fusion.inputs.mutations.events import mutated_genes
from tfcancer.models.fusion.inputs.mutations.features import MutationFeatures
from tfcancer.models.fusion.inputs.mutations.protein_changes import ProteinChanges, all_variants
from tfcancer.models.fusion.inputs.mutations.variants import ABSENT, EXOME, GENOME, NAMED_PANEL, UNNAMED, Variants
from tfcancer.models.fusion.inputs.mutations.vocabulary import learn_vocabulary
from tfcancer.models.fusion.kinds import Scope
from tfcancer.models.fusion.layers import Blocks, Member
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.views import MUTATIONS
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_bytes, as_int, coded, count_matrix, place_in
from tfcancer.shards.schema import Batch, Field, Schema, owners
from tfcancer.storage.formats import Tables

ASSAYS = {"none": ABSENT, "exome": EXOME, "genome": GENOME, "panel": NAMED_PANEL}
# Without a named assay, a call set is a genome's if it has GENOME_CALLS + GENOME_FACTOR * its coding calls, or more.
GENOME_CALLS, GENOME_FACTOR = 200, 10
# The blocks about the call set as a whole. They get a hidden layer of their own before they meet the genes.
SUMMARY_BLOCKS = ("burden", "changes", "contexts", "residues", "listed", "coverage", "regions")
# The blocks from which false calls are flagged. `annotation` would give the study away, so only this check sees it.
SCREEN_BLOCKS = ("burden", "annotation", "changes")
SUMMARY_WIDTH, SUMMARY_DROPOUT = 64, 0.2


class Mutations(Measurement):
    """Encoded as `variants`, the `assay`, which key genes it `covered`, and the `exome_share` that it sequenced."""

    name, source, hidden_in_calibration = "mutations", MUTATIONS, 0.15
    sparse_blocks = (
        "hits",
        "truncations",
        "second_hits",
        "sites",
        "alleles",
        "exons",
        "in_frame",
        "contexts",
        "residues",
    )
    events = staticmethod(mutated_genes)
    client_tables = ("driver_symbols", "burden_classes", "burden_quantiles")
    fields: ClassVar[Schema] = {
        "variant_chromosome": Field("int32", group="variant"),
        "variant_position": Field("int32", group="variant"),
        "variant_ref": Field("string", group="variant"),
        "variant_alt": Field("string", group="variant"),
        "variant_consequence": Field("string", group="variant"),
        "assay": Field("string"),
        "panel": Field("string"),
    }

    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        super().__init__(tables, settings)
        self._augmentation = CallAugmentation(tables, settings)
        self._features = MutationFeatures(tables, settings.input_dropout)

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        samples, mutations = cohort.samples, cohort.mutations
        assay = samples.assay.where(samples.assay.isin(["", *WHOLE_ASSAYS]), "panel").where(samples.sequenced, "none")
        return {
            "variant_count": cohort.mutation_counts.astype(np.int32),
            **{f"variant_{name}": mutations[name].to_numpy(np.int32) for name in ("chromosome", "position")},
            **{f"variant_{name}": as_bytes(mutations[name]) for name in ("ref", "alt", "consequence")},
            "assay": as_bytes(assay),
            "panel": as_bytes(
                samples.assay.map({name: " ".join(cohort.genes_of(name)) for name in set(samples.assay)})
            ),
        }

    @classmethod
    def found_in(cls, cohort: Cohort) -> NDArray[np.bool_]:
        return cohort.mutation_counts > 0

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        return learn_vocabulary(training, {**cls.fields, **ProteinChanges.fields}, tables, settings)

    @property
    def encoded_fields(self) -> Schema:
        return {
            "variants": Field("int32", (len(Variants._fields) - 1,), "variant", packed="int16"),
            "covered": Field("float32", (len(self.tables["key_genes"]),), packed="uint8"),
            "assay": Field("int32"),
            "exome_share": Field("float32"),
        }

    def encode(self, records: Batch, encoded: Batch) -> Batch:
        variants, _ = all_variants(records, self.tables)
        coding = as_int(variants.counts(tf.size(records["assay"])))
        assay = coded(records["assay"], ASSAYS, UNNAMED)
        looks_like_genome = records["variant_count"] >= GENOME_CALLS + GENOME_FACTOR * coding
        assay = tf.where((assay == UNNAMED) & looks_like_genome, GENOME, assay)
        covered, share = self._coverage(records["panel"], assay)
        packed = tf.stack(variants[1:], 1)
        return {"variants": packed, "variant_count": coding, "covered": covered, "exome_share": share, "assay": assay}

    def _coverage(self, panels: tf.Tensor, assay: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        tables, genes = self.tables, len(self.tables["gene_symbols"])
        distinct, index = tf.unique(panels)
        names = tf.strings.split(distinct)
        gene = place_in(tables["gene_symbols"], names.values)
        listed = tf.minimum(count_matrix(as_int(names.value_rowids()), gene, (tf.size(distinct), genes)), 1)

        is_panel, is_promoter = assay == NAMED_PANEL, tables["key_genes"] == genes - 1
        whole = tf.where((assay == GENOME)[:, None], 1.0, 1.0 - is_promoter.astype(np.float32))
        covered = tf.where(is_panel[:, None], tf.gather(tf.gather(listed, tables["key_genes"], axis=1), index), whole)
        return covered, tf.where(is_panel, tf.gather(tf.linalg.matvec(listed, tables["gene_rates"]), index), 1.0)

    def unpack(self, tumours: Batch) -> None:
        tumours["variants"] = Variants(owners(tumours["variant_count"]), *tf.unstack(tumours["variants"], axis=1))

    def augment(self, tumours: Batch, random: RandomGenerator) -> None:
        self._augmentation(tumours, random)

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        blocks, counted = self._features(tumours, random)
        # The spectrum and the density are augmented to match these.
        tumours |= {"scope": counted["scope"], "changes": counted["changes"]}
        return {
            **self.named(counted["scope"] != Scope.NOTHING.value, blocks),
            **self.findings(counted["calls"] > 0, counted["abnormal"]),
            "scope": counted["scope"],
            "contaminated": tumours.get("contaminated", tf.zeros_like(counted["calls"])),
        }

    def evidence(self, blocks: Blocks) -> Blocks:
        return {name: values for name, values in blocks.items() if name != "annotation"}

    def branch(self, blocks: Blocks, member: Member) -> Any:
        summary = {name: blocks[name] for name in SUMMARY_BLOCKS}
        summarised = member.normalised(summary, SUMMARY_WIDTH, SUMMARY_DROPOUT, "summary")
        return member.large_branch({**blocks, "summary": summarised}, self.name)

    def quality_flags(self, blocks: Blocks, member: Member) -> dict[str, Any]:
        hidden = member.dense(SUMMARY_WIDTH, "screen")({name: blocks[name] for name in SCREEN_BLOCKS})
        flag = keras.layers.Dense(1, dtype="float32", name=f"m{member.number}_contaminated")
        return {"contaminated": flag(keras.layers.Activation("silu")(hidden))}
