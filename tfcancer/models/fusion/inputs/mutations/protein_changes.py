"""Mutations that came without coordinates. They join the tumour's variants, and so meet the same hotspots."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.models.copy_number import tensor_locus
from tfcancer.models.family import TrainingSet
from tfcancer.models.fusion.inputs.base import Input
from tfcancer.models.fusion.inputs.mutations.events import listed_genes
from tfcancer.models.fusion.inputs.mutations.residues import residue_change
from tfcancer.models.fusion.inputs.mutations.variants import (
    ALTERING,
    EFFECTS,
    FRAMES,
    NO_BASES,
    UNKNOWN,
    Variants,
    codon_at,
    exon_at,
    first_letters,
    hotspots,
    placed_variants,
    residue_key,
)
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.views import MUTATIONS
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_bytes, as_int, coded, place_in
from tfcancer.shards.schema import Batch, Field, Schema, owners
from tfcancer.storage.formats import Tables


class ProteinChanges(Input):
    """Has fields, but no branch: `Mutations` encodes them with its own variants."""

    name, source = "protein_changes", MUTATIONS
    events = staticmethod(listed_genes)
    fields: ClassVar[Schema] = {
        f"protein_{name}": Field(dtype, group="protein", optional=True)
        for name, dtype in (
            ("gene", "string"),
            ("chromosome", "int32"),
            ("position", "int32"),
            ("residue", "string"),
            ("consequence", "string"),
        )
    }

    @classmethod
    def records(cls, cohort: Cohort) -> Batch:
        changes = cohort.protein_changes
        return {
            "protein_count": cohort.counts("protein_changes").astype(np.int32),
            **{f"protein_{name}": changes[name].to_numpy(np.int32) for name in ("chromosome", "position")},
            **{f"protein_{name}": as_bytes(changes[name]) for name in ("gene", "residue", "consequence")},
        }

    @classmethod
    def found_in(cls, cohort: Cohort) -> NDArray[np.bool_]:
        return cohort.counts("protein_changes") > 0

    @classmethod
    def learn(cls, training: TrainingSet, tables: Tables, settings: FusionSettings) -> Tables | None:
        # Any mutations teach them, because training shows some tumours as a laboratory would list them.
        return {} if "mutations" in tables["inputs"] else None

    def features(self, tumours: Batch, random: RandomGenerator | None) -> Batch:
        variants = tumours["variants"]
        listed = variants.counts(tf.size(tumours["assay"]), variants.change == NO_BASES)
        return self.named(listed > 0, {})


def all_variants(records: Batch, tables: Tables) -> tuple[Variants, tf.Tensor]:
    """Each tumour's variants with coordinates and then its protein changes, with their loci."""
    (placed, placed_loci), (listed, listed_loci) = placed_variants(records, tables), listed_variants(records, tables)
    variants = placed.followed_by(listed)
    # Both parts are in order of tumour already, so each variant's place follows from the other part's counts.
    before = [tf.searchsorted(listed.owner, placed.owner, "left"), tf.searchsorted(placed.owner, listed.owner, "right")]
    order = tf.math.invert_permutation(tf.concat([one + tf.range(tf.size(one)) for one in before], 0))
    return variants.take(order), tf.gather(tf.concat([placed_loci, listed_loci], 0), order)


def listed_variants(records: Batch, tables: Tables) -> tuple[Variants, tf.Tensor]:
    """The protein changes in known genes as variants without bases, and their loci, which are 0 where unknown."""
    gene = place_in(tables["gene_symbols"], records["protein_gene"])
    loci = tensor_locus(records["protein_chromosome"], records["protein_position"])
    exon, promoter = exon_at(loci, tables), len(tables["gene_symbols"]) - 1
    is_promoter = (exon >= 0) & (as_int(tf.gather(tables["exon_genes"], tf.maximum(exon, 0))) == promoter)
    effect = tf.where(is_promoter, ALTERING, coded(records["protein_consequence"], EFFECTS, UNKNOWN))
    # Six in seven mutations of TERT are in its promoter, and only those have no protein change to give.
    is_bare_tert = (records["protein_gene"] == "TERT") & (records["protein_position"] == 0) & (effect == UNKNOWN)
    gene = tf.where(is_promoter | is_bare_tert, promoter, gene)
    new = first_letters(records["protein_residue"])[:, 0]
    site, allele, exon = hotspots(tables, loci, residue_key(loci, tf.cast(new, tf.int64)), exon)
    frame, none = coded(records["protein_consequence"], FRAMES, 0), tf.zeros_like(gene)
    # Reports number an indel from its last possible place and VCFs from its first, so the next codons are tried too.
    for step in (-3, 3):
        nearby = hotspots(tables, loci + step, loci, exon)[0]
        site = tf.where((site == 0) & (frame > 0), nearby, site)
    context = residue_change(codon_at(loci, tables)[0], new) * as_int(frame == 0)
    variants = Variants(
        owners(records["protein_count"]), gene, none + NO_BASES, effect, frame, site, allele, exon, context
    )
    return variants.where(gene >= 0), tf.boolean_mask(loci, gene >= 0)
