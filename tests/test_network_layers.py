import numpy as np
import pytest

from tfcancer.backend import keras, tf
from tfcancer.models.charcnn.packing import PIECES, RowConvolution
from tfcancer.models.copy_number import median
from tfcancer.models.deepcna import MEDIAN_GENE_STEP, usual_copies


@pytest.mark.parametrize("genes", [1, 32, 48, 29_915])
def test_deepcnas_level_is_exactly_the_median_and_at_least_1(genes):
    copies = tf.constant(np.random.default_rng(0).uniform(0, 4, (9, genes)).round(2), tf.float32)
    np.testing.assert_array_equal(usual_copies(copies), np.maximum(median(copies[:, ::MEDIAN_GENE_STEP]), 1))


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (3, 2), (5, 1), (7, 2), (11, 4)])
def test_a_row_is_convolved_in_pieces_with_a_plain_convolutions_values_and_gradients(size, stride):
    row, options = (
        tf.random.stateless_normal((1, 8 * PIECES, 3), (0, 0)),
        {"activation": "relu", "bias_initializer": "ones"},
    )
    plain, ours = keras.layers.Conv1D(4, size, stride, "same", **options), RowConvolution(4, size, stride, **options)
    results = []
    for layer in (plain, ours):
        layer.build(row.shape)
        layer.set_weights(plain.get_weights())
        with tf.GradientTape() as tape:
            tape.watch(row)
            outputs = layer(row)
        results.append([outputs, *tape.gradient(outputs, [row, *layer.weights])])
    for expected, found in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3)
    operations = tf.function(ours, autograph=False).get_concrete_function(row).graph.get_operations()
    assert [one.inputs[0].shape[0] for one in operations if one.type == "Conv2D"] == [PIECES]
