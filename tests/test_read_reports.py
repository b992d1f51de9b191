"""Alterations as laboratories' reports and fusion callers spell them."""

import pytest

from tfcancer import UserError, read_cohort


def understood(cohort):
    """Each alteration in short: KRAS:G12D, with ? if it has no codon; MYC=2; and EML4::ALK."""
    changes, calls, fusions = cohort.protein_changes, cohort.gene_calls, cohort.rearrangements
    return {
        *(f"{row.gene}:{row.change}{'' if row.position else '?'}" for row in changes.itertuples()),
        *(f"{row.gene}={row.call}" for row in calls.itertuples()),
        *(f"{row.gene}::{row.partner}" for row in fusions.itertuples()),
    }


TYPED = {
    "KRAS (NM_033360.4) c.35G>A p.(Gly12Asp), exon 2, 34.2%": "KRAS:G12D",
    "KRAS G12D, pathogenic, Tier IA, 1,204 reads": "KRAS:G12D",
    "KRAS c.35G>A, p.G12D, TP53 p.R175H; c.524G>A": "KRAS:G12D TP53:R175H",
    "KRAS G12D and amplification": "KRAS:G12D KRAS=2",
    "TP53:NM_000546:exon5:c.G524A:p.R175H": "TP53:R175H",
    "TP53 splice site 673-2A>T": "TP53:c.673-2A>T",
    "TP53 c.375+1G>A p.?": "TP53:c.375+1G>A",
    "APC frameshift T1556fs": "APC:T1556fs",
    "APC p.T1556Nfs*3 Frameshift - LOF": "APC:T1556Nfs*3",
    "PIK3CA E545K Missense variant (exon 9) - GOF": "PIK3CA:E545K",
    "PIK3CA E545K \u2013 subclonal\u2020": "PIK3CA:E545K",
    "CDKN2A p16INK4a R58* and p14ARF P72L": "CDKN2A:R58*",
    "KRAS G12D\uff0cBRAF \uff36600E": "KRAS:G12D BRAF:V600E",
    "BRAF V600E/K": "BRAF:V600",
    "gBRCA2 S1982fs, DNMT3A R882H (CHIP), KRAS G12V": "KRAS:G12V",
    "Germline: BRCA2 S1982fs, ATM R35*, Somatic: KRAS G12D, TP53 R175H": "KRAS:G12D TP53:R175H",
    "Amplifications: MYC, CCND1; Deletions: CDKN2A, PTEN": "MYC=2 CCND1=2 CDKN2A=-2 PTEN=-2",
    "Mutations: KRAS G12D, TP53; Fusions: EML4-ALK, ROS1": "KRAS:G12D TP53:? EML4::ALK ROS1::",
    "Amplification of CDK4, MDM2, TP53 R175H": "CDK4=2 MDM2=2 TP53:R175H",
    "MYC, CCND1 and ERBB2 amplification": "MYC=2 CCND1=2 ERBB2=2",
    "MYC, CCND1 amplifications": "MYC=2 CCND1=2",
    "TP53, CDKN2A loss": "TP53:? CDKN2A=-2",
    "ERBB2 (HER2) amplified, SMARCB1 (INI1) loss": "ERBB2=2 SMARCB1=-2",
    "PTEN loss exons 2-5, RB1 deletion exons 18-27": "PTEN=-2 RB1::",
    "ALK EML4-ALK fusion (Variant 1)": "EML4::ALK",
    "EML4(13) - ALK(20)": "EML4::ALK",
    "EML4-ALK.E13A20.COSF408": "EML4::ALK",
    "EML4 (NM_019063) exon 13::ALK (NM_004304) exon 20": "EML4::ALK",
    "EML4:ALK": "EML4::ALK",
    "NTRK3 ETV6(NM_001987)-NTRK3(NM_002530) fusion (E5; N15)": "ETV6::NTRK3",
    "FGFR2 rearrangement intron 17": "FGFR2::",
    "SYT-SSX1, TEL-AML1, ZFTA::RELA": "SS18::SSX1 ETV6::RUNX1 C11orf95::RELA",
    "RET/PTC rearrangement": "RET::",
}


