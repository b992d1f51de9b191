"""Which of a VCF's columns are tumours, and which variants each has."""

import pytest
from mutation_files import BRAF, in_braf, outcome, rows, vcf_text

from tfcancer import UserError, read_cohort


@pytest.mark.parametrize(
    ("samples", "meta", "name"),
    [
        ("NORMAL | TUMOR", "", "t"),
        ("a | b", "##tumor_sample=b\n", "b"),
        ("P1_N | P1_T", "", "P1_T"),
        ("normal | -", "", "t"),
        ("a | b", "##normal_sample=a\n", "b"),
    ],
)
def test_the_tumour_column_is_found(vcf, samples, meta, name):
    records = [
        "7 | 140453136 | . | A | T | . | PASS | . | GT | 0/0 | 0/1",
        "7 | 140453140 | . | A | T | . | PASS | . | GT | 0/1 | 0/1",
    ]
    assert [row[:3] for row in rows(vcf(records, samples, meta))] == [(name, 7, 140453136)]


def test_an_unclear_tumour_column_is_asked_for(vcf):
    with pytest.raises(UserError, match="--tumour"):
        read_cohort(vcf(["7 | 140453136 | . | A | T | . | PASS | . | GT | 0/0 | 0/1"], "a | b"))


def test_strelka_has_no_genotypes_and_annotators_append_columns(vcf):
    record = "7 | 140453136 | . | A | T | . | PASS | SOMATIC | DP:AU | 9:9,9 | 9:4,4 | BRAF | 0.5"
    assert [row[:3] for row in rows(vcf([record], "NORMAL | TUMOR | Gene | Score"))] == [("t", 7, 140453136)]


@pytest.mark.parametrize("called", ["./.", "0/1"])
def test_jointly_called_tumours_have_the_variants_that_they_have_reads_for(vcf, called):
    record = f"7 | 140453136 | . | A | T | . | PASS | . | GT:AD | ./.:30,0 | {called}:20,10 | {called}:80,0"
    assert [row[0] for row in rows(vcf([record], "normal | first | second"))] == ["first"]


@pytest.mark.parametrize(
    ("samples", "cells", "chosen", "expected"),
    [
        ("NORMAL | TUMOR", ["DP:AU | 9:9,9 | 9", "DP:AU | 9:9,9 | 9:4,4"], [], ["t", "t"]),
        ("TUMOR | NORMAL", ["GT | 1 | 0", "GT | 1 | 1"], [], ["t"]),
        ("T1 | T2", ["GT | 0/1 | 0/1"], ["T2"], ["T2"]),
        ("P_N | P_T | P_R1", ["GT | 0/0 | 0/1 | 0/1"], [], ["P_T", "P_R1"]),
        ("P_N1 | P_N2 | P_T", ["GT | 0/0 | 0/0 | 0/1", "GT | 0/0 | 0/1 | 0/1"], [], ["P_T"]),
        ("normal | a | b", ["AF:DP | 0:30 | 0.3:30 | 0:30"], [], ["a"]),
        ("NORMAL | TUMOR", ["GT:AD | /0/0:40,0 | /0/1:30,20"], [], ["t"]),
        ("S1 | S1-match", ["GT | 0/1 | 0/0"], [], ["S1"]),
        ("DNA_NORMAL | DNA_TUMOR | RNA_TUMOR", ["GT | 0/0 | 0/1 | 0/1", "GT | 0/0 | 0/1 | ."], [], ["t", "t"]),
        ("p_skin | p_blood", ["GT | 0/1 | 0/0"], [], ["p_skin"]),
        ("p_skin | p_blood", ["GT | 0/0 | 0/1"], ["p_blood"], ["p_blood"]),
        ("C829BL_T1 | C829_T1", ["AD | 90,2 | 60,30"], [], ["C829_T1"]),
        ("NORMAL.a | NORMAL.b | TUMOR.a | TUMOR.b", ["DP:AU | 9:9,9 |  | 9:4,4 | "], [], ["TUMOR.a"]),
        ("p_primary | p_relapse", ["GT | 0/1 | 0/1"], [], ["p_primary", "p_relapse"]),
        ("tumor_adjacent_normal | p", ["GT | 0/0 | 0/1"], [], ["p"]),
        ("A_N | A_T | B_N | B_T", ["GT | 0/0 | 0/1 | 0/1 | 0/1"], [], ["A_T"]),
        ("A_T | B_T", ["DP:TAR | 30:9,9 | .", "DP:TAR | .:. | 30:9,9"], [], ["A_T", "B_T"]),
        ("A_T | B_T", ["GT:RO:AO | ./.:9:9 | ./.:9:0"], [], ["A_T"]),
        ("p | Score", ["GT | 0/1 | 1", "GT | 0/1 | 0"], [], ["p", "p"]),
    ],
)
def test_each_column_gets_its_role(vcf, samples, cells, chosen, expected):
    records = [f"7 | {140453136 + n} | . | A | T | . | PASS | . | {one}" for n, one in enumerate(cells)]
    assert [row[0] for row in rows(vcf(records, samples), tumours=chosen)] == expected


