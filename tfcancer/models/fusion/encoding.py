"""Plain variants and segments to the model's own terms. Nothing here is random, so training does it once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.genome.chromosomes import STRIDE, X, neighbouring_places
from tfcancer.genome.spectra import CHANNELS, COMPLEMENT, GENOME_TO_EXOME, SUBSTITUTIONS
from tfcancer.models.fusion.facts import NOT_SEQUENCED, PANEL
from tfcancer.models.profiles import median, tensor_locus, values_at
from tfcancer.shards.schema import Batch, Field, Schema, owners
from tfcancer.storage.formats import Tables

# A variant's change: 6 substitutions on either strand of the gene, then deletions of 1, 2-4 and more bases, and
# insertions of 1 and more.
SUBSTITUTION_CHANGES, CHANGES = 12, 17
# A variant's effect.
EFFECT_COUNT = 4
UNKNOWN, SILENT, ALTERING, TRUNCATING = range(EFFECT_COUNT)
EFFECTS = {"silent": SILENT, "noncoding": SILENT, "missense": ALTERING, "inframe": ALTERING, "frameshift": ALTERING}
EFFECTS |= {"nonsense": TRUNCATING, "splice": TRUNCATING}
# A tumour's assay.
ABSENT, UNNAMED, EXOME, GENOME, NAMED_PANEL = range(5)
ASSAYS = {NOT_SEQUENCED: ABSENT, "exome": EXOME, "genome": GENOME, PANEL: NAMED_PANEL}

USUAL_PURITY = 0.6
LEAST_PROFILE_SHARE = 0.25
# A gene is compared with the median of the bins up to this many on either side.
BACKGROUND_BINS = 3


class Variants(NamedTuple):
    """Variants in the territory, as parallel vectors. `site` and `allele` number hotspots from 1; 0 is none."""

    owner: Any
    gene: Any
    change: Any
    effect: Any
    frameshift: Any
    site: Any
    allele: Any

    def where(self, kept: Any) -> "Variants":
        places = tf.where(kept)[:, 0]
        return Variants(*(tf.gather(field, places) for field in self))

    def tally(self, tumours: Any, column: Any, columns: int, counted: Any = True) -> tf.Tensor:
        """A tumours-by-columns matrix of how many of the `counted` variants fall in each column."""
        cells = tf.where(counted, self.owner * columns + column, -1)
        sums = tf.math.unsorted_segment_sum(tf.ones_like(cells, tf.float32), cells, tumours * columns)
        return tf.reshape(sums, (tumours, columns))


def coded(words: tf.Tensor, codes: dict[str, int], otherwise: int) -> tf.Tensor:
    """A look-up without a hash table, which would be state for TF Serving to initialise."""
    distinct, index = tf.unique(words)
    matches = tf.cast(tf.equal(distinct[:, None], list(codes)), tf.int32)
    return tf.gather(otherwise + tf.reduce_sum(matches * [code - otherwise for code in codes.values()], 1), index)


def place_in(known: NDArray[np.int64], keys: tf.Tensor) -> tf.Tensor:
    """Each key's place, counted from 1, among the sorted known ones; 0 if it is not there."""
    padded = np.append(known, np.iinfo(np.int64).max)
    place = tf.searchsorted(padded, keys)
    return tf.where(tf.gather(padded, place) == keys, place + 1, 0)


def _change_of_bases() -> NDArray[np.int32]:
    """The change in a forward gene, for a reference and a new base by their places in the alphabet."""
    table = np.full((32, 32), -1, np.int32)
    for number, change in enumerate(SUBSTITUTIONS):
        for strand, spelled in enumerate((change, change.translate(COMPLEMENT))):
            table[ord(spelled[0]) % 32, ord(spelled[2]) % 32] = 2 * number + strand
    return table.ravel()


