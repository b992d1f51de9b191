"""Annotators' words for what a mutation does: MAF classes, Sequence Ontology (VEP, SnpEff, ICGC) and ANNOVAR."""

import re
from functools import cache

from tfcancer.cohort import CONSEQUENCES
from tfcancer.readers.columns import simplified

# From the most severe to the least.
WORDS = {
    "frameshift": """frame_shift_del frame_shift_ins frame_shift frameshift_variant frameshift_deletion
        frameshift_insertion frameshift_substitution""",
    "nonsense": "nonsense_mutation nonsense stop_gained stopgain stopgain_snv",
    "splice": """splice_site splice splicing ess_splice splice_acceptor_variant splice_donor_variant splice_acceptor
        splice_donor""",
    "inframe": """in_frame_del in_frame_ins inframe inframe_deletion inframe_insertion disruptive_inframe_deletion
        disruptive_inframe_insertion conservative_inframe_deletion conservative_inframe_insertion
        nonframeshift_deletion nonframeshift_insertion protein_altering_variant""",
    "missense": """missense_mutation missense missense_variant nonsynonymous_snv non_synonymous_coding nonstop_mutation
        nonframeshift_substitution stop_lost stoploss stoploss_snv translation_start_site start_lost startloss
        start_codon_snp initiator_codon_variant""",
    "silent": "silent synonymous synonymous_variant synonymous_snv stop_retained_variant start_retained_variant",
    "noncoding": """noncoding intron intronic intron_variant igr intergenic intergenic_variant intergenic_region rna
        lincrna 3utr 5utr utr3 utr5 3flank 5flank five_prime_utr three_prime_utr five_prime_flank upstream downstream
        3_prime_utr_variant 5_prime_utr_variant upstream_gene_variant downstream_gene_variant splice_region
        splice_region_variant exon_variant non_coding_transcript_exon_variant regulatory_region_variant""",
    "unknown": "",
}
SEVERITY = {simplified(word): rank for rank, words in enumerate(WORDS.values()) for word in words.split()}
CODES = [CONSEQUENCES.index(name) for name in WORDS]


@cache
def severity(terms: str) -> int:
    """The rank in WORDS of the most severe of these terms. An unfamiliar one is unknown, never an error."""
    return min(SEVERITY.get(simplified(term), len(WORDS) - 1) for term in re.split(r"[&,;+|]", terms))
