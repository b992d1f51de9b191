"""What a command changes in its own process. None of it happens to a program that imports tfcancer."""

import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Schedulers send the first, and a terminal that closes the second, which Windows lacks.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
# Slurm and Kubernetes wait 30 seconds before they kill a job.
CLEAN_UP_SECONDS = 25.0
# By the shell's convention, a program that a signal stopped exits with this plus the signal's number.
SIGNALLED = 128
OBJECTS_BETWEEN_COLLECTIONS = 50_000
# Where Linux lists the processor's instructions.
PROCESSOR = Path("/proc/cpuinfo")
# Keras imports these if it can, for its audio, plots and scikit-learn wrappers. That takes a quarter of its time.
UNUSED_BY_KERAS = ("scipy.signal", "matplotlib", "sklearn", "IPython")

_is_command = False


def processor_has(instructions: str) -> bool:
    """Whether Linux lists these instructions. Elsewhere, False."""
    return PROCESSOR.exists() and instructions in PROCESSOR.read_text().split()


@contextmanager
def as_command() -> Iterator[None]:
    """Set this process up for a command, which runs inside the block."""
    global _is_command
    _is_command = True
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow would otherwise reserve all of a GPU's memory.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    # TensorFlow turns oneDNN on only for processors with VNNI, but its convolutions are quicker with AVX2 too.
    if processor_has("avx2"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    # A cohort's findings are millions of lasting objects, and scanning them as often as Python would wastes seconds.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    with _signals_as_interrupts():
        yield


@contextmanager
def importing_tensorflow() -> Iterator[None]:
    """In a command, make the import inside the block quiet and quick. Elsewhere, do nothing."""
    if not _is_command:
        yield
        return
    sys.stderr.flush()
    screen = os.dup(2)
    # The import makes a million lasting objects, which the collector would otherwise scan again and again.
    gc.disable()
    # With None in its place, importing a module fails as if it were not installed.
    hidden = [name for name in UNUSED_BY_KERAS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        # Native code writes its banners to the descriptor before any log level applies.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
        os.dup2(screen, 2)
        os.close(screen)
        gc.freeze()
        gc.enable()
    logging.getLogger("tensorflow").setLevel(logging.ERROR)


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """Stop on STOP_SIGNALS as on Ctrl-C, so that drafts and temporary folders are removed."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        # A signal often comes twice, for the process and for its group. The second must not stop the clean-up.
        if len(received) == 1:
            raise KeyboardInterrupt

    # A signal that is ignored, as under nohup, stays ignored.
    handled = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, interrupt)
    threading.Thread(target=_exit_if_stuck, args=(_signal_socket(), handled), daemon=True).start()
    try:
        yield
    except (SystemExit, KeyboardInterrupt) as end:
        # A server that stops when asked to has succeeded.
        succeeded = isinstance(end, SystemExit) and not end.code
        if received and not succeeded:
            raise SystemExit(SIGNALLED + received[0]) from None
        raise


def _signal_socket() -> socket.socket:
    """A socket that receives each signal's number as soon as it comes."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    return receiver


def _exit_if_stuck(signals: socket.socket, handled: list[int]) -> None:
    """Python handles no signal during a native call, and one that waits for a dead worker never returns."""
    while (number := signals.recv(1)[0]) not in handled:
        pass
    time.sleep(CLEAN_UP_SECONDS)
    os._exit(SIGNALLED + number)