def locate(facts: Batch, tables: Tables) -> tuple[Variants, tf.Tensor]:
    """The variants in the territory, with hotspots where the tables know any, and their loci."""
    loci = tensor_locus(facts["variant_chromosome"], facts["variant_position"])
    starts = tf.cumsum(tf.cast(tables["exon_steps"], tf.int64))
    exon = tf.maximum(tf.searchsorted(starts, loci, side="right") - 1, 0)
    offset = loci - tf.gather(starts, exon)
    inside = (offset >= 0) & (offset < tf.cast(tf.gather(tables["exon_lengths"], exon), tf.int64))
    gene = tf.cast(tf.gather(tables["exon_genes"], exon), tf.int32)

    ref, alt = facts["variant_ref"], facts["variant_alt"]
    lost = tf.where(ref == "-", 0, tf.strings.length(ref)) - tf.where(alt == "-", 0, tf.strings.length(alt))
    # Callers differ in whether they join neighbouring substitutions, so a longer one counts by its first base.
    old, new = (tf.cast(tf.io.decode_raw(a, tf.uint8, fixed_length=1)[:, 0], tf.int32) % 32 for a in (ref, alt))
    on_forward = tf.gather(_change_of_bases(), old * 32 + new)
    substitution = tf.where(tf.gather(tables["gene_forward"], gene), on_forward, tf.bitwise.bitwise_xor(on_forward, 1))
    indel = tf.gather([16, 15, 0, 12, 13, 13, 13, 14], tf.clip_by_value(lost, -2, 5) + 2)
    change = tf.where(lost == 0, substitution, indel)

    is_promoter = gene == len(tables["gene_symbols"]) - 1
    effect = tf.where(is_promoter, ALTERING, coded(facts["variant_consequence"], EFFECTS, UNKNOWN))
    site = place_in(tables.get("hotspot_sites", np.zeros(0, np.int64)), loci)
    allele = place_in(tables.get("hotspot_alleles", np.zeros(0, np.int64)), loci * 32 + tf.cast(change, tf.int64))
    frameshift = tf.cast((lost % 3 != 0) & ~is_promoter, tf.int32)
    kept = inside & (change >= 0)
    variants = Variants(owners(facts["variant_count"]), gene, change, effect, frameshift, site, allele)
    return variants.where(kept), tf.boolean_mask(loci, kept)


