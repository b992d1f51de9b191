"""TruSight Oncology 500's combined output."""

import pytest
from mutation_files import BRAF

from tfcancer import UserError, read_cohort
from tfcancer.readers.detect import read_file

TSO500 = """
TruSight Oncology 500 - Combined Variant Output

[Analysis Details]
Pair ID | P1
DNA Sample ID | D1
RNA Sample ID | R1

[TMB]
Total TMB | 7.1

[Gene Amplifications]
Gene | Fold Change
ERBB2 | 4.1

[Fusions]
Gene Pair | Breakpoint 1 | Breakpoint 2
EML4/AC012345.6-ALK;CLIP4 | chr2:42522654 | chr2:29446394

[Small Variants]
Gene | Chromosome | Genomic Position | Reference Call | Alternative Call | Allele Frequency | P-Dot Notation | Consequence(s)
BRAF | chr7 | 140453136 | A | T | 0.3 | NP_004324.2:p.(Val600Glu) | missense_variant:splice_region_variant
 | chr7 | 140453150 | A | T | 0.01
"""


@pytest.mark.parametrize("delimiter", [" | ", ","])
def test_tso500_gives_mutations_amplifications_and_fusions(write, delimiter):
    padded = "".join(f"{line} |  | \n" for line in TSO500.splitlines()).replace(" | ", delimiter)
    cohort = read_cohort(write("P1_CombinedVariantOutput.tsv", padded))
    assert cohort.samples[["sample", "assay"]].to_numpy().tolist() == [["D1", "TSO500"]]
    assert cohort.mutations.to_numpy().tolist() == [["D1", 7, BRAF, "A", "T", "missense", "V600E"]]
    assert cohort.gene_calls.to_numpy().tolist() == [["D1", "ERBB2", 2]]
    assert set(cohort.rearrangements.iloc[0]) == {"D1", "EML4", "ALK"}


def test_tso500_tells_none_found_from_not_run(write):
    text = TSO500.replace("R1", "NA").replace("ERBB2 | 4.1", "NA").partition("BRAF")[0] + "NA |  | \n"
    cohort = read_cohort(write("r.tsv", text))
    assert cohort.counts().tolist() == [0]
    assert cohort.samples[["sequenced", "gene_calls_assayed", "rearrangements_assayed"]].iloc[0].tolist() == [
        True,
        True,
        False,
    ]
    with pytest.raises(UserError, match="cut off"):
        read_file(write("cut.tsv", TSO500.partition("[Small")[0]))
