"""Inputs of many shapes and sizes for the speed benchmark, written as users' files."""

from pathlib import Path

import numpy as np
import pandas as pd

import tfcancer
from tfcancer.cohort import Cohort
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


def write_inputs(data: Path, scratch: Path) -> dict[str, Path]:
    """The cohorts are TCGA's fold 0, all of TCGA, and ten copies of that."""
    tcga = tfcancer.read_cohort(data / "tcga")
    inputs = {name: scratch / name for name in (HYPERMUTATED, SHATTERED, MANY, COHORT, TENFOLD)}
    inputs |= {ONE: data / "formats/mutations/muse.grch37.vcf", TCGA: data / "tcga", HUGE: scratch / "huge.vcf"}
    inputs[GENOME] = max((data / "pcawg/vcf").iterdir(), key=lambda path: path.stat().st_size)
    write_cohort(tcga.take([tcga.mutation_counts.argmax()]), inputs[HYPERMUTATED])
    write_cohort(_shattered(), inputs[SHATTERED])
    write_cohort(tcga.take(np.flatnonzero(tcga.samples.fold == "0")), inputs[COHORT])
    _huge_vcf(inputs[HUGE])
    _small_vcfs(tcga, inputs[MANY])
    write_cohort(tcga, scratch / "once", suffix="")
    _tenfold(scratch / "once", inputs[TENFOLD])
    return inputs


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


def _small_vcfs(tcga: Cohort, folder: Path) -> None:
    folder.mkdir()
    small = tcga.take(np.flatnonzero(tcga.mutation_counts < 200)[:2000])
    substitutions = small.mutations.query("ref != '-' and alt != '-'")
    for sample, rows in substitutions.groupby("sample", observed=True):
        lines = (
            f"{NAMES[r.chromosome - 1]}\t{r.position}\t.\t{r.ref}\t{r.alt}\t.\tPASS\t.\n" for r in rows.itertuples()
        )
        (folder / f"{sample}.vcf").write_text(VCF_HEADER + "".join(lines))


def _tenfold(once: Path, folder: Path) -> None:
    folder.mkdir()
    for name in ("samples.tsv", "mutations.maf", "segments.seg"):
        header, _, body = (once / name).read_text().partition("\n")
        with (folder / name).open("w") as file:
            file.writelines([f"{header}\n", *(body.replace("TCGA-", f"copy{number}-") for number in range(10))])
