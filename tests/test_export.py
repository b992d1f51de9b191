import io
import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import tfcancer
from tfcancer import UserError
from tfcancer.backend import tf
from tfcancer.models import FAMILIES, family_named
from tfcancer.serving import client
from tfcancer.serving.warm_up import WARM_UP

EXAMPLE = ROOT / "examples" / "tumour"


def table_of(text):
    return pd.read_csv(io.StringIO(text), sep="\t", index_col="sample")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_fresh_process_predicts_from_files_what_the_network_gave_on_shards(family, trained, study, python):
    result = python("-m", "tfcancer", "predict", study, "--model", trained(family).export.parent)
    held_out = trained(family).held_out
    np.testing.assert_allclose(
        table_of(result.stdout).loc[held_out.index, "p_" + held_out.columns], held_out, atol=2e-5
    )
    assert "SIMULATED" in result.stderr
    assert "absl" not in result.stderr


@pytest.mark.parametrize("family", FAMILIES)
def test_the_examples_signature_takes_the_shards_records(family, trained, cohort, tmp_path):
    model, some = tfcancer.load_model(trained(family).export), cohort.take([5])
    records = next(iter(tf.data.TFRecordDataset(tfcancer.prepare(some, family, tmp_path / "r").files).batch(1)))
    answer = tf.saved_model.load(str(model.folder)).signatures["examples"](examples=records)
    np.testing.assert_allclose(answer["probabilities"], tfcancer.predict(some, model).filter(regex="^p_"), atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_export_has_only_stock_operations_types_that_rest_takes_and_no_names(family, trained):
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    export = trained(family).export
    (graph,) = SavedModel.FromString((export / "saved_model.pb").read_bytes()).meta_graphs
    assert not [op.name for op in graph.meta_info_def.stripped_op_list.op if "PyFunc" in op.name or "Xla" in op.name]
    default = graph.signature_def["serving_default"]
    types = {tf.as_dtype(tensor.dtype) for tensor in (*default.inputs.values(), *default.outputs.values())}
    assert types <= {tf.float32, tf.int32, tf.string}
    assert not [path for path in export.rglob("*") if path.is_file() and b"simulated-0" in path.read_bytes()]


def test_the_warm_up_record_is_a_predict_request_that_the_model_answers(shipped):
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.unknown_fields import UnknownFieldSet
    from tensorflow.core.framework.tensor_pb2 import TensorProto

    def fields(data, number):
        return [field.data for field in UnknownFieldSet(Empty.FromString(data)) if field.field_number == number]

    (record,) = tf.data.TFRecordDataset(str(shipped.folder / WARM_UP)).as_numpy_iterator()
    (request,) = fields(fields(record, 6)[0], 1)
    assert fields(fields(request, 1)[0], 3) == [b"all_inputs"]
    inputs = {
        fields(entry, 1)[0].decode(): tf.make_ndarray(TensorProto.FromString(fields(entry, 2)[0]))
        for entry in fields(request, 2)
    }
    assert shipped.answer(inputs)["probabilities"].shape == (1, 60)


def test_the_graph_mode_loader_answers_the_example_request(shipped, python, tmp_path):
    inputs = json.loads((ROOT / "examples" / "request.json").read_text())["inputs"]
    expressions = ";".join(f"{name}={values!r}" for name, values in inputs.items())
    loader = Path(sys.executable).with_name("saved_model_cli")
    options = ["--tag_set", "serve", "--signature_def", "serving_default", "--outdir", tmp_path]
    python(loader, "run", "--dir", shipped.folder, "--input_exprs", expressions, *options)
    ours = tfcancer.predict(tfcancer.read_cohort(EXAMPLE), shipped).filter(regex="^p_")
    np.testing.assert_allclose(np.load(tmp_path / "probabilities.npy"), ours, atol=1e-5)


@pytest.fixture
def server(shipped, monkeypatch):
    """A test double of TF Serving's REST predict call. It answers 503 while `failures` lasts."""
    signatures = tf.saved_model.load(str(shipped.folder)).signatures
    monkeypatch.setattr(client, "RETRY_SECONDS", (0, 0, 0))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            double.requests += 1
            double.failures -= 1
            if double.failures >= 0:
                return self.reply(503, {"error": "busy"})
            if self.path != "/v1/models/pancancer:predict":
                return self.reply(404, {"error": "Servable not found for request"})
            function = signatures[body["signature_name"]]
            specs = function.structured_input_signature[1]
            outputs = function(**{name: tf.constant(body["inputs"][name], spec.dtype) for name, spec in specs.items()})
            outputs = {name: np.asarray(values.numpy()) for name, values in outputs.items()}
            lists = {name: (v.astype(str) if v.dtype.kind in "OS" else v).tolist() for name, v in outputs.items()}
            # A single output comes without its name.
            return self.reply(200, {"outputs": lists if len(lists) > 1 else next(iter(lists.values()))})

        def reply(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as double:
        double.failures, double.requests, double.url = 0, 0, f"http://127.0.0.1:{double.server_port}"
        threading.Thread(target=double.serve_forever, args=(0.01,), daemon=True).start()
        yield double
        double.shutdown()


def test_a_served_model_gives_the_local_table_in_batches_and_through_failures(server, study, cli, monkeypatch):
    monkeypatch.setattr(family_named("fusion"), "prediction_batch", 50)
    server.failures = 2
    served, local = (cli("predict", study, *where).stdout for where in (["--server", server.url], []))
    # A server optimises the graph, which changes the last digits.
    pd.testing.assert_frame_equal(*(pd.read_table(io.StringIO(text)) for text in (served, local)), rtol=1e-4)
    assert server.requests == 2 + 1 + 2 * 3


def test_a_failing_server_is_given_up_on_with_the_cause(server, cli):
    assert "Servable not found" in cli("predict", EXAMPLE, "--server", f"{server.url}/v1/models/x", status=2).stderr
    server.failures, server.requests = 99, 0
    assert "no answer after 3 retries" in cli("predict", EXAMPLE, "--server", server.url, status=2).stderr
    assert server.requests == 4


def test_a_damaged_or_newer_model_is_refused(trained, cohort, tmp_path):
    copy = Path(shutil.copytree(trained("charcnn").export, tmp_path / "1"))
    (copy / "saved_model.pb").write_bytes(b"nonsense")
    with pytest.raises(UserError, match="is damaged"):
        tfcancer.predict(cohort, copy)
    (copy / "assets.extra" / "tfcancer.json").write_text('{"format": 3}')
    with pytest.raises(UserError, match="Upgrade"):
        tfcancer.load_model(tmp_path)
