"""Inputs of many shapes and sizes for the speed benchmark, written as users' files."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

import tfcancer
from tfcancer.cohort import Cohort
from tfcancer.cohort.tables import ROW_TABLES
from tfcancer.cohort.writers import write_cohort
from tfcancer.genome.chromosomes import LENGTHS, NAMES

VCF_HEADER = "##fileformat=VCFv4.2\n##reference=GRCh37\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
ONE, COHORT, TCGA, TENFOLD = "one exome's VCF", "824 tumours", "8,239 tumours", "82,390 tumours"
ODD_ONES = HYPERMUTATED, GENOME, SHATTERED, HUGE, MANY = (
    "a hypermutated exome",
    "a whole genome's VCF",
    "300,000 simulated segments",
    "a VCF of 5 million simulated calls",
    "2,000 small VCFs",
)
LISTS = "MSK-IMPACT's protein changes", "MSK-IMPACT's gene calls", "MSK-IMPACT's fusions"
ONE_VCF = "formats/mutations/muse.grch37.vcf"
SMALL_VCFS, SMALL_VCF_CALLS = 2000, 200


def write_inputs(data: Path, scratch: Path) -> dict[str, Path]:
    """The cohorts are TCGA's fold 0, all of TCGA, and ten copies of that."""
    tcga = tfcancer.read_cohort(data / "tcga")
    inputs = {name: scratch / name for name in (HYPERMUTATED, SHATTERED, MANY, COHORT, TENFOLD)}
    inputs |= {ONE: data / ONE_VCF, TCGA: data / "tcga", HUGE: scratch / "huge.vcf"}
    inputs[GENOME] = max((data / "pcawg/vcf").iterdir(), key=lambda path: path.stat().st_size)
    write_cohort(tcga.take([tcga.mutation_counts.argmax()]), inputs[HYPERMUTATED])
    write_cohort(_shattered(), inputs[SHATTERED])
    write_cohort(tcga.take(np.flatnonzero(tcga.samples.fold == "0")), inputs[COHORT])
    _huge_vcf(inputs[HUGE])
    write_small_vcfs(data, inputs[MANY])
    write_copies([data / "tcga"], inputs[TENFOLD], 10)
    return inputs | write_lists(data, scratch)


def _huge_vcf(path: Path) -> None:
    """With a tumour and a normal, and the fields that Mutect2 writes."""
    with path.open("w") as file:
        file.write(VCF_HEADER.replace("INFO\n", "INFO\tFORMAT\tNORMAL\tTUMOR\n"))
        for number, name in enumerate(NAMES[:23], 1):
            file.writelines(
                f"{name}\t{at}\t.\t{'ACGT'[at % 4]}\t{'ACGT'[(at + 1 + at % 3) % 4]}\t.\tPASS\t"
                f"DP={at % 89};ECNT=1;GERMQ=93;MBQ=30,30;MPOS={at % 61};NLOD=9.6;POPAF=6.00;TLOD={at % 97}.5\t"
                f"GT:AD:AF:DP\t0/0:32,0:0.03:32\t0/1:{at % 41},{at % 23 + 3}:0.{at % 83}:{at % 59}\n"
                for at in range(1, LENGTHS["GRCh37"][number], 607)
            )


def _shattered() -> Cohort:
    starts = [np.arange(1, LENGTHS["GRCh37"][number] - 10_000, 10_000) for number in range(1, 24)]
    start, chromosome = np.concatenate(starts), np.repeat(np.arange(1, 24), list(map(len, starts)))
    log2 = np.random.default_rng(0).normal(0, 0.3, len(start)).round(3)
    segments = pd.DataFrame(
        {"sample": "s", "chromosome": chromosome, "start": start, "end": start + 9999, "log2": log2}
    )
    return Cohort.of(pd.DataFrame({"sample": ["s"]}), segments=segments)


def write_small_vcfs(data: Path, folder: Path, as_maf: Path | None = None) -> int:
    """The substitutions of TCGA's first quiet tumours, as a VCF each and perhaps as one MAF. Returns how many."""
    folder.mkdir()
    tcga = tfcancer.read_cohort(data / "tcga")
    rows = tcga.take(np.flatnonzero(tcga.mutation_counts < SMALL_VCF_CALLS)).mutations
    tumours = list(islice(rows.query("ref != '-' and alt != '-'").groupby("sample", observed=True), SMALL_VCFS))
    for sample, own in tumours:
        lines = (
            f"{NAMES[r.chromosome - 1]}\t{r.position}\t.\t{r.ref}\t{r.alt}\t.\tPASS\t.\n" for r in own.itertuples()
        )
        (folder / f"{sample}.vcf").write_text(VCF_HEADER + "".join(lines))
    if as_maf:
        write_cohort(tfcancer.read_cohort(folder), as_maf, suffix="")
    return len(tumours)


def write_lists(data: Path, scratch: Path) -> dict[str, Path]:
    """MSK-IMPACT's alterations that have no coordinates, by their names in LISTS."""
    panels, changes = data / "msk_impact", scratch / "protein_changes.tsv"
    columns = ["Tumor_Sample_Barcode", "Hugo_Symbol", "HGVSp_Short"]
    pd.read_csv(panels / "mutations.maf.gz", sep="\t", usecols=columns).to_csv(changes, sep="\t", index=False)
    return dict(zip(LISTS, (changes, panels / "gene_calls.tsv.gz", panels / "structural_variants.tsv.gz"), strict=True))


def write_sample(data: Path, folder: Path, tumours: int) -> None:
    """The mutations of some of TCGA's tumours."""
    cohort = tfcancer.read_cohort(data / "tcga").without("segments", "spectra")
    write_cohort(cohort.take(cohort.samples.sample(tumours, random_state=0).index), folder)


def write_copies(cohorts: Sequence[Path], folder: Path, count: int) -> list[list[Path]]:
    """For each copy, the cohorts' folders. Each copy has tumours and patients of its own."""
    copies = [[folder / f"{cohort.name}{number}" for cohort in cohorts] for number in range(count)]
    for cohort, (first, *others) in zip(cohorts, zip(*copies, strict=True), strict=True):
        write_cohort(_prefixed(tfcancer.read_cohort(cohort), "copy0-"), first, suffix="")
        for number, other in enumerate(others, 1):
            other.mkdir()
            for file in first.iterdir():
                (other / file.name).write_bytes(file.read_bytes().replace(b"copy0-", b"copy%d-" % number))
    return copies


def _prefixed(cohort: Cohort, prefix: str) -> Cohort:
    def renamed(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(sample=table["sample"].cat.rename_categories(lambda name: prefix + name))

    samples = cohort.samples.assign(**{name: prefix + cohort.samples[name] for name in ("sample", "patient")})
    tables = {name: renamed(getattr(cohort, name)) for name in ROW_TABLES}
    return replace(cohort, samples=samples, spectra=cohort.spectra.add_prefix(prefix, axis=0), **tables)
