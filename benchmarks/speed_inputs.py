"""Inputs of many shapes and sizes for the speed benchmark, written as users' files."""

from pathlib import Path

import numpy as np
import pandas as pd

import tfcancer
from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import LENGTHS, NAMES
from tfcancer.writers import write_cohort

VCF_HEADER = "##fileformat=VCFv4.2\n##reference=GRCh37\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


def write_inputs(data: Path, scratch: Path) -> dict[str, Path]:
    tcga = tfcancer.read_cohort(data / "tcga")
    inputs = {"one exome's VCF": data / "formats/mutations/muse.grch37.vcf"}
    inputs["a whole genome's VCF"] = max((data / "pcawg/vcf").iterdir(), key=lambda path: path.stat().st_size)
    for name, cohort in (
        ("a hypermutated exome", tcga.take([tcga.mutation_counts.argmax()])),
        ("a simulated profile of 300,000 segments", _shattered()),
        ("200 tumours", tcga.take(range(200))),
    ):
        inputs[name] = scratch / name
        write_cohort(cohort, inputs[name])
    inputs["2,000 small VCFs"] = _small_vcfs(tcga, scratch / "vcfs")
    inputs |= {"TCGA": data / "tcga", "ten copies of TCGA": scratch / "tenfold"}
    write_cohort(tcga, scratch / "once", suffix="")
    _tenfold(scratch / "once", scratch / "tenfold")
    return inputs


def _shattered() -> Cohort:
    starts = [np.arange(1, LENGTHS["GRCh37"][number] - 10_000, 10_000) for number in range(1, 24)]
    start, chromosome = np.concatenate(starts), np.repeat(np.arange(1, 24), list(map(len, starts)))
    log2 = np.random.default_rng(0).normal(0, 0.3, len(start)).round(3)
    segments = pd.DataFrame(
        {"sample": "s", "chromosome": chromosome, "start": start, "end": start + 9999, "log2": log2}
    )
    return Cohort.of(pd.DataFrame({"sample": ["s"]}), segments=segments)


def _small_vcfs(tcga: Cohort, folder: Path) -> Path:
    folder.mkdir()
    small = tcga.take(np.flatnonzero(tcga.mutation_counts < 200)[:2000])
    substitutions = small.mutations.query("ref != '-' and alt != '-'")
    for sample, rows in substitutions.groupby("sample", observed=True):
        lines = (
            f"{NAMES[r.chromosome - 1]}\t{r.position}\t.\t{r.ref}\t{r.alt}\t.\tPASS\t.\n" for r in rows.itertuples()
        )
        (folder / f"{sample}.vcf").write_text(VCF_HEADER + "".join(lines))
    return folder


def _tenfold(once: Path, folder: Path) -> None:
    folder.mkdir()
    for name in ("samples.tsv", "mutations.maf", "segments.seg"):
        header, _, body = (once / name).read_text().partition("\n")
        with (folder / name).open("w") as file:
            file.writelines([f"{header}\n", *(body.replace("TCGA-", f"copy{number}-") for number in range(10))])
