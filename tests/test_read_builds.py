"""Which genome build a file is on."""

import pytest
from mutation_files import rows

from tfcancer import UserError, read_cohort
from tfcancer.readers.inspection import inspect


def test_builds_are_told_from_exons_and_may_be_mixed(write):
    plain = "chrom | pos | ref | alt\n7 | {} | A | T\n2 | {} | C | T\n"
    old, new = (
        write("old.tsv", plain.format(140453136, 209113112)),
        write("new.tsv", plain.format(140753336, 208248388)),
    )
    assert [facts["build"] for facts in inspect([old, new])] == ["GRCh37", "GRCh38"]
    found = rows(old, new)
    assert [row[1:] for row in found[:2]] == [row[1:] for row in found[2:]]


def test_an_unclear_or_contradicted_build_is_never_guessed(write):
    unclear = write("u.tsv", "chrom | pos | ref | alt\n8 | 5500000 | A | T\n")
    assert inspect([unclear])[0]["build"] is None
    with pytest.raises(UserError, match="--build"):
        read_cohort(unclear)
    assert rows(unclear, build="GRCh37")[0][2] == 5500000
    wrong = write(
        "w.tsv", "chrom | pos | ref | alt | NCBI_Build\n7 | 140753336 | A | T | 37\n2 | 208248388 | C | T | 37\n"
    )
    with pytest.raises(UserError, match=r"says GRCh37.*fit GRCh38"):
        read_cohort(wrong)
