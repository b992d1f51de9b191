import gzip
import os

import pandas as pd
import pytest
from mutation_files import BRAF, in_braf, outcome, rows, vcf_text

from tfcancer import UserError, read_cohort
from tfcancer.readers.detect import read_file
from tfcancer.readers.inspection import inspect
from tfcancer.readers.tables import head
from tfcancer.readers.vcf.reader import read_vcf, read_vcfs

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


@pytest.fixture
def vcf(write):
    return lambda records, samples="", meta="", name="t.vcf": write(name, vcf_text(records, samples, meta))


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
    pytest.importorskip("pysam")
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


def test_a_vcf_that_a_spreadsheet_saved_reads_alike(vcf, write):
    meta = '##INFO=<ID=CSQ,Description="Format: Gene|Allele|Consequence">\n' * 30 + "##tumor_sample=b\n"
    path = vcf(in_braf("PASS | CSQ=BRAF|T|stop_gained | GT:AD | 0/0:9,0 | 0/1:9,9"), "a | b", meta)
    table = [line.split("\t") for line in path.read_text().splitlines()]
    quoted = [['"' + cell.replace('"', '""') + '"' if "," in cell else cell for cell in row] for row in table]
    saved = write("saved.vcf", "".join("\t".join(row + [""] * (11 - len(row))) + "\n" for row in quoted))
    assert rows(saved) == rows(path) == [("b", 7, BRAF, "A", "T", "nonsense")]


def test_vcfs_read_together_as_they_do_alone(vcf):
    ends = ["PASS | HGVSp=p.V600E | GT | 0/0 | 0/1", "weak | . | GT | 0/0 | 0/1", "PASS | . | GT | 0/1 | 0/1"]
    paths = [vcf(in_braf(*ends[:count]), f"P{count}_N | P{count}_T", name=f"{count}.vcf") for count in (3, 0, 1, 2)]
    paths += [vcf(in_braf(". | . | GT | 0/1 | 0/0"), "TUMOR | NORMAL", name="raw.vcf"), vcf(in_braf("PASS | ."))]
    for together in read_vcfs([(path, head(path)) for path in paths]):
        alone = read_vcf(together.path, head(together.path))
        assert together.table.to_dict("list") == alone.table.to_dict("list")
        assert vars(together) | {"table": None} == vars(alone) | {"table": None}
    paths.append(vcf(["7 | many | . | A | T | . | PASS | . | GT | 0/0 | 0/1"], "Q_N | Q_T", name="bad.vcf"))
    with pytest.raises(UserError, match=r"bad\.vcf"):
        read_vcfs([(path, head(path)) for path in paths])


@pytest.mark.parametrize(
    ("info", "consequence", "protein"),
    [
        ("CSQ=T|intron_variant|||,T|missense_variant|ENSP1.2:p.Val600Glu||", "missense", "V600E"),
        ("CSQ=T|synonymous_variant|ENSP1.2:p.Val600%3D||", "silent", "V600="),
        ("CSQ=T|missense_variant||600/766|V/E", "missense", "V600E"),
        ("ANN=T|stop_gained|HIGH|BRAF|G|transcript|T|protein_coding|15/18|c.1A>T|p.Lys601*|", "nonsense", "K601*"),
        (
            "BCSQ=intron|BRAF||protein_coding,*missense|BRAF|T1|protein_coding|-|600V>600E|140453136A>T",
            "missense",
            "V600E",
        ),
        ("BCSQ=@140453135,3_prime_utr|BRAF|T1|protein_coding", "noncoding", ""),
        (
            "EFF=INTRON(MODIFIER||||766|BRAF||CODING|T2|3|1),NON_SYNONYMOUS_CODING(MODERATE|MISSENSE|gTg/gAg|V600E|766|BRAF||CODING|T1|15|1)",
            "missense",
            "V600E",
        ),
        ("EFF=stop_gained(HIGH|NONSENSE|Aaa/Taa|p.Lys601*/c.1801A>T|766|BRAF||CODING|T1|15|T)", "nonsense", "K601*"),
        (
            "Func.refGene=exonic;ExonicFunc.refGene=stopgain;AAChange.refGene=C3:NM_1:exon1:c.A1T:p.K601X,C3:NM_2:p.K9X",
            "nonsense",
            "K601X",
        ),
        ("FUNCOTATION=[BRAF|NONSTOP|p.*767Y]", "missense", "*767Y"),
        ("FUNCOTATION=[BRAF|START_CODON_DEL|]", "missense", ""),
        ("FUNCOTATION=[BRAF|DE_NOVO_START_OUT_FRAME|]", "noncoding", ""),
        ("FUNCOTATION=[BRAF|THREE_PRIME_FLANK|]", "noncoding", ""),
        ("HGVSp_Short=<script>", "unknown", ""),
    ],
)
def test_each_annotator_gives_the_consequence_and_protein_change(vcf, info, consequence, protein):
    meta = '##INFO=<ID=CSQ,Description="Format: Allele|Consequence|HGVSp|Protein_position|Amino_acids">\n'
    meta += '##INFO=<ID=FUNCOTATION,Description="fields are: Gene|Gencode_34_variantClassification|Gencode_34_proteinChange">\n'
    found = read_cohort(vcf(in_braf(f"PASS | {info}"), meta=meta)).mutations
    assert (found.consequence.tolist(), found.protein.tolist()) == ([consequence], [protein])


