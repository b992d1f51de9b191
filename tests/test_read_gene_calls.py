import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfcancer import UserError, read_cohort
from tfcancer.errors import UnknownKindError
from tfcancer.genome.genes import genes
from tfcancer.readers.copy_number.calls import call_named
from tfcancer.readers.detect import read_file

GENES = ("ERBB2", "MYC", "KRAS", "PTEN", "CDKN2A")
EXPECTED = {"ERBB2": 2, "MYC": 1, "PTEN": -1, "CDKN2A": -2}
CALLS = (2, 1, 0, -1, -2)
WORDS = ("Amplification", "Gain", "Diploid", "Loss", "Deletion")


def table(header, row, values, names=GENES):
    return header + "\n" + "".join(row.format(*pair) + "\n" for pair in zip(names, values, strict=True))


def calls_of(reading):
    assert reading.kind == "gene_calls"
    return dict(zip(reading.table.gene, reading.table.call, strict=True))


@pytest.mark.parametrize(
    ("name", "header", "row", "values"),
    [
        ("x.txt", "Hugo_Symbol | Entrez_Gene_Id | Sample_Id | Value", "{} |  | p | {}", (2, 1, 0, -1, -1.5)),
        ("x.txt", "Tumor_Sample_Barcode | Hugo_Symbol | Copy_Number_Alteration", "p | {} | {}", WORDS),
        ("x.txt", "Tumor_Sample_Barcode | Hugo_Symbol | Copy_Number_Alteration", "p | {} | {}", (2, 1, 0, "Loss", -2)),
        ("x.txt", "SAMPLE_ID | CANCER_TYPE | HUGO_SYMBOL | ALTERATION", "p | BRCA | {} | {}", WORDS),
        ("p.csv", "gene,call", "{},{}", ("amp", "gain", "neutral", "hetloss", "homdel")),
        ("p.txt", "", "{} | {}", WORDS),
        ("p.txt", "", "{},{}", CALLS),
        ("p.txt", "Gene | Copy Number", "{} | {}", (9, 3, 2, 1, 0)),
        ("p.txt", "Gene | Copy Number", "{} | {}", CALLS),
        ("p.txt", "Gene;Fold Change", "{};{}", ("6,1", "1,5", "1", "0,7", "0,3")),
        ("p.txt", "Gene | Fold Change", "{} | {}", (2, 1.5, 1, -1.4, -2)),
        ("p.txt", "gene | chromosome | start | end | log2 | depth", "{} | 1 | 5 | 90 | {} | 80", (2, 0.4, 0, -0.5, -3)),
        ("p.txt", "chromosome | start | end | gene | minCopyNumber", "1 | 5 | 90 | {} | {}", (9, 3, 2, 1, 0.1)),
        ("p.txt", "chromosome | start | end | gene | copy_number", "1 | 5 | 90 | {} | {}", (9, 3, 2, 1, 0)),
        ("x.txt", "Hugo_Symbol | p", "{} | {}", (2, 1, 0, -1, -1.5)),
        ("x.txt", "Hugo_Symbol | p", "{} | {}", ("AMP", "GAIN", "", "HETLOSS", "HOMDEL")),
        ("x.csv", '"","p"', '"{}",{}', CALLS),
        ("x.txt", "Gene Symbol | Locus ID | Cytoband | p", "{} | 1 | 1p | {}", CALLS),
        ("x.txt", "Gene Symbol | Locus ID | Cytoband | p", "{}|chr1 | 1 | 1p | {}", (3.6, 0.9, 0.02, -0.8, -1.29)),
        ("data_linear_cna.txt", "Hugo_Symbol | p", "{} | {}", (3.6, 1.5, 0.02, -0.8, -1.29)),
        ("data_log2_cna.txt", "Hugo_Symbol | p", "{} | {}", (1.5, 0.4, 0.02, -0.5, -1.5)),
        ("copies.txt", "Gene | Chromosome | Start | End | p", "{} | 1 | 5 | 90 | {}", (9, 3, 2, 1, 0.2)),
    ],
)
def test_each_layout_and_scale_gives_the_same_calls(write, name, header, row, values):
    reading = read_file(write(name, table(header, row, values)))
    assert (calls_of(reading), reading.samples, reading.companions) == (EXPECTED, ["p"], [])
    assert reading.dropped.total() == 1


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Entrez_Gene_Id", (2064, 4609, 3845, 5728, 1029)),
        ("gene_id", [f"ENSG00000{number}.7" for number in (141736, 136997, 133703, 171862, 147889)]),
        ("Hugo_Symbol", ("HER2", "myc", "KRAS", "PTEN (5728)", "p16")),
    ],
)
def test_genes_go_by_any_of_their_names(write, header, names):
    assert calls_of(read_file(write("x.txt", table(f"{header} | p", "{} | {}", CALLS, names)))) == EXPECTED


