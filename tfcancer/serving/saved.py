"""An exported model, loaded into this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from tfcancer.backend import tf
from tfcancer.errors import UserError
from tfcancer.serving.description import TABLES, find_export, read_description
from tfcancer.serving.graph import read_graph, with_graph_tables
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables, unpack_tables

# The name of the signature that fills a SavedModel's hash tables, and of its one output.
INITIALISER = "__saved_model_init_op"


class SavedModel:
    """An export in this process. Its graph is loaded when it is first asked.

    Args:
        folder: an export, or the folder of its versions. Without one, the shipped model.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = find_export(folder)
        self.description = read_description(self.folder)
        self.name = f"{self.folder.resolve().parent.name}/{self.folder.resolve().name}"

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, RuntimeError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"The model in {self.folder} is damaged. Restore it or train it again.") from error

    @cached_property
    def _running(self) -> tuple[Any, dict[str, str], dict[str, str]]:
        """A session with the graph, and the names of the signature's inputs and outputs in it.

        These are the steps of TF Serving's loader. `tf.saved_model.load` takes twice as long, since it makes a Python
        object of each operation.
        """
        with self._reading():
            (saved,) = read_graph(self.folder).meta_graphs
            with tf.Graph().as_default() as graph:
                tf.import_graph_def(saved.graph_def, name="")
            config = _without_optimiser() if self.description.family == "fusion" else None
            session = tf.compat.v1.Session(graph=graph, config=config)
            variables = str(self.folder / "variables" / "variables")
            session.run(saved.saver_def.restore_op_name, {saved.saver_def.filename_tensor_name: variables})
            session.run(saved.signature_def[INITIALISER].outputs[INITIALISER].name)
        signature = saved.signature_def[self.description.signature]
        inputs, outputs = (
            {name: one.name for name, one in ends.items()} for ends in (signature.inputs, signature.outputs)
        )
        return session, inputs, outputs

    def answer(self, records: Batch) -> Batch:
        session, inputs, outputs = self._running
        return dict(session.run(outputs, {inputs[name]: values for name, values in records.items()}))

    def tables(self) -> Tables:
        with self._reading():
            stored = unpack_tables((self.folder / TABLES).read_bytes(), self.folder / TABLES)
            return with_graph_tables(self.folder, stored)

    @cached_property
    def _weights(self) -> Any:
        with self._reading():
            return tf.saved_model.load(str(self.folder)).network_weights

    def weights(self) -> list[Any]:
        return [weight.numpy() for weight in self._weights]


def _without_optimiser() -> Any:
    """A session's settings for a graph of thousands of small operations, as the fusion model's is.

    Optimising such a graph takes over a second, and makes it no quicker. It runs on the processor, as most of its
    operations must.
    """
    config = tf.compat.v1.ConfigProto(
        device_count={"GPU": 0},
        intra_op_parallelism_threads=tf.config.threading.get_intra_op_parallelism_threads(),
        inter_op_parallelism_threads=tf.config.threading.get_inter_op_parallelism_threads(),
    )
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    # A function that is not inlined would be optimised all the same.
    config.graph_options.optimizer_options.do_function_inlining = True
    return config
