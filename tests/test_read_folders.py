"""Folders as tools and portals write them, and several studies at once."""

import logging

import pandas as pd
import pytest
from study_files import BRAF, MAF, NINE, SEG, VCF, rows

from tfcancer import UserError, read_cohort
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.folders import data_files

TP53 = " | 17 | 7577120 | C | T\n"
KRAS = " | 12 | 25398284 | C | T\n"
CLINICAL = "PATIENT_ID | SAMPLE_ID\np1 | s1\np2 | s2\np3 | s3\n"
FUSIONS = "Sample_Id | Site1_Hugo_Symbol | Site2_Hugo_Symbol\n"
CALLS = "Hugo_Symbol | Sample_Id | Value\n"
CNS = "chromosome | start | end | gene | log2 | depth | probes | weight\nchr9 | 1 | 141000000 | - | {} | 50 | 30 | 29\n"


def meta(kind, datatype, file, more=""):
    return (
        f"cancer_study_identifier: trial\ngenetic_alteration_type: {kind}\ndatatype: {datatype}\n"
        f"data_filename: {file}\n{more}"
    )


@pytest.fixture
def portal(write, tmp_path):
    """A cBioPortal study whose files' names say nothing."""
    write("one.txt", CLINICAL)
    write("meta_one.txt", meta("CLINICAL", "SAMPLE_ATTRIBUTES", "one.txt"))
    write("two.txt", f"{MAF}s1{BRAF}s2{TP53}")
    write("meta_two.txt", meta("MUTATION_EXTENDED", "MAF", "two.txt"))
    return tmp_path


def test_meta_files_say_what_each_file_is(portal, write):
    write("three.txt", "Hugo_Symbol | s1 | s2\nEGFR | 2 | 0\nMYC | 0 | 0\n")
    write("meta_three.txt", meta("COPY_NUMBER_ALTERATION", "DISCRETE", "three.txt"))
    write("data_cna_of_rna.txt", "Hugo_Symbol | s1 | s3\nEGFR | -2 | 2\nMYC | 0 | 1\n")
    write("trial_meta_rna.txt", meta("MRNA_EXPRESSION", "DISCRETE", "data_cna_of_rna.txt"))
    write("data_mutations_mskcc.txt", f"{MAF}s3{KRAS}")
    write(
        "data_cna_pd_annotations.txt", "SAMPLE_ID | Hugo_Symbol | Entrez_Gene_Id | cbp_driver\ns1 | EGFR | 1956 | x\n"
    )
    cohort = read_cohort(portal)
    assert rows(cohort.samples, "study", "sequenced", "gene_calls_assayed") == [
        ["trial", True, True],
        ["trial", True, True],
        ["trial", False, False],
    ]
    assert rows(cohort.gene_calls) == [["s1", "EGFR", 2]]
    assert {"one.txt", "meta_one.txt", "three.txt"} <= {file.name for file in data_files(portal)}


def test_case_lists_say_who_was_assayed(portal, write):
    write("data_sv.txt", f"{FUSIONS}s1 | EML4 | ALK\n")
    write("case_lists/a.txt", "stable_id: trial_sequenced\ncase_list_ids: s1 | s2 | s3\n")
    write("case_lists/b.txt", "stable_id: trial_sv\ncase_list_ids: s1 | s3\n")
    write("case_lists/c.txt", "stable_id: trial_cna\ncase_list_ids: s1 | s2 | s3\n")
    assert rows(read_cohort(portal).samples, "sequenced", "rearrangements_assayed", "gene_calls_assayed") == [
        [True, True, False],
        [True, False, False],
        [True, True, False],
    ]


def test_the_panel_comes_from_the_meta_file_or_the_matrix_that_one_names(portal, write):
    write("meta_two.txt", meta("MUTATION_EXTENDED", "MAF", "two.txt", "gene_panel: IMPACT341\n"))
    assert rows(read_cohort(portal).samples, "assay", "sequenced") == [["IMPACT341", True]] * 3
    write("four.txt", "SAMPLE_ID | mutations | a | b | c | d\ns1 | IMPACT468 | x | x | x | x\ns2 | mine\n")
    write("meta_four.txt", meta("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX", "four.txt"))
    write("five.txt", "stable_id: mine\ngene_list: | BRAF | TP53\n")
    cohort = read_cohort(portal)
    assert cohort.samples.assay.tolist() == ["IMPACT468", "mine", "IMPACT341"]
    assert cohort.panels == {"mine": ("BRAF", "TP53")}


