"""MAFs and other tables of mutations, as people really save them."""

import gzip
import os

import pytest
from mutation_files import BRAF, MAF, ROWS, outcome, rows

from tfcancer import UserError, read_cohort

VARIATIONS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "commas": lambda text: text.replace("\t", ","),
    "semicolons": lambda text: text.replace("\t", ";"),
    "header case": lambda text: text.replace("Start_Position", "START POSITION").replace("Chromosome", "chromosome"),
    "title and comments": lambda text: "Somatic calls, batch 2\n\n#version 2.4\n" + text + "# the end\n",
    "blank rows": lambda text: text.replace("007\nTP53", "007\n\n\t\t\t\t\t\t\nTP53"),
    "trailing tabs": lambda text: text.replace("007\n", "007\t\t\n", 1),
    "chr and numbers": lambda text: text.replace("\t7\t", "\tchr7\t").replace("\tX\t", "\t23\t"),
    "exponent": lambda text: text.replace("76938000", "7.6938e+07"),
    "thousands": lambda text: text.replace("140453136", "140,453,136"),
    "quotes": lambda text: "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in text.splitlines()),
    "joined twice": lambda text: text + text,
    "carriage returns": lambda text: text.replace("\n", "\r"),
    "exact spreadsheet exponent": lambda text: text.replace("140453136", "1.40453136E+08"),
    "no last newline": lambda text: text.rstrip(),
}


@pytest.mark.parametrize("variation", VARIATIONS)
@pytest.mark.parametrize("zipped", [False, True])
def test_ordinary_variations_give_the_same_rows(write, variation, zipped):
    path = write("m.maf", MAF)
    data = VARIATIONS[variation](path.read_text()).encode()
    path.write_bytes(gzip.compress(data) if zipped else data)
    assert rows(path) == ROWS


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:-25], "cut off"),
        (lambda data: gzip.compress(data)[:-20], "cut off"),
        (lambda data: data.replace(b"Reference_Allele", b"Other"), "no column Reference_Allele"),
        (lambda data: data.replace(b"7577121", b"many"), "'many' as a position"),
        (lambda data: data.replace(b"140453136", b"1.40E+08"), "rounded by a spreadsheet"),
        (lambda data: data.replace(b"140453136", b"1,40453E+08"), "rounded by a spreadsheet"),
        (lambda data: data.replace(b"007", b"Jos\xe9"), "not UTF-8"),
        (lambda data: data + data.replace(b"Start_Position\tReference_Allele", b"Reference_Allele\tStart"), "joined"),
        (lambda data: data.decode().encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_files_are_refused_by_name(write, spoil, message):
    path = write("m.maf", MAF)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UserError, match=rf"m\.maf.*{message}"):
        read_cohort(path)


def test_a_file_past_the_limit_is_refused_unread(write):
    path = write("m.maf", MAF)
    os.truncate(path, 21 * 10**9)
    with pytest.raises(UserError, match=r"21\.0 GB, and the limit is 20 GB"):
        read_cohort(path)


def test_the_allele_that_differs_is_taken(write):
    text = "Chromosome | Start_Position | Reference_Allele | Tumor_Seq_Allele1 | Tumor_Seq_Allele2\n7 | 140453136 | A | T | A\n"
    assert rows(write("p1.maf", text)) == [("p1", 7, 140453136, "A", "T", "unknown")]


def test_icgc_repeats_collapse_to_the_most_severe_consequence(write):
    header = "icgc_mutation_id | icgc_sample_id | chromosome | chromosome_start | reference_genome_allele | mutated_to_allele | consequence_type\n"
    lines = "".join(
        f"MU1 | SA1 | 7 | 140453136 | A | T | {word}\n" for word in ("intron_variant", "missense_variant", "")
    )
    assert rows(write("ssm.tsv", header + lines)) == [("SA1", 7, 140453136, "A", "T", "missense")]


