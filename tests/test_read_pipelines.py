"""One tumour's copy number, spectrum and details, as many pipelines and people write them."""

import gzip

import numpy as np
import pandas as pd
import pytest
from study_files import BRAF, MAF, VCF, rows

from tfcancer import UserError, read_cohort
from tfcancer.errors import UnknownKindError
from tfcancer.genome.chromosomes import LENGTHS
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.detect import read_file

COPIES = [2, 1, 3, 2, 2, 4, 2, 5, 1, 2, 2, 2]
LOG2 = np.log2(0.3 * np.array(COPIES) + 0.4).tolist()
SEG = "ID chrom loc.start loc.end num.mark seg.mean", "T {place} 500 {log2}"


def profile(header, row):
    """A segment for each of twelve chromosomes. Spaces part the cells."""
    lines = [header] if header else []
    for n, (copies, log2) in enumerate(zip(COPIES, LOG2, strict=True), 1):
        end, minor = LENGTHS["GRCh37"][n] - 9999, copies // 2
        values = {"n": n, "end": end, "place": f"{n} 10001 {end}", "alleles": f"{copies - minor} {minor}"}
        lines.append(row.format(**values, copies=copies, log2=log2, ratio=2**log2))
    return "\n".join([*lines, ""]).replace(" ", "\t")


def has_profile(cohort, log2, copies):
    for found, expected in ((cohort.segments.log2, log2 and LOG2), (cohort.segments.copies, copies and COPIES)):
        assert found.tolist() == pytest.approx(expected or [np.nan] * len(COPIES), abs=1e-5, nan_ok=True)
    return cohort.samples["sample"].tolist() == ["T"]


