"""A table's column of calls in words. What a plain "loss" or "gain" means depends on the rest of the table."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.readers.copy_number.calls import CALL_VALUES, CALLS, Scale, call_named, calls_of, plain_word
from tfcancer.readers.values import MISSING, distinct, lenient_numbers, mapped

# A laboratory reports a "loss" when both copies are gone. Beside a word for deep deletion it means one copy.
PLAIN_LOSS = ("loss", "losses", "lost")
# These give a direction only, so the number beside them says how far it went.
UNGRADED = (*PLAIN_LOSS, "deletion", "deleted", "del", "gain", "gained", "dup", "duplication")
DIGITS = {str(value): value for value in CALL_VALUES}
# No tumour has lost both copies of so many genes that a laboratory would list more.
MOST_REPORTED_LOSSES = 30
# Stands for a plain "loss" until the whole table has been seen.
UNSETTLED_LOSS = -1.25
# The loss of both copies gives a lower log2 ratio than this in any sample that is 30% tumour or more.
MILDEST_DEEP_LOG2 = -0.5


def has_words(column: Any) -> bool:
    """Whether words for calls outnumber other text. OncoKB mixes them with calls in digits, which count for neither."""

    def vote(text: str) -> int:
        return 0 if text.lower() in MISSING or text in DIGITS else -1 if call_named(text) is None else 1

    return bool(mapped(column, vote, int).sum() > 0)


def from_words(column: Any, path: Path, name: str) -> NDArray[np.float64]:
    """Each cell's call, for `with_losses_settled`. The file and the column's name are for a message."""
    texts, codes = distinct(column)
    words = [plain_word(text) for text in texts]
    for text, word in zip(texts, words, strict=True):
        if word not in CALLS and text not in DIGITS and text.lower() not in MISSING:
            raise UserError(
                f"{path} has {text[:40]!r} as {name}, which is no gene call. Write amplification, gain, shallow "
                "deletion or deep deletion."
            )
    calls = np.array(
        [DIGITS.get(text, CALLS.get(word, np.nan)) for text, word in zip(texts, words, strict=True)], float
    )
    return np.where(np.isin(words, PLAIN_LOSS), UNSETTLED_LOSS, calls)[codes]


def with_losses_settled(calls: NDArray[Any], samples: int) -> NDArray[Any]:
    """A plain "loss" is deep, unless the table has another word for that, or too many losses."""
    plain = calls == UNSETTLED_LOSS
    shallow = (calls == -2).any() or plain.sum() > MOST_REPORTED_LOSSES * samples
    return np.where(plain, -1 if shallow else -2, calls)


def graded(calls: NDArray[np.float64], words: Any, cells: dict[str, Any]) -> NDArray[np.float64]:
    """The calls, where the number beside a word such as "loss" or "gain" shows how far it went.

    Args:
        calls: what `with_losses_settled` gave.
        words: the column that they are from.
        cells: the table's columns by meaning. Those of `copies` and `log2` count.
    """
    is_ungraded = mapped(words, lambda word: plain_word(word) in UNGRADED, bool)
    losses, gains = is_ungraded & (calls < 0), is_ungraded & (calls > 0)
    if "copies" in cells:
        copies = lenient_numbers(cells["copies"])
        reached = [losses & (copies >= 1), losses & (copies == 0), gains & (calls_of(copies, Scale.COPIES) == 2)]
        return np.select(reached, [-1, -2, 2], calls)
    if "log2" in cells:
        return np.where(losses & (lenient_numbers(cells["log2"]) > MILDEST_DEEP_LOG2), -1, calls)
    return calls
