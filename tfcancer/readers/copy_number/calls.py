"""A gene's call, from a word or a value: 2 amplification, 1 gain, 0 no change, -1 loss and -2 deep deletion."""

import re
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Compared without case, spaces, punctuation or the words of `FILLER`.
WORDS = {
    2: """amplification amplifications amplified amp ampl hlamp high_level_amplification high_amplification
        high_level_amp high_amp high_gain high_level_gain""",
    1: """gain gains gained dup duplication duplicated low_level_gain low_gain low_level_amplification low_amplification
        low_level_amp low_amp partial_amplification partial_gain""",
    0: "neutral neut diploid normal no_change unchanged not_amplified not_detected wild_type wt neutral_loh loh",
    -1: """hetloss hetdel hetd hemdel hemi_del shallow_deletion shallow_del shallow_loss heterozygous_deletion
        heterozygous_del heterozygous_loss hemizygous_deletion hemizygous_loss monoallelic_loss monoallelic_deletion
        one_loss loss_1 single_loss single_deletion""",
    -2: """loss losses lost deletion deletions deleted del homdel homd homloss homo_del deep_deletion deep_del deep_loss
        homozygous_deletion homozygous_del homozygous_loss biallelic_loss biallelic_deletion two_loss partial_loss
        loss_0 loss_0_copies""",
}
CALLS = {word.replace("_", ""): call for call, words in WORDS.items() for word in words.split()}
FILLER = re.compile(r"copy|number|^cn[av]?|focal|equivocal|whole|full|gene")
# As in "Amplification (12 copies)".
AMOUNT = re.compile(r"^(amp\w*)\s*\([^)]*\d[^)]*\)$")
# cBioPortal writes -1.5 for a deep deletion of part of a gene.
CALL_VALUES = (-2, -1.5, -1, 0, 1, 2)
# Typical log2 ratios for the calls from -2 to 2.
CALL_LOG2 = np.array([-1.2, -0.4, 0, 0.35, 1.2], np.float32)

# The log2 ratios of a deep deletion, a loss and a gain are CNVkit's. An amplification is twofold, as in MSK-IMPACT.
DEEP_LOG2, LOSS_LOG2, GAIN_LOG2, AMPLIFIED_LOG2 = -1.1, -0.25, 0.2, 1.0
# Laboratories call a gene deleted at half the normal depth.
DEEP_RATIO = 0.5
# Six copies in a diploid tumour, as in FoundationOne's reports.
AMPLIFIED_EXTRA_COPIES = 4
LOWEST_RATIO = 0.005


class Scale(StrEnum):
    """What the values of a table of genes mean."""

    WORDS = "calls in words"
    CALLS = "calls from -2 to 2"
    COPIES = "absolute"
    RATIO = "fold change"
    LOG2 = "log2"
    LINEAR = "copies less 2, as GISTIC writes them"


def plain_word(word: str) -> str:
    """The word as `CALLS` spells it."""
    return FILLER.sub("", re.sub(r"[\W_]", "", AMOUNT.sub(r"\1", word.lower())))


def call_named(word: str) -> int | None:
    """The call that a word or phrase stands for, such as "amp", "copy number gain" or "Homozygous deletion".

    Returns:
        2, 1, -1 or -2; 0 for a word such as "diploid"; None for any other text. "Loss" is -2, as in a report.
    """
    return CALLS.get(plain_word(word))


def log2_ratios(values: NDArray[Any], scale: Scale) -> NDArray[Any]:
    """Values on any scale as log2 ratios. NaN stays NaN."""
    if scale is Scale.LOG2:
        return values
    if scale in (Scale.WORDS, Scale.CALLS):
        return np.where(np.isnan(values), np.nan, CALL_LOG2[calls_of(values, scale) + 2])
    if scale is Scale.RATIO:
        # MSK writes half the normal depth as a fold change of -2.
        ratios = np.where(values <= -1, -1 / np.minimum(values, -1), values)
    else:
        ratios = values / 2 + (scale is Scale.LINEAR)
    return np.asarray(np.log2(np.maximum(ratios, LOWEST_RATIO)))


def calls_of(values: NDArray[Any], scale: Scale, normal_copies: Any = 2) -> NDArray[np.int8]:
    """The call for each value, and 0 for NaN.

    Args:
        values: an array of any shape.
        scale: what they mean.
        normal_copies: for absolute copies, the number that is no change in this tumour; one for all, or one for each.
    """
    if scale in (Scale.WORDS, Scale.CALLS):
        return np.asarray(np.floor(np.nan_to_num(values)), np.int8)
    if scale is Scale.COPIES:
        extra = values - normal_copies
        reached = [values < 0.5, extra >= AMPLIFIED_EXTRA_COPIES, extra <= -0.5, extra >= 0.5]
    else:
        log2, deep = log2_ratios(values, scale), np.log2(DEEP_RATIO) if scale is Scale.RATIO else DEEP_LOG2
        reached = [log2 <= deep, log2 >= AMPLIFIED_LOG2, log2 <= LOSS_LOG2, log2 >= GAIN_LOG2]
    return np.select(reached, np.array([-2, 2, -1, 1], np.int8), np.int8(0))
