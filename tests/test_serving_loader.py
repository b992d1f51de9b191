"""`make test-serving` builds serving_loader.cc on the TensorFlow of the pinned TF Serving image, and runs this."""

import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import TINY
from tensorflow.core.framework.tensor_pb2 import TensorProto

import tfcancer
from tfcancer.backend import tf
from tfcancer.models import FAMILIES, family_named
from tfcancer.serving.warm_up import WARM_UP
from tfcancer.shards.schema import serialize

pytestmark = pytest.mark.skipif("SERVING_LOADER" not in os.environ, reason="run `make test-serving`")


def warm_up_request(export):
    """The warm-up record, read with TF Serving's own message classes."""
    # Last on the path, so that the TensorFlow beside them does not replace ours.
    sys.path.append(os.environ["SERVING_PACKAGES"])
    from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

    (record,) = tf.data.TFRecordDataset(str(export / WARM_UP)).as_numpy_iterator()
    return PredictionLog.FromString(record).predict_log.request


def run_loader(export, inputs, folder):
    """The outputs of every signature, by its name and theirs."""
    (folder / "inputs").mkdir()
    for name, tensor in inputs.items():
        (folder / "inputs" / name).write_bytes(tensor.SerializeToString())
    command = [os.environ["SERVING_LOADER"], export, folder / "inputs", folder / "outputs"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.strip() == os.environ["SERVING_VERSION"]
    return {
        signature.name: {
            path.name: tf.make_ndarray(TensorProto.FromString(path.read_bytes())) for path in signature.iterdir()
        }
        for signature in (folder / "outputs").iterdir()
    }


@pytest.fixture(params=[*FAMILIES, "shipped"])
def model(request, domains, tmp_path):
    if request.param == "shipped":
        return tfcancer.load_model()
    plan = tfcancer.Plan(request.param, overrides=TINY[request.param] | {"epochs": 1})
    hic = [tfcancer.read_hic(domains)] if plan.family.takes_maps else []
    return tfcancer.load_model(tfcancer.train_model(tfcancer.simulate(8), tmp_path / "model", plan, hic=hic).export)


def test_tf_servings_loader_answers_the_warm_up_request_as_python_does(model, tmp_path):
    request, signatures = warm_up_request(model.folder), tf.saved_model.load(str(model.folder)).signatures
    # TF Serving refuses a request with an input too many or too few, and then does not serve the model.
    assert set(request.inputs) == set(signatures[request.model_spec.signature_name].structured_input_signature[1])

    records = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
    examples = list(serialize(records, family_named(model.description.family).schema(model.tables())))
    inputs = {**request.inputs, "examples": tf.make_tensor_proto(examples), "nothing": tf.make_tensor_proto([""])}
    served = run_loader(model.folder, inputs, tmp_path)

    assert set(served) == {"serving_default", "examples", "describe", model.description.signature}
    for name, signature in signatures.items():
        ours = signature(
            **{key: tf.constant(tf.make_ndarray(inputs[key])) for key in signature.structured_input_signature[1]}
        )
        assert set(served[name]) == set(ours)
        for output, values in ours.items():
            if values.dtype.is_floating:
                np.testing.assert_allclose(served[name][output], values, 1e-4, 1e-5, equal_nan=False, err_msg=output)
            else:
                np.testing.assert_array_equal(served[name][output], values.numpy(), err_msg=output)
