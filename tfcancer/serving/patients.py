"""Which patients a model was trained on, so that it is never scored on them."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

PATIENTS = Path("assets.extra", "patients.txt")


def digests(names: Iterable[str]) -> list[str]:
    """An export recognises its training patients by these, so that it lists no names."""
    return [hashlib.sha256(f"tfcancer:{name}".encode()).hexdigest()[:12] for name in names]


def was_trained_on(export: Path, samples: pd.DataFrame) -> NDArray[np.bool_]:
    seen = set((export / PATIENTS).read_text().split())
    pairs = zip(digests(samples.patient), digests(samples["sample"]), strict=True)
    return np.array([patient in seen or sample in seen for patient, sample in pairs], bool)


def record_patients(draft: Path, export: Path, samples: pd.DataFrame, parent: Path | None) -> None:
    """Note the training patients, and the parent's, for the model in `draft` that is about to become `export`."""
    inherited = (parent / PATIENTS).read_text().split() if parent else []
    seen = {*digests(samples.patient), *digests(samples["sample"]), *inherited}
    (draft / PATIENTS).write_text("".join(f"{digest}\n" for digest in sorted(seen)))
