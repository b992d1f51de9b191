"""Whose a table's rows are, where no column is plainly headed as the samples'."""

import pytest

from tfcancer import UserError, read_cohort

# Each kind of table: its header, and four alterations on four chromosomes.
KINDS = {
    "mutations": ("chrom | pos | ref | alt", [f"{n} | 5000000 | A | T" for n in (1, 2, 3, 4)]),
    "protein changes": ("Gene | Protein_Change", ["KRAS | G12D", "TP53 | R175H", "BRAF | V600E", "IDH1 | R132H"]),
    "gene calls": ("Gene | Call", ["ERBB2 | amp", "CDKN2A | loss", "MYC | amp", "PTEN | loss"]),
    "segments": ("chrom | start | end | log2", [f"{n} | 1 | 90000000 | -0.5" for n in (1, 2, 3, 4)]),
    "fusions": ("gene1 | gene2", ["EML4 | ALK", "BCR | ABL1", "TMPRSS2 | ERG", "EWSR1 | FLI1"]),
}


@pytest.fixture(params=KINDS)
def tumours(request, write):
    """A function from a further column to the samples that the table is read as."""

    def read(name, cells, side=1, alterations=(0, 1, 2, 3)):
        header, rows = KINDS[request.param]
        pairs = [(name, header), *zip(cells.split(), (rows[row] for row in alterations), strict=True)]
        path = write("file.tsv", "".join(" | ".join(pair[::side]) + "\n" for pair in pairs))
        cohort = read_cohort(path, build="GRCh37")
        assert cohort.counts().sum() == len(alterations)
        return cohort.samples["sample"].tolist()

    return read


@pytest.mark.parametrize(
    ("name", "cells", "side"),
    [
        ("Biopsy", "a a b b", -1),
        ("Lab No.", "101 102 103 104", -1),
        ("DNA_Sample_Code", "a b c d", 1),
        ("Paziente", "P1 P2 P1 P2", 1),
        ("Paziente", "P1 P2 P3 P10", 1),
        ("Probe", "LC-19-007 LC-19-031 LC-20-002 LC-21-114", 1),
        ("Fall", "1001 1001 1002 1002", 1),
        ("Muestra", "PD1a PD1a PD2a PD2a", -1),
    ],
)
def test_tumours_under_an_unknown_header_are_refused_and_not_pooled(tumours, name, cells, side):
    with pytest.raises(UserError, match=f"its column '{name}' seems to name several tumours"):
        tumours(name, cells, side)


@pytest.mark.parametrize(
    ("name", "cells", "side"),
    [
        ("Biopsy", "a a a a", 1),
        ("Tier", "1 1 2 2", 1),
        ("Caller", "Mutect2 Mutect2 Strelka2 Strelka2", -1),
        ("Significance", "high high low low", 1),
        ("dbSNP", "rs1 novel novel rs2", 1),
        ("Reads", "30 30 41 41", -1),
        ("Nr", "1 2 3 4", 1),
        ("Nr", "var1 var2 var3 var4", 1),
        ("RefSeq", "NM_004985.5 NM_000546.6 NM_004333.6 NM_005896.4", 1),
        ("Key", "chr1_5000000 chr2_5000000 chr3_5000000 chr4_5000000", 1),
        ("Ort", "12p12.1 17p13.1 9p21.3 1p36.3", 1),
        ("ID", "1 2 3 4", 1),
        ("ID", "3 1 0 2", -1),
        ("ID", "1.0 2.0 3.0 4.0", 1),
        ("ID", "rs113488022 . COSV56056643 .", 1),
    ],
)
def test_a_column_that_numbers_or_describes_the_rows_leaves_one_tumour(tumours, name, cells, side):
    assert tumours(name, cells, side) == ["file"]


def test_one_row_for_each_tumour_is_refused_once_two_share_an_alteration(tumours):
    with pytest.raises(UserError, match="its column 'Paziente' seems to name several tumours"):
        tumours("Paziente", "AB1 CD2 EF3 GH4", alterations=(0, 1, 0, 2))


def test_an_id_that_repeats_or_is_a_name_is_a_tumours(write):
    def samples(*ids):
        rows = (f"{name} | {row}\n" for name, row in zip(ids, KINDS["protein changes"][1], strict=False))
        return read_cohort(write("p.tsv", "ID | Gene | Protein_Change\n" + "".join(rows))).samples["sample"].tolist()

    assert (samples(1, 1, 2, 3), samples("P1", "P2")) == (["1", "2", "3"], ["P1", "P2"])


@pytest.mark.parametrize("rows", ["1 | KRAS | G12D\n2 | KRAS | G12D\n", "17 | KRAS | G12D\n23 | TP53 | R175H\n"])
def test_numbers_that_may_be_tumours_or_rows_are_asked_about(write, rows):
    with pytest.raises(UserError, match="another ID in each row"):
        read_cohort(write("p.tsv", f"ID | Gene | Protein_Change\n{rows}"))


def test_a_numbered_list_of_genes_alone_is_one_tumours(write):
    cohort = read_cohort(mutations=write("p.tsv", "ID | Gene\n1 | KRAS\n2 | TP53\n"))
    assert cohort.protein_changes[["sample", "gene"]].to_numpy().tolist() == [["p", "KRAS"], ["p", "TP53"]]
