import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfcancer import UserError, read_cohort
from tfcancer.errors import UnknownKindError
from tfcancer.genome.chromosomes import LENGTHS, locus
from tfcancer.models.copy_number import gene_copies
from tfcancer.readers.detect import read_file

NAN = np.nan
# Each tool's header and one row, with the log2 ratio and the copies that the row gives.
TOOLS = {
    "DNAcopy": ("ID chrom loc.start loc.end num.mark seg.mean", "p 9 101 141000000 30 -0.5", -0.5, NAN),
    "CNVkit": ("chromosome start end gene log2 cn", "chr9 100 141000000 - -0.5 1", -0.5, 1),
    "GATK": ("CONTIG START END NUM_POINTS_COPY_RATIO MEAN_LOG2_COPY_RATIO", "9 101 141000000 30 -0.5", -0.5, NAN),
    "ASCAT": ("sample chr startpos endpos nMajor nMinor", "p 9 101 141000000 2 1", NAN, 3),
    "Battenberg": ("chr startpos endpos BAF LogR ntot", "9 101 141000000 0.5 0.25 2.5", 0.25, 2.5),
    "FACETS": ("chrom seg cnlr.median start end tcn.em", "9 1 0.5 101 141000000 3", 0.5, 3),
    "Sequenza": ("chromosome start.pos end.pos depth.ratio CNt", "chr9 101 141000000 2 4", 1, 4),
    "PURPLE": ("chromosome start end copyNumber baf", "9 101 141000000 -0.1 1", NAN, 0),
    "ABSOLUTE": ("sample Chromosome Start.bp End.bp copy_ratio modal_cn", "p 9 101 141000000 0.4 2", NAN, 2),
    "ascatNgs": (
        "seg_no Chromosome chromStart chromEnd total.copy.number.inNormal total.copy.number.inTumour",
        "1 9 101 141000000 2 5",
        NAN,
        5,
    ),
    "ClinCNV": ("#chr start end sample CN_change tumor_CN_change", "chr9 101 141000000 p 2.6 2", NAN, 2),
    "PureCN": ("ID chrom loc.start loc.end num.mark seg.mean C", "p 9 101 141000000.5 30 0.5 3", 0.5, 3),
    "ichorCNA": (
        "ID chrom start end num.mark seg.median.logR copy.number call Corrected_Copy_Number",
        "p 9 101 141000000 141 0.5 3 GAIN 4",
        0.5,
        4,
    ),
    "ichorCNA's .seg": ("sample chr start end event copy.number bins median", "p 9 101 141000000 GAIN 3 9 0.5", 0.5, 3),
    "in words": ("sample chrom segment_start segment_end num_mark log2ratio", "p 9 101 141000000 30 0.5", 0.5, NAN),
    "ascatNgs, no header": ("", "1,9,101,141000000,2,1,5,1", NAN, 5),
    "GISTIC, no header": ("", "p 9 101 141000000 30 -0.5", -0.5, NAN),
}


def whole_chromosomes(header, values):
    return header + "\n" + "".join(f"{n} | 1 | {LENGTHS['GRCh37'][n]} | {value}\n" for n, value in enumerate(values, 1))


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tools_columns_are_understood(write, tool):
    header, row, log2, copies = TOOLS[tool]
    segments = read_cohort(write("p.txt", f"{header}\n{row}\n".replace(" ", "\t"))).segments
    assert segments["sample"].tolist() == ["p"]
    np.testing.assert_equal(segments.iloc[0, 1:].tolist(), [9, 101, 141_000_000, log2, copies])


def test_decimal_commas_and_r_row_names(write):
    european = write("a.csv", "chrom;start;end;seg.mean\n9;1;141000000;-0,25\n")
    from_r = write("b.seg", '"chrom" | "start" | "end" | "seg.mean"\n"1" | 9 | 1 | 1.41e+08 | -0.25\n')
    assert read_cohort(european, from_r).segments[["end", "log2"]].to_numpy().tolist() == [[141e6, -0.25]] * 2


def test_values_that_contradict_their_column_decide_the_scale(write):
    header = "chrom | start | end | Segment_Mean"
    copies = read_cohort(write("a.seg", whole_chromosomes(header, [2, 3, 2, 1] * 5))).segments
    assert copies.log2.isna().all()
    assert copies.copies.tolist() == [2, 3, 2, 1] * 5
    ratios = read_cohort(write("b.seg", whole_chromosomes(header, [1, 2**0.5, 1, 0.5] * 5))).segments
    assert ratios.log2.tolist() == pytest.approx([0, 0.5, 0, -1] * 5)
    # These may as well be a doubled genome's log2 ratios.
    with pytest.raises(UserError, match="plain ratios"):
        read_cohort(write("c.seg", whole_chromosomes(header, [1, 1.3, 1, 0] * 5)))


