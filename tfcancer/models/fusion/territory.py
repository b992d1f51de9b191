"""The part of the genome that the fusion model knows, as tables that travel with it.

Genes are numbered in genome order among those with coding exons. The TERT promoter is one more, and the last.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import STRIDE, arm_of
from tfcancer.genome.genes import TERT_PROMOTER, TERT_PROMOTER_LOCI, exons, genes, middles
from tfcancer.genome.panels import panel_genes
from tfcancer.storage.formats import Tables

# The width of a copy-number bin, in bases.
BIN = 2_000_000


def territory() -> Tables:
    """The coding genes, their exons and the copy-number bins. A model's own tables are added to these."""
    rows, exon_gene = np.unique(exons().gene, return_inverse=True)
    coding = genes().iloc[rows]
    starts = np.append(exons().start, TERT_PROMOTER_LOCI[0])
    lengths = np.append(exons().end, TERT_PROMOTER_LOCI[1]) - starts + 1
    order = np.argsort(starts)
    loci = middles(coding)
    # Bins are sampled where their genes are, which is where an exome or a panel has data.
    bins = pd.Series(loci).groupby([loci // STRIDE, loci % STRIDE // BIN]).median().to_numpy(np.int64)
    return {
        "gene_symbols": np.array([*coding.symbol, TERT_PROMOTER]),
        "gene_forward": np.append(coding.forward, False),
        "gene_middles": np.append(loci, TERT_PROMOTER_LOCI[0]),
        # Steps between starts, which are smaller in an export than the loci.
        "exon_steps": np.diff(starts[order], prepend=0).astype(np.int32),
        "exon_lengths": lengths[order].astype(np.int16),
        "exon_genes": np.append(exon_gene, len(coding))[order].astype(np.int16),
        "bin_loci": bins,
        "bin_arms": arm_of(bins),
    }


def in_impact(tables: Tables) -> NDArray[np.bool_]:
    """For each gene, whether it is one of IMPACT410's, which stand for cancer genes at large."""
    return np.isin(tables["gene_symbols"], panel_genes("IMPACT410"))
