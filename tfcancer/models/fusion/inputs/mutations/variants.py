"""Variants in the model's own terms: a gene, a change, an effect and the hotspots that each lies in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.genome.spectra import COMPLEMENT, SUBSTITUTIONS
from tfcancer.models.copy_number import tensor_locus
from tfcancer.models.tensors import as_int, coded, count_matrix, looked_up
from tfcancer.shards.schema import Batch, owners
from tfcancer.storage.formats import Tables

# A variant's change: 6 substitutions, each on the gene's coding or template strand, and then five sizes of indel.
# A protein change has no bases, and so none of those.
SUBSTITUTION_CHANGES = 12
DELETION_1, DELETION_2_TO_4, DELETION_LONG, INSERTION_1, INSERTION_LONG = range(SUBSTITUTION_CHANGES, 17)
CHANGES = NO_BASES = 17
# The change of an indel, by the bases that it loses: from 2 or more gained to 5 or more lost.
INDELS = [INSERTION_LONG, INSERTION_1, -1, DELETION_1, *[DELETION_2_TO_4] * 3, DELETION_LONG]

EFFECT_COUNT = 4
UNKNOWN, SILENT, ALTERING, TRUNCATING = range(EFFECT_COUNT)
EFFECTS = {"silent": SILENT, "noncoding": SILENT, "missense": ALTERING, "inframe": ALTERING, "frameshift": ALTERING}
EFFECTS |= {"nonsense": TRUNCATING, "splice": TRUNCATING}
# What an indel does to the reading frame. Its length tells, so this is known even without an annotator.
FRAMESHIFT, IN_FRAME = 1, 2
FRAMES = {"frameshift": FRAMESHIFT, "inframe": IN_FRAME}

# A tumour's assay.
ABSENT, UNNAMED, EXOME, GENOME, NAMED_PANEL = range(5)

# Letters are numbered by their place in the alphabet, which is their code modulo 32. A stop's `*` gets J's number.
LETTERS = 32
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
# A substitution's context is its amino acid, its place in the codon and its new base. No reference genome is needed,
# yet it says much of the neighbouring bases: C>T at the start of an arginine is at a CpG. 0 is none.
CODON_CONTEXTS = len(AMINO_ACIDS) * 3 * 4
UV_DOUBLET, TOBACCO_DOUBLET, OTHER_DOUBLET = range(CODON_CONTEXTS + 1, CODON_CONTEXTS + 4)
CONTEXTS = OTHER_DOUBLET
# An allele's key is its locus times this, plus its change, or plus LETTERS and its new amino acid.
ALLELE_SLOTS = 2 * LETTERS


class Variants(NamedTuple):
    """Variants in the territory, as parallel vectors.

    Attributes:
        owner: the tumour's row in the batch.
        gene: its place in the territory's genes.
        change: a substitution with its strand, a size of indel, or NO_BASES.
        effect: UNKNOWN, SILENT, ALTERING or TRUNCATING.
        frame: FRAMESHIFT, IN_FRAME, or 0 for no indel.
        site: the recurrent codon that it lies in, counted from 1. 0 is none.
        allele: the recurrent allele that it is, likewise.
        exon: the often mutated exon that it lies in, likewise.
        context: a substitution's codon context or doublet, or a protein change's amino acids, likewise.
    """

    owner: Any
    gene: Any
    change: Any
    effect: Any
    frame: Any
    site: Any
    allele: Any
    exon: Any
    context: Any

    def where(self, kept: Any) -> "Variants":
        return self.take(tf.where(kept)[:, 0])

    def take(self, places: Any) -> "Variants":
        return Variants(*(tf.gather(field, places) for field in self))

    def followed_by(self, others: "Variants") -> "Variants":
        return Variants(*(tf.concat(pair, 0) for pair in zip(self, others, strict=True)))

    def counts(self, tumours: Any, counted: Any = True, values: Any = None) -> tf.Tensor:
        """How many of the `counted` variants each tumour has, or the sum of their `values`."""
        return count_matrix(self.owner, tf.zeros_like(self.owner), (tumours, 1), counted, values)[:, 0]


def first_letters(words: tf.Tensor, count: int = 1) -> tf.Tensor:
    """The numbers of each word's first letters, and 0 past its end."""
    return as_int(tf.io.decode_raw(words, tf.uint8, fixed_length=count)) % LETTERS


def change_key(loci: Any, change: Any) -> Any:
    """An allele's key, from its locus and its change of bases."""
    return loci * ALLELE_SLOTS + change


def residue_key(codon_loci: Any, letter: Any) -> Any:
    """An allele's key, from the locus of its codon and the number of its new amino acid."""
    return codon_loci * ALLELE_SLOTS + LETTERS + letter


def interval_at(loci: tf.Tensor, steps: NDArray[Any], lengths: NDArray[Any]) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The last interval that starts at or before each locus, the offset into it, and whether the locus is inside."""
    starts = tf.cumsum(tf.cast(steps, tf.int64))
    interval = tf.maximum(tf.searchsorted(starts, loci, side="right") - 1, 0)
    offset = loci - tf.gather(starts, interval)
    return interval, as_int(offset), (offset >= 0) & (offset < tf.cast(tf.gather(lengths, interval), tf.int64))


def exon_at(loci: tf.Tensor, tables: Tables) -> tf.Tensor:
    """The territory's exon that holds each locus, or -1."""
    exon, _, inside = interval_at(loci, tables["exon_steps"], tables["exon_lengths"])
    return tf.where(inside, exon, -1)


