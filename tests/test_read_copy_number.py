import numpy as np
import pandas as pd
import pytest

from tfcancer import UserError, read_cohort
from tfcancer.genome.chromosomes import LENGTHS, locus
from tfcancer.models.copies import gene_copies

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
    with pytest.raises(UserError, match="plain ratios"):
        read_cohort(write("b.seg", whole_chromosomes(header, [1, 1.4, 1, 0.6] * 5)))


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
