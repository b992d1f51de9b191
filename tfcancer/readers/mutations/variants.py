"""What is done to variants whichever format they came in: one spelling, tumour-only filters, and no repeats."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import repeated_places, sample_locus
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import categorical

MOST_POPULATION_FREQUENCY = 0.001
LEAST_ALLELE_FRACTION = 0.05
# MuSE grades its calls, and only tier 5 is thought unsound. MC3 marks amplified DNA, which is most of OV and LAML.
PASSING = {"", ".", "pass", "na", "__unknown__", "keep", "tier1", "tier2", "tier3", "tier4", "wga", "native_wga_mix"}
BASES = re.compile("[ACGTN]*")

Texts = tuple[list[str], NDArray[Any]]


def passes(filters: str) -> bool:
    return set(re.split("[;,]", filters.lower())) <= PASSING


@lru_cache(maxsize=1024)
def trimmed(ref: str, alt: str) -> tuple[int, str, str] | None:
    """The shift of position and the alleles of a MAF, or None where this is no change of plain bases."""
    if not ref or not alt:
        return None
    ref, alt = (allele.upper().replace("-", "") for allele in (ref, alt))
    if ref == alt or not BASES.fullmatch(ref + alt):
        return None
    if not ref:
        return 0, "-", alt
    # A VCF's first base anchors the variant, so it is trimmed from the start and never from the end.
    tail = _shared_start(ref[:0:-1], alt[:0:-1])
    ref, alt = ref[: len(ref) - tail], alt[: len(alt) - tail]
    lead = _shared_start(ref, alt)
    ref, alt = ref[lead:], alt[lead:]
    return lead - (not ref), ref or "-", alt or "-"


def _shared_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((place for place in range(shorter) if one[place] != other[place]), shorter)


def set_variants(reading: Reading, columns: dict[str, Any], ref: Texts, alt: Texts) -> None:
    """Make the reading's table from columns that include sample, chromosome, position and severity."""
    pair_codes, pairs = pd.factorize(ref[1].astype(np.int64) * len(alt[0]) + alt[1])
    changes = [trimmed(ref[0][pair // len(alt[0])], alt[0][pair % len(alt[0])]) for pair in pairs]
    plain = [change or (0, "N", "N") for change in changes]
    reading.table = pd.DataFrame(
        columns
        | {
            "position": columns["position"] + np.array([change[0] for change in plain], np.int64)[pair_codes],
            "ref": categorical([change[1] for change in plain], pair_codes),
            "alt": categorical([change[2] for change in plain], pair_codes),
        },
        copy=False,
    )
    unusable = np.array([change is None for change in changes], bool)[pair_codes]
    reading.drop(unusable, "no substitution, insertion or deletion of plain bases")


def filter_tumour_only(reading: Reading) -> None:
    """Without a normal sample, drop what is common in people or too faint to trust, where the table shows either."""
    if "population" in reading.table:
        common = reading.table.population.to_numpy() > MOST_POPULATION_FREQUENCY
        reading.drop(common, f"no matched normal, and population frequency above {MOST_POPULATION_FREQUENCY}")
    if "fraction" in reading.table:
        faint = reading.table.fraction.to_numpy() < LEAST_ALLELE_FRACTION
        reading.drop(faint, f"no matched normal, and allele fraction below {LEAST_ALLELE_FRACTION}")


def repeats(table: pd.DataFrame) -> NDArray[np.bool_]:
    """Every row of a variant but the one with the most severe consequence."""
    key = sample_locus(table, "position")
    order = np.argsort(key, kind="stable")
    repeated = np.zeros(len(table), bool)
    if len(rows := np.sort(order[repeated_places(key[order])])):
        rows = rows[np.argsort(table.severity.to_numpy()[rows], kind="stable")]
        repeated[rows] = table.iloc[rows].duplicated(["sample", "chromosome", "position", "ref", "alt"])
    return repeated