def test_two_profiles_under_one_name_are_refused(write):
    with pytest.raises(UserError, match="more than one profile"):
        read_cohort(write("p.seg", "chrom | start | end | log2\n9 | 1 | 141000000 | 0.5\n9 | 5 | 140000000 | -0.5\n"))


@pytest.mark.parametrize("step", [1, -1])
def test_slight_overlaps_and_repeats_give_one_profile_in_any_order(step):
    rows = [(1, 1000, 0.1), (1, 1000, 0.1), (1, 1000, 0.4), (1, 50, -1.0), (901, 90_000, 0.5), (2000, 2100, 1.0)]
    table = pd.DataFrame(rows[::step], columns=["start", "end", "log2"]).assign(sample="p", chromosome=9)
    segments = read_cohort(segments=table, build="GRCh37").segments[["start", "end", "log2"]]
    np.testing.assert_allclose(segments, [(1, 50, -1.0), (51, 1000, 0.1), (1001, 90_000, 0.5)], rtol=1e-6)


def test_log2_becomes_copies_with_purity_and_a_mans_x_is_doubled(write):
    ratios = write("r.seg", whole_chromosomes("chrom | start | end | log2", [1, 9] + [0] * 20 + [1.2]))
    absolute = write("a.seg", whole_chromosomes("chrom | start | end | total_cn", [3] * 22 + [1]))
    table = write("s.tsv", "sample | sex | purity | ploidy\nr | F | 0.5 | 3\na | M |  | \n")
    copies = gene_copies(read_cohort(ratios, absolute, table), locus([1, 2, 3, 23], 5_000_000))
    assert copies.tolist() == [[8, 10, 3, 3], [3, 3, 3, 2]]


def test_genes_far_from_any_segment_are_normal(write):
    cohort = read_cohort(write("p.seg", "chrom | start | end | cn\n9 | 130000000 | 141000000 | 7\n"))
    assert gene_copies(cohort, locus([8, 9, 9], [1, 1_000_000, 128_000_000])).tolist() == [[2, 2, 7]]


def test_cosmic_joins_its_sites_and_fills_its_gaps(write):
    header = "GENE_SYMBOL | SAMPLE_NAME | COSMIC_PHENOTYPE_ID | TOTAL_CN | MUT_TYPE | CHROMOSOME | GENOME_START | GENOME_STOP\n"
    export = write("cna.tsv", header + "".join(f"{g} | p | COSO1 | 5 | gain | 9 | 1000 | 141000000\n" for g in "AB"))
    cohort = read_cohort(export, write("class.tsv", "COSMIC_PHENOTYPE_ID | PRIMARY_SITE\nCOSO1 | breast\n"))
    assert cohort.samples.primary_site.tolist() == ["breast"]
    assert cohort.segments.query("chromosome == 9").copies.tolist() == [2, 5, 2]
    assert (cohort.segments.end - cohort.segments.start + 1).astype(int).sum() == LENGTHS["GRCh37"][:23].sum()


def test_gatk_names_its_sample_in_the_header_and_joins_other_files(write):
    table = "CONTIG | START | END | MEAN_LOG2_COPY_RATIO\n9 | 1 | 141000000 | 0.5\n"
    cohort = read_cohort(write("a.seg", f"@RG | ID:GATKCopyNumber | SM:p1\n{table}"), write("p2.seg", table))
    assert cohort.segments["sample"].tolist() == ["p1", "p2"]


def test_cosmic_parts_namesakes_and_keeps_a_gain_without_its_total(write):
    header = "COSMIC_SAMPLE_ID | SAMPLE_NAME | TOTAL_CN | MUT_TYPE | CHROMOSOME | GENOME_START | GENOME_STOP\n"
    rows = ["COSS1 | 1 |  | gain", "COSS2 | 1 | 0 | loss", "COSS3 | p | 7 | gain"]
    table = read_file(write("cna.tsv", header + "".join(f"{row} | 9 | 1000 | 9000\n" for row in rows))).table
    assert dict(zip(table["sample"], table.copies, strict=True)) == {"COSS1": 3, "COSS2": 0, "p": 7}


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("##ploidy: 2\n#chr | start | end | tumor_CN_change\nchr9 | 1000 | 141000000 | 3\n", "copies", [2, 3, 2]),
        ("9 | 1000 | 141000000 | 3 | gain\n", "copies", [2, 3, 2]),
        (
            "9 | 10 | 900 | 1 | loss | A | 1 | germline | 100\n9 | 1000 | 141000000 | 3 | gain | AAB | 1 | somatic | 0\n",
            "copies",
            [2, 3, 2],
        ),
        ("CHROMOSOME | START | STOP | DATAPOINTS | LOG2_RATIO_MEAN\n9 | 1000 | 141000000 | 9 | 1\n", "log2", [0, 1, 0]),
    ],
)
def test_what_a_list_of_gains_and_losses_leaves_out_is_normal(write, text, column, expected):
    segments = read_cohort(write("p.txt", text)).segments
    assert segments.query("chromosome == 9")[column].tolist() == expected
    assert segments.chromosome.nunique() == 22


