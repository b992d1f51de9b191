"""Padded sentences to one long row and back, and the convolution over that row."""

from typing import Any

from tfcancer.backend import keras, tf

PADDING = -1
# Sentences start at multiples of this and lie at least this far apart: no network strides or reaches further.
ALIGNMENT = 32
# Lengths are rounded up to multiples of these, so that few shapes need kernels of their own.
LENGTH_STEP, PACKED_STEP = 256, 4096
# The packed row is convolved in this many pieces. After every stride, its length is still a multiple of this.
PIECES = 32


def rounded_up(length: Any, step: int) -> Any:
    return (length + step - 1) // step * step


def _slots(codes: Any) -> tuple[Any, Any]:
    """Each sentence's length, and the room that it takes when packed."""
    lengths = tf.reduce_sum(tf.cast(codes != PADDING, tf.int32), 1)
    return lengths, rounded_up(lengths, ALIGNMENT) + ALIGNMENT


class Pack(keras.layers.Layer):
    """A batch of padded sentences as one long row, so that the convolutions spend nothing on padding."""

    def call(self, codes: Any) -> Any:
        padded = tf.pad(codes, [[0, 0], [0, ALIGNMENT]], constant_values=PADDING)
        row = tf.boolean_mask(padded, tf.sequence_mask(_slots(codes)[1], tf.shape(padded)[1]))
        return tf.pad(row, [[0, rounded_up(tf.size(row), PACKED_STEP) - tf.size(row)]], constant_values=PADDING)[None]

    def compute_output_spec(self, codes: Any) -> keras.KerasTensor:
        return keras.KerasTensor((None, None), codes.dtype)


class RowConvolution(keras.layers.Conv1D):
    """A convolution with "same" padding over the packed row, computed as a batch of its pieces.

    On processors without AVX-512, oneDNN gives a batch of one to its reference code, which is over 100 times slower.
    """

    def __init__(self, filters: int, kernel_size: int, strides: int = 1, **kwargs: Any) -> None:
        super().__init__(filters, kernel_size, strides, **kwargs | {"padding": "same"})

    def call(self, inputs: Any) -> Any:
        # Processors with bfloat16 have AVX-512, and are spared the copying.
        if self.compute_dtype != "float32":
            return super().call(inputs)
        (size,), (stride,), channels = self.kernel_size, self.strides, inputs.shape[-1]
        before = (size - stride) // 2
        after = size - stride - before
        pieces = tf.reshape(inputs, (PIECES, -1, channels))
        # Each piece is given the ends of its neighbours, and the outer two are given zeros.
        left = tf.pad(pieces[:-1, tf.shape(pieces)[1] - before :], [[1, 0], [0, 0], [0, 0]])
        right = tf.pad(pieces[1:, :after], [[0, 1], [0, 0], [0, 0]])
        outputs = tf.nn.conv1d(tf.concat([left, pieces, right], 1), self.kernel, stride, "VALID")
        outputs = tf.reshape(outputs, (1, -1, self.filters))
        return self.activation(outputs + self.bias if self.use_bias else outputs)


class Unpack(keras.layers.Layer):
    """Features of the packed row, at any stride, as a row for each sentence; and 1 where the sentence is, else 0."""

    def call(self, features: Any, codes: Any) -> tuple[Any, Any]:
        lengths, slots = _slots(codes)
        stride = rounded_up(tf.reduce_sum(slots), PACKED_STEP) // tf.shape(features)[1]
        offsets = tf.range(0, tf.shape(codes)[1], stride)
        present = offsets < lengths[:, None]
        # The row's last place is always padding, and so holds zeros.
        places = tf.where(
            present, (tf.cumsum(slots, exclusive=True)[:, None] + offsets) // stride, tf.shape(features)[1] - 1
        )
        return tf.gather(features[0], places), tf.cast(present, features.dtype)[..., None]

    def compute_output_shape(self, features_shape: tuple[Any, ...]) -> tuple[Any, Any]:
        return (None, None, features_shape[-1]), (None, None, 1)
