"""VEP's own table."""

import pytest
from mutation_files import ROWS, outcome, rows

from tfcancer import UserError, read_cohort

VEP_HEADER = "## ENSEMBL VARIANT EFFECT PREDICTOR v110\n## assembly version GRCh37.p13\n#Uploaded_variation | Location | Allele | Consequence"


def test_veps_table_gives_the_rows_of_the_same_maf(write):
    lines = [
        "7_140453136_A/T | 7:140453136 | T | stop_gained | IMPACT=HIGH",
        "7_140453136_A/T | 7:140453136 | T | missense_variant,splice_region_variant | CANONICAL=YES;HGVSp=P:p.Val600Glu",
        "7_140453140_A/T | 7:140453140 | T | missense_variant | gnomADe_AF=0.2",
        "17_7577121_GC/- | 17:7577121-7577122 | - | frameshift_variant | -",
        "17_7577120_CGC/C | 17:7577121-7577122 | - | frameshift_variant | -",
        "X_76938001_-/TTT | X:76938000-76938001 | TTT | inframe_insertion | -",
        "X_76938000_A/ATTT | X:76938000-76938001 | TTT | inframe_insertion | -",
        "rs1 | X:76938000-76938001 | TTT | inframe_insertion | REF_ALLELE=-",
    ]
    path = write("p.txt", f"{VEP_HEADER} | Extra\n" + "\n".join(lines))
    assert rows(path) == [("p", *row[1:]) for row in ROWS]
    assert read_cohort(path).mutations.protein.tolist() == ["V600E", "", ""]
    assert outcome(path) == (
        3,
        {"repeats another row": 4, "no matched normal, and population frequency above 0.001": 1},
    )


def test_veps_table_needs_the_reference_allele(write):
    line = "rs113488022 | 7:140453136 | T | missense_variant"
    assert rows(write("a.txt", f"{VEP_HEADER} | REF_ALLELE | IND\n{line} | A | 007\n")) == ROWS[:1]
    with pytest.raises(UserError, match="--show_ref_allele"):
        read_cohort(write("b.txt", f"{VEP_HEADER}\n{line}\n"))
