"""Which calls are somatic and passing, whichever format says so."""

import pytest
from mutation_files import BRAF, in_braf, outcome, rows, vcf_text

from tfcancer import UserError, read_cohort

FAILED, GERMLINE, IN_NORMAL = "failed the caller's filters", "not somatic", "also in the normal sample"
NO_READ, UNCALLED = "no read in the tumour", "not in the tumour's genotype"
COMMON = "no matched normal, and population frequency above 0.001"
FAINT = "no matched normal, and allele fraction below 0.05"


def expected(reason):
    return (0, {reason: 1}) if reason else (1, {})


def table(write, alt="T", **columns):
    header, row = ("".join(f" | {text}" for text in texts) for texts in (columns, columns.values()))
    return write("p.tsv", f"chrom | pos | ref | alt{header}\n7 | {BRAF} | A | {alt}{row}\n")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"AS_FilterStatus": "SITE"}, None),
        ({"AS_FilterStatus": "weak_evidence,strand_bias"}, FAILED),
        ({"POPAF": "7.3"}, None),
        ({"POPAF": "0.17"}, COMMON),
        ({"POP_AF": "1e-06"}, None),
        ({"POP_AF": "0.02"}, COMMON),
        ({"POPAF": "0.17", "NLOD": "8.1"}, None),
        ({"GND_FREQ": "0.31"}, COMMON),
        ({"gnomad41_exome_AF": ".", "gnomad41_genome_AF": "0.31"}, COMMON),
        ({"ExAC_nontcga_ALL": "0.01"}, COMMON),
        ({"1000g2015aug_all": "0.01"}, COMMON),
        ({"gnomAD_AF": "0.0001", "gnomAD_AC": "12"}, None),
        ({"SS": "1"}, GERMLINE),
        ({"SS": "2"}, None),
        ({"STATUS": "LikelyLOH"}, GERMLINE),
        ({"GermlineStatus": "Germline_Proxi"}, GERMLINE),
        ({"t_alt_count": "0", "t_ref_count": "90"}, NO_READ),
        ({"t_alt_count": "0", "t_ref_count": "0"}, None),
        ({"t_alt_count": "2", "t_ref_count": "90"}, FAINT),
        ({"VAF": "0.04", "NumCallers": "3"}, None),
    ],
)
def test_a_field_says_the_same_in_a_vcf_and_in_a_table(write, fields, reason):
    info = ";".join(f"{key}={value}" for key, value in fields.items())
    assert outcome(write("p.vcf", vcf_text(in_braf(f"PASS | {info}")))) == expected(reason)
    assert outcome(table(write, **fields)) == expected(reason)


@pytest.mark.parametrize(
    ("filters", "reason"),
    [
        ("PASS;Tier1A;HighConf", None),
        ("Tier4", None),
        ("Tier5", FAILED),
        ("PASS;germline", FAILED),
        ("LowConf", FAILED),
    ],
)
def test_a_filter_says_the_same_in_both(write, filters, reason):
    assert outcome(write("p.vcf", vcf_text(in_braf(f"{filters} | .")))) == expected(reason)
    assert outcome(table(write, FILTER=filters)) == expected(reason)


@pytest.mark.parametrize(
    ("normal", "tumour", "reason"),
    [
        ((80, 0), (98, 2), None),
        ((80, 0), (100, 0), NO_READ),
        ((41, 39), (50, 50), IN_NORMAL),
        ((70, 10), (50, 50), None),
        ((3, 1), (50, 50), None),
    ],
)
def test_reads_say_the_same_in_both_however_they_are_written(write, normal, tumour, reason):
    layouts = {
        "AD": "{0},{1}",
        "RO:AO": "{0}:{1}",
        "RD:AD": "{0}:{1}",
        "DP4": "{0},0,0,{1}",
        "TAR:TIR": "{0},99:{1},99",
    }
    for keys, cell in (layouts | {"AU:CU:GU:TU": "{0},99:0,0:0,0:{1},99"}).items():
        record = in_braf(f"PASS | . | DP:{keys} | 9:{cell.format(*normal)} | 9:{cell.format(*tumour)}")
        assert outcome(write("p.vcf", vcf_text(record, "NORMAL | TUMOR"))) == expected(reason), keys
    for names in (
        "n_ref_count n_alt_count t_ref_count t_alt_count",
        "normal_reads1 normal_reads2 tumor_reads1 tumor_reads2",
    ):
        assert outcome(table(write, **dict(zip(names.split(), normal + tumour, strict=True)))) == expected(reason)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"Match_Norm_Seq_Allele1": "A", "Match_Norm_Seq_Allele2": "T"}, IN_NORMAL),
        ({"Match_Norm_Seq_Allele1": "A", "Match_Norm_Seq_Allele2": "A"}, None),
        ({"Match_Norm_Seq_Allele2": "T", "n_ref_count": 50, "n_alt_count": 0}, None),
        ({"Validation_Status": "Invalid"}, "disproved by validation"),
        ({"Matched_Norm_Sample_Barcode": "n", "gnomAD_AF": 0.3}, None),
        ({"Matched_Norm_Sample_Barcode": "NORMAL", "n_depth": 0, "gnomAD_AF": 0.3}, COMMON),
        ({"AF": "0,3", "AFR_AF": "0,4"}, COMMON),
        ({"AF": 0.3}, None),
        ({"Variant Reads in Normal": 39, "Ref Reads in Normal": 41}, IN_NORMAL),
        ({"gnomAD": 12}, None),
        ({"VAF": "3%"}, FAINT),
        ({"VAF": 30}, None),
        ({"VAF": 0}, None),
        ({"t_alt_count": -1, "t_ref_count": -1}, None),
    ],
)
def test_what_only_tables_say(write, columns, reason):
    assert outcome(table(write, **columns)) == expected(reason)


