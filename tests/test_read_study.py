"""Several files, sample tables and options, joined into one cohort."""

import gzip
import json
import logging
import os
import tempfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pysam
import pytest
from click.testing import CliRunner
from study_files import BRAF, MAF, NINE, SEG, rows

from tfcancer import UserError, read_cohort
from tfcancer.cli import main
from tfcancer.cohort import Cohort
from tfcancer.cohort.tables import ROW_TABLES
from tfcancer.cohort.writers import write_cohort
from tfcancer.readers.inspection import inspect
from tfcancer.readers.lifting import UNPLACED
from tfcancer.readers.streams import held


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
    assert cohort.segment_counts.tolist() == [1, 0, 0]
    assert rows(cohort.gene_calls) == [["s1", "EGFR", 2], ["s3", "EGFR", 2]]
    assert cohort.genes_of("mine") == ("BRAF", "KMT2D")


def test_tcga_barcodes_of_any_length_join(write):
    cohort = read_cohort(
        write("m.maf", f"{MAF}TCGA-AA-0001-01A-11D-A14W-08{BRAF}"),
        write("c.seg", f"{SEG}TCGA-AA-0001-01A-11D-A14X-01{NINE}TCGA-AA-0001-10A-01D-A14X-01{NINE}"),
        write("s.csv", "Sample ID,Gender\nTCGA-AA-0001,M\n"),
    )
    assert cohort.samples[["sample", "sex"]].to_numpy().tolist() == [["TCGA-AA-0001", "male"]]
    assert (cohort.mutation_counts.tolist(), cohort.segment_counts.tolist()) == ([1], [1])


def test_one_tumours_files_are_joined_on_request(write, caplog):
    files = write("m.maf", f"{MAF}x{BRAF}"), write("c.seg", f"{SEG}y{NINE}")
    with caplog.at_level(logging.INFO, "tfcancer"):
        assert len(read_cohort(*files)) == 2
    assert "--as-sample" in caplog.text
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
        ("sample | sex\nx | 女\n", "'女' as a sex"),
        ("sample | purity\nx | 1.4\ny | 0.5\nz | 0.6\n", "1.4 as purity"),
        ("sample | age\nx | 21000\n", "21000 as age"),
        ("name | type\nx | LUAD\n", "needs a column `sample`"),
    ],
)
def test_an_unclear_sample_table_is_refused(write, table, message):
    with pytest.raises(UserError, match=rf"s\.tsv.*{message}"):
        read_cohort(write("m.maf", f"{MAF}x{BRAF}"), samples=write("s.tsv", table))


@pytest.mark.parametrize(
    ("header", "cells", "shares"),
    [
        ("purity", ["0.6", "60%", "0.8", "1"], [0.6, 0.6, 0.8, 1]),
        ("purity", ["0.6", "60", "0.8", "0.5%"], [0.6, 0.6, 0.8, 0.005]),
        ("purity", ["60", "35", "3", "0.7"], [0.6, 0.35, 0.03, 0.7]),
        ("Purity (%)", ["0,6", "0,35", "#NV", "1"], [0.6, 0.35, np.nan, 1]),
        ("purity", ["60,5\N{NO-BREAK SPACE}%", "<10 %", "", "0"], [0.605, 0.1, np.nan, np.nan]),
    ],
)
def test_each_purity_is_a_share_or_a_percentage_by_itself(write, header, cells, shares):
    table = write("s.csv", f"sample;{header}\n" + "".join(f"s{n};{cell}\n" for n, cell in enumerate(cells)))
    np.testing.assert_allclose(read_cohort(write("m.maf", f"{MAF}s0{BRAF}"), table).samples.purity, shares)


def test_a_table_reads_as_a_spreadsheet_abroad_saves_it(write, tmp_path):
    text = 'sep=;\r\nSample;Notiz;Geschlecht;Alter;cancer_type\r\nx;"erste\r\nzweite";männlich;61,5;LGG\r\ny;;Féminin;#NV;\r\n'
    (tmp_path / "s.csv").write_bytes(text.encode("utf-8-sig"))
    samples = read_cohort(write("m.maf", f"{MAF}x{BRAF}"), tmp_path / "s.csv").samples
    assert rows(samples, "sample", "sex", "cancer_type") == [["x", "male", "LGG"], ["y", "female", ""]]
    np.testing.assert_equal(samples.age.to_numpy(), [61.5, np.nan])


def test_a_table_may_have_thousands_of_columns(write):
    columns = [f"c{n}" for n in range(2_000)]
    table = write("s.csv", f"sample,{','.join(columns)}\nx,{','.join(columns)}\n")
    assert read_cohort(write("m.maf", f"{MAF}x{BRAF}"), table).samples.c1999.tolist() == ["c1999"]