def test_a_mistyped_tumour_is_refused(vcf):
    with pytest.raises(UserError, match="column typo"):
        read_cohort(vcf(["7 | 140453136 | . | A | T | . | PASS | . | GT | 0/1"], "p"), tumours=["typo"])


@pytest.mark.parametrize(
    ("samples", "cells"),
    [
        ("p_skin | p_blood", "GT:AD | 0/0:80,0 | 0/1:50,40"),
        ("p_control | p", "AD | 50,40 | 80,0"),
        ("P_T | x", "GT | 0/0 | 0/1"),
    ],
)
def test_a_guess_that_the_calls_contradict_is_asked_about(vcf, samples, cells):
    with pytest.raises(UserError, match="--tumour"):
        read_cohort(vcf(in_braf(f"PASS | . | {cells}"), samples))


def test_no_tumour_vanishes_from_a_merged_vcf(vcf):
    ends = ["0/1:9,9 | . | . | . | ."] * 30 + [". | 0/1:9,9 | . | . | .", ". | . | . | 0/1:9,9 | BRAF"]
    cohort = read_cohort(vcf(in_braf(*(f"PASS | . | GT:AD | {end}" for end in ends)), "A_T | B_T | C_T | D_T | Gene"))
    assert dict(zip(cohort.samples["sample"], cohort.mutation_counts, strict=True)) == {
        "A_T": 30,
        "B_T": 1,
        "C_T": 0,
        "D_T": 1,
    }


def test_joined_vcfs_of_other_samples_are_not_pooled(write):
    one, other = (vcf_text(in_braf("PASS | . | GT | 0/1"), name) for name in ("a", "b"))
    assert outcome(write("same.vcf", one + one)) == (1, {"repeats another row": 1})
    with pytest.raises(UserError, match="several files joined"):
        read_cohort(write("two.vcf", one + other))


@pytest.mark.parametrize("names", ["adjacent_nontumor | p_tumor", "P-01-N01-IM6 | P-01-T01-IM6", "n_p1.bam | t_p1.bam"])
def test_further_names_of_a_pair(write, names):
    cohort = read_cohort(write("p.vcf", vcf_text(in_braf("PASS | . | GT:AD | 0/0:50,0 | 0/1:97,3"), names)))
    assert (cohort.samples["sample"].tolist(), len(cohort.mutations)) == (names.split(" | ")[1:], 1)


def test_initials_that_the_calls_contradict_are_asked_about(write):
    with pytest.raises(UserError, match="--tumour"):
        rows(write("p.vcf", vcf_text(in_braf("PASS | . | GT:AD | 0/0:50,0 | 0/1:97,3"), "t_p1 | n_p1")))


MERGED = "##tumor_sample={}\n##bcftools_mergeCommand=merge 1.vcf.gz 2.vcf.gz\n"


def test_a_merged_header_names_only_its_first_tumour(write):
    records = in_braf("PASS | . | GT:AD | 0/1:70,30 | ./.:.", "PASS | . | GT:AD | 0/1:70,30 | 0/1:60,40")
    found = rows(write("all.vcf", vcf_text(records, "a | b", MERGED.format("a"))))
    assert [(row[0], row[2]) for row in found] == [("a", BRAF), ("a", BRAF + 1), ("b", BRAF + 1)]


def test_merged_pairs_go_by_their_names_or_are_asked_about(write):
    records = in_braf("PASS | . | GT:AD | 0/0:50,0 | 0/1:70,30 | 0/0:50,0 | 0/1:97,3")
    meta = "##normal_sample=p1_N\n" + MERGED.format("p1_T")
    found = rows(write("all.vcf", vcf_text(records, "p1_N | p1_T | p2_N | p2_T", meta)))
    assert [row[0] for row in found] == ["p1_T", "p2_T"]
    with pytest.raises(UserError, match="--tumour"):
        rows(write("all.vcf", vcf_text(records, "p1_N | p1_T | c | d", meta)))