@pytest.mark.parametrize(
    ("meta", "end", "reason"),
    [
        ("", ". | GT:AD | 0/1:192,8", FAINT),
        ("", ". | GT:RO:AO | 0/1:192:8", FAINT),
        ("", ". | GT:AD:FT | 0/1:50,50:LowQual", FAILED),
        ('##FILTER=<ID=GERMLINE,Description="Non somatic variants">\n', ". | GT:AD | 1/1:192,8", None),
        (
            '##FILTER=<ID=GERMLINE,Description="Non somatic variants">\n##FILTER=<ID=PON,>\n',
            ". | GT:AD | 1/1:192,8",
            FAINT,
        ),
        ("", ". | GT:AF:NAF:NDP | 0/1:0.04:0:30", None),
        ("##source=ClairS-TO\n", ". | GT:AF | 0/1:0.04", FAINT),
        ("##normal_sample=n\n##tumor_sample=p\n", "POPAF=1 | GT:AD | 0/1:192,8", None),
        ("", "SOMATIC | GT:AD | 0/1:192,8", None),
        ("##INFO=<ID=GermlineStatus,>\n", "SOMATIC | GT:AD | 0/1:192,8", FAINT),
    ],
)
def test_a_lone_column_is_tumour_only_unless_the_caller_had_a_normal(write, meta, end, reason):
    assert outcome(write("p.vcf", vcf_text(in_braf(f"PASS | {end}"), "p", meta))) == expected(reason)


def test_lofreq_marks_its_paired_calls(write):
    records = in_braf("PASS | AF=0.04;DP4=96,96,4,4;SOMATIC", "PASS | AF=0.04;DP4=96,96,4,4")
    assert outcome(write("p.vcf", vcf_text(records))) == (1, {FAINT: 1})


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ("GT:SS:AD | 0/0:2:80,1 | 0/0:2:68,12", None),
        ("GT:AD | 0/0:80,0 | 0/0:68,12", None),
        ("GT:AD | 0/0:80,0 | 0/0:79,1", UNCALLED),
        ("GT:AD | 0/0:76,4 | 0/0:75,5", UNCALLED),
        ("GT:SS | 0/0:0 | 0/1:3", GERMLINE),
    ],
)
def test_reads_or_a_verdict_overrule_a_diploid_genotype(write, cells, reason):
    assert outcome(write("p.vcf", vcf_text(in_braf(f"PASS | . | {cells}"), "NORMAL | TUMOR"))) == expected(reason)


def test_each_allele_of_a_line_has_its_own_filter(write):
    record = f"7 | {BRAF} | . | A | T,G | . | PASS | AS_FilterStatus=SITE|weak_evidence | GT:AD | 0/1/2:50,30,20"
    path = write("p.vcf", vcf_text([record], "p"))
    assert (outcome(path), rows(path)[0][4]) == ((1, {FAILED: 1}), "T")


def test_one_odd_fraction_does_not_rescale_the_others(write):
    lines = "".join(f"7 | {BRAF + n} | A | T | {value}\n" for n, value in enumerate(["0.3", "0.4", "30", "60%", "3"]))
    assert outcome(write("p.tsv", "chrom | pos | ref | alt | VAF\n" + lines)) == (4, {FAINT: 1})


ANNOVAR = "Chr | Start | End | Ref | Alt | Func.refGene | ExonicFunc.refGene | AAChange.refGene"


def annovar(write, ends, headers):
    """Each end is an allele, and its VCF line from ALT on."""
    lines = [
        f"chr7 | {BRAF + n} | {BRAF + n} | A | {alt} | splicing | . | . | 0.25 | . | 99 | chr7 | {BRAF + n} | . | A | {end}\n"
        for n, (alt, end) in enumerate(ends)
    ]
    return write("p.hg19_multianno.txt", " | ".join([ANNOVAR, *headers]) + "\n" + "".join(lines))