def test_a_matrix_may_have_a_row_for_each_sample(write):
    reading = read_file(write("x.csv", f"sample,{','.join(GENES)}\np,2,1,0,-1,-2\nq,0,0,0,0,0\n"))
    assert (calls_of(reading), reading.samples) == (EXPECTED, ["p", "q"])


def test_samples_that_are_numbers_stay_samples(write):
    cohort = read_cohort(write("x.txt", "Hugo_Symbol | Sample_Id | Value\nMYC | 1 | 2\nMYC | 2 | 0\nPTEN | 2 | -2\n"))
    assert cohort.gene_calls.to_numpy().tolist() == [["1", "MYC", 2], ["2", "PTEN", -2]]


def test_a_list_of_amplified_genes_is_not_a_diploid_genome(write):
    assert list(calls_of(read_file(write("x.txt", table("Hugo_Symbol | p", "{} | {}", [2] * 5)))).values()) == [2] * 5
    copies = read_file(write("y.txt", table("Gene | Copy Number", "{} | {}", (24, 8, 12, 7, 6))))
    assert list(calls_of(copies).values()) == [2] * 5


@pytest.mark.parametrize(
    ("word", "call"),
    [("AMP", 2), ("copy number gain", 1), ("Loss", -2), ("shallow-deletion", -1), ("homdel", -2), ("G12D", None)],
)
def test_words_for_calls(word, call):
    assert call_named(word) == call


def test_a_loss_is_deep_in_a_report_and_shallow_where_there_are_hundreds(write):
    assert calls_of(read_file(write("p.txt", "gene | call\nCDKN2A | loss\n"))) == {"CDKN2A": -2}
    many = table("gene | call", "{} | {}", ["loss"] * 200, genes().symbol[genes().coding][:200])
    assert set(calls_of(read_file(write("q.txt", many))).values()) == {-1}


def test_a_meta_file_or_an_option_says_what_the_values_are(write):
    path = write("x.txt", table("Hugo_Symbol | p", "{} | {}", (3.6, 1.5, 0.02, -0.8, -1.29)))
    assert calls_of(read_file(path, scale="linear")) == EXPECTED
    assert calls_of(read_file(path, "gene_calls")) == calls_of(read_file(path, scale="log2")) == EXPECTED | {"MYC": 2}
    with pytest.raises(UnknownKindError, match="not copy number"):
        read_file(path)


def test_a_bad_cell_is_named(write):
    with pytest.raises(UserError, match="'high' as second,"):
        read_file(write("cna.txt", "Hugo_Symbol | first | second\nTP53 | 0.1 | 0.2\nEGFR | 0.3 | high\n"))
    with pytest.raises(UserError, match="'maybe' as call, which is no gene call"):
        read_file(write("p.txt", table("gene | call", "{} | {}", (*WORDS[:4], "maybe"))))


@pytest.fixture(scope="module")
def coding():
    return genes()[genes().coding].drop_duplicates("symbol")


