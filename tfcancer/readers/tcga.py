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
from tfcancer.cohort.tables import LOOKED_FOR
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
# As in the GDC's manifest of the PanCanAtlas, PanCan-General_Open_GDC-Manifest_3.txt. A mirror is held to them too.
MD5 = {
    TYPES: "a4591b2dcee39591f59e5e25a6ce75fa",
    PURITY: "8ea2ca92c8ae58350538999dfa1174da",
    SEGMENTS: "585c8793730f294d7bf0144566bb37fa",
    MUTATIONS: "639ad8f8386e98dacc22e439188aa8fa",
}
# A barcode's sample codes from 10 up are normal tissue and controls.
PRIMARY_TUMOUR, FIRST_NORMAL = "01", "10"
RETRIES, TIMEOUT_SECONDS, MEGABYTE, FOLDS = 3, 60, 1 << 20, 10


def download(out: Path, cache: Path | None = None, source: str = GDC, overwrite: bool = False) -> Cohort:
    """Write one tumour of each patient that has a type, with ten stratified folds.

    Args:
        out: The cohort's folder.
        cache: Where the raw files are kept. Without it, the user's cache.
        source: The address below which each file lies under its GDC identifier.
        overwrite: Whether to replace a cohort in `out`.

    Returns:
        The cohort that was written.
    """
    files = _fetch(cache or pooch.os_cache("tfcancer"), source)
    purity = pd.read_csv(files[PURITY], sep="\t", usecols=lambda name: name in ("array", "purity", "ploidy"))
    tables: list[Any] = [purity.rename(columns={"array": "sample"}).drop_duplicates("sample"), files[TYPES]]
    cohort = read_cohort(mutations=files[MUTATIONS], segments=files[SEGMENTS], samples=tables, build="GRCh37")

    samples = cohort.samples.assign(cancer_type=cohort.samples.get("type", ""), assay="exome")
    samples["cancer_type"] = samples.cancer_type.replace(MERGED)
    code = samples["sample"].str.extract(BARCODE)[2].fillna(PRIMARY_TUMOUR)
    useful = (samples.cancer_type != "") & (code < FIRST_NORMAL) & (cohort.mutation_counts + cohort.segment_counts > 0)
    rows = np.sort(samples.loc[code[useful].sort_values(kind="stable").index].drop_duplicates("patient").index)
    samples["fold"] = samples.iloc[rows].sample(frac=1, random_state=0).groupby("cancer_type").cumcount() % FOLDS
    columns = [
        "sample",
        "patient",
        "cancer_type",
        "sex",
        "age",
        "purity",
        "ploidy",
        "assay",
        "fold",
        *LOOKED_FOR.values(),
    ]
    cohort = replace(cohort, samples=samples[columns].astype({"fold": "Int64"})).take(rows)
    with staged(out, overwrite) as folder:
        write_cohort(cohort, folder)
    log.info("Wrote %d tumours. To train on them: tfcancer train %s --test-folds 0,1", len(cohort), out)
    return cohort


def _fetch(cache: Path, source: str) -> dict[str, Path]:
    urls = {name: f"{source.rstrip('/')}/{identifier}" for name, identifier in IDENTIFIERS.items()}
    checksums = {name: f"md5:{digest}" for name, digest in MD5.items()}
    store = pooch.create(cache, "", registry=checksums, urls=urls, retry_if_failed=RETRIES)
    try:
        return {name: Path(store.fetch(name, downloader=_stream)) for name in urls}
    except requests.RequestException as error:
        raise UserError(
            f"{source} could not be read after {RETRIES} retries ({error}). Run this again: whole files are kept."
        ) from error
    except ValueError as error:
        raise UserError(
            f"{source} gave a file whose checksum is not the GDC's, {RETRIES + 1} times. {error} Try again later, or "
            "name another source with --mirror."
        ) from error


def _stream(url: str, target: str, _: Any) -> None:
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response, Path(target).open("wb") as file:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        file.writelines(with_progress(response.iter_content(MEGABYTE), "Downloading", size // MEGABYTE + 1))
