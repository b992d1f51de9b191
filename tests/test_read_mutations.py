import gzip
import os

import pandas as pd
import pytest

from tfcancer import UserError, read_cohort
from tfcancer.readers.inspection import inspect

MAF = """
Hugo_Symbol | Chromosome | Start_Position | Reference_Allele | Tumor_Seq_Allele2 | Variant_Classification | Tumor_Sample_Barcode
BRAF | 7 | 140453136 | A | T | Missense_Mutation | 007
TP53 | 17 | 7577121 | GC | - | Frame_Shift_Del | 007
ATRX | X | 76938000 | - | TTT | In_Frame_Ins | NA
"""
ROWS = [
    ("007", 7, 140453136, "A", "T", "missense"),
    ("007", 17, 7577121, "GC", "-", "frameshift"),
    ("NA", 23, 76938000, "-", "TTT", "inframe"),
]
HEADER = "##fileformat=VCFv4.2\n##contig=<ID=1,length=249250621>\n"
COLUMNS = "#CHROM | POS | ID | REF | ALT | QUAL | FILTER | INFO"


def rows(*paths, **options):
    return list(read_cohort(*paths, **options).mutations.drop(columns="protein").itertuples(index=False, name=None))


@pytest.fixture
def vcf(write):
    def write_vcf(records, samples="", meta="", name="t.vcf"):
        return write(
            name, f"{HEADER}{meta}{COLUMNS}{samples and ' | FORMAT | ' + samples}\n" + "\n".join(records) + "\n"
        )

    return write_vcf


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


def test_a_vcf_gives_the_rows_of_the_same_maf(vcf):
    meta = '##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Consequence|CANONICAL">\n'
    records = [
        "chr7 | 140453136 | . | A | T | . | PASS | CSQ=T|stop_gained|,T|missense_variant|YES | GT | 0/1 | ./.",
        "chr17 | 7577120 | . | CGC | C | . | PASS | CSQ=-|frameshift_variant|YES | GT | 0/1 | 0/0",
        "chrX | 76938000 | . | A | ATTT | . | PASS | ANN=ATTT|disruptive_inframe_insertion | GT | 0/0 | 0/1",
    ]
    assert rows(vcf(records, "007 | NA", meta), tumours=["007", "NA"]) == ROWS


def test_each_called_allele_of_a_line_has_its_own_consequence(vcf):
    record = "7 | 140453136 | . | A | T,G,C | . | PASS | ANN=T|missense_variant,G|synonymous_variant | GT | 0/1/2"
    assert [row[4:] for row in rows(vcf([record], "p"))] == [("G", "silent"), ("T", "missense")]


