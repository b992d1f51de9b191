"""The folder that a run writes: `<version>/` for TF Serving, `logs/<version>/` for TensorBoard, and work in hand."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from tfcancer.errors import UserError
from tfcancer.serving.description import DESCRIPTION, versions
from tfcancer.storage.inputs import require_not_input
from tfcancer.storage.staging import DRAFTS

UNFINISHED = ".unfinished"
EVENT_FILES = "events.out.tfevents.*"


@dataclass(frozen=True)
class RunFolder:
    export: Path
    logs: Path
    checkpoints: Path
    scratch: Path


@contextmanager
def claimed(out: Path, worker: int, restart: bool) -> Iterator[RunFolder]:
    """Hold a model's folder for one run. Its export is the next version, so no earlier model is ever touched.

    A run that stops with nothing to resume from removes what it wrote, and nothing else.

    Args:
        out: The folder that holds, or will hold, the model's versions.
        worker: This worker's number. Worker 0 keeps the checkpoints and the logs.
        restart: Whether to discard the checkpoints of an unfinished run.
    """
    if (out / DESCRIPTION).exists():
        raise UserError(f"{out} is one version of a model. Name the folder above it, or a new one, with --out.")
    work, lock = out / UNFINISHED, out / f".worker-{worker}.lock"
    new_folders = [folder for folder in (out, *out.parents) if not folder.exists()]
    with ExitStack() as stack:
        stack.callback(_remove_if_empty, [work, *new_folders])
        out.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(lock, timeout=0))
        except Timeout as error:
            raise UserError(f"Another run is training in {out}. Wait for it, or name another --out.") from error
        stack.callback(_remove_lock, lock)

        version = str(max(versions(out), default=0) + 1)
        folder = RunFolder(out / version, out / "logs" / version, work / "checkpoints", work / f"worker-{worker}")
        _remove_leftovers(folder, worker, restart)
        if worker == 0:
            stack.enter_context(_logs_of_a_kept_run(folder))
        stack.callback(shutil.rmtree, folder.scratch, ignore_errors=True)
        folder.scratch.mkdir(parents=True)
        yield folder
        if worker == 0:
            shutil.rmtree(folder.checkpoints, ignore_errors=True)


def _remove_leftovers(folder: RunFolder, worker: int, restart: bool) -> None:
    """Remove what a run that was killed outright left behind."""
    leftovers = [folder.scratch]
    if worker == 0:
        leftovers += [*folder.export.parent.glob(".[0-9]*.partial-*"), *folder.checkpoints.glob(DRAFTS)]
        leftovers += [folder.checkpoints] if restart else []
    for leftover in leftovers:
        for file in leftover.rglob("*"):
            require_not_input(file)
        shutil.rmtree(leftover, ignore_errors=True)


@contextmanager
def _logs_of_a_kept_run(folder: RunFolder) -> Iterator[None]:
    """Remove the logs that are written inside the block, if it ends with neither an export nor a checkpoint."""
    earlier = {path for path in (folder.logs.parent, folder.logs, *folder.logs.rglob("*")) if path.exists()}
    try:
        yield
    finally:
        _remove_if_empty([folder.checkpoints])
        if not (folder.export.exists() or folder.checkpoints.exists()):
            for file in set(folder.logs.rglob(EVENT_FILES)) - earlier:
                file.unlink()
            deepest_first = [*folder.logs.glob("*"), folder.logs, folder.logs.parent]
            _remove_if_empty(path for path in deepest_first if path not in earlier)


def _remove_lock(lock: Path) -> None:
    # Windows refuses while the lock is held, and filelock removes the file itself there.
    with suppress(OSError):
        lock.unlink()


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
