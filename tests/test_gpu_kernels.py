"""An operation with no GPU kernel would send each training step through the host. No GPU is needed to find one."""

from collections import defaultdict

import pytest
from conftest import TINY
from tensorflow.python.framework.kernels import get_all_registered_kernels

import tfcancer
from tfcancer.backend import tf
from tfcancer.models import FAMILIES
from tfcancer.training import loop

# Recent GPUs train in bfloat16. The float32 cases have the operations that differ, the paper's optimiser among them.
CASES = [
    *((family, "default", "mixed_bfloat16") for family in FAMILIES),
    ("fusion", "default", "float32"),
    ("deepcna-2d", "paper", "float32"),
    ("charcnn", "paper", "float32"),
]


class Traced(Exception):
    """Ends a training run, with the graph of its step."""


@pytest.fixture(scope="module")
def without_kernel():
    """A function from a graph to those of its operations that no GPU kernel takes, with their types."""
    if not tf.test.is_built_with_cuda():
        pytest.skip("this build of TensorFlow has no GPU kernels")
    kernels = defaultdict(list)
    for kernel in get_all_registered_kernels().kernel:
        if kernel.device_type in ("GPU", "DEFAULT") and not kernel.label:
            kernels[kernel.op].append(kernel)

    def takes(kernel, node):
        return all(set(types(node.attr[one.name])) <= set(one.allowed_values.list.type) for one in kernel.constraint)

    def types(attribute):
        return [attribute.type] if attribute.type else attribute.list.type

    def find(graph):
        graph = graph.as_graph_def()
        nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
        return {
            (node.op, *sorted({tf.as_dtype(kind).name for value in node.attr.values() for kind in types(value)}))
            for node in nodes
            if not any(takes(kernel, node) for kernel in kernels[node.op])
        }

    return find


def test_an_operation_or_a_type_that_gpus_lack_is_found_inside_a_nested_function(without_kernel):
    @tf.function
    def inner(numbers):
        return tf.raw_ops.NthElement(input=numbers + 1, n=1), tf.as_string(numbers) + "."

    graph = tf.function(lambda numbers: inner(numbers)).get_concrete_function(tf.zeros(3)).graph
    found = without_kernel(graph)
    assert {("NthElement", "float32"), ("Add", "string")} <= found
    assert not [one for one in found if one[0] in ("AddV2", "PartitionedCall")]


@pytest.mark.parametrize(("family", "preset", "precision"), CASES)
def test_every_operation_of_a_training_step_has_a_gpu_kernel(
    family, preset, precision, without_kernel, cohort, domains, tmp_path, monkeypatch
):
    step_function = loop._step_function

    def trace(*arguments):
        raise Traced(step_function(*arguments).get_concrete_function().graph)

    monkeypatch.setattr(loop, "_step_function", trace)
    plan = tfcancer.Plan(family, preset, overrides=TINY[family] | {"precision": precision})
    hic = [tfcancer.read_hic(domains)] if plan.family.takes_maps else []
    with pytest.raises(Traced) as traced:
        tfcancer.train_model(cohort, tmp_path, plan, hic=hic)
    assert without_kernel(*traced.value.args) == set()
