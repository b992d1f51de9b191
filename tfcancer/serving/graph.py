"""The graph of a SavedModel, read and edited as the protocol buffer that it is stored as."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.storage.formats import Tables

GRAPH = "saved_model.pb"
# Among an export's tables, this one lists those that are kept only in the graph, each with its constant's name.
IN_GRAPH = "in_graph"
# A smaller table is not worth looking for in the graph.
LARGE_TABLE_BYTES = 10_000


def read_graph(folder: Path) -> Any:
    """An export's `SavedModel` message, which has one meta graph."""
    # The import waits until `backend` has imported TensorFlow quietly.
    message = import_module("tensorflow.core.protobuf.saved_model_pb2").SavedModel
    return message.FromString((folder / GRAPH).read_bytes())


def compact(folder: Path, tables: Tables) -> Tables:
    """Rewrite an export's graph so that it holds each constant once.

    Args:
        folder: what `tf.saved_model.save` wrote, without gradients.
        tables: the model's tables.

    Returns:
        The tables that the graph does not hold, with the list from which `with_graph_tables` finds the others.
    """
    saved = read_graph(folder)
    for function in saved.meta_graphs[0].graph_def.library.function:
        _share_constants(function)
        for node in function.node_def:
            # Python's loader warns of each operation that names a gradient which was not saved.
            node.attr.pop("_gradient_op_type", None)
    (folder / GRAPH).write_bytes(saved.SerializeToString(deterministic=True))
    # This file is optional, and has the checksum of the graph as it was.
    (folder / "fingerprint.pb").unlink(missing_ok=True)

    places = {_identity(tf.make_ndarray(tensor)): place for place, tensor in _large_constants(saved)}
    found = {name: places[key] for name, table in tables.items() if (key := _identity(table)) in places}
    kept = {name: table for name, table in tables.items() if name not in found}
    return kept | {IN_GRAPH: np.array(list(found.items()), str)}


def with_graph_tables(folder: Path, stored: Tables) -> Tables:
    """All of an export's tables, from those `stored` beside its graph."""
    constants = dict(_large_constants(read_graph(folder)))
    found = {name: tf.make_ndarray(constants[place]) for name, place in stored.get(IN_GRAPH, np.array([])).tolist()}
    return {name: table for name, table in stored.items() if name != IN_GRAPH} | found


def _share_constants(function: Any) -> None:
    """Tracing makes a new constant at each use of an array or a number. Let the uses share the first."""
    firsts: dict[tuple[Any, ...], str] = {}
    renamed: dict[str, str] = {}
    kept = []
    for node in function.node_def:
        if node.op == "Const":
            key = (node.attr["value"].SerializeToString(), node.device, *node.input)
            if (first := firsts.setdefault(key, node.name)) != node.name:
                renamed |= {f"{node.name}:output:0": f"{first}:output:0", f"^{node.name}": f"^{first}"}
                continue
        kept.append(node)
    for node in kept:
        node.input[:] = [renamed.get(source, source) for source in node.input]
    function.ret.update({name: renamed.get(source, source) for name, source in function.ret.items()})
    del function.node_def[:]
    function.node_def.extend(kept)


def _large_constants(saved: Any) -> Iterator[tuple[str, Any]]:
    for function in saved.meta_graphs[0].graph_def.library.function:
        for node in function.node_def:
            if node.op == "Const" and len(node.attr["value"].tensor.tensor_content) >= LARGE_TABLE_BYTES:
                yield f"{function.signature.name}/{node.name}", node.attr["value"].tensor


def _identity(array: NDArray[Any]) -> tuple[Any, ...]:
    return array.dtype, array.shape, array.tobytes()
