"""Derive the packaged Entrez ids, tfcancer/genome/data/entrez.parquet, from NCBI Gene.

    apt-get download r-bioc-org.hs.eg.db && dpkg-deb -x r-bioc-org.hs.eg.db_*.deb orgdb
    python scripts/derive_entrez.py orgdb/usr/lib/R/site-library/org.Hs.eg.db/extdata/org.Hs.eg.sqlite

Bioconductor's org.Hs.eg.db 3.16 redistributes NCBI Gene (https://www.ncbi.nlm.nih.gov/gene), which is in the public
domain. Run this again whenever genes.parquet changes.
"""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd
from derive_annotation import save

from tfcancer.genome.genes import find_genes, genes

QUERY = "select gene_id, symbol, ensembl_id from genes join gene_info using (_id) left join ensembl using (_id)"


def main(database: str) -> None:
    with closing(sqlite3.connect(database)) as connection:
        table = pd.read_sql(QUERY, connection).fillna("")
    by_symbol, by_id = find_genes(table.symbol), find_genes(table.ensembl_id)
    # A former symbol may now be another gene's, so only a current one goes before the Ensembl id.
    current = (by_symbol >= 0) & (genes().symbol.to_numpy()[by_symbol] == table.symbol)
    table = pd.DataFrame({"entrez": table.gene_id.astype(int), "gene": np.where(current, by_symbol, by_id)})
    table = table.assign(current=current)[table.gene >= 0].sort_values(["current", "entrez"], ascending=[False, True])
    save(table.drop_duplicates("entrez").drop_duplicates("gene").sort_values("entrez")[["entrez", "gene"]], "entrez")


if __name__ == "__main__":
    main(sys.argv[1])
