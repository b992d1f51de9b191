"""Which patients a model was trained on, so that it is never scored on them.

An export holds keyed hashes (HMAC) of the names. The key stays with the user who trained it, outside the model's
folder, so whoever holds only the model cannot confirm a guessed name.
"""

import hashlib
import hmac
import logging
import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from platformdirs import user_data_path
from pydantic import BaseModel, ValidationError

from tfcancer.errors import UserError
from tfcancer.serving.description import read_description

log = logging.getLogger(__name__)

RECORD = Path("assets.extra", "patients.json")
# Format 1 listed hashes without a key, one to a line and sorted.
UNKEYED_RECORD = Path("assets.extra", "patients.txt")
# The variable names another key file. Set to PUBLIC, it gives a record that anyone can read.
KEY_VARIABLE, PUBLIC = "TFCANCER_KEY", "public"
KEY_BYTES = 32
# With 48 bits, one name in billions is wrongly taken for one of 100,000 training patients.
HASH_DIGITS = 12
# Hashes are spread evenly. A gap of this many times the mean gap arises by chance once in 10^13 gaps.
WIDEST_GAP = 30


class UnknownPatientsError(UserError):
    """It cannot be told which patients a model was trained on."""

    def __init__(self, export: Path, cause: str) -> None:
        super().__init__(
            f"It cannot be told which patients {export} was trained on: {cause} If none of these tumours trained it, "
            "add --keep-trained to score them all."
        )


class _Run(BaseModel):
    """The patients of one training run. The salt keeps two models of one user from being matched with each other."""

    salt: str
    key_check: str
    hashes: list[str]


class _Record(BaseModel):
    """A run for the model and one for each of its ancestors. `complete` is false if an ancestor's record was lost."""

    runs: list[_Run]
    complete: bool
    checksum: str = ""

    def own_checksum(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"checksum"}).encode()).hexdigest()


def was_trained_on(export: Path, samples: pd.DataFrame) -> NDArray[np.bool_]:
    """Tell which samples a model, or one that it was fine-tuned from, has seen.

    Args:
        export: One version of a model.
        samples: A cohort's sample table. A row is known by its `patient` or by its `sample`.

    Returns:
        A flag for each row.

    Raises:
        UnknownPatientsError: The record is missing or damaged, or its key is not here.
    """
    names = _name_hashes(samples)
    if _is_unkeyed(export):
        found = pd.Index(names).isin(_read_unkeyed(export))
    else:
        record, found = _read_record(export), np.zeros(len(names), bool)
        if not record.complete:
            raise UnknownPatientsError(export, "it was fine-tuned from a model whose record of them was lost.")
        for run in record.runs:
            found |= pd.Index(_keyed(names, _key_of(run, export), run.salt)).isin(run.hashes)
    return np.asarray(found.reshape(2, -1).any(0))


def record_patients(draft: Path, export: Path, samples: pd.DataFrame, parent: Path | None) -> None:
    """Write a new model's record of its training patients.

    Args:
        draft: The folder in which the export is being written.
        export: The place that the draft will be moved to.
        samples: The rows of the sample table that trained or calibrated the model.
        parent: The export that it was fine-tuned from, whose patients count too.
    """
    names, record = set(_name_hashes(samples)), _Record(runs=[], complete=True)
    try:
        if parent and _is_unkeyed(parent):
            names.update(_read_unkeyed(parent))
        elif parent:
            record = _read_record(parent)
    except UnknownPatientsError:
        log.warning(
            "%s has lost its record of patients, so `evaluate` will need --keep-trained for %s.", parent, export
        )
        record.complete = False
    key, salt = _key_for(export), secrets.token_hex(16)
    record.runs.append(_Run(salt=salt, key_check=_key_check(key, salt), hashes=sorted(_keyed(names, key, salt))))
    record.checksum = record.own_checksum()
    (draft / RECORD).write_text(record.model_dump_json())


def _name_hashes(samples: pd.DataFrame) -> list[str]:
    """Format 1's hashes of the patients, then of the samples. Keying these lets a format-1 parent's be keyed too."""
    names = (*samples["patient"], *samples["sample"])
    return [hashlib.sha256(f"tfcancer:{name}".encode()).hexdigest()[:HASH_DIGITS] for name in names]


def _keyed(texts: Iterable[str], key: bytes, salt: str) -> list[str]:
    return [hmac.digest(key, f"{salt}:{text}".encode(), "sha256").hex()[:HASH_DIGITS] for text in texts]


def _key_check(key: bytes, salt: str) -> str:
    return _keyed(["key check"], key, salt)[0]


def _key_file() -> Path:
    named = os.environ.get(KEY_VARIABLE, "")
    return Path(named).expanduser() if named not in ("", PUBLIC) else user_data_path("tfcancer") / "patients.key"


def _read_key() -> bytes | None:
    with suppress(OSError):
        if len(key := _key_file().read_bytes().strip()) >= KEY_BYTES:
            return key
    return None


def _key_for(export: Path) -> bytes:
    """The user's key, made at their first training run."""
    if os.environ.get(KEY_VARIABLE) == PUBLIC:
        return PUBLIC.encode()
    path, fresh = _key_file(), secrets.token_hex(KEY_BYTES).encode()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(fresh)
    if key := _read_key():
        return key
    # A trained model is worth more than its record, so the export goes ahead under a key that nobody keeps.
    log.warning(
        "No key can be kept in %s, so `evaluate` will need --keep-trained for %s. Set %s to a new file for later runs.",
        path,
        export,
        KEY_VARIABLE,
    )
    return fresh


def _key_of(run: _Run, export: Path) -> bytes:
    for key in (PUBLIC.encode(), _read_key()):
        if key and _key_check(key, run.salt) == run.key_check:
            return key
    raise UnknownPatientsError(
        export,
        f"that needs the key of whoever trained it or its parent, and {_key_file()} does not hold it. If you trained "
        f"it elsewhere, set {KEY_VARIABLE} to a copy of the key file from there.",
    )


def _is_unkeyed(export: Path) -> bool:
    return (export / UNKEYED_RECORD).exists() and not (export / RECORD).exists()


def _read_record(export: Path) -> _Record:
    with suppress(OSError, ValidationError):
        record = _Record.model_validate_json((export / RECORD).read_bytes())
        if record.checksum == record.own_checksum():
            return record
    raise UnknownPatientsError(export, f"its record of them, {RECORD}, is missing or damaged. Restore it.")


def _read_unkeyed(export: Path) -> list[str]:
    """This record has no checksum. Lost lines show as fewer hashes than tumours, or as a gap among the hashes."""
    hashes = (export / UNKEYED_RECORD).read_text("ascii", "replace").split()
    tumours = sum(summary.tumours for summary in read_description(export).classes)
    if len(hashes) >= tumours and all(re.fullmatch(f"[0-9a-f]{{{HASH_DIGITS}}}", one) for one in hashes):
        gaps = np.diff([0, *(int(one, 16) / 16**HASH_DIGITS for one in hashes), 1])
        if gaps.min() > 0 and gaps.max() * len(hashes) < WIDEST_GAP:
            return hashes
    raise UnknownPatientsError(export, f"its record of them, {UNKEYED_RECORD}, is cut short or damaged. Restore it.")