@pytest.mark.parametrize(
    ("meta", "info"),
    [
        ("", "BCSQ=synonymous|B|T1|coding|-|600V|140453136A>G,missense|B|T1|coding|-|600V>600E|140453136A>T"),
        ("", "EFF=SYNONYMOUS_CODING(LOW||||1|B||C|T1|15|2),NON_SYNONYMOUS_CODING(MODERATE||||1|B||C|T1|15|1)"),
        (
            "##INFO=<ID=EFF,Description=\"Effects.Format: 'Effect ( Impact| Genotype [| ERRORS ] )' \">\n",
            "EFF=synonymous_variant(LOW|G),missense_variant(MODERATE|T)",
        ),
        ('##INFO=<ID=CSQ,Description="Format: Consequence|Allele">\n', "CSQ=synonymous_variant|G,missense_variant|T"),
    ],
)
def test_each_annotator_tells_a_lines_alleles_apart(vcf, meta, info):
    path = vcf([f"7 | {BRAF} | . | A | T,G | . | PASS | {info}"], meta=meta)
    assert [row[4:] for row in rows(path)] == [("G", "silent"), ("T", "missense")]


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


VEP_HEADER = "## ENSEMBL VARIANT EFFECT PREDICTOR v110\n## assembly version GRCh37.p13\n#Uploaded_variation | Location | Allele | Consequence"


def test_veps_table_gives_the_rows_of_the_same_maf(write):
    lines = [
        "7_140453136_A/T | 7:140453136 | T | stop_gained | IMPACT=HIGH",
        "7_140453136_A/T | 7:140453136 | T | missense_variant,splice_region_variant | CANONICAL=YES;HGVSp=P:p.Val600Glu",
        "7_140453140_A/T | 7:140453140 | T | missense_variant | gnomADe_AF=0.2",
        "17_7577121_GC/- | 17:7577121-7577122 | - | frameshift_variant | -",
        "17_7577120_CGC/C | 17:7577121-7577122 | - | frameshift_variant | -",
        "X_76938001_-/TTT | X:76938000-76938001 | TTT | inframe_insertion | -",
        "X_76938000_A/ATTT | X:76938000-76938001 | TTT | inframe_insertion | -",
        "rs1 | X:76938000-76938001 | TTT | inframe_insertion | REF_ALLELE=-",
    ]
    path = write("p.txt", f"{VEP_HEADER} | Extra\n" + "\n".join(lines))
    assert rows(path) == [("p", *row[1:]) for row in ROWS]
    assert read_cohort(path).mutations.protein.tolist() == ["V600E", "", ""]
    assert outcome(path) == (
        3,
        {"repeats another row": 4, "no matched normal, and population frequency above 0.001": 1},
    )


