"""The layers that the fusion network's branches and head are made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tfcancer.backend import keras, tf
from tfcancer.models.fusion.settings import FusionSettings

layers, ops = keras.layers, keras.ops

Blocks = Mapping[str, Any]

SMALL_BRANCH_DROPOUT = 0.2


class ToSparse(keras.layers.Layer):
    """A block as a sparse matrix. Multiplying that takes a small part of the time."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)

    def call(self, block: Any) -> tf.SparseTensor:
        return tf.sparse.from_dense(block)

    def compute_output_spec(self, block: Any) -> keras.KerasTensor:
        return keras.KerasTensor(block.shape, block.dtype, sparse=True)


class BlockDense(keras.layers.Layer):
    """A dense layer over named blocks of features, with a kernel for each.

    Weights therefore load by name: a block can be added, dropped or moved without disturbing the others.

    Args:
        units: the width of the output.
        use_bias: whether to add a bias.
        storage: the type that the kernels are kept in. float16 halves an export, but cannot be trained.
    """

    def __init__(self, units: int, use_bias: bool = True, storage: str = "float32", **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.units, self.use_bias, self.storage = units, use_bias, storage

    def build(self, blocks_shape: Mapping[str, tuple[Any, ...]]) -> None:
        # Glorot's limit for the blocks together, as one kernel would have.
        limit = (6 / (sum(shape[-1] for shape in blocks_shape.values()) + self.units)) ** 0.5
        self.kernels = {
            name: self.add_weight(
                (shape[-1], self.units),
                keras.initializers.RandomUniform(-limit, limit),
                dtype=self.storage,
                name=f"{name}_kernel",
            )
            for name, shape in sorted(blocks_shape.items())
        }
        self.bias = self.add_weight((self.units,), "zeros", name="bias") if self.use_bias else None

    def call(self, blocks: Blocks, views: Any = None) -> Any:
        """With `views` (tumours, views, blocks in order of name), a sum for each view over the blocks it shows."""
        dtype = self.compute_dtype
        parts = [_product(blocks[name], self.kernels[name], dtype) for name in sorted(self.kernels)]
        total = tf.add_n(parts) if views is None else tf.cast(views, dtype) @ tf.stack(parts, 1)
        return total if self.bias is None else total + tf.cast(self.bias, dtype)

    def compute_output_spec(self, blocks: Blocks, views: Any = None) -> keras.KerasTensor:
        return keras.KerasTensor((None, *(() if views is None else views.shape[1:2]), self.units), self.compute_dtype)


def _product(block: Any, kernel: Any, dtype: str) -> tf.Tensor:
    if isinstance(block, tf.SparseTensor):
        return tf.cast(tf.sparse.sparse_dense_matmul(block, tf.cast(kernel, block.dtype)), dtype)
    return tf.cast(block, dtype) @ tf.cast(kernel, dtype)


@dataclass(frozen=True)
class Member:
    """Makes the layers of one network of the ensemble. Each method takes named blocks, and the new layer's name.

    Attributes:
        number: its place in the ensemble, which starts its layers' names.
        settings: the widths and the dropout.
        storage: the type of the large kernels.
    """

    number: int
    settings: FusionSettings
    storage: str = "float32"

    def dense(self, units: int, name: str, use_bias: bool = True) -> BlockDense:
        return BlockDense(units, use_bias, self.storage, name=f"m{self.number}_{name}")

    def normalised(self, blocks: Blocks, units: int, dropout: float, name: str) -> Any:
        """A hidden layer with batch normalisation."""
        x = self.dense(units, name, use_bias=False)(dict(blocks))
        x = layers.BatchNormalization(momentum=0.9, name=f"m{self.number}_{name}_norm")(x)
        return layers.Dropout(dropout)(layers.Activation("silu")(x))

    def large_branch(self, blocks: Blocks, name: str) -> Any:
        """Two hidden layers, the second of them residual."""
        width, dropout = self.settings.width, self.settings.dropout
        x = self.normalised(blocks, width, dropout, name)
        return x + self.normalised({"hidden": x}, width, dropout, f"{name}_second")

    def small_branch(self, blocks: Blocks, name: str) -> Any:
        """One narrower layer. It has no batch normalisation, since few tumours of a batch may have the input."""
        x = self.dense(max(self.settings.width * 3 // 8, 8), name)(dict(blocks))
        return layers.Dropout(SMALL_BRANCH_DROPOUT)(layers.Activation("silu")(x))
