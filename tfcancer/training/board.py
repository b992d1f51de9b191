"""What a run shows in TensorBoard."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.storage.tsv import write_tsv


class Board:
    """Writes TensorBoard's logs to a folder. Without one, as on every worker but the chief, it writes nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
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

    def embeddings(self, name: str, vectors: NDArray[Any], about: pd.DataFrame) -> None:
        """Points for the projector."""
        if self._folder is None:
            return
        from tensorboard.plugins import projector

        np.savetxt(self._folder / "embeddings.tsv", vectors, "%.4g", "\t")
        write_tsv(about, self._folder / "embeddings-about.tsv")
        config = projector.ProjectorConfig()
        config.embeddings.add(tensor_name=name, tensor_path="embeddings.tsv", metadata_path="embeddings-about.tsv")
        projector.visualize_embeddings(str(self._folder), config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()
