"""Make the packaged templates of regional mutation density: python scripts/derive_density.py TABLE

TABLE has PCAWG's substitutions in well-mapped 100 kb bins, summed over each of 25 types (Ocsenas and Reimand 2022).
"""

import sys

import numpy as np
import pandas as pd

from tfcancer.genome.density import SMALL_BIN, SMALL_BINS, TEMPLATES, TYPES

# A megabase with fewer well-mapped bins has too few calls to say anything.
FEWEST_SMALL_BINS = 4

table = pd.read_csv(sys.argv[1], sep="\t")
megabase, part = np.divmod((table.start - 1) // SMALL_BIN, SMALL_BINS)
table = table.assign(chromosome=table.chr.str[3:].astype(int), megabase=megabase, mapped=2**part, small_bins=1)
large = table.groupby(["chromosome", "megabase"])[["mapped", "small_bins", *TYPES]].sum()
large = large[large.pop("small_bins") >= FEWEST_SMALL_BINS]
large.reset_index().astype(np.int32).to_parquet(TEMPLATES, compression="zstd", index=False)
