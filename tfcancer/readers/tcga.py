"""TCGA's open-access PanCanAtlas files, fetched and made into a cohort's folder."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pooch
import requests

from tfcancer.cohort import Cohort
from tfcancer.cohort.taxonomy import MERGED
from tfcancer.cohort.writers import write_cohort
from tfcancer.errors import UserError
from tfcancer.progress import with_progress
from tfcancer.readers.names import BARCODE
from tfcancer.readers.study import read_cohort
from tfcancer.storage.staging import staged

log = logging.getLogger(__name__)

GDC = "https://api.gdc.cancer.gov/data/"
MUTATIONS, SEGMENTS, PURITY, TYPES = "mc3.maf.gz", "absolute.segtab.txt", "absolute.purity.txt", "tcga-cdr.xlsx"
IDENTIFIERS = {
    TYPES: "1b5f413e-a8d1-4d10-92eb-7c4ae739ed81",
    PURITY: "4f277128-f793-4354-a13d-30cc7fe9f6b5",
    SEGMENTS: "0f4f5701-7b61-41ae-bda9-2805d1ca9781",
    MUTATIONS: "1c8cfe5f-e52d-41ba-94da-f15ea1337efc",
}
RETRIES, TIMEOUT_SECONDS, MEGABYTE, FOLDS = 3, 60, 1 << 20, 10


def download(out: Path, cache: Path | None = None, source: str = GDC, overwrite: bool = False) -> Cohort:
    """Write one tumour of each patient that has a type, with ten stratified folds."""
    files = _fetch(cache or pooch.os_cache("tfcancer"), source)
    purity = pd.read_csv(files[PURITY], sep="\t", usecols=lambda name: name in ("array", "purity", "ploidy"))
    if "array" not in purity:
        raise UserError(f"{files[PURITY]} is not ABSOLUTE's purity table. Delete it, and download again.")
    tables: list[Any] = [purity.rename(columns={"array": "sample"}).drop_duplicates("sample"), files[TYPES]]
    cohort = read_cohort(mutations=files[MUTATIONS], segments=files[SEGMENTS], samples=tables, build="GRCh37")

    samples = cohort.samples.assign(cancer_type=cohort.samples.get("type", ""), assay="exome")
    samples["cancer_type"] = samples.cancer_type.replace(MERGED)
    code = samples["sample"].str.extract(BARCODE)[2].fillna("01")
    useful = (samples.cancer_type != "") & (code < "10") & (cohort.mutation_counts + cohort.segment_counts > 0)
    if not useful.any():
        raise UserError(f"{files[TYPES]} gives no tumour a `type`. Delete it, and download again.")
    rows = np.sort(samples.loc[code[useful].sort_values(kind="stable").index].drop_duplicates("patient").index)
    samples["fold"] = samples.iloc[rows].sample(frac=1, random_state=0).groupby("cancer_type").cumcount() % FOLDS
    columns = ["sample", "patient", "cancer_type", "sex", "age", "purity", "ploidy", "assay", "fold", "sequenced"]
    cohort = replace(cohort, samples=samples[columns].astype({"fold": "Int64"})).take(rows)
    with staged(out, overwrite) as folder:
        write_cohort(cohort, folder)
    log.info("Wrote %d tumours. To train on them: tfcancer train %s --test-folds 0,1", len(cohort), out)
    return cohort


def _fetch(cache: Path, source: str) -> dict[str, Path]:
    urls = {name: f"{source.rstrip('/')}/{identifier}" for name, identifier in IDENTIFIERS.items()}
    store = pooch.create(cache, "", registry=dict.fromkeys(urls), urls=urls, retry_if_failed=RETRIES)
    try:
        return {name: Path(store.fetch(name, downloader=_stream)) for name in urls}
    except requests.RequestException as error:
        raise UserError(
            f"{source} could not be read after {RETRIES} retries ({error}). Run this again: whole files are kept."
        ) from error


def _stream(url: str, target: str, _: Any) -> None:
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response, Path(target).open("wb") as file:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        file.writelines(with_progress(response.iter_content(MEGABYTE), "Downloading", size // MEGABYTE + 1))