def hotspots(tables: Tables, loci: Any, allele_keys: Any, exon: Any) -> tuple[Any, Any, Any]:
    """The `site`, `allele` and `exon` of variants.

    Args:
        tables: the model's. Before they have a vocabulary, `exon` is returned as it was given.
        loci: each variant's.
        allele_keys: from `change_key` or `residue_key`.
        exon: from `exon_at`.
    """
    if "hotspot_loci" not in tables:
        return tf.zeros_like(exon), tf.zeros_like(exon), exon
    return (
        looked_up(loci, tables["hotspot_loci"], tables["hotspot_of_locus"]),
        looked_up(allele_keys, tables["allele_keys"], tables["allele_of_key"]),
        looked_up(tf.cast(exon, tf.int64), tables["hot_exons"], np.arange(1, len(tables["hot_exons"]) + 1)),
    )


def placed_variants(records: Batch, tables: Tables) -> tuple[Variants, tf.Tensor]:
    """The records' variants that lie in the territory, and their loci."""
    loci, owner = (
        tensor_locus(records["variant_chromosome"], records["variant_position"]),
        owners(records["variant_count"]),
    )
    exon = exon_at(loci, tables)
    kept = tf.where(exon >= 0)[:, 0]
    loci, owner, exon, ref, alt, consequence = (
        tf.gather(values, kept)
        for values in (loci, owner, exon, *(records[f"variant_{name}"] for name in ("ref", "alt", "consequence")))
    )
    gene = as_int(tf.gather(tables["exon_genes"], exon))

    lost = tf.where(ref == "-", 0, tf.strings.length(ref)) - tf.where(alt == "-", 0, tf.strings.length(alt))
    # Callers differ in whether they join neighbouring substitutions, so a longer one counts by its first base.
    old, new = first_letters(ref, 2), first_letters(alt, 2)
    first, second = tf.unstack(tf.gather(_change_of_bases(), old * LETTERS + new), axis=1)
    substitution = tf.where(tf.gather(tables["gene_forward"], gene), first, tf.bitwise.bitwise_xor(first, 1))
    change = tf.where(lost == 0, substitution, tf.gather(INDELS, tf.clip_by_value(lost, -2, 5) + 2))

    is_promoter = gene == len(tables["gene_symbols"]) - 1
    effect = tf.where(is_promoter, ALTERING, coded(consequence, EFFECTS, UNKNOWN))
    frame = tf.where((lost == 0) | is_promoter, 0, tf.where(lost % 3 == 0, IN_FRAME, FRAMESHIFT))

    next_is_adjacent = (
        (tf.roll(loci, -1, 0) == loci + 1) & (tf.roll(owner, -1, 0) == owner) & (tf.roll(lost, -1, 0) == 0)
    )
    second = tf.where(next_is_adjacent, tf.roll(first, -1, 0), second)
    doublet = tf.gather(_doublet_of_change(), tf.maximum(first, 0))
    context = tf.where(
        second < 0, _codon_context(loci, new[:, 0], tables), tf.where(first == second, doublet, OTHER_DOUBLET)
    )

    found = hotspots(tables, loci, change_key(loci, tf.cast(change, tf.int64)), exon)
    variants = Variants(owner, gene, change, effect, frame, *found, tf.where(lost == 0, context, 0))
    return variants.where(change >= 0), tf.boolean_mask(loci, change >= 0)


def base_changes(ref: tf.Tensor, alt: tf.Tensor) -> tf.Tensor:
    """Each substitution's change on the forward strand, by its first base, and -1 for an indel."""
    change = tf.gather(_change_of_bases(), first_letters(ref)[:, 0] * LETTERS + first_letters(alt)[:, 0])
    return tf.where(tf.strings.length(ref) == tf.strings.length(alt), change, -1)


def _change_of_bases() -> NDArray[np.int32]:
    """The change in a forward gene, for the letters of a reference and a new base."""
    table = np.full((LETTERS, LETTERS), -1, np.int32)
    for number, change in enumerate(SUBSTITUTIONS):
        for strand, spelled in enumerate((change, change.translate(COMPLEMENT))):
            table[ord(spelled[0]) % LETTERS, ord(spelled[2]) % LETTERS] = 2 * number + strand
    return table.ravel()


def _doublet_of_change() -> NDArray[np.int32]:
    """The context of a change that comes twice in a row."""
    return np.repeat(
        [{"C>T": UV_DOUBLET, "C>A": TOBACCO_DOUBLET}.get(one, OTHER_DOUBLET) for one in SUBSTITUTIONS], 2
    ).astype(np.int32)


def codon_at(loci: tf.Tensor, tables: Tables) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """For each locus: its place in AMINO_ACIDS or -1, its place in the codon, and whether its gene is forward."""
    if not len(tables.get("codon_steps", ())):
        none = tf.zeros_like(loci, tf.int32)
        return none - 1, none, none > 0
    exon, offset, inside = interval_at(loci, tables["codon_steps"], tables["codon_lengths"])
    forward = tf.gather(tables["codon_forward"], exon)
    base = tf.where(inside, tf.gather(tables["codon_offsets"], exon) + tf.where(forward, offset, -offset), 0)
    residue = as_int(tf.gather(tables["codon_residues"], base // 3))
    return tf.where(inside, residue, -1), base % 3, forward


def _codon_context(loci: tf.Tensor, new_letter: tf.Tensor, tables: Tables) -> tf.Tensor:
    residue, place, forward = codon_at(loci, tables)
    bases = np.zeros(LETTERS, np.int32)
    bases[[ord(letter) % LETTERS for letter in "ACGT"]] = range(4)
    new = tf.where(forward, tf.gather(bases, new_letter), 3 - tf.gather(bases, new_letter))
    return tf.where(residue >= 0, (residue * 3 + place) * 4 + new + 1, 0)
