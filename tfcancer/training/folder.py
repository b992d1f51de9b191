"""The folder that a run writes: `<version>/` for TF Serving, `logs/<version>/` for TensorBoard, and work in hand."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from tfcancer.errors import UserError
from tfcancer.serving.description import DESCRIPTION, versions


@dataclass(frozen=True)
class RunFolder:
    export: Path
    logs: Path
    checkpoints: Path
    scratch: Path


@contextmanager
def claimed(out: Path, worker: int, restart: bool) -> Iterator[RunFolder]:
    """Hold `out` for one run. Its export is the next version, so no earlier model is ever touched."""
    if (out / DESCRIPTION).exists():
        raise UserError(f"{out} is one version of a model. Name the folder above it, or a new one, with --out.")
    is_new = not out.exists()
    work = out / ".unfinished"
    work.mkdir(parents=True, exist_ok=True)
    version = str(max(versions(out), default=0) + 1)
    folder = RunFolder(out / version, out / "logs" / version, work / "checkpoints", work / f"worker-{worker}")
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(out / f".worker-{worker}.lock", timeout=0))
        except Timeout as error:
            raise UserError(f"Another run is training in {out}. Wait for it, or name another --out.") from error
        leftovers = [folder.scratch]
        if worker == 0:
            leftovers += [*out.glob(".[0-9]*.partial-*"), *folder.checkpoints.glob(".*.partial-*")]
            leftovers += [folder.checkpoints] if restart else []
        for leftover in leftovers:
            shutil.rmtree(leftover, ignore_errors=True)
        folder.scratch.mkdir()
        try:
            yield folder
            if worker == 0:
                shutil.rmtree(folder.checkpoints, ignore_errors=True)
        finally:
            shutil.rmtree(folder.scratch, ignore_errors=True)
            if worker == 0 and not any(work.iterdir()):
                work.rmdir()
                if is_new and not folder.export.exists():
                    shutil.rmtree(out)
