"""A Cohort as files that the readers give back unchanged."""

from pathlib import Path

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.cohort.tables import CALL_WORDS, LOOKED_FOR
from tfcancer.genome.chromosomes import NAMES

# The sample table's columns that say whether each kind of event was looked for.
ASSAYED_COLUMNS = {kind: f"{kind}_assayed" for kind in LOOKED_FOR}
MAF_HEADERS = {
    "sample": "Tumor_Sample_Barcode",
    "chromosome": "Chromosome",
    "position": "Start_Position",
    "ref": "Reference_Allele",
    "alt": "Tumor_Seq_Allele2",
    "consequence": "Consequence",
    "protein": "HGVSp_Short",
}
# For each table that is listed by gene: the headers for its columns.
GENE_TABLES = {
    "protein_changes": {
        "sample": "Sample_Id",
        "gene": "Hugo_Symbol",
        "change": "HGVSp_Short",
        "consequence": "Variant_Classification",
    },
    "gene_calls": {"gene": "Hugo_Symbol", "sample": "Sample_Id", "call": "Copy_Number_Alteration"},
    "rearrangements": {"sample": "Sample_Id", "gene": "Site1_Hugo_Symbol", "partner": "Site2_Hugo_Symbol"},
}


def write_cohort(cohort: Cohort, folder: Path, suffix: str = ".gz") -> None:
    """Write samples.tsv, a file for each kind of data that the cohort has, and one for each of its own panels.

    Args:
        cohort: the tumours.
        folder: where to write. It is made if need be.
        suffix: ".gz" to compress the data, or nothing.
    """
    folder.mkdir(parents=True, exist_ok=True)

    def write(table: pd.DataFrame, name: str) -> None:
        # Higher levels take many times as long, and save little.
        compression = {"method": "gzip", "compresslevel": 1} if name.endswith(".gz") else None
        table.to_csv(folder / name, sep="\t", index=False, compression=compression)

    def placed(table: pd.DataFrame) -> pd.DataFrame:
        chromosome = np.array(NAMES)[table.chromosome - 1]
        return table.assign(chromosome=chromosome, NCBI_Build="GRCh37")

    samples = cohort.samples.rename(columns={LOOKED_FOR[kind]: name for kind, name in ASSAYED_COLUMNS.items()})
    write(samples.dropna(axis=1, how="all"), "samples.tsv")
    # A table without rows still says that nothing was found.
    if len(cohort.mutations) or (cohort.samples.sequenced.any() and not len(cohort.protein_changes)):
        mutations = (
            cohort.mutations if (cohort.mutations.protein != "").any() else cohort.mutations.drop(columns="protein")
        )
        write(placed(mutations).rename(columns=MAF_HEADERS), f"mutations.maf{suffix}")
    if len(cohort.segments):
        write(
            placed(cohort.segments).dropna(axis=1, how="all").rename(columns={"copies": "total_cn"}),
            f"segments.seg{suffix}",
        )
    if len(cohort.spectra):
        write(cohort.spectra.T.rename_axis("MutationType").reset_index(), f"spectra.sbs96.tsv{suffix}")
    for kind, headers in GENE_TABLES.items():
        table = getattr(cohort, kind)[list(headers)]
        if len(table) or (kind in LOOKED_FOR and cohort.samples[LOOKED_FOR[kind]].any()):
            # Words leave no doubt of the scale, as a column of 2s would.
            table = table.assign(call=table.call.map(CALL_WORDS)) if "call" in table else table
            write(table.rename(columns=headers), f"{kind}.tsv{suffix}")
    for number, (name, genes) in enumerate(cohort.panels.items(), 1):
        text = "\t".join([f"stable_id: {name}\ngene_list:", *genes])
        (folder / f"data_gene_panel_{number}.txt").write_text(text + "\n", encoding="utf-8")
