"""`predict --server` against a mock of TF Serving that misbehaves. No model runs."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import yaml
from conftest import ROOT

from tfcancer import UserError, load_model
from tfcancer.cli import main
from tfcancer.serving import client

DESCRIPTION = json.loads((ROOT / "tests/stored/format1/charcnn/1/assets.extra/tfcancer.json").read_text())
CLASSES = [summary["name"] for summary in DESCRIPTION["classes"]]
EVEN = [1 / len(CLASSES)] * len(CLASSES)
# Two tumours, with five variants between them.
BATCH = {"variant_position": np.arange(5), "variant_count": np.array([2, 3])}
GOOD = {
    "classes": CLASSES,
    "probabilities": [EVEN, EVEN],
    "kind": [0, 0],
    "familiarity": [1.0, 1.0],
    "threshold": [0.5, 2.0],
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.server.tells_versions:
            return self.reply(405, {})
        states = dict.fromkeys(self.server.versions, "AVAILABLE") | {99: "LOADING"}
        return self.reply(200, {"model_version_status": [{"version": str(v), "state": s} for v, s in states.items()]})

    def do_POST(self):
        mock, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        version = int(self.path.removesuffix(":predict").partition("/versions/")[2] or max(mock.versions))
        if version not in mock.versions:
            return self.reply(404, {"error": "Servable not found"})
        if body["signature_name"] == "describe":
            return self.reply(200, {"outputs": json.dumps(DESCRIPTION | {"seed": version})})
        mock.answered_by.append(version)
        if mock.faults:
            return mock.faults.pop(0)(self)
        return self.reply(200, {"outputs": mock.outputs})

    def reply(self, status, body, missing=0):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data) + missing))
        self.send_header("Retry-After", "3600")
        self.send_header("Location", self.path)
        self.end_headers()
        self.wfile.write(data)

    def trickle(self, beginning):
        """Send a byte now and then, for as long as the test lasts."""
        self.wfile.write(beginning)
        while not self.server.ended.wait(0.02):
            self.wfile.write(b" ")

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.ended = f"http://127.0.0.1:{server.server_port}", threading.Event()
        server.outputs, server.faults, server.answered_by = GOOD, [], []
        server.versions, server.tells_versions = [1], True
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.ended.set()
        server.shutdown()


def test_outputs_of_any_rank_come_back_as_arrays(mock):
    mock.outputs = GOOD | {"embedding": np.ones((2, 3)).tolist(), "by_input": np.ones((2, 3, 4)).tolist()}
    answer = load_model(server=mock.url).answer(BATCH)
    assert (answer["embedding"].shape, answer["by_input"].shape) == ((2, 3), (2, 3, 4))
    assert (answer["probabilities"].dtype, answer["classes"].tolist()) == (np.float32, CLASSES)


WRONG = {
    "an extra row": {name: values if name == "classes" else [values[0], *values] for name, values in GOOD.items()},
    "a missing row": {name: values if name == "classes" else values[:1] for name, values in GOOD.items()},
    "one short output": GOOD | {"embedding": [[0.5]]},
    "a scalar": GOOD | {"threshold": 0.5},
    "a further axis": GOOD | {"familiarity": [[1.0], [1.0]]},
    "ragged rows": GOOD | {"probabilities": [EVEN, EVEN[1:]]},
    "an extra class": GOOD | {"probabilities": [[*EVEN, 0.0]] * 2},
    "other classes": GOOD | {"classes": CLASSES[::-1]},
    "NaN": GOOD | {"probabilities": [EVEN, [np.nan] * len(CLASSES)]},
    "infinity": GOOD | {"threshold": [0.5, -np.inf]},
    "too large for float32": GOOD | {"embedding": [1e300, 0.0]},
    "null": GOOD | {"familiarity": [1.0, None]},
    "text": GOOD | {"familiarity": ["1", "1"]},
    "no sum of one": GOOD | {"probabilities": [EVEN, [0.9] * len(CLASSES)]},
    "a negative probability": GOOD | {"probabilities": [EVEN, [2.0, -1.0] + [0.0] * (len(CLASSES) - 2)]},
    "a familiarity above one": GOOD | {"familiarity": [1.0, 7.0]},
    "an unknown kind": GOOD | {"kind": [0, 40]},
    "a negative kind": GOOD | {"kind": [0, -1]},
    "a fractional kind": GOOD | {"kind": [0, 0.5]},
    "a missing output": {name: values for name, values in GOOD.items() if name != "threshold"},
    "no sum of one for a source": GOOD | {"source_probabilities": np.ones((2, 3, len(CLASSES))).tolist()},
    "a list": [EVEN, EVEN],
    "nothing": None,
}


@pytest.mark.parametrize("fault", WRONG)
def test_a_malformed_answer_is_refused(fault, mock):
    mock.outputs = WRONG[fault]
    with pytest.raises(UserError, match="cannot be used"):
        load_model(server=mock.url).answer(BATCH)


def test_batches_must_agree_in_their_outputs(mock):
    model = load_model(server=mock.url)
    mock.outputs = GOOD | {"embedding": [[0.5], [0.5]]}
    model.answer(BATCH)
    mock.outputs = GOOD
    with pytest.raises(UserError, match="batch before"):
        model.answer(BATCH)


def test_a_run_stays_with_one_version_and_stops_if_that_goes(mock):
    mock.versions = [9, 10]
    model = load_model(server=mock.url)
    mock.versions = [10, 11]
    model.answer(BATCH)
    assert mock.answered_by == [10]
    mock.versions = [11]
    with pytest.raises(UserError, match="changed"):
        model.answer(BATCH)


def test_a_new_version_is_noticed_where_the_server_names_none(mock):
    mock.tells_versions = False
    model = load_model(server=mock.url)
    model.answer(BATCH)
    mock.versions = [2]
    with pytest.raises(UserError, match="changed"):
        model.answer(BATCH)


FAULTS = {
    "busy": lambda handler: handler.reply(503, {"error": "busy"}),
    "failed": lambda handler: handler.reply(500, {"error": "\x1b[2J"}),
    "hung up": lambda handler: None,
    "cut off": lambda handler: handler.reply(200, {}, missing=10),
    "silent": lambda handler: handler.server.ended.wait(),
    "endless headers": lambda handler: handler.trickle(b"HTTP/1.0 200 OK\r\nServer: "),
    "endless body": lambda handler: handler.trickle(b"HTTP/1.0 200 OK\r\n\r\n"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_request_is_retried_three_times(fault, mock):
    model = load_model(server=mock.url, timeout=0.5)
    mock.faults = [FAULTS["busy"]] * 2 + [FAULTS[fault]]
    assert model.answer(BATCH)["kind"].tolist() == [0, 0]
    mock.faults = [FAULTS["busy"]] * 3 + [FAULTS[fault]]
    with pytest.raises(UserError, match="no answer after 3 retries"):
        model.answer(BATCH)
    assert len(mock.answered_by) == 8


@pytest.mark.parametrize("status", [307, 400])
def test_a_redirect_or_a_refusal_is_final_whatever_its_body(status, mock):
    mock.faults = [lambda handler: handler.reply(status, {"outputs": GOOD})]
    with pytest.raises(UserError, match=f"answered {status}"):
        load_model(server=mock.url).answer(BATCH)
    assert len(mock.answered_by) == 1


def test_an_oversized_answer_is_refused(mock, monkeypatch):
    model = load_model(server=mock.url)
    monkeypatch.setattr(client, "MOST_ANSWER_BYTES", 20)
    with pytest.raises(UserError, match="answer is over"):
        model.answer(BATCH)


def test_any_timeout_above_zero_is_taken(mock):
    assert load_model(server=mock.url, timeout=np.inf).description.class_names == CLASSES
    with pytest.raises(UserError, match="--timeout"):
        load_model(server=mock.url, timeout=np.nan)


def test_the_example_server_is_pinned_and_waits_as_long_as_the_client():
    service = yaml.safe_load((ROOT / "examples/serving/compose.yaml").read_text())["services"]["tfcancer"]
    (timeout,) = (option.default for option in main.commands["predict"].params if option.name == "timeout")
    assert f"--rest_api_timeout_in_ms={timeout * 1000}" in service["command"].split()
    assert service["image"].partition(":")[2].replace(".", "").isdecimal()
