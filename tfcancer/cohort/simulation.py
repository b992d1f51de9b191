"""A simulated cohort, for trying the program without data. It says nothing about accuracy on real tumours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import CENTROMERES, LENGTHS, STRIDE, X, locus
from tfcancer.genome.genes import exons
from tfcancer.genome.spectra import COMPLEMENT, SUBSTITUTIONS

PREFIX = "simulated-"


@dataclass(frozen=True)
class Caricature:
    """A tumour type's textbook features. `mix` weighs SUBSTITUTIONS, and drivers are (chromosome, position, change)."""

    burden: int
    mix: tuple[int, ...]
    drivers: tuple[tuple[int, int, str], ...]
    gains: tuple[str, ...]
    losses: tuple[str, ...]


CARICATURES = {
    "COADREAD": Caricature(
        110,
        (14, 5, 60, 5, 10, 6),
        ((12, 25_398_284, "C>T"), (17, 7_578_406, "C>T"), (5, 112_175_639, "C>T")),
        ("7p", "7q", "8q", "13q", "20q"),
        ("8p", "17p", "18p", "18q"),
    ),
    "LGG": Caricature(30, (9, 8, 55, 5, 18, 5), ((2, 209_113_112, "C>T"),), (), ("1p", "19q")),
    "LUAD": Caricature(
        220,
        (42, 14, 22, 11, 8, 3),
        ((12, 25_398_285, "C>A"), (17, 7_578_461, "C>A")),
        ("1q", "5p", "7p", "8q"),
        ("3p", "9p", "15q", "19p"),
    ),
    "SKCM": Caricature(
        350, (3, 2, 86, 3, 4, 2), ((7, 140_453_136, "A>T"),), ("1q", "6p", "7p", "7q"), ("6q", "9p", "10p", "10q")
    ),
}
ARMS = pd.DataFrame(
    [
        (f"{number}{arm}", number, start, end)
        for number in range(1, X + 1)
        for arm, start, end in (
            ("p", 1, CENTROMERES[number]),
            ("q", CENTROMERES[number] + 1, LENGTHS["GRCh37"][number]),
        )
    ],
    columns=["arm", "chromosome", "start", "end"],
)


def simulate(tumours_per_class: int = 40, seed: int = 0) -> Cohort:
    """Exomes and arm-level copy number for four tumour types, with `cancer_type` and ten folds.

    Args:
        tumours_per_class: how many of each type.
        seed: the same seed gives the same tumours.
    """
    random = np.random.default_rng(seed)
    types = np.repeat(list(CARICATURES), tumours_per_class)
    names = [f"{PREFIX}{number:04}" for number in range(1, len(types) + 1)]
    samples = pd.DataFrame({"sample": names, "cancer_type": types, "fold": np.arange(len(types)) % 10})
    samples = samples.assign(sex=random.choice(["female", "male"], len(types)), assay="exome")
    tumours = list(zip(names, (CARICATURES[name] for name in types), strict=True))
    mutations = pd.concat([_mutations(kind, random).assign(sample=name) for name, kind in tumours])
    segments = pd.concat([_segments(kind, random).assign(sample=name) for name, kind in tumours])
    return Cohort.of(samples, mutations, segments)


def is_simulated(samples: pd.DataFrame) -> bool:
    return bool(samples["sample"].str.startswith(PREFIX).all())


def _mutations(kind: Caricature, random: np.random.Generator) -> pd.DataFrame:
    count = max(3, int(kind.burden * random.lognormal(0, 0.4)))
    chosen = exons().iloc[random.choice(len(exons()), count, replace=False)]
    changes: list[Any] = list(random.choice(SUBSTITUTIONS, count, p=np.divide(kind.mix, sum(kind.mix))))
    changes = [change.translate(COMPLEMENT) if random.random() < 0.5 else change for change in changes]
    drivers = [driver for driver in kind.drivers if random.random() < 0.85]
    loci = np.array([*random.integers(chosen.start, chosen.end + 1), *(locus(*driver[:2]) for driver in drivers)])
    ref, alt = zip(*(change.split(">") for change in [*changes, *(driver[2] for driver in drivers)]), strict=True)
    consequence = [*random.choice(["missense", "silent", "nonsense"], count, p=[0.68, 0.27, 0.05])]
    table = pd.DataFrame({"chromosome": loci // STRIDE, "position": loci % STRIDE, "ref": ref, "alt": alt})
    return table.assign(consequence=consequence + ["missense"] * len(drivers))


def _segments(kind: Caricature, random: np.random.Generator) -> pd.DataFrame:
    typical = ARMS.arm.isin(kind.gains).to_numpy(int) - ARMS.arm.isin(kind.losses).to_numpy(int)
    stray = random.choice([-1, 0, 1], len(ARMS), p=[0.03, 0.94, 0.03])
    change = np.where(random.random(len(ARMS)) < 0.85, typical, 0) + np.where(typical == 0, stray, 0)
    log2 = np.log2(1 + random.uniform(0.5, 0.9) * change / 2) + random.normal(0, 0.02, len(ARMS))
    return ARMS.drop(columns="arm").assign(log2=log2.round(3))
