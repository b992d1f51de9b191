import gzip
import json

import pandas as pd
import pysam
import pytest

from tfcancer import UserError, read_cohort
from tfcancer.readers.inspection import inspect

MAF = "Tumor_Sample_Barcode | Chromosome | Start_Position | Reference_Allele | Tumor_Seq_Allele2\n"
BRAF = " | 7 | 140453136 | A | T\n"
SEG = "ID | chrom | loc.start | loc.end | seg.mean\n"
NINE = " | 9 | 1 | 141000000 | -0.5\n"


def test_a_cbioportal_study_is_one_argument(write, tmp_path):
    write("data_mutations.txt", f"#sequenced_samples: s1 s2\n{MAF}s1{BRAF}")
    write("data_cna_hg19.seg", f"{SEG}s1{NINE}")
    write("data_cna.txt", "Hugo_Symbol | s1 | s3\nEGFR | 2 | 2\nMYC | 0 | 0\n")
    write("data_mrna_seq.txt", "Hugo_Symbol | s1\nEGFR | 950.2\n")
    write("meta_study.txt", "name: a study\n")
    write("data_clinical_patient.txt", "#Patient Identifier | Sex\n#STRING | STRING\nPATIENT_ID | SEX\np1 | Female\n")
    write("data_clinical_sample.txt", "#a | b\nPATIENT_ID | SAMPLE_ID\np1 | s1\np1 | s2\np2 | s3\n")
    write("data_gene_panel_matrix.txt", "SAMPLE_ID | mutations\ns1 | MSK-IMPACT341\ns2 | mine\n")
    write("data_gene_panel_mine.txt", "stable_id: mine\ngene_list: | BRAF | MLL2\n")
    cohort = read_cohort(tmp_path)
    assert cohort.samples[["sample", "patient", "sex", "assay", "sequenced"]].to_numpy().tolist() == [
        ["s1", "p1", "female", "IMPACT341", True],
        ["s2", "p1", "female", "mine", True],
        ["s3", "p2", "", "", False],
    ]
    assert cohort.segment_counts.tolist() == [1, 0, 2]
    assert cohort.genes_of("mine") == ("BRAF", "KMT2D")


def test_tcga_barcodes_of_any_length_join(write):
    cohort = read_cohort(
        write("m.maf", f"{MAF}TCGA-AA-0001-01A-11D-A14W-08{BRAF}"),
        write("c.seg", f"{SEG}TCGA-AA-0001-01A-11D-A14X-01{NINE}TCGA-AA-0001-10A-01D-A14X-01{NINE}"),
        write("s.csv", "Sample ID,Gender\nTCGA-AA-0001,M\n"),
    )
    assert cohort.samples[["sample", "sex"]].to_numpy().tolist() == [["TCGA-AA-0001", "male"]]
    assert (cohort.mutation_counts.tolist(), cohort.segment_counts.tolist()) == ([1], [1])


def test_one_tumours_files_are_joined_on_request(write, cli):
    files = write("m.maf", f"{MAF}x{BRAF}"), write("c.seg", f"{SEG}y{NINE}")
    assert "--as-sample" in cli("predict", *files).stderr
    assert read_cohort(*files, as_sample="z").samples["sample"].tolist() == ["z"]


def test_nameless_files_are_named_after_their_files_or_folders(write, tmp_path):
    calls = "chrom | pos | ref | alt\n7 | 140453136 | A | T\n"
    for name in ("a/calls.maf", "b/calls.maf", "c/results/variants/somatic.snvs.maf", "d.1.maf", "d.2.somatic.maf"):
        write(name, calls)
    assert read_cohort(tmp_path).samples["sample"].tolist() == ["a_calls", "b_calls", "c", "d.1", "d.2"]