@pytest.mark.parametrize("headers", [[f"Otherinfo{n}" for n in range(1, 14)], ["Otherinfo"]])
def test_annovar_keeps_the_vcfs_evidence_in_its_last_columns(write, headers):
    ends = [
        ("T", "T | . | PASS | DP=9 | GT:AD | 0/1:70,30"),
        ("T", "T | . | weak_evidence | DP=9 | GT:AD | 0/1:70,30"),
        ("T", "T | . | PASS | POPAF=0.5 | GT:AD | 0/1:70,30"),
        ("G", "T,G | . | PASS | DP=9 | GT:AD | 0/1/2:70,29,1"),
    ]
    path = annovar(write, ends, headers)
    assert outcome(path) == (1, {FAILED: 1, COMMON: 1, FAINT: 1})
    assert rows(path) == [("p", 7, BRAF, "A", "T", "splice")]


@pytest.mark.parametrize("order", [1, -1])
def test_annovars_nameless_columns_are_told_apart_by_their_calls(write, order):
    def pairs(*cells):
        ends = [("T", "T | . | PASS | . | GT:AD | " + " | ".join(pair[::order])) for pair in cells]
        return annovar(write, ends, [f"Otherinfo{n}" for n in range(1, 15)])

    somatic, inherited = ("0/0:80,0", "0/1:98,2"), ("0/1:40,40", "0/1:60,40")
    assert outcome(pairs(somatic, inherited)) == (1, {IN_NORMAL: 1})
    with pytest.raises(UserError, match="which is the tumour"):
        outcome(pairs(somatic, somatic[::-1]))


def test_a_vcfs_line_under_its_own_headers_is_evidence_too(write):
    header = "Chr | Start | End | Ref | Alt | CHROM | POS | ID | REF | ALT | QUAL | FILTER | INFO | FORMAT | p"
    line = "7 | {1} | {1} | C | - | 7 | {0} | . | AC | A | . | PASS | {2} | GT:AD | 0/1:50,50\n"
    path = write("p.tsv", f"{header}\n{line.format(BRAF, BRAF + 1, '.')}{line.format(BRAF + 9, BRAF + 10, 'POPAF=1')}")
    assert (outcome(path), rows(path)[0][2:5]) == ((1, {COMMON: 1}), (BRAF + 1, "C", "-"))


def test_mutects_empty_column_is_no_normal(write):
    record = in_braf("PASS | SOMATIC | GT:AD:SS | 0:0,0:0 | 0/1:98,2:2")
    assert outcome(write("p.vcf", vcf_text(record, "none | p"))) == (0, {FAINT: 1})


@pytest.mark.parametrize(
    ("columns", "kept", "dropped"),
    [
        ({}, "GT", {}),
        ({"TUMOR.GT": "0/2", "TUMOR.AD": "50,1,30"}, "G", {}),
        ({"TUMOR.GT": "A/T"}, "T", {}),
        ({"TUMOR.AD": "20,76,4"}, "T", {FAINT: 1}),
        ({"t_ref_count": 50, "t_alt_count": "0,30"}, "G", {NO_READ: 1}),
        ({"VAF": "0.3,0.01"}, "T", {FAINT: 1}),
        ({"VAF": "0,3"}, "GT", {}),
        ({"NORMAL.GT": "0/2", "TUMOR.GT": "1/2"}, "T", {IN_NORMAL: 1}),
        ({"gnomAD_AF": "0.2,."}, "G", {COMMON: 1}),
        ({"AS_FilterStatus": "weak_evidence,strand_bias|SITE"}, "G", {FAILED: 1}),
    ],
)
def test_each_allele_of_a_tables_row_is_judged_by_itself(write, columns, kept, dropped):
    path = table(write, "T,G", **columns)
    assert ("".join(row[4] for row in rows(path)), outcome(path)[1]) == (kept, dropped)


def test_a_row_of_several_alleles_leaves_the_other_rows_as_they_are(write):
    path = write(
        "p.tsv",
        f"""
        Gene | HGVSp | chrom | pos | ref | alt | Consequence
        BRAF | V600E | 7 | {BRAF} | A | T | missense_variant
        BRAF | K601E | 7 | {BRAF + 9} | AC | A,ACC,* | missense_variant
        KRAS | G12D |  |  |  |  | missense_variant
        """,
    )
    assert [row[2:] for row in rows(path)] == [
        (BRAF, "A", "T", "missense"),
        (BRAF + 9, "-", "C", "unknown"),
        (BRAF + 10, "C", "-", "unknown"),
    ]
    assert read_cohort(path).protein_changes[["gene", "change"]].to_numpy().tolist() == [["KRAS", "G12D"]]


def test_each_allele_of_a_saved_vcf_has_its_own_reads(write):
    header = "CHROM | POS | ID | REF | ALT | QUAL | FILTER | INFO | FORMAT | p"
    path = write("p.tsv", f"{header}\n7 | {BRAF} | . | A | T,G | . | PASS | . | GT:AD | 0/1/2:70,1,29\n")
    assert (rows(path)[0][4], outcome(path)) == ("G", (1, {FAINT: 1}))