def test_a_meta_file_gives_the_build_that_its_data_does_not(portal, write):
    write("six.seg", f"{SEG}s1 | 9 | 1000 | 2000000 | -0.5\n")
    write("meta_six.txt", meta("COPY_NUMBER_ALTERATION", "SEG", "six.seg", "reference_genome_id: hg19\n"))
    assert any("six.seg" in note and "GRCh37 from its meta file" in note for _, note in read_cohort(portal).notes)


def test_a_purple_folder_is_one_tumour_without_its_germline(write, tmp_path):
    write("t1.purple.somatic.vcf", f"{VCF}7 | 140453136 | . | A | T | . | PASS | .\n")
    write("t1.purple.germline.vcf", f"{VCF}17 | 7577120 | . | C | T | . | PASS | .\n")
    write("t1.purple.cnv.somatic.tsv", "chromosome | start | end | copyNumber\n9 | 1 | 141213431 | 1.02\n")
    write("t1.purple.cnv.germline.tsv", "chromosome | start | end | copyNumber\n9 | 1 | 141213431 | 2\n")
    write("t1.purple.segment.tsv", "chromosome | start | end | germlineStatus\n9 | 1 | 141213431 | DIPLOID\n")
    write("t1.purple.cnv.gene.tsv", "chromosome | start | end | gene | minCopyNumber\n9 | 1 | 9 | CDKN2A | 1\n")
    write("t1.purple.driver.catalog.somatic.tsv", "chromosome | gene | driver | minCopyNumber\n9 | CDKN2A | DEL | 0\n")
    write("t1.purple.purity.tsv", "purity | normFactor | ploidy | gender\n0.4100 | 0.64 | 3.1000 | MALE\n")
    write("t1.purple.purity.range.tsv", "purity | normFactor | ploidy\n0.9 | 0.6 | 2\n0.8 | 0.6 | 2\n")
    for name, options in (("t1", {}), ("x", {"as_sample": "x"})):
        cohort = read_cohort(tmp_path, **options)
        assert rows(cohort.samples, "sample", "sex", "purity", "ploidy") == [[name, "male", 0.41, 3.1]]
        assert (cohort.mutations.position.tolist(), len(cohort.segments), len(cohort.gene_calls)) == ([140453136], 1, 0)


def test_a_cnvkit_batch_gives_each_sample_its_called_segments(write, tmp_path):
    for name in ("a.cns", "a.bintest.cns", "a.cnr", "a.targetcoverage.cnn", "reference.cnn", "b.bintest.cns"):
        write(name, CNS.format(0.75))
    write("a.call.cns", CNS.format(-0.5))
    write("b.cns", CNS.format(0.25))
    assert rows(read_cohort(tmp_path, build="hg19").segments, "sample", "log2") == [["a", -0.5], ["b", 0.25]]


@pytest.mark.parametrize(
    ("name", "is_read"),
    [
        ("germline/a.vcf", False),
        ("a_Germline_calls.vcf", False),
        ("a.haplotypecaller.filtered.vcf", False),
        ("results/variants/diploidSV.vcf", False),
        ("results/variants/candidateSmallIndels.vcf", False),
        ("a.snp.LOH.hc.vcf", False),
        ("a.g.vcf", False),
        ("a.germline_filtered.vcf", True),
        ("germline_and_tumour/a.somatic.vcf", True),
        ("a.whole_genome.vcf", True),
    ],
)
def test_inherited_and_candidate_calls_are_passed_over_unless_named(write, tmp_path, caplog, name, is_read):
    write("b.maf", f"{MAF}b{BRAF}")
    file = write(name, f"{VCF}17 | 7577120 | . | C | T | . | PASS | .\n")
    with caplog.at_level(logging.INFO, "tfcancer"):
        assert len(read_cohort(tmp_path).mutations) == 1 + is_read
    assert (f"passed over {file.name}" in caplog.text) != is_read
    assert len(read_cohort(tmp_path, file).mutations) == 2