def test_veps_table_needs_the_reference_allele(write):
    line = "rs113488022 | 7:140453136 | T | missense_variant"
    assert rows(write("a.txt", f"{VEP_HEADER} | REF_ALLELE | IND\n{line} | A | 007\n")) == ROWS[:1]
    with pytest.raises(UserError, match="--show_ref_allele"):
        read_cohort(write("b.txt", f"{VEP_HEADER}\n{line}\n"))


TSO500 = """
TruSight Oncology 500 - Combined Variant Output

[Analysis Details]
Pair ID | P1
DNA Sample ID | D1
RNA Sample ID | R1

[TMB]
Total TMB | 7.1

[Gene Amplifications]
Gene | Fold Change
ERBB2 | 4.1

[Fusions]
Gene Pair | Breakpoint 1 | Breakpoint 2
EML4/AC012345.6-ALK;CLIP4 | chr2:42522654 | chr2:29446394

[Small Variants]
Gene | Chromosome | Genomic Position | Reference Call | Alternative Call | Allele Frequency | P-Dot Notation | Consequence(s)
BRAF | chr7 | 140453136 | A | T | 0.3 | NP_004324.2:p.(Val600Glu) | missense_variant:splice_region_variant
 | chr7 | 140453150 | A | T | 0.01
"""


@pytest.mark.parametrize("delimiter", [" | ", ","])
def test_tso500_gives_mutations_amplifications_and_fusions(write, delimiter):
    padded = "".join(f"{line} |  | \n" for line in TSO500.splitlines()).replace(" | ", delimiter)
    cohort = read_cohort(write("P1_CombinedVariantOutput.tsv", padded))
    assert cohort.samples[["sample", "assay"]].to_numpy().tolist() == [["D1", "TSO500"]]
    assert cohort.mutations.to_numpy().tolist() == [["D1", 7, BRAF, "A", "T", "missense", "V600E"]]
    assert cohort.gene_calls.to_numpy().tolist() == [["D1", "ERBB2", 2]]
    assert set(cohort.rearrangements.iloc[0]) == {"D1", "EML4", "ALK"}


def test_tso500_tells_none_found_from_not_run(write):
    text = TSO500.replace("R1", "NA").replace("ERBB2 | 4.1", "NA").partition("BRAF")[0] + "NA |  | \n"
    cohort = read_cohort(write("r.tsv", text))
    assert cohort.counts().tolist() == [0]
    assert cohort.samples[["sequenced", "gene_calls_assayed", "rearrangements_assayed"]].iloc[0].tolist() == [
        True,
        True,
        False,
    ]
    with pytest.raises(UserError, match="cut off"):
        read_file(write("cut.tsv", TSO500.partition("[Small")[0]))


def test_a_folder_of_small_vcfs_gives_the_cohort_of_the_same_maf(vcf, write, tmp_path, monkeypatch):
    monkeypatch.setattr("tfcancer.readers.vcf.batches.FILES_AT_A_TIME", 3)
    maf = "Tumor_Sample_Barcode | chrom | pos | ref | alt | HGVSp\n"
    for number in range(1, 8):
        changes = [f"p.V{600 + line}E" for line in range(number)]
        records = in_braf(*(f"PASS | HGVSp={change} | GT | 0/1" for change in changes))
        vcf(records + records[:1], f"p{number}", name=f"vcfs/{number}.vcf")
        maf += "".join(f"p{number} | 7 | {BRAF + line} | A | T | {change}\n" for line, change in enumerate(changes))
    from_vcfs, from_maf = (read_cohort(path).mutations for path in (tmp_path / "vcfs", write("all.maf", maf)))
    assert from_vcfs.to_numpy().tolist() == from_maf.to_numpy().tolist()


def test_files_with_contexts_join_those_without(write):
    plain = write("a.tsv", f"chrom | pos | ref | alt\n7 | {BRAF} | A | T\n")
    spectra = read_cohort(
        plain, write("b.tsv", f"chrom | pos | ref | alt | CONTEXT\n7 | {BRAF} | A | T | CAC\n")
    ).spectra
    assert (spectra.index.tolist(), spectra.loc["b", "G[T>A]G"]) == (["b"], 1)
