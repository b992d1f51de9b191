"""Annotators' words for what a mutation does: MAF classes, Sequence Ontology, ANNOVAR, bcftools and older SnpEff."""

import re
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.cohort import CONSEQUENCES
from tfcancer.readers.columns import simplified
from tfcancer.readers.values import mapped

# From the most severe to the least.
WORDS = {
    "frameshift": """frame_shift_del frame_shift_ins frame_shift frameshift_variant frameshift_deletion
        frameshift_insertion frameshift_substitution""",
    "nonsense": "nonsense_mutation nonsense stop_gained stopgain stopgain_snv",
    "splice": """splice_site splice splicing ess_splice splice_acceptor_variant splice_donor_variant splice_acceptor
        splice_donor splice_site_acceptor splice_site_donor splice_site_snp splice_site_del splice_site_ins""",
    "inframe": """in_frame_del in_frame_ins inframe inframe_deletion inframe_insertion disruptive_inframe_deletion
        disruptive_inframe_insertion conservative_inframe_deletion conservative_inframe_insertion
        nonframeshift_deletion nonframeshift_insertion protein_altering_variant inframe_altering
        codon_insertion codon_deletion codon_change_plus_codon_insertion codon_change_plus_codon_deletion""",
    "missense": """missense_mutation missense missense_variant nonsynonymous_snv non_synonymous_coding nonstop_mutation
        nonframeshift_substitution stop_lost stoploss stoploss_snv translation_start_site start_lost startloss
        start_codon_snp initiator_codon_variant nonstop start_codon_del start_codon_ins stop_codon_del stop_codon_ins
        non_synonymous_start codon_change""",
    "silent": """silent synonymous synonymous_variant synonymous_snv stop_retained_variant start_retained_variant
        stop_retained start_retained synonymous_coding synonymous_start synonymous_stop""",
    "noncoding": """noncoding intron intronic intron_variant igr intergenic intergenic_variant intergenic_region rna
        lincrna 3utr 5utr utr3 utr5 3flank 5flank five_prime_utr three_prime_utr five_prime_flank upstream downstream
        3_prime_utr_variant 5_prime_utr_variant upstream_gene_variant downstream_gene_variant splice_region
        splice_region_variant exon_variant non_coding_transcript_exon_variant regulatory_region_variant
        three_prime_flank de_novo_start_in_frame de_novo_start_out_frame 5_prime_utr 3_prime_utr utr_5_prime utr_3_prime
        5_prime_utr_premature_start_codon_gain_variant start_gained splice_site_region intragenic intragenic_variant
        non_coding_transcript_variant non_coding_exon_variant mature_mirna_variant tf_binding_site_variant ncrna_exonic
        ncrna_intronic ncrna_splicing""",
    "unknown": "",
}
SEVERITY = {simplified(word): rank for rank, words in enumerate(WORDS.values()) for word in words.split()}
CODES = [CONSEQUENCES.index(name) for name in WORDS]
UNKNOWN = len(WORDS) - 1
FLANKING = ("upstream_gene_variant", "downstream_gene_variant")
# ANNOVAR's two columns, named after the genes that it was given.
ANNOVAR_CONSEQUENCE = re.compile(r"(Exonic.?)?Func[._ ][\w ]*Gen(e|code)[\w ]*", re.IGNORECASE)


@cache
def severity(terms: str) -> int:
    """The rank in WORDS of the most severe of these terms. An unfamiliar one is unknown, never an error."""
    return min(SEVERITY.get(simplified(term), UNKNOWN) for term in re.split(r"[&,;+|:]|\\x3b", terms))


def preferred_transcripts(
    variant: NDArray[Any], kept: NDArray[np.bool_], terms: Any, flags: list[Any]
) -> NDArray[np.bool_]:
    """Of each variant's transcripts, the picked and canonical ones, or else all.

    Args:
        variant: for each transcript, the number of its variant.
        kept: the transcripts to choose among.
        terms: each one's consequence.
        flags: the columns PICK and CANONICAL, where there are any.
    """
    # A gene that the variant only lies near is often the picked one, and says nothing of the gene that it is in.
    inside = mapped(terms, lambda text: text not in FLANKING, bool)
    flagged = np.any([mapped(column, lambda flag: flag in ("1", "YES"), bool) for column in flags], 0)
    for preferred in (inside, flagged):
        kept = np.where(np.bincount(variant, kept & preferred)[variant] > 0, kept & preferred, kept)
    return kept
