"""A Cohort as files that the readers give back unchanged."""

from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.cohort.tables import LOOKED_FOR
from tfcancer.genome.chromosomes import NAMES


def write_cohort(cohort: Cohort, folder: Path, suffix: str = ".gz") -> None:
    """samples.tsv, and where there are any, mutations.maf, segments.seg and spectra.sbs96.tsv with this suffix."""
    folder.mkdir(parents=True, exist_ok=True)

    def write(table: pd.DataFrame, name: str) -> None:
        # Higher levels take many times as long, and save little.
        compression = {"method": "gzip", "compresslevel": 1} if name.endswith(".gz") else None
        table.to_csv(folder / name, sep="\t", index=False, compression=compression)

    def placed(table: pd.DataFrame) -> pd.DataFrame:
        chromosome = np.array(NAMES)[table.chromosome - 1]
        return table.assign(chromosome=chromosome, NCBI_Build="GRCh37").dropna(axis=1, how="all")

    write(cohort.samples.drop(columns=list(LOOKED_FOR.values())).dropna(axis=1, how="all"), "samples.tsv")
    if len(cohort.mutations):
        headers = {
            "sample": "Tumor_Sample_Barcode",
            "chromosome": "Chromosome",
            "position": "Start_Position",
            "ref": "Reference_Allele",
            "alt": "Tumor_Seq_Allele2",
            "consequence": "Consequence",
        }
        write(placed(cohort.mutations).rename(columns=headers), f"mutations.maf{suffix}")
    if len(cohort.segments):
        write(placed(cohort.segments).rename(columns={"copies": "total_cn"}), f"segments.seg{suffix}")
    if len(cohort.spectra):
        write(cohort.spectra.T.rename_axis("MutationType").reset_index(), f"spectra.sbs96.tsv{suffix}")