@pytest.mark.parametrize("text", TYPED)
def test_a_typed_report(text):
    assert understood(read_cohort(alterations=text)) == set(TYPED[text].split())


@pytest.mark.parametrize("text", ["CCND1, FGF19 amplification", "Amplifications: MYC; CCND1"])
def test_a_gene_that_may_share_its_neighbours_call_is_refused(text):
    with pytest.raises(UserError, match=r"'CCND1' beside .* may cover it too"):
        read_cohort(alterations=text)


TABLES = {
    "LINX": ("""
        fivePrimeBreakendId | threePrimeBreakendId | name | reported | reportedType | likelihood | geneStart | geneEnd
        1 | 2 | TMPRSS2_ERG | true | KNOWN_PAIR | HIGH | TMPRSS2 | ERG
        3 | 4 | CSMD3_EXT1 | false | NONE | NA | CSMD3 | EXT1
        """, "TMPRSS2::ERG"),
    "FusionCatcher": ("""
        Gene_1_symbol(5end_fusion_partner) | Gene_2_symbol(3end_fusion_partner) | Fusion_description | Spanning_pairs
        FGFR3 | TACC3 | known,oncogene | 857
        """, "FGFR3::TACC3"),
    "JAFFA": ("""
        sample,fusion genes,chrom1,base1,strand1,chrom2,base2,strand2,spanning pairs,classification
        a,BCR:ABL1,chr22,23632600,+,chr9,133729451,+,40,HighConfidence
        a,NF1:ASIC2,chr17,29422387,+,chr17,31439085,-,1,LowConfidence
        """, "BCR::ABL1"),
    "DRAGEN": ("""
        #FusionGene | Score | LeftBreakpoint | RightBreakpoint | Gene1Location | Gene2Location | NumSplitReads
        EML4--ALK | 0.99 | chr2:42522656:+ | chr2:29446394:- | IntactExon | IntactExon | 40
        """, "EML4::ALK"),
    "deFuse": ("""
        cluster_id | splitr_span_pvalue | deletion | gene1 | gene2 | gene_name1 | gene_name2 | library_name | probability
        7 | 0.4 | Y | ENSG00000184012 | ENSG00000157554 | TMPRSS2 | ERG | a | 0.98
        9 | 0.1 | N | ENSG00000196712 | ENSG00000108684 | NF1 | ASIC2 | a | 0.12
        """, "TMPRSS2::ERG"),
    "EricScript": ("""
        GeneName1 | GeneName2 | chr1 | Breakpoint1 | strand1 | chr2 | Breakpoint2 | strand2 | EricScore
        TMPRSS2 | ERG | 21 | 42880008 | - | 21 | 39817544 | - | 0.98
        NF1 | ASIC2 | 17 | 29422387 | + | 17 | 31439085 | - | 0.31
        """, "TMPRSS2::ERG"),
    "pizzly": ("""
        geneA.name | geneA.id | geneB.name | geneB.id | paircount | splitcount
        EWSR1 | ENSG00000182944 | FLI1 | ENSG00000151702 | 9 | 20
        """, "EWSR1::FLI1"),
    "TSO500's fusions": ("""
        Caller,Gene A,Gene B,Gene A Breakpoint,Gene B Breakpoint,Score,Filter,KeepFusion
        Manta,EML4,ALK,chr2:42522654,chr2:29446394,0.9,PASS,True
        Manta,NF1,ASIC2,chr17:29422387,chr17:31439085,0.1,PASS,False
        """, "EML4::ALK"),
    "svtools": ("""
        #CHROM_A | START_A | END_A | CHROM_B | START_B | END_B | ID | QUAL | STRAND_A | STRAND_B | TYPE | FILTER
        2 | 29446393 | 29446394 | 2 | 42522653 | 42522654 | 1 | 99 | + | + | INV | PASS
        21 | 39870000 | 39870001 | 21 | 42870000 | 42870001 | 2 | 9 | + | - | DEL | LOW
        """, "ALK::EML4"),
    "FoundationOne": ("""
        Gene | Alteration
        CDKN2A | p16INK4a R58* and p14ARF P72L
        TP53 | splice site 673-2A>T
        PTEN | loss exons 2-5
        ERBB2 | amplification - equivocal
        ALK | EML4-ALK fusion (Variant 1)
        TERT | promoter -124C>T
        """, "CDKN2A:R58* TP53:c.673-2A>T PTEN=-2 ERBB2=2 EML4::ALK TERT:c.-124C>T"),
    "two genes in a cell": ("""
        Gene | Alteration
        CDKN2A/B | loss
        ERBB2 (HER2) | amplification
        EML4-ALK | fusion
        KRAS | G12D
        """, "CDKN2A=-2 CDKN2B=-2 ERBB2=2 EML4::ALK KRAS:G12D"),
    "a liquid biopsy": ("""
        Gene | Alteration | % cfDNA
        EGFR | L858R | 4.1
        EGFR | T790M | ND
        MET | Amplification | NA
        """, "EGFR:L858R MET=2"),
    "sequencing beside stains": ("""
        Biomarker | Method | Analyte | Result | Protein Alteration | Exon | Variant Frequency %
        KRAS | Seq | DNA-Tumor | Pathogenic Variant | p.G12D | 2 | 31
        BRAF | Seq | DNA-Tumor | Mutation Not Detected |  |  | NA
        ALK | Seq | RNA-Tumor | Fusion Not Detected |  |  | NA
        ERBB2 | IHC | Protein | Positive |  |  | NA
        MLH1 | IHC | Protein | Loss |  |  | NA
        """, "KRAS:G12D"),
    "Ion Reporter": ("""
        Locus | Type | Genes | Amino Acid Change | Coding | Call
        chr12:25398284 | SNV | KRAS | p.(Gly12Asp) | c.35G>A | PRESENT
        chr7:140453136 | SNV | BRAF | p.(Val600Glu) | c.1799T>A | ABSENT
        chr7:55259515 | SNV | EGFR | p.(Leu858Arg) | c.2573T>G | NOCALL
        """, "KRAS:G12D"),
    "HGVS under its own names": ("""
        Gene | Transcript | HGVS c. | HGVS p. | VAF | Classification
        KRAS | NM_004985.5 | c.35G>A | p.(Gly12Asp) | 31% | Pathogenic
        TP53 | NM_000546.6 | c.375+1G>A | p.? | 40% | Pathogenic
        """, "KRAS:G12D TP53:c.375+1G>A"),
    "the change beside its DNA": ("""
        Gene Name | DNA Change | Protein | Allele Frequency
        KRAS | c.35G>A | p.G12D | 31
        """, "KRAS:G12D"),
}  # fmt: skip