# Each tool's header and row, and whether those give log2 ratios and copies.
TOOLS = {
    "PSCBS": ("sampleName chromosome start end nbrOfLoci mean", "T {place} 90 {log2}", True, False),
    "paired PSCBS": ("chromosome tcnStart tcnEnd tcnNbrOfLoci tcnMean dhMean", "{place} 9 {copies} 0.1", False, True),
    "pcf": ("sampleID chrom start.pos end.pos n.probes mean", "T {place} 90 {log2}", True, False),
    "aspcf": ("sampleID chrom start.pos end.pos n.probes logR.mean BAF.mean", "T {place} 9 {log2} 0.5", True, False),
    "HMMcopy": ("chr start end state median", "{place} 3 {log2}", True, False),
    "WisecondorX": ("chr start end ratio zscore", "{place} {log2} 4.1", True, False),
    "VarScan": ("chrom chr_start chr_stop tumor_depth adjusted_log_ratio", "{place} 40 {log2}", True, False),
    "ICGC": (
        "chromosome chromosome_start chromosome_end copy_number segment_mean",
        "{place} {copies} {log2}",
        True,
        True,
    ),
    "TitanCNA": (
        "Sample Chromosome Start_Position.bp. End_Position.bp. Median_Ratio Median_logR Copy_Number",
        "T {place} 0.6 {log2} {copies}",
        True,
        True,
    ),
    "TitanCNA with ichorCNA": (
        "Sample Chromosome Start End Length.snp. Median_Ratio Median_logR TITAN_call Copy_Number",
        "T {place} 90 0.6 {log2} HET {copies}",
        True,
        True,
    ),
    "Sclust": ("Sample Chromosome Start End Copy_Nr_Raw CopyNr A B", "T {place} 2.1 {copies} {alleles}", False, True),
    "ACEseq": ("chromosome start end covRatio TCN c1Mean", "{place} {ratio} {copies} 1", False, True),
    "DepMap": ("ProfileID Chromosome Start End SegmentMean NumProbes Status", "T {place} {ratio} 90 +", True, False),
    "DRAGEN": ("Sample Chromosome Start End Segment_Mean Copy_Number", "T {place} {ratio} {copies}", True, True),
    "ACE": ("Chromosome Start End Num_Bins Segment_Mean Copies", "{place} 90 {copies}.04 {copies}", False, True),
    "MEDICC2": ("sample_id chrom start end cn_a cn_b", "T {place} {alleles}", False, True),
    "CINSignatureQuantification": ("chromosome start end segVal sample", "{place} {copies} T", False, True),
    "a normal's copies first": ("chr start end normal_cn tumour_cn", "{place} 2 {copies}", False, True),
    "a ratio of alleles": ("chr start end ratio cn", "{place} 0.5 {copies}", False, True),
    "a patient's specimen": ("Patient Specimen chr start end log2", "P T {place} {log2}", True, False),
    "numbered segments": ("ID chr start end log2", "seg{n} {place} {log2}", True, False),
    "a title and no header": ("Segments", SEG[1], True, False),
    "a filter that is no verdict": ("chr start end log2 filter", "{place} {log2} FALSE", True, False),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tools_segments_are_the_same_profile(write, tool):
    header, row, *scales = TOOLS[tool]
    assert has_profile(read_cohort(write("T.txt", profile(header, row))), *scales)


def test_wisecondorxs_aberrations_leave_the_rest_normal(write):
    text = "chr | start | end | ratio | zscore | type\n8 | 45000001 | 146000000 | 0.4 | 9 | gain\n"
    segments = read_cohort(write("T.txt", text + "9 | 1 | 39000000 | -0.5 | -8 | loss\n"), build="GRCh37").segments
    assert segments.query("chromosome == 9").log2.tolist() == [-0.5, 0]


def test_log2_ratios_that_are_all_positive_stay_beside_their_copies(write):
    gains = read_file(write("T.txt", profile("chr start end log2 cn", "{n} 1000000 9000000 1.5 6")))
    assert set(gains.table.log2) == {1.5}


def test_a_short_stretch_from_pscbs_is_read_below_a_warning(write):
    text = 'WARNING: from R\n"sampleName" | "chromosome" | "start" | "end" | "nbrOfLoci" | "mean"\n'
    assert read_file(write("x.txt", text + '"T" | "chr1" | 500 | 9000 | 80 | 0.25\n')).table.log2.tolist() == [0.25]


def test_relative_copy_numbers_of_bins_are_ratios(write):
    bins = [f"8 | {n}000001 | {n + 1}000000 | {1.5 if n < 10 else 1}\n" for n in range(1, 100)]
    reading = read_file(write("T.txt", "".join(["chromosome | start | end | copy_number\n", *bins])))
    assert (reading.scale, reading.table.log2.tolist()) == ("log2", pytest.approx([np.log2(1.5), 0]))


def test_failed_inherited_and_valueless_segments_are_counted(write):
    text = profile("chr start end total_cn FILTER somatic_germline", "{place} {copies} PASS somatic")
    text += "20 | 1 | 9000 | 30 | lowQ | somatic\n21 | 1 | 9000 | 0 | PASS | germline\n22 | 1 | 9000 | -1 | PASS | \n"
    reading = read_file(write("T.txt", text))
    assert reading.table.copies.tolist() == COPIES
    assert reading.dropped == {"failed the caller's filters": 1, "marked germline": 1, "no value": 1}


def copy_vcf(key, above=""):
    return (
        f'##fileformat=VCFv4.2\n##reference=GRCh37\n{above}##FORMAT=<ID={key},Number=1,Type=Float,Description="">\n'
        "#CHROM | POS | ID | REF | ALT | QUAL | FILTER | INFO | FORMAT | T\n"
    )


def test_dragens_ratios_are_segments_and_gatks_inherited_copies_are_not(write):
    records = profile("", "{n} 10000 . N <CNV> . PASS END={end} SM:CN {ratio}:{copies}")
    assert has_profile(read_cohort(write("a.vcf", copy_vcf("SM") + records.replace(":CN", ":BC"))), True, False)
    with pytest.raises(UnknownKindError, match="inherited"):
        read_file(write("b.vcf", copy_vcf("CN", "##source=PostprocessGermlineCNVCalls\n") + records))


def test_a_gene_that_the_caller_left_uncalled_is_unchanged(write):
    records = (
        "chr17 | 37844393 | . | N | <DUP> | . | PASS | END=37884915;ANT=ERBB2 | FC | 4.2\n"
        "chr7 | 55086725 | . | N | . | . | PASS | END=55275031;ANT=EGFR | FC | 1.2\n"
    )
    reading = read_file(write("T_CopyNumberVariants.vcf", copy_vcf("FC") + records))
    assert (rows(reading.table, "gene", "call"), reading.dropped) == ([["ERBB2", 2]], {"no change": 1})


def table(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    "text",
    [
        profile("chr start end n.probes mean", "{n} 5000 5900 8 -0.{copies}"),
        profile("chr start end n.probes mean", "{place} 8 0.{copies}"),
        profile("chr start end mean", "{place} 3{copies}"),
        profile(SEG[0], "T {place} 9 0.4{copies}"),
        table("Gene | Ct | ddCt | Fold Change / ERBB2 | 22 | -2 | 4.0 / CDKN2A | 30 | 2 | 0.25"),
        "Type | SBS1 | SBS7a\n" + "".join(f"{channel} | 0.01 | 0.01\n" for channel in CHANNELS),
    ],
    ids=["methylated regions", "methylation", "depth", "allele fractions", "qPCR", "signatures"],
)
def test_lookalikes_are_of_no_known_kind(write, text):
    with pytest.raises(UnknownKindError):
        read_file(write("T.txt", text))


@pytest.mark.parametrize(
    ("text", "further"),
    [
        ("Gene | Copy number / ERBB2 | >20 / CDKN2A | 0 copies", {}),
        ("Gene | Fold change / ERBB2 | 5.2x / CDKN2A | 0.3-fold", {}),
        (
            "Gene | CNV / ERBB2 | Amplification (12 copies) / CDKN2A | Loss (0 copies) / RB1 | Loss (1 copy)",
            {"RB1": -1},
        ),
        ("Gene | CNV / ERBB2 | 12 / CDKN2A | 0 / PTEN | 0", {"PTEN": -2}),
        ("Genes | Call / ERBB2, CDK12 | amp / CDKN2A/B | loss", {"CDK12": 2, "CDKN2B": -2}),
        (
            "Gene | Type | CN / ERBB2 | GAIN | 25 / MYC | GAIN | 3 / RB1 | LOSS | 1 / CDKN2A | LOSS | 0",
            {"MYC": 1, "RB1": -1},
        ),
        ("Gene | Call | log2 / ERBB2 | AMP | 2.5 / RB1 | DEL | -0.3 / CDKN2A | DEL | -0.9", {"RB1": -1}),
        ("Gene | CN | Filter / ERBB2 | 12 | PASS / CDKN2A | 0 | RESCUE / MYC | 9 | FAIL", {}),
        ("Gene | Call | Origin / ERBB2 | amp | somatic / CDKN2A | del | / BRCA1 | del | Germline", {}),
        ("Gene | Method | Result / ERBB2 | FISH | Amplified / CDKN2A | NGS | Loss / MLH1 | IHC | Loss", {}),
        ("My own list / ERBB2 | amplification / CDKN2A | loss", {}),
        ("model_name | symbol | total_copy_number / T | ERBB2 | 12 / T | CDKN2A | 0", {}),
        ("STUDY_ID | SAMPLE_ID | ERBB2 | CDKN2A | MYC / study | T | 2 | -2 | NP", {}),
        ("SAMPLE_ID,ERBB2,CDKN2A,MYC, / T, 2, -2, NP,", {}),
        ("Sample | T / ERBB2 | 2 / CDKN2A | -2", {}),
        (",ERBB2 (2064),CDKN2A (1029) / T,2,-2", {}),
        ("Gene | T / ERBB2 | 12 / CDKN2A | 0 / TP53 | 2", {}),
        (
            "gene_id | gene_name | chromosome | start | end | copy_number | min_copy_number | max_copy_number"
            " / ENSG00000141736.14 | ERBB2 | chr17 | 39687914 | 39730426 | 12 | 2 | 12"
            " / ENSG00000147889.18 | CDKN2A | chr9 | 21967752 | 21995301 | 0 | 0 | 0",
            {},
        ),
    ],
)
def test_each_list_and_matrix_gives_the_same_gene_calls(write, text, further):
    reading = read_file(write("T.cnv.txt", table(text.replace("| /", "|  /"))))
    assert dict(rows(reading.table, "gene", "call")) == {"ERBB2": 2, "CDKN2A": -2} | further
    assert reading.samples == ["T"]


def test_tumours_under_an_unknown_header_are_not_merged(write):
    text = "Befund | Gene | CN / a | ERBB2 | 12 / a | PTEN | 2 / b | ERBB2 | 2 / b | PTEN | 0"
    with pytest.raises(UserError, match="its column 'Befund'"):
        read_file(write("x.txt", table(text)))
    assert len(read_file(write("x.txt", table("Tier | Gene | CN / I | ERBB2 | 12 / I | PTEN | 0"))).table) == 2


def test_a_workbook_may_hold_any_table(write, tmp_path):
    texts = profile(*SEG), f"{MAF}T{BRAF}", table("Sample | Gene | Call / T | MYC | amp"), table("sample | sex / T | F")
    for n, text in enumerate(texts):
        pd.read_csv(write("x.txt", text), sep="\t").to_excel(tmp_path / f"{n}.xlsx", index=False)
    cohort = read_cohort(*sorted(tmp_path.glob("*.xlsx")))
    assert has_profile(cohort, True, False)
    assert (*cohort.mutations.position, *cohort.gene_calls.gene, *cohort.samples.sex) == (140453136, "MYC", "female")


SPECTRA = pd.DataFrame({"a": np.arange(96), "b": np.arange(96) % 5}, CHANNELS)
CLASSES = [channel[2:5] for channel in CHANNELS]


@pytest.mark.parametrize(
    "text",
    [
        SPECTRA.assign(Class=CLASSES).to_csv(index_label="MutationType"),
        SPECTRA.to_csv(index_label="channel"),
        SPECTRA.to_csv(sep="\t", index_label=False),
        SPECTRA.assign(Total=SPECTRA.sum(axis=1)).T.to_csv().lower(),
        SPECTRA.T.to_csv(sep="\t", index_label=False),
        SPECTRA.T.assign(site="lung").iloc[:, ::-1].to_csv(index_label="Sample") + "," * 97 + "\n",
    ],
    ids=["a column of words", "another header", "R", "turned", "turned by R", "turned, with words"],
)
def test_spectra_of_any_shape_are_the_same(write, text):
    found = read_cohort(write("x.txt", text)).spectra
    assert (found.index.tolist(), found.to_numpy().tolist()) == (["a", "b"], SPECTRA.T.to_numpy().tolist())


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ("sample | purity / a | 60-70% / b | n.d.", "purity", [0.65, np.nan]),
        ("sample | Tumor content (%) / a | ~40 / b | #DIV/0!", "purity", [0.4, np.nan]),
        ("sample | ploidy / a | Diploid / b | aneuploid", "ploidy", [2, np.nan]),
        ("sample | age_at_index / a | 60 to 64 / b | '--", "age", [62, np.nan]),
        ("sample | lane | fastq_1 | age / a | 1 | x | 5 / a | 2 | y | 5 / b | 1 | z | 7", "age", [5, 7]),
    ],
)
def test_sample_tables_as_clinics_and_pipelines_write_them(write, text, column, values):
    assert read_file(write("s.txt", table(text))).table[column].tolist() == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        ("T.call.cns", ["T.segmetrics.cns", "T.cns", "T.seg"]),
        ("T_hisens.cncf.txt", ["T_purity.cncf.txt", "T_hisens.seg", "T_purity.seg"]),
        ("T_copynumber_extended.txt", ["T_copynumber.txt"]),
        ("T_subclones.txt", ["T_subclones_1.txt"]),
        ("T.segs.txt", ["T.seg"]),
        ("T.titan.ichor.seg.txt", ["T.titan.ichor.seg.noSNPs.txt", "T.titan.ichor.cna.txt", "T.segs.txt", "T.seg"]),
        ("T_ratio.txt", ["T_normal_ratio.txt"]),
        ("T.purple.cnv.somatic.tsv", ["linx/T.linx.vis_copy_number.tsv"]),
        ("T.modelFinal.seg", ["T.modelBegin.seg", "T.cr.seg", "T.cr.igv.seg", "T.af.igv.seg"]),
        ("T.seg", ["T.seg.gz"]),
    ],
)
def test_a_tools_folder_gives_one_profile(write, tmp_path, wanted, others):
    write(wanted, profile(*SEG))
    for name in others:
        path = write(name, profile(SEG[0], "T {place} 500 0"))
        if name.endswith(".gz"):
            path.write_bytes(gzip.compress(path.read_bytes()))
    assert has_profile(read_cohort(tmp_path), True, False)


def test_breakpoints_without_a_build_take_that_of_the_other_files(write):
    bedpe = write("T.bedpe", "2 | 29446393 | 29446394 | 2 | 42522653 | 42522654\n")
    cohort = read_cohort(bedpe, write("T.vcf", f"{VCF}7 | 140453136 | . | A | T | . | PASS | .\n"))
    assert rows(cohort.rearrangements, "sample", "gene", "partner") == [["T", "ALK", "EML4"]]
    with pytest.raises(UserError, match="--build"):
        read_cohort(bedpe)
