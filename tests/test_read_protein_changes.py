"""Mutations without coordinates, in tables and typed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfcancer import read_cohort
from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import locus
from tfcancer.genome.transcripts import coding_length, coding_locus, proteins
from tfcancer.readers.clinical.alterations import read_alterations
from tfcancer.readers.clinical.hgvs import ONE_LETTER
from tfcancer.readers.detect import read_file

# The first base of each codon on GRCh37, as the gene reads.
KRAS_12, BRAF_600, EGFR_746, TP53_213 = (12, 25_398_285), (7, 140_453_137), (7, 55_242_466), (17, 7_578_212)
NOWHERE = (0, 0)


def typed(text):
    """Each kind's rows, without their sample."""
    return {
        one.kind: list(map(tuple, one.table.drop(columns="sample").to_numpy())) for one in read_alterations(text, "s")
    }


def test_a_typed_list_gives_three_tables_and_a_sentence_for_each_item():
    text = "KRAS G12D, BRAF wild type; CDKN2A loss, ERBB2 amplification\nEML4::ALK"
    assert typed(text) == {
        "protein_changes": [("KRAS", "G12D", "missense", *KRAS_12, "D")],
        "gene_calls": [("CDKN2A", -2), ("ERBB2", 2)],
        "rearrangements": [("EML4", "ALK")],
    }
    assert [note for one in read_alterations(text, "s") for note in one.notes] == [
        "'KRAS G12D' is a missense mutation of KRAS at codon 12",
        "'BRAF wild type' is a negative result, and is left out",
        "'CDKN2A loss' is a deep deletion of CDKN2A",
        "'ERBB2 amplification' is an amplification of ERBB2",
        "'EML4::ALK' is a fusion of EML4 with ALK",
    ]


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        ("kras g12d | KRAS p.(Gly12Asp) | K-RAS:p.G12D | KRAS, G12D | KRAS exon 2 c.35G>A p.G12D (VAF 35%) | NM_004985.5(KRAS):c.35G>A (p.Gly12Asp)", ("KRAS", "missense", *KRAS_12, "D")),
        ("KRAS G12 | KRAS G12X | KRAS codon 12 mutation | KRAS c.35G>A", ("KRAS", "missense", *KRAS_12, "")),
        ("BRAFV600E | BRAF V640E | BRAF V600_K601delinsEN", ("BRAF", "missense", *BRAF_600, "E")),
        ("TP53 R213* | TP53 R213X | p53 p.Arg213Ter", ("TP53", "nonsense", *TP53_213, "*")),
        ("TP53 R213fs | TP53 p.R213Dfs*34 | TP53 p.Arg213AspfsTer34 | TP53 c.637del | TP53 c.637_638insAA", ("TP53", "frameshift", *TP53_213, "")),
        ("EGFR E746_A750del | EGFR p.Glu746_Ala750del | EGFR delE746-A750 | EGFR E746_S752>V | EGFR exon 19 deletion | EGFR del19 | EGFR c.2236_2250del", ("EGFR", "inframe", *EGFR_746, "")),
        ("MET exon 14 skipping | METex14 | MET X1010_splice | MET c.3028+1G>T | MET splice site 3028+1G>T", ("MET", "splice", 7, 116_412_043, "")),
        ("TERT promoter C228T | TERT c.-124C>T | TERT promoter -124C>T | TERT promoter mutation | pTERT C228T", ("TERT", "noncoding", 5, 1_295_228, "")),
        ("TERT C250T | TERT c.-146C>T", ("TERT", "noncoding", 5, 1_295_250, "")),
        ("H3F3A K27M | H3-3A K28M | H3 K27M", ("H3-3A", "missense", 1, 226_252_134, "M")),
        ("MYD88 L265P | MYD88 L252P", ("MYD88", "missense", 3, 38_182_640, "P")),
        ("GNAS R201C | GNAS R844C", ("GNAS", "missense", 20, 57_484_420, "C")),
        ("MLL2 | KMT2D mutated | mutation in KMT2D | KMT2D exon 11 mutation", ("KMT2D", "unknown", *NOWHERE, "")),
        ("TP53 W175H | TP53 R9999H", ("TP53", "missense", *NOWHERE, "")),
    ],
)  # fmt: skip
def test_every_spelling_of_a_mutation_has_one_place(spellings, expected):
    for text in spellings.split(" | "):
        [(gene, _, *rest)] = typed(text)["protein_changes"]
        assert (gene, *rest) == expected, text


@given(st.data())
def test_any_substitution_in_either_alphabet_lands_on_its_codon(data):
    gene = data.draw(st.sampled_from(["APC", "NF1", "PTEN", "NOTCH1", "NKX2-1"]))
    number = data.draw(st.integers(2, len(proteins()[gene])))
    old = proteins()[gene][number - 1]
    new = data.draw(st.sampled_from(sorted(set("ACDEFGHIKLMNPQRSTVWY") - {old})))
    long = {short: name.title() for name, short in ONE_LETTER.items()}
    [row] = typed(f"{gene} {old}{number}{new}, {gene} p.{long[old]}{number}{long[new]}")["protein_changes"]
    assert (locus(*row[3:5]), row[5]) == (coding_locus(gene, 3 * number - 2), new)


