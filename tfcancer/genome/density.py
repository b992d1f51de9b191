"""Regional mutation density in whole genomes: PCAWG's templates, and the scores that compare a genome with them.

`scripts/derive_density.py` makes the packaged table.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import LENGTHS, arm_of, locus
from tfcancer.genome.genes import DATA

TEMPLATES = DATA / "density_templates.parquet"
# Calls are counted in large bins, but only in those of their small bins that map well.
SMALL_BIN, SMALL_BINS = 100_000, 10
# A template is pulled to the pooled one by this many counts in each bin.
SMOOTHING = 25
# Templates are alike, so their scores are decorrelated. This keeps the faintest differences from being blown up.
RIDGE = 0.15

# For each template: the types that it is of, and the relatives that borrow it.
TYPES = {
    "Biliary-AdenoCA": ("CHOL GBC", "AMPCA"),
    "Bone-Leiomyo": ("SARC", "GIST ES"),
    "Bone-Osteosarc": ("OS", ""),
    "Breast-AdenoCa": ("BRCA", "ACYC"),
    "CNS-GBM": ("GBM", "LGG"),
    "CNS-Medullo": ("MBL", "NBL"),
    "CNS-PiloAstro": ("", "LGG"),
    "ColoRect-AdenoCA": ("COADREAD", "APAD SBC"),
    "Eso-AdenoCa": ("ESCA", "STAD"),
    "Head-SCC": ("HNSC", "CESC ANSC ESCA CSCC"),
    "Kidney-ChRCC": ("KICH", ""),
    "Kidney-RCC": ("KIRC KIRP", "WT"),
    "Liver-HCC": ("LIHC", "CHOL"),
    "Lung-AdenoCA": ("LUAD", "LUNE SCLC"),
    "Lung-SCC": ("LUSC", "LUNE SCLC"),
    "Lymph-BNHL": ("DLBC FL BL", "PCM"),
    "Lymph-CLL": ("CLL", "PCM ALL"),
    "Ovary-AdenoCA": ("OV", "LGSOC CCOV UCS"),
    "Panc-AdenoCA": ("PAAD", "AMPCA"),
    "Panc-Endocrine": ("PANET", "GINET LNET"),
    "Prost-AdenoCA": ("PRAD", ""),
    "Skin-Melanoma": ("SKCM", "MUCM UVM"),
    "Stomach-AdenoCA": ("STAD", "SBC"),
    "Thy-AdenoCA": ("THCA", "THAP"),
    "Uterus-AdenoCA": ("UCEC", "UCS CCOV"),
}
BORROWED_STRENGTH = 0.7


def templates_of(classes: Sequence[str]) -> NDArray[np.float32]:
    """Classes by templates: 1 for a class's own template, less for a relative's, and else 0."""
    strengths = [
        [
            1 if name in own.split() else BORROWED_STRENGTH * (name in relatives.split())
            for own, relatives in TYPES.values()
        ]
        for name in classes
    ]
    return np.array(strengths, np.float32)


@cache
def density_model() -> dict[str, NDArray[Any]]:
    """The arrays that score a genome, and that simulate its scores.

    Returns:
        `bins`: the large bin of each chromosome's small bins, or -1. `weights`: large bins by scores; a genome's scores
        are their mean over its calls. The first score is how strongly it follows the pooled density, and the others are
        free of that and of whole arms' copy number. `means`: each template's scores. `noise`: a square root of the
        scores' covariance for one call. `templates`: their names.
    """
    table = pd.read_parquet(TEMPLATES)
    counts, mapped = table[list(TYPES)].to_numpy(float), (table.mapped.to_numpy()[:, None] >> np.arange(SMALL_BINS)) & 1
    bins = np.full((len(LENGTHS["GRCh37"]), LENGTHS["GRCh37"].max() // SMALL_BIN + SMALL_BINS), -1, np.int16)
    row, part = np.nonzero(mapped)
    bins[table.chromosome.to_numpy()[row], table.megabase.to_numpy()[row] * SMALL_BINS + part] = row

    totals = counts.sum(0)
    pooled = (counts / totals).mean(1)
    expected, prior = pooled[:, None] * totals, SMOOTHING * len(pooled) * pooled[:, None]
    log_ratios = np.log((counts + prior) / (expected + prior))

    def residual(values: NDArray[Any], covariates: NDArray[Any]) -> NDArray[Any]:
        root = np.sqrt(pooled)[:, None]
        return np.asarray(values - covariates @ np.linalg.lstsq(root * covariates, root * values, rcond=None)[0])

    arms = pd.get_dummies(arm_of(locus(table.chromosome, table.megabase.to_numpy() * SMALL_BIN * SMALL_BINS))).to_numpy(
        float
    )
    amplitude = residual(np.log(pooled / mapped.sum(1))[:, None], arms)
    directions = np.hstack([amplitude, residual(log_ratios, np.hstack([arms, amplitude]))])
    sizes = np.sqrt(pooled @ directions**2)
    values, vectors = np.linalg.eigh((directions / sizes).T * pooled @ (directions / sizes))
    whitening = (vectors / np.sqrt(values + RIDGE)) @ vectors.T / sizes[:, None]

    raw = (counts / totals).T @ directions
    # A template fits its own sampling noise, which a new tumour does not share.
    raw[:, 1:] -= np.diag((expected / (expected + prior)).sum(0) / totals)
    weights = directions @ whitening
    noise = np.linalg.cholesky(weights.T * pooled @ weights + 1e-9 * np.eye(len(sizes))).T
    scoring = {"weights": weights, "means": raw @ whitening, "noise": noise}
    return {name: one.astype(np.float32) for name, one in scoring.items()} | {
        "bins": bins,
        "templates": np.array(list(TYPES)),
    }
