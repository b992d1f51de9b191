"""What a run shows in TensorBoard."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from tfcancer.backend import tf


class Board:
    """Without a folder, as on every worker but the chief, nothing is written."""

    def __init__(self, folder: Path | None) -> None:
        self._writer = tf.summary.create_file_writer(str(folder)) if folder else tf.summary.create_noop_writer()

    def scalars(self, figures: Mapping[str, float], epoch: int) -> None:
        with self._writer.as_default(epoch):
            for name, value in figures.items():
                tf.summary.scalar(name, value)
        self._writer.flush()

    def json(self, name: str, text: str) -> None:
        with self._writer.as_default(0):
            tf.summary.text(name, "".join(f"    {line}\n" for line in text.splitlines()))

    def picture(self, name: str, png: bytes) -> None:
        with self._writer.as_default(0):
            tf.summary.image(name, tf.io.decode_png(png, channels=3)[None])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()