def test_a_tumours_snv_and_indel_files_join_or_the_log_says_how(write, tmp_path, caplog):
    snv, indel = (f"{VCF}7 | 140453136 | . | {alleles} | . | PASS | .\n" for alleles in ("A | T", "AC | A"))
    write("a/x.consensus.20160830.somatic.snv_mnv.vcf", snv)
    write("a/x.consensus.20161006.somatic.indel.vcf", indel)
    assert read_cohort(tmp_path / "a").mutation_counts.tolist() == [2]
    with caplog.at_level(logging.INFO, "tfcancer"):
        assert len(read_cohort(write("b/caveman.vcf", snv), write("b/pindel.vcf", indel))) == 2
    assert "substitutions and indels" in caplog.text
    assert "--as-sample" in caplog.text


def test_a_cohorts_events_speak_for_its_own_folder_only(write, tmp_path):
    write("a/samples.tsv", "sample | assay\ns1 | IMPACT341\ns2 | IMPACT410\ns3 | exome\n")
    write("a/mutations.maf", f"{MAF}s1{BRAF}")
    write("a/gene_calls.tsv", f"{CALLS}EGFR | s1 | 2\nPTEN | s1 | -2\n")
    write("a/structural_variants.tsv", f"{FUSIONS}s3 | EML4 | ALK\n")
    write("b/samples.tsv", "sample | assay | study\nt1 | IMPACT341 | other\nt2 | IMPACT341 | other\n")
    write("b/segments.seg", f"{SEG}t1{NINE}t2{NINE}")
    for paths in ([tmp_path / "a", tmp_path / "b"], [tmp_path]):
        assert rows(
            read_cohort(*paths).samples, "study", "sequenced", "gene_calls_assayed", "rearrangements_assayed"
        ) == [
            ["a", True, True, True],
            ["a", True, True, True],
            ["a", False, True, True],
            ["other", False, False, False],
            ["other", False, False, False],
        ]


def test_a_panel_tumour_without_a_file_of_its_own_was_not_sequenced(write, tmp_path):
    write("samples.tsv", "sample | assay\ns1 | TSO500\ns2 | TSO500\ns3 | TSO500\n")
    write("first.maf", f"{MAF}s1{BRAF}")
    write("second.maf", f"{MAF}s2{KRAS}")
    assert read_cohort(tmp_path).samples.sequenced.tolist() == [True, True, False]


def test_events_named_singly_speak_for_the_cohort_beside_them_and_one_tumours_for_itself(write):
    given = write("x/m.maf", f"{MAF}s1{BRAF}s2{BRAF}s3{BRAF}"), write("y/s.tsv", "sample\ns1\ns2\ns3\ns4\n")
    cohort = read_cohort(*given, gene_calls=write("z/g.tsv", f"{CALLS}EGFR | s1 | 2\nPTEN | s2 | -2\n"))
    assert cohort.samples.gene_calls_assayed.tolist() == [True] * 4
    cohort = read_cohort(*given, gene_calls=write("z/g.tsv", f"{CALLS}EGFR | s1 | 2\nPTEN | s1 | -2\n"))
    assert cohort.samples.gene_calls_assayed.tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("files", "mutations"),
    [
        (["vcf/s0.vcf"], 0),
        (["vcf/s0.vcf", "vcf/s1.vcf", "vcf/s2.vcf"], 3),
        (["vcf/s0.vcf", "vcf/new.vcf"], 2),
        (["vcf/s0.vcf", "s1.vcf"], 2),
        (["vcf/s0.vcf", "others.maf"], 2),
    ],
)
def test_only_excerpts_of_a_cohorts_spectra_are_passed_over_and_never_silently(
    write, tmp_path, caplog, files, mutations
):
    some = pd.DataFrame(1, [f"s{n}" for n in range(25)], CHANNELS)
    some.T.rename_axis("MutationType").to_csv(tmp_path / "spectra.tsv", sep="\t")
    write("samples.tsv", "\n".join(["sample", *some.index, ""]))
    for name in files:
        write(name, f"{MAF}s9{BRAF}" if name.endswith("maf") else f"{VCF}7 | 140453136 | . | A | T | . | PASS | .\n")
    assert len(read_cohort(tmp_path).mutations) == mutations
    assert (f"name {tmp_path / 'vcf'} too" in caplog.text) == (mutations == 0)
    assert len(read_cohort(tmp_path, tmp_path / "vcf").mutations) == len(files)


