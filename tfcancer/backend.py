"""TensorFlow and Keras, imported without their start-up noise. Every module that needs them takes them from here."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def _quiet_import() -> Iterator[None]:
    """Native code writes its banners to the descriptor before any log level applies, so that is what is diverted."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    sys.stderr.flush()
    screen, collecting = os.dup(2), gc.isenabled()
    # The import makes a million lasting objects, which the collector would otherwise scan again and again.
    gc.disable()
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(screen, 2)
        os.close(screen)
        gc.freeze()
        if collecting:
            gc.enable()


with _quiet_import():
    import keras
    import tensorflow as tf

tf.get_logger().setLevel("ERROR")

__all__ = ["keras", "tf"]