def test_the_gains_and_losses_of_a_triploid_tumour_are_not_enough(write):
    with pytest.raises(UserError, match=r"_ratio\.txt"):
        read_file(write("p_CNVs", "9 | 1000 | 141000000 | 2 | loss\n"))


def test_freecs_bins_end_at_the_next_start_and_minus_one_is_missing(write):
    rows = ["1 | -1 | -1 | -1", "501 | 1.7 | 2 | 4", "1001 | 2.2 | 2 | 4", "1501 | 0.4 | 0.5 | 1", "9001 | 1 | 1 | 2"]
    header = "Chromosome | Start | Ratio | MedianRatio | CopyNumber\n"
    reading = read_file(write("p_ratio.txt", header + "".join(f"1 | {row}\n" for row in rows)))
    expected = [[501, 1000, 1, 4], [1001, 1500, 1, 4], [1501, 2000, -1, 1], [9001, 9500, 0, 2]]
    assert reading.table[["start", "end", "log2", "copies"]].to_numpy().tolist() == expected
    assert reading.dropped == {"no value": 1}


def test_ichors_bins_are_named_by_their_columns(write):
    header = "chr | start | end | a.1.copy.number | a.1.logR | a.1.Corrected_Copy_Number | b.copy.number | b.logR\n"
    table = read_file(write("x.cna.seg", header + "1 | 1 | 1000000 | 3 | 0.5 | 4 | 1 | -0.5\n")).table
    assert table[["sample", "log2", "copies"]].to_numpy().tolist() == [["a.1", 0.5, 4], ["b", -0.5, 1]]


def noisy_bins(width):
    """A gain of 30 Mb, a deep deletion of 3 Mb and a stray bin, under noise."""
    starts = np.arange(0, 100_000_000, width)
    truth = 0.5 * ((starts >= 20e6) & (starts < 50e6)) - 2 * ((starts >= 70e6) & (starts < 73e6))
    log2 = truth + np.random.default_rng(0).normal(0, 0.25, len(starts))
    log2[40] = -20
    return pd.DataFrame({"chromosome": "chr3", "start": starts, "end": starts + width, "log2": log2})


@pytest.mark.parametrize(
    ("width", "columns"),
    [
        (100_000, {"chromosome": "chromosome", "start": "start", "end": "end", "gene": "gene", "log2": "log2"}),
        (2_000, {"chromosome": "CONTIG", "start": "START", "end": "END", "log2": "LOG2_COPY_RATIO"}),
        (100_000, {"feature": "feature", "chromosome": "chromosome", "start": "start", "end": "end", "log2": "p"}),
    ],
)
def test_bins_are_smoothed_into_their_segments(tmp_path, width, columns):
    bins = noisy_bins(width).assign(gene="Antitarget", feature="3:1-2")
    bins[list(columns)].rename(columns=columns).to_csv(tmp_path / "p.tsv", sep="\t", index=False)
    reading = read_file(tmp_path / "p.tsv")
    assert reading.samples == ["p"]
    assert reading.table.log2.tolist() == pytest.approx([0, 0.5, 0, -2, 0], abs=0.1)
    assert (reading.table.end / 1e6).tolist() == pytest.approx([20, 50, 70, 73, 100], abs=0.6)
    assert len(reading.table) + reading.dropped.total() == len(bins)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("gene | depth | log2", "- | 0.25 | -2"),
        ("gene | log2 | depth | gc | spread", "- | 0.1 | 90 | 0.4 | 0.2"),
        ("log2", "7.5"),
    ],
)
def test_read_depth_is_no_copy_number(write, header, cells):
    rows = "".join(f"chr1 | {start} | {start + 200} | {cells}\n" for start in range(1000, 31_000, 1000))
    with pytest.raises(UnknownKindError, match="read depth"):
        read_file(write("p.cnn", f"chromosome | start | end | {header}\n{rows}"))