def test_each_protein_is_as_long_as_its_exons():
    assert all(coding_length(gene) == 3 * len(protein) + 3 for gene, protein in proteins().items())


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("CDKN2A/B homozygous deletion, loss of PTEN", [("CDKN2A", -2), ("CDKN2B", -2), ("PTEN", -2)]),
        (
            "MDM2 and CDK4 co-amplification, HER2 12 copies, MYC gain",
            [("MDM2", 2), ("CDK4", 2), ("ERBB2", 2), ("MYC", 1)],
        ),
        ("EML4-ALK, EWS/FLI1 fusion, t(9;22) BCR\u2013ABL", [("EML4", "ALK"), ("EWSR1", "FLI1"), ("BCR", "ABL1")]),
        ("ROS1 rearranged, IGH::MYC, EGFRvIII", [("ROS1", ""), ("MYC", ""), ("EGFR", "")]),
    ],
)
def test_typed_gene_calls_and_fusions(text, rows):
    assert list(typed(text).values()) == [rows]


def test_a_change_without_a_gene_belongs_to_the_gene_before_it():
    rows = typed("EGFR L858R/T790M, C797S and TP53 R175H")["protein_changes"]
    assert [row[:2] for row in rows] == [("EGFR", "L858R"), ("EGFR", "T790M"), ("EGFR", "C797S"), ("TP53", "R175H")]


@pytest.mark.parametrize(
    "text",
    [
        "EGFR wild type", "EGFRwt", "EGFR-negative", "EGFR (-)", "EGFR -", "EGFR T790M not detected", "EGFR T790M, negative",
        "no EGFR mutation", "KRAS, NRAS and BRAF wild type", "negative for EGFR, ALK, ROS1", "no mutations in KRAS, NRAS or BRAF",
        "ERBB2 non-amplified", "no EML4-ALK fusion", "IDH1/2 wildtype", "IDH wild type", "ALK fusion pending", "BRCA2 S1982fs (germline)",
    ],
)  # fmt: skip
def test_a_negative_is_never_an_alteration(text):
    assert typed(f"MYC amplification; {text}") == {"gene_calls": [("MYC", 2)]}
    with pytest.raises(UserError, match="names no somatic alteration"):
        typed(text)


@pytest.mark.parametrize(
    ("item", "advice"),
    [
        ("KRSA G12D", "did you mean 'KRAS G12D'"),
        ("ERBB2 amplfication", "did you mean 'ERBB2 amplification'"),
        ("EML4::ALKK", "did you mean 'EML4::ALK'"),
        *((item, "not understood") for item in ("MSS", "HER2 positive", "PD-L1 50%", "BRCA1 185delAG", "ALK fusion excluded", "MLH1 methylation")),
        *((item, "not clear") for item in ("EGFR L858R without T790M", "KRAS G12D and EGFR wild type", "negative for KRAS G12D, BRAF V600E")),
    ],
)  # fmt: skip
def test_an_item_that_is_not_understood_is_refused_by_name(item, advice):
    with pytest.raises(UserError, match=advice) as refusal:
        typed(f"TP53 R175H; {item}")
    assert item in str(refusal.value)


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "KRAS",
                    "ALK",
                    "G12D",
                    "c.35",
                    ">",
                    "A",
                    "del",
                    "exon",
                    "19",
                    "no",
                    "wt",
                    "and",
                    "fusion",
                    "loss",
                    "0",
                    "p.",
                    "TERT",
                ],
                *" ,;()-/:_*",
            ]
        ),
        max_size=12,
    )
)
def test_any_text_is_read_or_refused(words):
    for text in ("".join(words), " ".join(words)):
        try:
            assert all(len(one.table) for one in read_alterations(text, "s"))
        except UserError as refusal:
            assert "--alterations" in str(refusal)


@pytest.mark.parametrize("text", ["MYC amp; wild type: KRAS; NRAS", "MYC amp\nNRAS\nKRAS wild type"])
def test_a_bare_gene_beside_a_negative_is_refused(text):
    with pytest.raises(UserError, match="'NRAS' beside a negative"):
        typed(text)


def test_a_table_of_protein_changes_keeps_or_counts_each_row(write):
    path = write(
        "changes.tsv",
        """
        Gene | Sample | Protein_Change | Variant_Classification | Mutation_Status
        KRAS | a | ENSP00000256078.4:p.Gly12Asp | Missense_Mutation | Somatic
        KRAS | a | p.G12D | Missense_Mutation | Somatic
        TERT | a |  | 5'Flank | Somatic
        TP53 | a | p.W175H | Missense_Mutation | Somatic
        APC | a | NA | Splice_Site | Somatic
        BRCA2 | b | p.S1982Rfs*22 | Frame_Shift_Del | Germline
        NONESUCH | b | p.A1T | Missense_Mutation | Somatic
        """,
    )
    reading = read_file(path)
    assert reading.dropped == {"repeats another row": 1, "not somatic": 1, "not a known gene on 1 to 22 or X": 1}
    assert reading.notes == ["1 fit no transcript, and count for their gene alone"]
    cohort = read_cohort(path)
    assert cohort.protein_changes[["gene", "consequence", "position"]].to_numpy().tolist() == [
        ["APC", "splice", 0],
        ["KRAS", "missense", KRAS_12[1]],
        ["TERT", "noncoding", 1_295_228],
        ["TP53", "missense", 0],
    ]
    assert cohort.samples.sequenced.tolist() == [True, True]
    assert cohort.mutations.empty
    assert cohort.spectra.empty


