"""The request that TF Serving replays while it loads a model, so that the first real one is not slow."""

from pathlib import Path
from typing import Any

from tfcancer.backend import tf
from tfcancer.cohort.simulation import simulate
from tfcancer.models.family import Family

WARM_UP = Path("assets.extra", "tf_serving_warmup_requests")


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protobuf field. TF Serving's own message classes come only with a pinned TensorFlow."""
    size, length = len(payload), bytearray()
    while size >= 128:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + payload


def write_warm_up(family: Family[Any], signature: str, folder: Path) -> None:
    """Write the warm-up request into an export.

    Args:
        family: makes the request's records.
        signature: the one to warm up.
        folder: the export.
    """
    # The tumour is simulated, so that no patient's data is in an export.
    records = family.records(simulate(tumours_per_class=1).take([0]), family.tables, family.input_names)
    # Field numbers are those of PredictRequest, ModelSpec, PredictLog and PredictionLog in tensorflow_serving/apis.
    request = _field(1, _field(3, signature.encode()))
    for name, values in records.items():
        tensor = tf.make_tensor_proto(values, tf.string if values.dtype == object else None)
        request += _field(2, _field(1, name.encode()) + _field(2, tensor.SerializeToString()))
    with tf.io.TFRecordWriter(str(folder / WARM_UP)) as writer:
        writer.write(_field(6, _field(1, request)))