def test_a_workbook_with_a_far_cell_is_read_and_a_vast_or_damaged_one_refused(write, tmp_path):
    maf, path, book = write("m.maf", f"{MAF}x{BRAF}"), tmp_path / "s.xlsx", openpyxl.Workbook()
    book.active.append(["sample", "age"])
    book.active.append(["x", 61])
    book.active["XFD1048576"] = "a remark"
    book.save(path)
    whole = path.read_bytes()
    assert rows(read_cohort(maf, held("s.xlsx", whole)).samples, "sample", "age") == [["x", 61]]

    for row in range(3, 400):
        book.active[f"XFD{row}"] = 1
    book.save(path)
    with pytest.raises(UserError, match=r"s\.xlsx spans more than"):
        read_cohort(maf, path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/more.xml", bytes(101 * 10**6))
    with pytest.raises(UserError, match=r"s\.xlsx expands to more than"):
        read_cohort(maf, path)
    start = whole.index(b"xl/worksheets/sheet1.xml") + 24
    path.write_bytes(whole[:start] + b"\xff" * 40 + whole[start + 40 :])
    with pytest.raises(UserError, match=r"s\.xlsx is damaged"):
        read_cohort(maf, path)


def test_a_biopsy_site_counts_for_a_metastasis_only(write):
    table = """
        SAMPLE_ID | SAMPLE_TYPE | METASTATIC_SITE
        a | Metastasis | Liver
        b | Primary | Liver
        c | Metastasis of unknown primary | Lymph Node
        d |  | the moon
    """
    cohort = read_cohort(write("m.maf", f"{MAF}a{BRAF}"), write("s.tsv", table))
    assert cohort.samples.biopsy_site.tolist() == ["liver", "", "lymph node", ""]
    assert cohort.samples.METASTATIC_SITE[3] == "the moon"
    assert [sample for sample, note in cohort.notes if "the moon" in note] == ["d"]


def test_one_patient_needs_no_file(caplog):
    with caplog.at_level(logging.INFO, "tfcancer"):
        cohort = read_cohort(
            alterations="KRAS G12D, ERBB2 amplification, EML4::ALK", sex="F", age="63", biopsy_site="Liver"
        )
    assert rows(cohort.samples, "sample", "sex", "age", "biopsy_site") == [["tumour", "female", 63, "liver"]]
    assert rows(cohort.protein_changes, "gene", "change") == [["KRAS", "G12D"]]
    assert rows(cohort.gene_calls, "gene", "call") == [["ERBB2", 2]]
    assert {*rows(cohort.rearrangements, "gene", "partner")[0]} == {"EML4", "ALK"}
    for item in ("G12D", "ERBB2", "EML4"):
        assert item in caplog.text
        assert any(sample == "tumour" and item in note for sample, note in cohort.notes)


def test_typed_alterations_and_details_add_to_one_tumours_files(write):
    files = write("m.maf", f"{MAF}x{BRAF}"), write("s.tsv", "sample | sex\nw | F\nx | M\n")
    cohort = read_cohort(*files, alterations="ERBB2 amplification", age=0)
    assert (cohort.counts().tolist(), cohort.samples.age[1]) == ([0, 2], 0)
    assert cohort.samples.gene_calls_assayed.tolist() == [False, True]
    for options, message in (
        ({"sex": "female"}, "says that x is male"),
        ({"sex": "2"}, "--sex has '2'"),
        ({"age": 630}, "--age has 630"),
        ({"age": 60, "segments": write("c.seg", f"{SEG}y{NINE}")}, "for one tumour, but the inputs have x, y"),
    ):
        with pytest.raises(UserError, match=message):
            read_cohort(*files, **options)


def test_a_nameless_list_beside_one_tumour_is_that_tumours(write):
    lists = (
        write("amplified.tsv", "Gene | CNA\nMYC | 2\n"),
        write("found.tsv", "Site1_Hugo_Symbol | Site2_Hugo_Symbol\n"),
    )
    cohort = read_cohort(write("m.maf", f"{MAF}x{BRAF}"), gene_calls=lists[0], fusions=lists[1])
    assert rows(cohort.samples, "sample", "gene_calls_assayed", "rearrangements_assayed") == [["x", True, True]]
    cohort = read_cohort(write("m.maf", f"{MAF}x{BRAF}y{BRAF}"), gene_calls=lists[0])
    assert cohort.samples["sample"].tolist() == ["x", "y", "amplified"]


def test_each_of_several_panels_goes_to_its_own_assay(write):
    files = write("m.maf", f"{MAF}x{BRAF}"), write("s.tsv", "sample | assay\nx | small\ny | large\nz | F1CDx\n")
    panels = write("small.txt", "BRAF\n"), write("large.txt", "BRAF\nKRAS\n")
    cohort = read_cohort(*files, panel=panels)
    assert [cohort.genes_of(assay) for assay in cohort.samples.assay[:2]] == [("BRAF",), ("BRAF", "KRAS")]
    assert cohort.samples.assay[2] == "FoundationOne_CDx"
    assert read_cohort(*files, panel=panels[0]).samples.assay[1] == ""


def test_dataframes_and_pipes_are_read_without_a_file_on_disk(write, cli, monkeypatch):
    maf = write("m.maf", f"{MAF}x{BRAF}")
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    out, into = os.pipe()
    os.write(into, f"{SEG}x{NINE}".replace(" | ", "\t").encode())
    os.close(into)
    frames = {"mutations": pd.read_csv(maf, sep="\t"), "samples": pd.DataFrame({"sample": ["x"], "sex": ["F"]})}
    cohort = read_cohort(f"/dev/fd/{out}", **frames)
    os.close(out)
    assert (cohort.counts().tolist(), cohort.samples.sex[0]) == ([2], "female")
    piped = CliRunner().invoke(main, ["inspect", "-", "--json"], input=gzip.compress(maf.read_bytes()))
    assert [(one["kind"], one["rows_kept"]) for one in json.loads(piped.stdout)] == [("mutations", 1)]


@pytest.mark.parametrize("has_events", [True, False])
def test_a_written_cohort_reads_back_unchanged(write, tmp_path, has_events):
    table = """
        sample | assay | biopsy_site | study | gene_calls_assayed
        a | mine | liver | one | yes
        b | exome |  | one | yes
        c |  |  | two | no
        d | exome |  | two | no
    """
    write("in/samples.tsv", table)
    write("in/panel.txt", "stable_id: mine\ngene_list: | BRAF | KRAS\n")
    write("in/m.maf", f"#sequenced_samples: a b\n{MAF.strip()} | HGVSp_Short\na{BRAF.rstrip()} | p.V600E\n")
    write("in/changes.tsv", "Sample | Gene | Protein_Change\na | KRAS | G12D\nc | TP53 | R213*\nc | APC | \n")
    write("in/calls.tsv", "Sample | Gene | CNA\na | MYC | 2\nb | PTEN | -1\n")
    write("in/sv.tsv", "Sample_Id | Site1_Hugo_Symbol | Site2_Hugo_Symbol\na | EML4 | ALK\nb | RB1 | \n")
    first = read_cohort(tmp_path / "in")
    assert rows(first.samples, "sequenced", "gene_calls_assayed") == [
        [True] * 2,
        [True] * 2,
        [True, False],
        [False] * 2,
    ]
    assert [len(getattr(first, name)) for name in ROW_TABLES] == [1, 0, 3, 2, 2]
    if not has_events:
        first = Cohort.of(first.samples, panels=first.panels)
    write_cohort(first, tmp_path / "out")
    second = read_cohort(tmp_path / "out")
    pd.testing.assert_frame_equal(first.samples, second.samples, check_like=True)
    assert second.panels == first.panels
    for name in ROW_TABLES:
        assert rows(getattr(second, name)) == rows(getattr(first, name))


def test_inspect_gives_each_kind_and_never_a_raw_escape_code(write, cli):
    files = [
        write("a\x1b[2J.tsv", "Sample | Gene | Protein_Change\n\x1b]0;x\x07 | KRAS | G12D\n"),
        write("calls.tsv", "Sample | Gene | CNA\na | MYC | 2\nb | PTEN | -1\n"),
        write("sv.tsv", "Sample_Id | Site1_Hugo_Symbol | Site2_Hugo_Symbol\na | EML4 | ALK\n"),
    ]
    found = json.loads(cli("inspect", *files, "--json").stdout)
    assert [(one["kind"], one["samples"], one["rows_kept"]) for one in found] == [
        ("mutations", 1, 1),
        ("gene_calls", 2, 2),
        ("rearrangements", 1, 1),
    ]
    shown = CliRunner().invoke(main, ["inspect", *map(str, files)], color=True).output
    assert "\\x1b]0;x" in shown
    assert "\x1b" not in shown + str(read_cohort(*files).notes[0][1])
    assert "column nobody" in cli("inspect", *files, "--tumour", "nobody", status=2).stderr


def test_inspect_does_not_take_read_depth_for_a_bed(write):
    depth = write(
        "t.targetcoverage.cnn",
        "chromosome | start | end | gene | depth | log2\n" + "chr7 | 140453100 | 140453200 | BRAF | 256 | 8\n" * 3,
    )
    with pytest.raises(UserError, match="read depth"):
        inspect([depth], "GRCh37")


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
            faint = sum(
                count
                for reason, count in facts["rows_dropped"].items()
                if reason.startswith(("no matched normal", UNPLACED))
            )
            assert facts["rows_kept"] + faint == sum(len(row.alts) for row in passing if row.chrom in main), facts
        elif facts["format"] != "gene matrix":
            with (gzip.open if facts["path"].endswith(".gz") else open)(facts["path"], "rt") as file:
                rows = sum(line[0] not in "#@\n" for line in file) - 1
            assert facts["rows_kept"] + sum(facts["rows_dropped"].values()) == rows, facts
