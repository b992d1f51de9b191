"""An exported model, loaded into this process."""

from functools import cached_property
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from tfcancer.backend import tf
from tfcancer.errors import UserError
from tfcancer.serving.description import TABLES, find_export, read_description
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables, unpack_tables


class SavedModel:
    """An export in this process. Its graph is loaded when it is first asked.

    Args:
        folder: an export, or the folder of its versions. Without one, the shipped model.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = find_export(folder)
        self.description = read_description(self.folder)
        self.name = f"{self.folder.resolve().parent.name}/{self.folder.resolve().name}"

    @cached_property
    def _loaded(self) -> Any:
        try:
            return tf.saved_model.load(str(self.folder))
        except (OSError, ValueError, IndexError, RuntimeError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"The model in {self.folder} is damaged. Restore it or train it again.") from error

    def answer(self, records: Batch) -> Batch:
        tensors = {
            name: tf.constant(values, tf.string if values.dtype == object else None) for name, values in records.items()
        }
        outputs = self._loaded.signatures[self.description.signature](**tensors)
        return {name: values.numpy() for name, values in outputs.items()}

    def tables(self) -> Tables:
        return unpack_tables((self.folder / TABLES).read_bytes(), self.folder / TABLES)

    def weights(self) -> list[Any]:
        return [weight.numpy() for weight in self._loaded.network_weights]
