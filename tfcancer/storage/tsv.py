"""Tables written for other programs and for spreadsheets."""

from pathlib import Path
from typing import TextIO

import pandas as pd

FORMULA_START = r"^(?=[=+\-@\t\r])"


def write_tsv(table: pd.DataFrame, target: Path | TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    safe = table.assign(
        **{name: table[name].astype(object).str.replace(FORMULA_START, "'", regex=True) for name in text}
    )
    safe.to_csv(target, sep="\t", index=False, float_format="%.6g", lineterminator="\n")
