"""What is done to variants whichever format they came in: one spelling, one table, and no repeats."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.genome.chromosomes import repeated_places, sample_locus
from tfcancer.readers.values import Texts, categorical

BASES = re.compile("[ACGTN]*")
# VarScan writes the bases that are inserted or deleted after the reference's.
SIGNED = re.compile("([+-])([ACGTN]+)", re.IGNORECASE)
NO_CHANGE = "no substitution, insertion or deletion of plain bases"
REPEATED = "repeats another row"


@lru_cache(maxsize=1024)
def trimmed(ref: str, alt: str) -> tuple[int, str, str] | None:
    """The shift of position and the alleles of a MAF, or None where this is no change of plain bases."""
    if not ref or not alt:
        return None
    if len(ref) == 1 and ref != "-" and (indel := SIGNED.fullmatch(alt)):
        ref, alt = (ref, ref + indel[2]) if indel[1] == "+" else (ref + indel[2], ref)
    # R reads a column of nothing but T as TRUE, and writes it so.
    ref, alt = (allele.upper().replace("-", "").replace("TRUE", "T") for allele in (ref, alt))
    if ref == alt or not BASES.fullmatch(ref + alt):
        return None
    if not ref or not alt:
        return 0, ref or "-", alt or "-"
    # A VCF's first base anchors the variant, so it is trimmed from the start and never from the end.
    tail = _shared_start(ref[:0:-1], alt[:0:-1])
    ref, alt = ref[: len(ref) - tail], alt[: len(alt) - tail]
    lead = _shared_start(ref, alt)
    ref, alt = ref[lead:], alt[lead:]
    return lead - (not ref), ref or "-", alt or "-"


def _shared_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((place for place in range(shorter) if one[place] != other[place]), shorter)


def spelled_as_maf(position: NDArray[np.int64], ref: Texts, alt: Texts) -> tuple[dict[str, Any], dict[str, Any]]:
    """Spell variants as a MAF does.

    Args:
        position: each row's, as the file gives it.
        ref: the distinct reference alleles, and each row's place among them.
        alt: the same for the tumour's alleles.

    Returns:
        The columns position, ref and alt with `trimmed` alleles; and the reason to drop the rows that have none.
    """
    pair_codes, pairs = pd.factorize(ref[1].astype(np.int64) * len(alt[0]) + alt[1])
    changes = [trimmed(ref[0][pair // len(alt[0])], alt[0][pair % len(alt[0])]) for pair in pairs.tolist()]
    plain = [change or (0, "N", "N") for change in changes]
    columns = {
        "position": position + np.array([change[0] for change in plain], np.int64)[pair_codes],
        "ref": ([change[1] for change in plain], pair_codes),
        "alt": ([change[2] for change in plain], pair_codes),
    }
    return columns, {NO_CHANGE: np.array([change is None for change in changes], bool)[pair_codes]}


def table_of(columns: Mapping[str, Any], rows: NDArray[np.int64] | slice) -> pd.DataFrame:
    """Some rows as a table. Each column is an array, Texts, or one value for all rows."""

    def taken(column: Any) -> Any:
        if not isinstance(column, tuple):
            return column[rows] if isinstance(column, np.ndarray) else column
        texts, codes = column[0], column[1][rows]
        if len(texts) > len(codes):
            texts, codes = [texts[code] for code in codes.tolist()], np.arange(len(codes))
        return categorical(texts, codes)

    return pd.DataFrame({name: taken(column) for name, column in columns.items()}, copy=False)


def repeats(table: pd.DataFrame) -> NDArray[np.bool_]:
    """Every row of a variant but the one with the most severe consequence."""
    key = sample_locus(table, "position")
    order = np.argsort(key, kind="stable")
    repeated = np.zeros(len(table), bool)
    if len(rows := np.sort(order[repeated_places(key[order])])):
        rows = rows[np.argsort(table.severity.to_numpy()[rows], kind="stable")]
        repeated[rows] = table.iloc[rows].duplicated(["sample", "chromosome", "position", "ref", "alt"])
    return repeated
