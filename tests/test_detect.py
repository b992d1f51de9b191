import numpy as np
import pytest

from tfcancer import UserError
from tfcancer.errors import UnknownKindError
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.detect import read_file


@pytest.mark.parametrize(
    "text",
    [
        "Gene | Description\nTP53 | tumour protein\n",
        "gene | baseMean | log2FoldChange | padj\nTP53 | 90 | 1.2 | 0.01\n",
        "Gene | Fold Change | FDR\nTP53 | 2.5 | 0.01\n",
        "sample | gene | TPM\np | TP53 | 1.2\np | MYC | 2.0\n",
        "Gene | Cytoband | CNA | Profiled Samples | Freq\nMYC | 8q24 | AMP | 90 | 10%\n",
        "chrom | start | end | mean_coverage\n1 | 100 | 200 | 3.1\n",
        "chrom | start | end | methylated | ratio\n1 | 100 | 200 | 3 | 0.8\n",
        "MutationType | p\n1:Del:C:0 | 4\n",
        "a few words of prose\n",
    ],
)
def test_a_file_of_no_known_kind_is_called_that(write, text):
    with pytest.raises(UnknownKindError, match="no kind of file that tfcancer knows"):
        read_file(write("x.txt", text))


def test_a_missing_column_and_a_wrong_option_are_named(write):
    with pytest.raises(UserError, match="segments, but has no column End"):
        read_file(write("x.txt", "sample | chrom | start | seg.mean\np | 1 | 100 | 0.2\n"))
    with pytest.raises(UserError, match="given as gene calls, but looks like a table of segments"):
        read_file(write("y.txt", "chrom | start | end | log2\n1 | 100 | 200 | 0.2\n"), "gene_calls")


def test_segments_that_name_their_genes_stay_segments(write):
    rows = "chr7 | 100 | 55000000 | EGFR | 0.5 | gain\nchr9 | 100 | 9000 | JAK2,CD274 | -1 | loss\n"
    assert read_file(write("p.txt", f"chromosome | start | end | gene | log2 | alteration\n{rows}")).kind == "segments"


def spectra(samples, cell=lambda row, sample: row + sample):
    rows = [" | ".join([name, *(str(cell(row, n)) for n in range(samples))]) for row, name in enumerate(CHANNELS)]
    return "\n".join([" | ".join(["MutationType", *(f"s{n}" for n in range(samples))]), *rows[::-1]]) + "\n"


def test_spectra_are_read_in_any_order_and_with_the_context_apart(write):
    expected = np.arange(96) + np.arange(3)[:, None]
    np.testing.assert_equal(read_file(write("a.tsv", spectra(3))).table[list(CHANNELS)].to_numpy(), expected)
    rows = "".join(f"{name[2:5]},{name[0]}{name[2]}{name[6]},{row}\n" for row, name in enumerate(CHANNELS))
    pcawg = read_file(write("b.csv", f"Mutation type,Trinucleotide,p\n{rows}"))
    np.testing.assert_equal(pcawg.table[list(CHANNELS)].to_numpy(), expected[:1])


@pytest.mark.parametrize("value", ["inf", "NaN", "-1", "1e39", ""])
def test_a_count_that_is_none_is_refused_by_sample_and_channel(write, value):
    with pytest.raises(UserError, match=rf"'{value}' as the count of A\[C>A\]A in s1"):
        read_file(write("a.tsv", spectra(3, lambda row, sample: value if (row, sample) == (0, 1) else 1)))


def test_bins_stay_bins_when_their_gene_comes_first(write):
    rows = "".join(f"EGFR | chr7 | {start} | {start + 200} | 0.5\n" for start in range(1000, 9000, 1000))
    assert read_file(write("p.txt", f"gene | chromosome | start | end | log2\n{rows}")).kind == "segments"


def test_a_typed_list_needs_no_header(write):
    reading = read_file(write("p.txt", "KRAS | G12D\nTP53 | p.Arg175His\nERBB2 | amplification\n"))
    assert reading.table.gene.tolist() == ["KRAS", "TP53"]
    assert reading.companions[0].table.to_numpy().tolist() == [["p", "ERBB2", 2]]
