"""Which studies of a cohort are small: those of a few types, from one laboratory."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# A study with this many types or more is not small.
BROAD_STUDY_TYPES = 8


def in_small_study(study: pd.Series, labels: NDArray[Any]) -> NDArray[np.bool_]:
    """For each tumour, whether its study is one of several and has few types. A label below 0 is not counted."""
    types = pd.Series(labels).where(labels >= 0).groupby(study.to_numpy()).transform("nunique")
    return np.asarray((types < BROAD_STUDY_TYPES) & (study.nunique() > 1))