@pytest.mark.parametrize("source", TABLES)
def test_a_reports_table(write, source):
    text, expected = TABLES[source]
    assert understood(read_cohort(write("report.txt", text), build="GRCh37")) == set(expected.split())


def test_a_column_of_whole_statements(write):
    path = write(
        "report.txt", "Sample | Alteration\na | KRAS G12D\na | CDKN2A loss\na | EML4::ALK\na | BRAF wild type\n"
    )
    assert understood(read_cohort(mutations=path)) == {"KRAS:G12D", "CDKN2A=-2", "EML4::ALK"}


@pytest.mark.parametrize(
    "table",
    [
        "Sample | Gene | Protein_Change | Reads\na | KRAS | G12D | 30\nTotal |  |  | 30\n",
        "Sample | Chrom | Pos | Ref | Alt\na | 12 | 25398284 | C | T\nTotal | 53 | 25398284 |  | \n",
    ],
)
def test_a_row_of_sums_is_no_tumour(write, table):
    assert read_cohort(write("report.txt", table)).samples["sample"].tolist() == ["a"]


def test_a_read_through_transcript_is_no_fusion(write):
    assert understood(read_cohort(mutations=write("genes.txt", "Gene\nKRAS\nEML4-ALK\n"))) == {"KRAS:?"}