def test_a_workbook_reads_like_text(write, tmp_path):
    table = pd.DataFrame(
        {"Sample": ["007", "NA"], "SEX": ["F", "unknown"], "Tumor Purity": [60, 35], "Age": [">89", ""]}
    )
    table.to_excel(tmp_path / "s.xlsx", index=False, startrow=2)
    table.to_csv(tmp_path / "s.csv", sep=";", index=False)
    maf = write("m.maf", f"{MAF}007{BRAF}")
    first, second = (read_cohort(maf, tmp_path / name).samples for name in ("s.xlsx", "s.csv"))
    pd.testing.assert_frame_equal(first, second)
    assert first[["sample", "sex", "purity"]].to_numpy().tolist() == [["007", "female", 0.6], ["NA", "", 0.35]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("sample\nnobody\n", "no sample in common"),
        ("sample | sex\nx | 1\n", "'1' as a sex"),
        ("sample | sex\nx | F\nx | M\n", "lists x twice"),
        ("sample | age\nx | 21000\n", "21000 as age"),
        ("name | type\nx | LUAD\n", "needs a column `sample`"),
    ],
)
def test_an_unclear_sample_table_is_refused(write, table, message):
    with pytest.raises(UserError, match=rf"s\.tsv.*{message}"):
        read_cohort(write("m.maf", f"{MAF}x{BRAF}"), samples=write("s.tsv", table))


def test_a_panel_is_a_gene_list_or_a_bed_on_either_build(write):
    maf = write("m.maf", f"{MAF}x{BRAF}")
    listed = write("genes.txt", "BRAF\nIDH1\nTERT_promoter\n")
    bed = write("t.bed", "chr7 | 140753300 | 140753380\nchr2 | 208248350 | 208248420\nchr5 | 1295100 | 1295150\n")
    for panel in (listed, bed):
        cohort = read_cohort(maf, panel=panel)
        assert cohort.genes_of(cohort.samples.assay[0]) == ("BRAF", "IDH1", "TERT_promoter")


def test_inspect_and_input_errors_never_import_tensorflow(study, python):
    script = "import sys; from tfcancer.cli import main; main(sys.argv[1:], standalone_mode=False); "
    found = python("-c", script + "assert 'tensorflow' not in sys.modules", "inspect", study, "--json")
    assert {(one["kind"], one["build"], one["samples"]) for one in json.loads(found.stdout)} == {
        ("mutations", "GRCh37", 120),
        ("segments", "GRCh37", 120),
        ("samples", None, 120),
    }


def test_every_real_format_file_reads(shared, cli):
    paths = [path for path in (shared / "formats").rglob("*") if path.is_file()]
    found = json.loads(cli("inspect", *paths, "--json").stdout)
    assert len(found) == len(paths)
    assert all(one["rows_kept"] for one in found)
    assert all(one["build"] == "GRCh38" for one in found if "grch38" in one["path"])


def test_real_files_counts_agree_with_htslib_and_with_counting_lines(shared):
    main = {f"{prefix}{name}" for prefix in ("", "chr") for name in (*range(1, 23), "X", "Y")}
    for facts in inspect(
        [path for kind in ("mutations", "copy_number") for path in (shared / "formats" / kind).glob("*.*")]
    ):
        if facts["format"] == "VCF":
            with pysam.VariantFile(facts["path"], drop_samples=True) as file:
                passing = [row for row in file if set(row.filter) <= {"PASS", "Tier1", "Tier2", "Tier3", "Tier4"}]
            faint = sum(count for reason, count in facts["rows_dropped"].items() if "no matched normal" in reason)
            assert facts["rows_kept"] + faint == sum(len(row.alts) for row in passing if row.chrom in main), facts
        elif facts["format"] != "gene matrix":
            with (gzip.open if facts["path"].endswith(".gz") else open)(facts["path"], "rt") as file:
                rows = sum(line[0] not in "#@\n" for line in file) - 1
            assert facts["rows_kept"] + sum(facts["rows_dropped"].values()) == rows, facts
