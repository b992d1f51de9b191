"""An export holds each constant once, and still gives every table back."""

import logging

import numpy as np
import pytest

from tfcancer.backend import tf
from tfcancer.serving.graph import GRAPH, IN_GRAPH, compact, with_graph_tables

LARGE = np.random.default_rng(0).random(50_000, np.float32)


@pytest.fixture
def folder(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec((None,), tf.int32)], autograph=False)
    def answer(places):
        both = tf.gather(LARGE, places) + tf.gather(LARGE, places + 1)
        return {"sum": tf.nn.silu(both), "one": tf.constant(1), "whole": tf.constant(1.0), "same": tf.constant(1)}

    module = tf.Module()
    module.answer = answer
    tf.saved_model.save(module, str(tmp_path), options=tf.saved_model.SaveOptions(experimental_custom_gradients=False))
    return tmp_path


def test_a_constant_that_is_used_twice_is_stored_once_and_answers_the_same(folder, caplog):
    assert (folder / GRAPH).read_bytes().count(LARGE.tobytes()) == 2
    compact(folder, {})
    assert (folder / GRAPH).read_bytes().count(LARGE.tobytes()) == 1
    with caplog.at_level(logging.WARNING):
        answer = tf.saved_model.load(str(folder)).answer([3, 7])
    np.testing.assert_allclose(answer["sum"], tf.nn.silu(LARGE[[3, 7]] + LARGE[[4, 8]]), rtol=1e-6)
    assert [answer[name].numpy() for name in ("one", "whole", "same")] == [1, 1, 1]
    assert not caplog.records


def test_a_table_that_the_graph_holds_is_not_stored_beside_it(folder):
    tables = {
        "held": LARGE,
        "reshaped": LARGE.reshape(2, -1),
        "retyped": LARGE.view(np.int32),
        "words": np.array(["a"]),
    }
    stored = compact(folder, tables)
    assert stored.keys() == {"reshaped", "retyped", "words", IN_GRAPH}
    found = with_graph_tables(folder, stored)
    assert found.keys() == tables.keys()
    for name, table in tables.items():
        np.testing.assert_array_equal(found[name], table, strict=True)
