"""TensorFlow and Keras. Every module that needs them takes them from here."""

from tfcancer.errors import UserError
from tfcancer.process import importing_tensorflow

# The packages that Keras imports for its other backends.
OTHER_BACKENDS = ("jax", "torch", "openvino")


def _wrong_backend(name: str) -> UserError:
    return UserError(
        f"Keras is set to a backend that uses {name}, and tfcancer needs TensorFlow. Set the environment variable "
        "KERAS_BACKEND=tensorflow before Keras is first imported, or use the tfcancer command, which does so itself."
    )


with importing_tensorflow():
    try:
        import keras
    except ModuleNotFoundError as error:
        if error.name in OTHER_BACKENDS:
            raise _wrong_backend(error.name) from error
        raise
    import tensorflow as tf

if keras.backend.backend() != "tensorflow":
    raise _wrong_backend(keras.backend.backend())

__all__ = ["keras", "tf"]