def profile(facts: Batch, bins: NDArray[np.int64], gene_loci: NDArray[np.int64]) -> tuple[Any, Any, Any]:
    """Log2 ratios in the bins, each gene's difference from the bins around it, and the share of bins with data.

    The autosomes are centred on their median, which removes ploidy. X is centred on its own, which removes sex.
    """
    owner = owners(facts["segment_count"])
    purity = tf.gather(tf.where(facts["purity"] > 0, facts["purity"], USUAL_PURITY), owner)
    from_copies = tf.math.log(tf.maximum(purity * facts["segment_value"] / 2 + 1 - purity, 0.05)) / np.log(2)
    log2 = tf.where(tf.gather(facts["scale"] == "copies", owner), from_copies, facts["segment_value"])
    values = values_at(np.append(bins, gene_loci), facts, log2)

    known, first_x = ~tf.math.is_nan(values), int(np.sum(bins // STRIDE < X))
    # Bins without data are sent to both extremes in turn, so that they leave the median where it is.
    turn = tf.cast(tf.cumsum(tf.cast(~known[:, : len(bins)], tf.int32), 1) % 2, tf.float32)
    balanced = tf.where(known[:, : len(bins)], values[:, : len(bins)], 200 * turn - 100)
    levels = tf.concat([median(balanced[:, :first_x]), median(balanced[:, first_x:])], 1)
    level = tf.gather(levels, (np.append(bins, gene_loci) // STRIDE >= X).astype(np.int32), axis=1)
    centred = tf.where(known & (tf.abs(level) < 99), values - level, 0.0)

    in_bins = centred[:, : len(bins)]
    nearby, own = np.unique(neighbouring_places(bins, gene_loci, BACKGROUND_BINS), axis=0, return_inverse=True)
    background = tf.gather(median(tf.gather(in_bins, nearby, axis=1))[..., 0], own.ravel(), axis=1)
    focal = tf.where(known[:, len(bins) :], centred[:, len(bins) :] - background, 0.0)
    return in_bins, focal, tf.reduce_mean(tf.cast(known[:, : len(bins)], tf.float32), 1)


def encoded_schema(tables: Tables) -> Schema:
    def packed(size: int) -> Field:
        return Field("float32", (size,), packed="float16")

    return {
        "variants": Field("int32", (len(Variants._fields) - 1,), "variant", packed="int16"),
        "covered": Field("float32", (len(tables["key_genes"]),), packed="uint8"),
        "bins": packed(len(tables["bin_loci"])),
        "focal": packed(len(tables["focal_genes"])),
        "spectrum": packed(len(CHANNELS)),
        **dict.fromkeys(("assay", "sex", "has_profile"), Field("int32")),
        **dict.fromkeys(("share", "age"), Field("float32")),
    }


class Encode:
    """Facts to `encoded_schema`. `covered` is over the key genes, and `share` is the part of an exome sequenced."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    def __call__(self, facts: Batch) -> Batch:
        tables, tumours = self.tables, tf.size(facts["sex"])
        sees_mutations, sees_profiles, sees_spectra = (bool(seen) for seen in tables["inputs_seen"])
        variants, _ = locate(facts, tables)
        coding = tf.cast(variants.tally(tumours, 0, 1)[:, 0], tf.int32)
        assay = coded(facts["assay"], ASSAYS, UNNAMED)
        assay = tf.where((assay == UNNAMED) & (facts["variant_count"] >= 200 + 10 * coding), GENOME, assay)
        covered, share = self._coverage(facts["panel"], assay)

        spectrum = facts["spectrum"] * tf.where((assay == GENOME)[:, None], GENOME_TO_EXOME, 1.0) * float(sees_spectra)
        bins, focal, profiled = profile(facts, tables["bin_loci"], tables["gene_middles"][tables["focal_genes"]])
        # A sliver of a profile would pass for a quiet genome, so it is used only where there is nothing else.
        has_profile = (profiled >= LEAST_PROFILE_SHARE) | ((profiled > 0) & (coding == 0))
        rounded = {
            "bins": bins,
            "focal": focal,
            "spectrum": tf.math.divide_no_nan(spectrum, tf.reduce_sum(spectrum, 1, keepdims=True)),
        }
        return {
            "variants": tf.stack(variants[1:], 1),
            "variant_count": coding,
            "covered": covered,
            "share": share,
            "assay": assay if sees_mutations else tf.zeros_like(assay),
            "sex": coded(facts["sex"], {"female": 1, "male": 2}, 0),
            "age": facts["age"],
            "has_profile": tf.cast(has_profile & sees_profiles, tf.int32),
            # As training's cache stores them, so that prediction sees exactly the same.
            **{name: tf.cast(tf.cast(values, tf.float16), tf.float32) for name, values in rounded.items()},
        }

    def _coverage(self, panels: tf.Tensor, assay: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        tables = self.tables
        genes, buckets = len(tables["gene_symbols"]), 1 << 62
        with tf.init_scope():
            hashes = tf.strings.to_hash_bucket_fast(tables["gene_symbols"], buckets).numpy()
        distinct, index = tf.unique(panels)
        names = tf.strings.split(distinct)
        place = place_in(np.sort(hashes), tf.strings.to_hash_bucket_fast(names.values, buckets))
        gene = tf.gather(np.append(genes, np.argsort(hashes)).astype(np.int32), place)
        cells = tf.cast(names.value_rowids(), tf.int32) * (genes + 1) + gene
        listed = tf.math.unsorted_segment_sum(tf.ones_like(cells, tf.float32), cells, tf.size(distinct) * (genes + 1))
        listed = tf.minimum(tf.reshape(listed, (-1, genes + 1))[:, :genes], 1)

        is_panel, is_promoter = assay == NAMED_PANEL, tables["key_genes"] == genes - 1
        whole = tf.where((assay == GENOME)[:, None], 1.0, 1.0 - is_promoter.astype(np.float32))
        covered = tf.where(is_panel[:, None], tf.gather(tf.gather(listed, tables["key_genes"], axis=1), index), whole)
        return covered, tf.where(is_panel, tf.gather(tf.linalg.matvec(listed, tables["gene_rates"]), index), 1.0)