@pytest.mark.parametrize("named", ["folders", "parent", "files"])
def test_two_studies_namesakes_are_two_tumours_of_two_patients(write, tmp_path, named):
    files = [write("a/m.maf", f"{MAF}S1{BRAF}"), write("a/samples.tsv", "sample | sex\nS1 | F\n")]
    files += [write("b/m.maf", f"{MAF}S1{BRAF}S2{KRAS}"), write("b/samples.tsv", "sample | sex\nS1 | M\nS2 | M\n")]
    paths = {"folders": [tmp_path / "a", tmp_path / "b"], "parent": [tmp_path], "files": files}[named]
    cohort = read_cohort(*paths)
    assert rows(cohort.samples, "sample", "patient", "sex") == [
        ["a_S1", "a_S1", "female"],
        ["b_S1", "b_S1", "male"],
        ["S2", "S2", "male"],
    ]
    assert cohort.mutation_counts.tolist() == [1, 1, 1]


def test_a_patient_that_both_tables_name_stays_one_and_each_table_of_patients_keeps_to_its_study(write, tmp_path):
    for study, age in (("a", 50), ("b", 60)):
        write(f"{study}/m.maf", f"{MAF}S1{BRAF}")
        write(f"{study}/samples.tsv", "sample | patient\nS1 | P1\n")
        write(f"{study}/patients.tsv", f"patient | age\nP1 | {age}\n")
    assert rows(read_cohort(tmp_path).samples, "sample", "patient", "age") == [["a_S1", "P1", 50], ["b_S1", "P1", 60]]


def test_without_tables_namesakes_are_told_by_their_mutations(write, tmp_path):
    a, b = write("a/m.maf", f"{MAF}S1{BRAF}S1{TP53}"), write("b/m.maf", f"{MAF}S1{KRAS}")
    assert read_cohort(a, b).samples["sample"].tolist() == ["a_S1", "b_S1"]
    assert read_cohort(a, b, as_sample="S1").mutation_counts.tolist() == [3]
    segments = write("c/c.seg", f"{SEG}S1{NINE}")
    with pytest.raises(UserError, match=r"c\.seg does not say which"):
        read_cohort(a, b, segments)
    second_caller = write("b/m.maf", f"{MAF}S1{BRAF}S1{KRAS}")
    cohort = read_cohort(a, second_caller, segments)
    assert (cohort.mutation_counts.tolist(), cohort.segment_counts.tolist()) == ([3], [1])


def test_two_cohorts_tables_in_one_folder_are_not_pooled(write):
    one = write("one.maf", f"{MAF}S1{BRAF}S1{TP53}S2{KRAS}")
    other = write("other.maf", f"{MAF}S1 | 7 | 55259515 | T | G\nS1 | 17 | 7578406 | C | T\nS3{KRAS}")
    with pytest.raises(UserError, match=r"one\.maf and .*other\.maf both have S1"):
        read_cohort(one, other)
    tables = [write(f"{name}_samples.tsv", "sample\nS1\n") for name in ("one", "other")]
    with pytest.raises(UserError, match="both have S1"):
        read_cohort(one, other, *tables)
    assert read_cohort(one, other, tables[0]).mutation_counts[0] == 4


@pytest.mark.parametrize("table", ["sample | study\nS1 | same\n", "sample | sex\nS1 | F\n"])
def test_one_cohorts_data_in_two_folders_joins(write, tmp_path, table):
    write("a/m.maf", f"{MAF}S1{BRAF}")
    write("b/c.seg", f"{SEG}S1{NINE}")
    for folder in "ab":
        write(f"{folder}/samples.tsv", table)
    assert read_cohort(tmp_path).counts().tolist() == [2]


def test_a_real_report_of_genes_alone_reads_as_a_folder(shared):
    cohort = read_cohort(shared / "unknown_primary_genes_only")
    assert len(cohort) == 971
    assert cohort.samples.sequenced.all()
    assert cohort.samples.gene_calls_assayed.all()
    assert len(cohort.protein_changes) > len(cohort) < len(cohort.gene_calls)