@pytest.mark.parametrize(
    ("samples", "meta", "name"),
    [
        ("NORMAL | TUMOR", "", "t"),
        ("a | b", "##tumor_sample=b\n", "b"),
        ("P1_N | P1_T", "", "P1_T"),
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


def test_filters_and_tumour_only_rules_are_counted(vcf):
    fields = [
        "PASS | . | GT:AD | 0/1:50,50",
        "weak | . | GT:AD | 0/1:50,50",
        "PASS | POPAF=1.2 | GT:AD | 0/1:50,50",
        "PASS | . | GT:AD | 0/1:99,1",
    ]
    records = [f"7 | {140453136 + n} | . | A | T | . | {rest}" for n, rest in enumerate(fields)]
    (facts,) = inspect([vcf([*records, f"GL000192.1 | 5 | . | A | T | . | {fields[0]}"], "p")])
    assert facts["rows_kept"] == 1
    assert facts["rows_dropped"] == {
        "failed the caller's filters": 1,
        "no matched normal, and population frequency above 0.001": 1,
        "no matched normal, and allele fraction below 0.05": 1,
        "not on chromosomes 1 to 22, X or Y": 1,
    }


def test_a_vcf_that_was_never_filtered_says_so(vcf):
    assert "never filtered" in inspect([vcf(["7 | 140453136 | . | A | T | . | . | ."])])[0]["notes"][0]


def test_a_vcf_without_calls_still_gives_its_tumour(vcf):
    samples = read_cohort(vcf([], "p")).samples
    assert (samples["sample"].tolist(), samples.sequenced.tolist()) == (["p"], [True])


def test_icgc_repeats_collapse_to_the_most_severe_consequence(write):
    header = "icgc_mutation_id | icgc_sample_id | chromosome | chromosome_start | reference_genome_allele | mutated_to_allele | consequence_type\n"
    lines = "".join(
        f"MU1 | SA1 | 7 | 140453136 | A | T | {word}\n" for word in ("intron_variant", "missense_variant", "")
    )
    assert rows(write("ssm.tsv", header + lines)) == [("SA1", 7, 140453136, "A", "T", "missense")]


def test_builds_are_told_from_exons_and_may_be_mixed(write):
    plain = "chrom | pos | ref | alt\n7 | {} | A | T\n2 | {} | C | T\n"
    old, new = (
        write("old.tsv", plain.format(140453136, 209113112)),
        write("new.tsv", plain.format(140753336, 208248388)),
    )
    assert [facts["build"] for facts in inspect([old, new])] == ["GRCh37", "GRCh38"]
    found = rows(old, new)
    assert [row[1:] for row in found[:2]] == [row[1:] for row in found[2:]]


def test_an_unclear_or_contradicted_build_is_never_guessed(write):
    unclear = write("u.tsv", "chrom | pos | ref | alt\n8 | 5500000 | A | T\n")
    assert inspect([unclear])[0]["build"] is None
    with pytest.raises(UserError, match="--build"):
        read_cohort(unclear)
    assert rows(unclear, build="GRCh37")[0][2] == 5500000
    wrong = write(
        "w.tsv", "chrom | pos | ref | alt | NCBI_Build\n7 | 140753336 | A | T | 37\n2 | 208248388 | C | T | 37\n"
    )
    with pytest.raises(UserError, match=r"says GRCh37.*fit GRCh38"):
        read_cohort(wrong)


def test_spectra_come_from_a_fasta_a_context_column_or_a_matrix(write):
    calls = write("p.tsv", "chrom | pos | ref | alt\n1 | 3 | C | T\n1 | 7 | G | T\n1 | 9 | A | -\n")
    with_context = write("c/p.tsv", "chrom | pos | ref | alt | CONTEXT\n1 | 3 | C | T | AACGT\n1 | 7 | G | T | TTGAA\n")
    from_fasta = read_cohort(calls, fasta=write("g.fa", ">chr1\nAACGTTGAAT\n"), build="GRCh37").spectra
    assert from_fasta.loc["p"][lambda counts: counts > 0].to_dict() == {"T[C>A]A": 1, "A[C>T]G": 1}
    pd.testing.assert_frame_equal(read_cohort(with_context, build="GRCh37").spectra, from_fasta)
    matrix = write("p.SBS96.all", from_fasta.T.sort_index().rename_axis("MutationType").to_csv(sep="\t"))
    pd.testing.assert_frame_equal(read_cohort(matrix).spectra, from_fasta)
    with pytest.raises(UserError, match="reference bases"):
        read_cohort(calls, fasta=write("other.fa", ">chr1\nTTTTTTTTTT\n"), build="GRCh37")


def test_tumours_without_a_sample_column_are_never_pooled(write, tmp_path):
    for name in ("a", "b"):
        write(f"{name}.maf", "Tumor_Sample_Barcode | chrom | pos | ref | alt\n__UNKNOWN__ | 7 | 140453136 | A | T\n")
    for header in ("Patient_ID", "ID"):
        write(
            f"{header}.tsv",
            f"{header} | chrom | pos | ref | mut\n{header}1 | 7 | 140453136 | A | T\n{header}2 | 7 | 140453136 | A | T\n",
        )
    assert sorted(row[0] for row in rows(tmp_path)) == ["ID1", "ID2", "Patient_ID1", "Patient_ID2", "a", "b"]


def test_a_raw_vcf_does_not_bring_back_what_its_filtered_form_rejected(vcf):
    records = ["7 | 140453136 | . | A | T | . | {} | .", "7 | 140453140 | . | A | T | . | {} | ."]
    raw = vcf([record.format(".") for record in records], name="p.mutect2.vcf")
    filtered = vcf([records[0].format("PASS"), records[1].format("germline")], name="p.mutect2.filtered.vcf")
    assert [row[:3] for row in rows(raw, filtered)] == [("p", 7, 140453136)]


@pytest.mark.parametrize("called", ["./.", "0/1"])
def test_jointly_called_tumours_have_the_variants_that_they_have_reads_for(vcf, called):
    record = f"7 | 140453136 | . | A | T | . | PASS | . | GT:AD | ./.:30,0 | {called}:20,10 | {called}:80,0"
    assert [row[0] for row in rows(vcf([record], "normal | first | second"))] == ["first"]


def test_a_vcf_reads_alike_in_blocks(vcf, monkeypatch):
    meta = '##INFO=<ID=CSQ,Description="Format: Allele|Consequence|gnomADe_AF">\n'
    ends = [
        "A | AT,ATT | . | PASS | CSQ=T|frameshift_variant|,TT|stop_gained|0.2&0.1 | GT | 1/2",
        "A | T | . | weak | . | GT | 0/1",
        "A | T | . | PASS | GermlineStatus=Germline_DB | GT | 0/1",
        "A | T,G | . | PASS | VC=Silent | GT:FREQ | 1/2:30%,2%",
    ]
    path = vcf([f"7 | {140453136 + 10 * n} | . | {end}" for n, end in enumerate(ends * 3)], "p", meta)
    whole = rows(path)
    assert [row[3:] for row in whole] == [("-", "T", "frameshift"), ("A", "T", "silent")] * 3
    monkeypatch.setattr("tfcancer.readers.vcf.reader.BLOCK_BYTES", 50)
    assert rows(path) == whole


@pytest.mark.parametrize(
    ("samples", "cells", "chosen", "expected"),
    [
        ("NORMAL | TUMOR", ["DP:AU | 9:9,9 | 9", "DP:AU | 9:9,9 | 9:4,4"], [], ["t", "t"]),
        ("TUMOR | NORMAL", ["GT | 1 | 0", "GT | 1 | 1"], [], ["t"]),
        ("T1 | T2", ["GT | 0/1 | 0/1"], ["T2"], ["T2"]),
        ("P_N | P_T | P_R1", ["GT | 0/0 | 0/1 | 0/1"], [], ["P_T", "P_R1"]),
        ("P_N1 | P_N2 | P_T", ["GT | 0/0 | 0/0 | 0/1", "GT | 0/0 | 0/1 | 0/1"], [], ["P_T"]),
        ("normal | a | b", ["AF:DP | 0:30 | 0.3:30 | 0:30"], [], ["a"]),
        ("p | Score", ["GT | 0/1 | 1", "GT | 0/1 | 0"], [], ["p", "p"]),
    ],
)
def test_each_column_gets_its_role(vcf, samples, cells, chosen, expected):
    records = [f"7 | {140453136 + n} | . | A | T | . | PASS | . | {one}" for n, one in enumerate(cells)]
    assert [row[0] for row in rows(vcf(records, samples), tumours=chosen)] == expected


@pytest.mark.parametrize(
    ("info", "consequences"),
    [
        ("CSQ=T|downstream_gene_variant|1|YES|,T|missense_variant|||", ["missense"]),
        ("CSQ=T|intron_variant|1|YES|,T|missense_variant||YES|,T|stop_gained|||", ["missense"]),
        ("CSQ=T|missense_variant|1|YES|0.4", []),
        ("FUNCOTATION=[BRAF|MISSENSE|0]#[BRAF|NONSENSE|0]", ["missense"]),
        ("FUNCOTATION=[BRAF|MISSENSE|0.3]#[BRAF|NONSENSE|0.3]", []),
        ("ExonicFunc.refGeneWithVer=stopgain;gnomad41_exome_AF=.", ["nonsense"]),
        ("gnomad211_exome_AF=0.3", []),
        ("STATUS=Germline", []),
    ],
)
def test_annotations_give_the_consequence_and_drop_common_variants(vcf, info, consequences):
    meta = '##INFO=<ID=CSQ,Description="Format: Allele|Consequence|PICK|CANONICAL|AF">\n'
    meta += '##INFO=<ID=FUNCOTATION,Description="fields are: Gene|Gencode_19_variantClassification|gnomAD_exome_AF">\n'
    assert [row[-1] for row in rows(vcf([f"7 | 140453136 | . | A | T | . | PASS | {info}"], meta=meta))] == consequences


def test_a_mistyped_tumour_is_refused(vcf):
    with pytest.raises(UserError, match="column typo"):
        read_cohort(vcf(["7 | 140453136 | . | A | T | . | PASS | . | GT | 0/1"], "p"), tumours=["typo"])