def test_a_laboratorys_table_may_mix_all_kinds_of_result(write):
    table = """
        Gene,Alteration,Result
        TP53,"R175H; R248Q",Detected
        EGFR,L858R,Not detected
        BRAF,wild type,
        ERBB2,Amplification,Detected
        ALK,EML4-ALK fusion,Detected
        """
    cohort = read_cohort(write("patient7.csv", table))
    assert cohort.samples["sample"].tolist() == ["patient7"]
    assert cohort.protein_changes.change.tolist() == ["R175H", "R248Q"]
    assert cohort.gene_calls[["gene", "call"]].to_numpy().tolist() == [["ERBB2", 2]]
    assert cohort.rearrangements[["gene", "partner"]].to_numpy().tolist() == [["EML4", "ALK"]]
    with pytest.raises(UserError, match="'overexpression' for MET"):
        read_file(write("other.csv", "Gene,Alteration\nKRAS,G12D\nMET,overexpression\n"))
    assert read_file(write("calls.csv", "Gene,Alteration\nMYC,Amplification\nPTEN,Loss\n")).kind == "gene_calls"


def test_genes_that_are_only_said_to_be_mutated(write):
    cohort = read_cohort(
        write("m.tsv", "Hugo_Symbol | Sample_Id | Mutations\nKRAS | a | 2\nMLL3 | a | 1\nTP53 | b | 0.0E+00\n")
    )
    assert cohort.protein_changes[["sample", "gene", "change"]].to_numpy().tolist() == [
        ["a", "KMT2C", ""],
        ["a", "KRAS", ""],
    ]
    assert cohort.samples.sequenced.tolist() == [True, True]
    assert read_file(write("g.tsv", "Sample | Gene\na | KRAS\n"), "mutations").table.gene.tolist() == ["KRAS"]
    with pytest.raises(UserError):
        read_file(write("cna.tsv", "Sample | Gene | Value\na | KRAS | 2\n"), "mutations")


def test_real_changes_land_on_the_codon_of_their_true_position(shared, tmp_path):
    maf = pd.read_csv(shared / "msk_impact/mutations.maf.gz", sep="\t", dtype={"Chromosome": str})
    maf = maf[maf.Variant_Classification.isin(["Missense_Mutation", "Nonsense_Mutation"])].reset_index(drop=True)
    maf[["Hugo_Symbol", "HGVSp_Short"]].to_csv(tmp_path / "changes.tsv", sep="\t", index_label="Sample")
    placed = read_file(tmp_path / "changes.tsv").table.query("position > 0")
    truth = maf.iloc[placed["sample"].astype(int)]
    chromosome = truth.Chromosome.replace({"X": "23"}).astype(int)
    numbers = {
        gene: {coding_locus(gene, base): base for base in range(1, coding_length(gene) + 1, 3)}
        for gene in placed.gene.unique()
    }
    codons = np.array(
        [
            [coding_locus(gene, numbers[gene][first] + step) for step in range(3)]
            for gene, first in zip(placed.gene, locus(placed.chromosome, placed.position), strict=True)
        ]
    )
    start, end = (locus(chromosome, truth[edge])[:, None] for edge in ("Start_Position", "End_Position"))
    share = ((codons >= start) & (codons <= end)).any(axis=1).sum() / len(maf)
    print(f"{share:.2%} of {len(maf):,}")
    assert share >= 0.97


def test_a_row_of_another_kind_is_no_mutation(write):
    table = """
        Gene,Protein change,Fusion partner,Copy number
        KRAS,G12D,,2
        ALK,,EML4,2
        MYC,,,14
        TP53,,,2
        """
    cohort = read_cohort(write("report.csv", table))
    found = [getattr(cohort, kind).gene.tolist() for kind in ("protein_changes", "rearrangements", "gene_calls")]
    assert (found, cohort.rearrangements.partner.tolist()) == ([["KRAS"], ["ALK"], ["MYC"]], ["EML4"])


@pytest.mark.parametrize(
    "text", ["KRAS c.35G>T", "EGFR p.746_750del", "EGFR del19", "TERT promoter", "MYD88 L265P", "TP53 W175H"]
)
def test_a_placed_change_reads_back_the_same(write, text):
    [row] = typed(text)["protein_changes"]
    table = read_file(write("m.tsv", f"Gene | HGVSp_Short | Variant_Classification\n{' | '.join(row[:3])}\n")).table
    assert tuple(table.drop(columns="sample").iloc[0]) == row
