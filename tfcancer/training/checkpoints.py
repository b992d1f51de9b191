"""The state of an unfinished run, so that running the same command again carries on from it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from tfcancer.errors import UserError
from tfcancer.storage.staging import staged


@dataclass(frozen=True)
class Checkpoint:
    """One file, replaced whole after each epoch. `run` describes the data and settings that it belongs to."""

    path: Path
    run: dict[str, Any]

    def save(self, epoch: int, values: Sequence[Any]) -> None:
        with staged(self.path, overwrite=True) as draft:
            np.savez(draft, *values, epoch=epoch, run=json.dumps(self.run))

    def load(self) -> tuple[int, list[Any]]:
        """The epochs done, and the variables' values after them. Without a checkpoint, 0 and none."""
        if not self.path.exists():
            return 0, []
        fix = "Add --restart to discard it, or name another --out."
        try:
            with np.load(self.path, allow_pickle=False) as stored:
                theirs, ours = json.loads(str(stored["run"])), json.loads(json.dumps(self.run))
                if changed := [name for name in ours if ours[name] != theirs.get(name)]:
                    raise UserError(f"{self.path} is from an unfinished run with other {', '.join(changed)}. {fix}")
                return int(stored["epoch"]), [stored[f"arr_{index}"] for index in range(len(stored.files) - 2)]
        except UserError:
            raise
        except (BadZipFile, ValueError, KeyError, EOFError) as error:
            raise UserError(f"The checkpoint {self.path} is damaged. {fix}") from error