def test_ends_that_a_spreadsheet_rounded_are_refused(write):
    rows = "1 | 61735 | 2.09E+08 | 0.1\n2 | 12784 | 2.43E+08 | 0.2\n3 | 60333 | 98451231 | 0\n"
    with pytest.raises(UserError, match=r"2\.09E\+08"):
        read_file(write("p.seg", f"chrom | start | end | log2\n{rows}"))
    with pytest.raises(UserError, match="where a position belongs"):
        read_file(write("q.seg", "chrom | start | end | log2\n1 | 0.5 | 12.5 | 0.1\n"))


def vcf(declared, samples, *records):
    header = "".join(f"##{line}\n" for line in ("fileformat=VCFv4.2", "reference=hg19", *declared))
    return f"{header}#CHROM POS ID REF ALT QUAL FILTER INFO{samples}\n{chr(10).join(records)}\n".replace(" ", "\t")


@pytest.mark.parametrize(
    ("text", "expected", "chromosomes"),
    [
        (
            vcf(
                ["FORMAT=<ID=TCN,Number=1>", "SAMPLE=<ID=TUMOUR,SampleName=p>"],
                " FORMAT NORMAL TUMOUR",
                "9 101 . A <CNV> . . SVTYPE=CNV;END=9000 GT:TCN:MCN ./.:2:1 ./.:5:1",
            ),
            [[9000, NAN, 5]],
            1,
        ),
        (
            vcf(
                ["INFO=<ID=TCN_EM,Number=1>"],
                "",
                "9 101 1 N <CNV> . neutral END=9000;CNLR_MEDIAN=0;TCN_EM=2",
                "9 9001 2 N <CNV> . PASS END=9900;CNLR_MEDIAN=0.5;TCN_EM=3",
            ),
            [[9000, 0, 2], [9900, 0.5, 3]],
            1,
        ),
        (
            vcf(
                ["FORMAT=<ID=CN,Number=1>"],
                " FORMAT p",
                "9 101 a N . . PASS END=9000 GT:SM:CN ./.:1:2",
                "9 9001 b N <DEL> . cnvLength END=9900 GT:SM:CN 1/1:0:0",
            ),
            [[9000, NAN, 2]],
            1,
        ),
        (
            vcf(
                ["INFO=<ID=FOLD_CHANGE_LOG,Number=1>"],
                " FORMAT p",
                "9 1 . N <DEL> . . END=9000;FOLD_CHANGE_LOG=-1 GT 0/1",
            ),
            [[9000, -1, NAN], [LENGTHS["GRCh37"][9], 0, NAN]],
            22,
        ),
    ],
    ids=["ascatNgs", "cnv_facets", "DRAGEN", "CNVkit"],
)
def test_copy_number_in_a_vcf(write, text, expected, chromosomes):
    cohort = read_cohort(write("p.vcf", text))
    assert cohort.samples[["sample", "sequenced"]].to_numpy().tolist() == [["p", False]]
    np.testing.assert_equal(cohort.segments.query("chromosome == 9")[["end", "log2", "copies"]].to_numpy(), expected)
    assert cohort.segments.chromosome.nunique() == chromosomes


def test_a_vcf_of_genes_gives_gene_calls(write):
    records = ["17 37844000 . N <DUP> . PASS END=37884000;SEGID=ERBB2 GT:SM ./1:4.1"]
    records += ["7 55086000 . N . . PASS END=55279000;SEGID=EGFR GT:SM ./.:1.02"]
    cohort = read_cohort(write("x.vcf", vcf(["FORMAT=<ID=SM,Number=1>"], " FORMAT p", *records)))
    assert cohort.gene_calls.to_numpy().tolist() == [["p", "ERBB2", 2]]
    assert cohort.segments.empty


@given(
    st.lists(
        st.tuples(
            st.sampled_from("ab"),
            st.sampled_from(["1", "chrX", "MT"]),
            st.integers(0, 40),
            st.sampled_from(["0.5", "-0.25", "0", "NA"]),
        ),
        max_size=60,
    ),
    st.sampled_from([100_000, 3_000_000]),
)
def test_every_segment_is_kept_or_counted(write, rows, width):
    rows = [("a", "2", 0, "-0.1"), *{row[:3]: row for row in rows}.values()]
    text = "".join(f"{name} | {at} | {n * width + 1} | {(n + 1) * width} | {value}\n" for name, at, n, value in rows)
    reading = read_file(write("p.seg", f"sample | chrom | start | end | log2\n{text}"))
    assert len(reading.table) + reading.dropped.total() == len(rows)