def saved(path, names, **columns):
    pd.DataFrame({"Hugo_Symbol": names, **columns}).to_csv(path, sep="\t", index=False, float_format="%.3f")
    return path


@pytest.mark.parametrize(
    ("column", "normal", "gained", "amplified", "scale", "expected"),
    [
        ("p", 0, 1, 2, "log2", [0, 0.35, 1.2]),
        ("p", 0.01, 0.4, 2.5, "log2", [0.01, 0.4, 2.5]),
        ("p", 4, 6, 20, "copies", [4, 6, 20]),
        ("copy_number", 4, 6, 20, "copies", [4, 6, 20]),
    ],
)
def test_genes_that_cover_the_genome_also_give_a_profile(
    tmp_path, coding, column, normal, gained, amplified, scale, expected
):
    values = np.select([coding.symbol == "EGFR", coding.chromosome == 7], [amplified, gained], normal)
    cohort = read_cohort(segments=saved(tmp_path / "p.txt", coding.symbol, **{column: values}))
    assert cohort.gene_calls.to_numpy().tolist() == [["p", "EGFR", 2]]
    assert np.unique(cohort.segments[scale]).tolist() == pytest.approx(expected)
    assert cohort.segments.chromosome.nunique() == 23


def test_a_panels_genes_and_a_list_of_events_are_never_stretched(tmp_path, coding):
    on_panel = np.arange(len(coding)) % 20 == 0
    mixed = saved(tmp_path / "cna.txt", coding.symbol, exome=0, panel=np.where(on_panel, -1, np.nan))
    assert set(read_cohort(mixed).segments["sample"]) == {"exome"}
    assert read_cohort(saved(tmp_path / "a.txt", coding.symbol[on_panel], p=-1)).segments.empty
    assert read_cohort(saved(tmp_path / "b.txt", coding.symbol[::2], Value=-1)).segments.empty


RANDOM = np.random.default_rng(0)
OTHER_DATA = {
    "z-scores": RANDOM.normal(0, 1, 3000),
    "log expression": RANDOM.gamma(4, 0.7, 3000),
    "counts": RANDOM.negative_binomial(1, 0.25, 3000),
    "methylation": RANDOM.beta(0.5, 0.5, 3000),
    "mutated or not": RANDOM.binomial(1, 0.1, 3000),
}


@pytest.mark.parametrize("kind", OTHER_DATA)
@pytest.mark.parametrize("size", [12, 3000])
def test_other_values_by_gene_are_not_copy_number(tmp_path, coding, kind, size):
    with pytest.raises(UnknownKindError, match="not copy number"):
        read_file(saved(tmp_path / "matrix.txt", coding.symbol[:size], p=OTHER_DATA[kind][:size]))


def test_expression_is_refused_even_where_it_is_said_to_be_copy_number(tmp_path, coding):
    for name, size in (("cna.txt", 3000), ("expression_zscores.txt", 12)):
        with pytest.raises(UnknownKindError, match="not copy number"):
            read_file(saved(tmp_path / name, coding.symbol[:size], p=OTHER_DATA["z-scores"][:size]), "gene_calls")


@given(
    st.lists(
        st.tuples(st.sampled_from([*GENES, "NONESUCH"]), st.sampled_from("ab"), st.sampled_from([*CALLS, "NA"])),
        max_size=30,
    )
)
def test_every_row_is_kept_or_counted_in_any_order(write, rows):
    lines = [f"{gene} | {sample} | {value}\n" for gene, sample, value in [("TP53", "a", -2), *rows]]
    one, other = (read_file(write("x.txt", "Gene | Sample | Value\n" + "".join(lines[::step]))) for step in (1, -1))
    assert len(one.table) + one.dropped.total() == len(lines)
    assert sorted(one.table.to_numpy().tolist()) == sorted(other.table.to_numpy().tolist())