def test_tumours_without_a_sample_column_are_never_pooled(write, tmp_path):
    for name in ("a", "b"):
        write(f"{name}.maf", "Tumor_Sample_Barcode | chrom | pos | ref | alt\n__UNKNOWN__ | 7 | 140453136 | A | T\n")
    for header in ("Patient_ID", "ID"):
        write(
            f"{header}.tsv",
            f"{header} | chrom | pos | ref | mut\n{header}1 | 7 | 140453136 | A | T\n{header}2 | 7 | 140453136 | A | T\n",
        )
    assert sorted(row[0] for row in rows(tmp_path)) == ["ID1", "ID2", "Patient_ID1", "Patient_ID2", "a", "b"]


@pytest.mark.parametrize(
    ("written", "short"),
    [
        ("p.G12D", "G12D"),
        ("G12D", "G12D"),
        ("NP_004976.2:p.(Gly12Asp)", "G12D"),
        ("p.Glu746_Ala750del", "E746_A750del"),
        ("p.Arg97ProfsTer23", "R97Pfs*23"),
        ("p.X125_splice", "X125_splice"),
        ("NA", ""),
        ("p.?", ""),
    ],
)
def test_a_tables_protein_change_is_shortened(write, written, short):
    path = write("p.tsv", f"chrom | pos | ref | alt | HGVSp\n7 | {BRAF} | A | T | {written}\n")
    assert read_cohort(path).mutations.protein.tolist() == [short]


def test_bases_go_before_a_dash_where_both_tumour_alleles_differ(write):
    header = "Chromosome | Start_Position | Reference_Allele | Tumor_Seq_Allele1 | Tumor_Seq_Allele2\n"
    path = write("p.maf", f"{header}7 | {BRAF} | A | T | -\n7 | {BRAF + 1} | C | C | -\n7 | {BRAF + 2} | T | - | T\n")
    assert [row[3:5] for row in rows(path)] == [("A", "T"), ("C", "-"), ("T", "-")]


def test_varscan_writes_an_indel_after_its_anchor(write):
    header = (
        "chrom | position | ref | var | normal_reads1 | normal_reads2 | tumor_reads1 | tumor_reads2 | somatic_status\n"
    )
    lines = [f"7 | {BRAF} | A | -CT", f"7 | {BRAF + 10} | T | -A", f"7 | {BRAF + 20} | G | +AA"]
    path = write("p.indel", header + "".join(f"{line} | 60 | 0 | 98 | 2 | Somatic\n" for line in lines))
    assert [row[2:5] for row in rows(path.parent)] == [
        (BRAF + 1, "CT", "-"),
        (BRAF + 11, "A", "-"),
        (BRAF + 20, "-", "AA"),
    ]


def test_rows_without_a_position_keep_their_sample_and_protein_change(write):
    path = write(
        "m.maf",
        """
        Hugo_Symbol | Tumor_Sample_Barcode | HGVSp_Short | Chromosome | Start_Position | Reference_Allele | Tumor_Seq_Allele2 | FILTER
        BRAF | a | p.V600E | 7 | 140453136 | A | T | PASS
        FLT3 | a | ITD | 13 | NA | - | NA | PASS

        IDH1 | b | p.R132H |  |  |  |  | PASS
        KRAS | b | p.G12D | NA | -1 | NA | NA | PASS
        NRAS | b | p.Q61R | 1 |  |  |  | germline
        MT-ND1 | c | p.A1T | MT | 3308 | G | A | PASS
        TP53 | d |  |  |  |  |  | PASS
        """,
    )
    cohort = read_cohort(path)
    assert (cohort.samples["sample"].tolist(), cohort.samples.sequenced.all()) == (["a", "b", "c", "d"], True)
    assert cohort.protein_changes[["sample", "gene", "change"]].to_numpy().tolist() == [
        ["b", "IDH1", "R132H"],
        ["b", "KRAS", "G12D"],
    ]
    assert outcome(path) == (1, {"no position": 2, "no chromosome": 1, "not on chromosomes 1 to 22, X or Y": 1})


def test_a_maf_without_any_position_is_read_by_its_genes(write):
    path = write(
        "m.maf",
        "Hugo_Symbol | Chromosome | Start_Position | ref | alt | HGVSp\nKRAS |  |  |  |  | p.G12D\nTP53 | NA |  |  |  | \n",
    )
    assert read_cohort(path).protein_changes[["gene", "change"]].to_numpy().tolist() == [["KRAS", "G12D"], ["TP53", ""]]
