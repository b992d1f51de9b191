"""Spectra from the bases around each substitution."""

import pandas as pd
import pytest
from mutation_files import BRAF

from tfcancer import UserError, read_cohort


def test_spectra_come_from_a_fasta_a_context_column_or_a_matrix(write):
    pytest.importorskip("pysam")
    calls = write("p.tsv", "chrom | pos | ref | alt\n1 | 3 | C | T\n1 | 7 | G | T\n1 | 9 | A | -\n")
    with_context = write("c/p.tsv", "chrom | pos | ref | alt | CONTEXT\n1 | 3 | C | T | AACGT\n1 | 7 | G | T | TTGAA\n")
    from_fasta = read_cohort(calls, fasta=write("g.fa", ">chr1\nAACGTTGAAT\n"), build="GRCh37").spectra
    assert from_fasta.loc["p"][lambda counts: counts > 0].to_dict() == {"T[C>A]A": 1, "A[C>T]G": 1}
    pd.testing.assert_frame_equal(read_cohort(with_context, build="GRCh37").spectra, from_fasta)
    matrix = write("p.SBS96.all", from_fasta.T.sort_index().rename_axis("MutationType").to_csv(sep="\t"))
    pd.testing.assert_frame_equal(read_cohort(matrix).spectra, from_fasta)
    with pytest.raises(UserError, match="reference bases"):
        read_cohort(calls, fasta=write("other.fa", ">chr1\nTTTTTTTTTT\n"), build="GRCh37")


def test_files_with_contexts_join_those_without(write):
    plain = write("a.tsv", f"chrom | pos | ref | alt\n7 | {BRAF} | A | T\n")
    spectra = read_cohort(
        plain, write("b.tsv", f"chrom | pos | ref | alt | CONTEXT\n7 | {BRAF} | A | T | CAC\n")
    ).spectra
    assert (spectra.index.tolist(), spectra.loc["b", "G[T>A]G"]) == (["b"], 1)
