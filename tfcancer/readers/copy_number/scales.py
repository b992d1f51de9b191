"""Whether the values of a table of genes are copy numbers, and on which scale.

Expression, methylation and coverage come in the same shape, so a table is read only on positive evidence: a header, its
file's name, an option, or values that nothing else has.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.readers.copy_number.calls import CALL_VALUES, Scale

COPY_NUMBER_NAME = re.compile(r"(?<![a-z])s?cn[av]?s?(?![a-z])|copy|copies|by_genes|gistic|gene.?calls|amplif|deletion")
OTHER_DATA_NAME = re.compile(
    r"(?<![a-z])(expr|m?i?rna(?![a-z])|rna.?seq|rsem|[fr]pkm|tpm|z.?scores?|methyl|hm27|hm450|rppa|coverage|depth|counts)"
)
# Scales are judged on this many values, spread over the table.
MOST_VALUES_JUDGED = 200_000
# With more values than this, a matrix that is mostly 2 holds copies. With fewer it lists amplified genes.
MOST_LISTED_CALLS = 50
# The median gene of a tumour has this many copies.
USUAL_COPIES = (1.5, 6)
# GISTIC's and log2 values centre on 0, within this much.
MOST_OFFSET = 0.7
# Genes this close nearly always lie in one segment.
NEIGHBOURHOOD = 1_000_000
FEWEST_NEIGHBOUR_PAIRS = 100
# Neighbours share their copy number, so they differ far less than any two values do. Their expression does not.
MOST_NEIGHBOUR_DIFFERENCE = 0.35
# Most neighbours differ by less than this even in a noisy panel's log2 ratios.
MOST_NOISE = 0.45


def scale_of(
    path: Path, values: NDArray[Any], loci: NDArray[np.int64], stated: Scale | None, vouched: bool, wide: bool
) -> Scale:
    """The scale of a table of genes.

    Args:
        path: its file.
        values: a row for each of some samples, and a column for each gene; NaN where there is no value.
        loci: where those genes lie, in order.
        stated: the scale that its header names, if any.
        vouched: whether its header or an option says that it holds copy number.
        wide: whether it is a matrix, which has a value for unchanged genes too.

    Raises:
        UnknownKindError: nothing shows that the values are copy numbers.
    """
    name = path.name.lower()
    known = values[~np.isnan(values)]
    known = known[:: len(known) // MOST_VALUES_JUDGED + 1]
    if not len(known):
        return stated or Scale.CALLS
    level, signed = float(np.median(known)), bool(known.min() < 0)
    like_calls = bool(np.isin(known, CALL_VALUES).all())
    named = bool(COPY_NUMBER_NAME.search(name))
    agree, noise = (False, 0.0) if like_calls else _neighbours(values, loci)
    if stated is not Scale.COPIES:
        if OTHER_DATA_NAME.search(name) and not named:
            raise _not_copy_number(path, "its name says that it holds other data")
        if noise > MOST_NOISE and not agree:
            raise _not_copy_number(path, "neighbouring genes disagree, as in expression", advise=False)
    if stated and stated is not Scale.LINEAR:
        # "Copy number" also heads columns of calls and of log2 ratios.
        if stated is Scale.COPIES and (known <= -1).any() and like_calls:
            return Scale.CALLS
        if stated in (Scale.COPIES, Scale.RATIO) and np.mean((known < 0) & (known > -1)) > 0.1:
            return Scale.LOG2
        if stated is Scale.CALLS and not like_calls:
            raise UserError(f"{path} is said to hold calls from -2 to 2, but has other values. Mend its meta file.")
        return stated
    vouched = vouched or named
    like_copies = not signed and USUAL_COPIES[0] <= level <= USUAL_COPIES[1] and np.mean(known > 0) > 0.9
    if like_calls and not (wide and like_copies and len(known) > MOST_LISTED_CALLS):
        # A matrix of mutated genes has 0 and 1 too, and seldom 2.
        if vouched or signed or np.sum(known == 2) > np.sum(known == 1):
            return Scale.CALLS
        raise _not_copy_number(path, "its values may as well count mutations")

    whole = bool((known == np.round(known)).all())
    if not (vouched or agree or (like_copies and whole and np.mean(known == level) > 0.4)):
        raise _not_copy_number(path, "nothing in its name, header or values shows it")
    if not signed and USUAL_COPIES[0] <= level <= (USUAL_COPIES[1] if wide else np.inf):
        return Scale.COPIES
    # A list of events has many deletions, so its copies need not centre on the ploidy.
    if not signed and whole and not wide:
        return Scale.COPIES
    if not signed and len(known) > MOST_LISTED_CALLS and MOST_OFFSET < level < USUAL_COPIES[0]:
        return Scale.RATIO
    if abs(level) > MOST_OFFSET and (wide or not signed):
        raise _not_copy_number(path, f"its values lie around {level:.3g}", advise=False)
    linear = stated is Scale.LINEAR or "linear" in name or "all_data_by_genes" in name
    return Scale.LINEAR if linear and known.min() >= -2 else Scale.LOG2


def _neighbours(values: NDArray[Any], loci: NDArray[np.int64]) -> tuple[bool, float]:
    """Whether neighbouring genes clearly have like values, and their median difference; 0 if there are too few."""
    left = np.flatnonzero(np.diff(loci) < NEIGHBOURHOOD)
    first, second = values[:, left].ravel(), values[:, left + 1].ravel()
    both = np.isfinite(first) & np.isfinite(second)
    first, second = first[both], second[both]
    if len(first) < FEWEST_NEIGHBOUR_PAIRS:
        return False, 0
    near, far = abs(first - second), abs(first - np.roll(second, len(second) // 3))
    return bool(near.mean() < MOST_NEIGHBOUR_DIFFERENCE * far.mean()), float(np.median(near))


def _not_copy_number(path: Path, reason: str, advise: bool = True) -> UnknownKindError:
    fix = ", or put `cna` in its name if it does hold copy number" if advise else ""
    return UnknownKindError(f"{path} has values by gene, but not copy number: {reason}. Leave it out{fix}.")
