"""Which assay each sample had, from the sample table and the options."""

import logging

import pandas as pd

from tfcancer.errors import UserError
from tfcancer.genome.panels import PANELS
from tfcancer.readers.columns import simplified

log = logging.getLogger(__name__)

SPELLINGS = {
    "exome": "exome wes wxs wholeexome wholeexomesequencing",
    "genome": "genome wgs wholegenome wholegenomesequencing",
} | {name: f"{name} MSK{name}".lower() for name in PANELS}
ASSAYS = {word: assay for assay, words in SPELLINGS.items() for word in words.split()}


def assay_named(name: str) -> str:
    if simplified(name) not in ASSAYS:
        raise UserError(f"--assay takes {', '.join(SPELLINGS)}. For another panel, give its genes with --panel.")
    return ASSAYS[simplified(name)]


def settle_assays(stated: pd.Series, panels: dict[str, tuple[str, ...]], option: str | None) -> pd.Series:
    """The option holds for every sample, unless the table tells assays apart: it then fills in the unknown ones."""
    known = {name: ASSAYS.get(simplified(name), name if name in panels else "") for name in stated.unique()}
    assays = stated.map(known)
    if option:
        return assays.where(assays != "", option) if len(known) > 1 else pd.Series(option, stated.index)
    if unknown := sorted(name for name, assay in known.items() if name and not assay):
        log.info(
            "The genes of %s are not known, so they are not relied on. Give them with --panel.", ", ".join(unknown)
        )
    return assays
