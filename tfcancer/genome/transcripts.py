"""Each gene's main transcript and protein, on GRCh37. `scripts/derive_transcripts.py` makes the tables."""

from functools import cache

import pandas as pd

from tfcancer.genome.genes import DATA


@cache
def coding_exons() -> pd.DataFrame:
    """The coding exons of one transcript a gene: MANE Select, or Ensembl's longest where MANE has none on GRCh37.

    Returns:
        A row an exon, each gene's together and in the order that it reads: `gene` (a symbol of `genes`), `start` and
        `end` (loci, inclusive, the smaller first), `forward`, and `cds_start` (the c. position of the exon's first base
        as the gene reads). The stop codon is included. Genes may overlap.
    """
    return pd.read_parquet(DATA / "coding_exons.parquet")


@cache
def proteins() -> dict[str, str]:
    """The protein that `coding_exons` encode, without its stop, for about a thousand cancer genes."""
    table = pd.read_parquet(DATA / "proteins.parquet")
    return dict(zip(table.gene.tolist(), table.protein.tolist(), strict=True))
