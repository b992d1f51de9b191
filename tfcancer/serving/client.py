"""A model behind TF Serving's REST interface."""

import json
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from typing import Any, NamedTuple

import numpy as np
import requests
from numpy.typing import NDArray
from urllib3.exceptions import LocationParseError

from tfcancer.errors import UserError
from tfcancer.serving.description import Description

SHIPPED_PATH = "/v1/models/pancancer"
CONNECT_SECONDS = 5
# The pause before each retry.
RETRY_SECONDS = (0.5, 1, 2)
# The statuses of a server that is busy, slow or restarting.
RETRIED_STATUSES = (408, 429, 500, 502, 503, 504)
# A full batch's answer has some tens of megabytes.
MOST_ANSWER_BYTES = 512 << 20
# What every export gives beside `classes`, each with its number of axes. Outputs that are not listed may have any.
COMMON_OUTPUTS = {"probabilities": 2, "kind": 1, "familiarity": 1, "threshold": 1}
_FUSION_OUTPUTS = {"probabilities_without_sex": 2, "doubt": 1}
# What a family's signature adds. Without these, some checks on a call would be passed over.
FURTHER_OUTPUTS = {
    ("fusion", "serving_default"): _FUSION_OUTPUTS,
    ("fusion", "all_inputs"): _FUSION_OUTPUTS | {"source_probabilities": 3, "sources_used": 2, "inputs_used": 2},
}
# Probabilities are rounded on their way, so they may miss their bounds and their sum by this much.
ROUNDING = 1e-3

Arrays = dict[str, NDArray[Any]]


class Reply(NamedTuple):
    status: int
    body: bytes


def request_body(batch: Mapping[str, Any], signature: str = "serving_default") -> str:
    """A request in the columnar form."""
    inputs = {name: values.astype(str) if values.dtype == object else values for name, values in batch.items()}
    return json.dumps(
        {"signature_name": signature, "inputs": {name: values.tolist() for name, values in inputs.items()}}
    )


def tumours_in(batch: Mapping[str, Any]) -> int:
    """How many tumours a batch holds. Where rows of several tumours stand end to end, `*_count` has one for each."""
    counts = [values for name, values in batch.items() if name.endswith("_count")]
    return len(next(iter(counts or batch.values())))


class ServedModel:
    """A model that TF Serving runs. All of its answers come from one version, and are checked before they are used.

    Args:
        url: Like http://host:8501/v1/models/NAME, with or without a version. A bare host serves `pancancer`.
        timeout: The seconds to wait for each whole answer.
    """

    def __init__(self, url: str, timeout: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise UserError(f"--server takes a URL, and {url!r} is none. Write it like http://localhost:8501.")
        if not timeout > 0:
            raise UserError(f"--timeout is {timeout}. Give a number of seconds above 0.")
        url = url.rstrip("/").removesuffix(":predict")
        self._url = url if "/v1/models/" in url else url + SHIPPED_PATH
        self._timeout = min(timeout, threading.TIMEOUT_MAX / 2)
        self.name = re.sub(r"//[^/]*@", "//", self._url)
        self._row_shapes: dict[str, tuple[int, ...]] = {}
        self._pin_version()
        self._described = self._describe()
        self.description = Description.parse(self._described, self.name)

    def answer(self, batch: dict[str, Any]) -> dict[str, Any]:
        """The model's outputs. Each but `classes` has a row for each tumour of the batch."""
        signature = self.description.signature
        outputs = self._predict(batch, signature)
        # An answer does not name its version, and not every server lets one be pinned.
        if self._describe() != self._described:
            raise UserError(f"The model at {self.name} changed while it was asked. Add /versions/N to the URL.")
        try:
            arrays = _checked(outputs, signature, tumours_in(batch), self.description)
            row_shapes = {name: values.shape[1:] for name, values in arrays.items()}
            if self._row_shapes not in ({}, row_shapes):
                raise ValueError("its outputs differ from those of the batch before")
        except ValueError as error:
            raise UserError(
                f"{self.name} gave an answer that cannot be used: {error}. Check that it serves a whole tfcancer "
                "export, with TF Serving's own batching off."
            ) from error
        self._row_shapes = row_shapes
        return arrays | {"classes": np.array(outputs["classes"])}

    def _pin_version(self) -> None:
        """Address the newest version by its number from now on, if the server tells it."""
        if re.search(r"/(versions|labels)/[^/]+$", self._url):
            return
        reply = self._send("GET", self._url)
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            versions = json.loads(reply.body)["model_version_status"]
            self._url += f"/versions/{max(int(one['version']) for one in versions if one['state'] == 'AVAILABLE')}"

    def _describe(self) -> Any:
        return self._predict({"nothing": np.array([b""], object)}, "describe")

    def _predict(self, batch: dict[str, Any], signature: str) -> Any:
        reply = self._send("POST", f"{self._url}:predict", request_body(batch, signature))
        if reply.status == HTTPStatus.OK:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                return json.loads(reply.body)["outputs"]
        if reply.status == HTTPStatus.NOT_FOUND and self._row_shapes:
            raise UserError(f"The model at {self.name} changed or was withdrawn while it was asked. Run this again.")
        raise UserError(
            f"{self.name} answered {_quoted(reply)}. Check that it serves a tfcancer export under that name."
        )

    def _send(self, method: str, url: str, body: str | None = None) -> Reply:
        for pause in (0, *RETRY_SECONDS):
            time.sleep(pause)
            try:
                reply = _exchange(method, url, body, self._timeout)
            except (TimeoutError, requests.ReadTimeout):
                cause, fix = f"none came within {self._timeout:g} seconds", "Check the server, or raise --timeout."
            except (requests.RequestException, LocationParseError) as error:
                cause, fix = type(error).__name__, "Check that it is up, and that this is its REST port, usually 8501."
            else:
                if reply.status not in RETRIED_STATUSES:
                    return reply
                cause, fix = _quoted(reply), "Check the server's log."
        raise UserError(f"{self.name} gave no answer after {len(RETRY_SECONDS)} retries ({cause}). {fix}")


def _exchange(method: str, url: str, body: str | None, seconds: float) -> Reply:
    """One request. It runs in a thread, because the timeout of `requests` starts afresh with each byte."""
    result: Future[Reply] = Future()
    deadline = time.monotonic() + seconds

    def fetch() -> None:
        try:
            with requests.Session() as session:
                # Patient data goes to the named server alone: through no proxy, and after no redirect.
                session.trust_env = False
                response = session.request(
                    method,
                    url,
                    data=body,
                    headers={"Content-Type": "application/json"},
                    timeout=(CONNECT_SECONDS, seconds),
                    allow_redirects=False,
                    stream=True,
                )
                received = bytearray()
                for chunk in response.iter_content(1 << 16):
                    received += chunk
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    if len(received) > MOST_ANSWER_BYTES:
                        raise UserError(f"The server's answer is over {MOST_ANSWER_BYTES >> 20} MB. Check --server.")
            result.set_result(Reply(response.status_code, bytes(received)))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    return result.result(seconds)


def _quoted(reply: Reply) -> str:
    """A reply's status and beginning, with nothing that a terminal would act on."""
    return f"{reply.status}: {reply.body[:300].decode(errors='replace').strip()!r}"


def _checked(outputs: Any, signature: str, tumours: int, description: Description) -> Arrays:
    """The outputs other than `classes`, as arrays. A ValueError says what is wrong with them."""
    if not isinstance(outputs, dict) or outputs.get("classes") != description.class_names:
        raise ValueError("it does not name the model's classes")
    required = COMMON_OUTPUTS | FURTHER_OUTPUTS.get((description.family, signature), {})
    if missing := [name for name in required if name not in outputs]:
        raise ValueError(f"it lacks {', '.join(missing)}")
    arrays = {
        name: _numbers(name, values, tumours, required.get(name))
        for name, values in outputs.items()
        if name != "classes"
    }
    for name, values in arrays.items():
        if not _is_possible(name, values, description):
            raise ValueError(f"{name!r} has values that the model cannot give")
    return arrays


def _numbers(name: str, values: Any, tumours: int, axes: int | None) -> NDArray[Any]:
    try:
        array = np.array(values)
    except ValueError:
        raise ValueError(f"the rows of {name!r} differ in length") from None
    if array.shape[:1] != (tumours,) or axes not in (None, array.ndim):
        raise ValueError(f"{name!r} has the shape {array.shape}, for {tumours} tumours")
    if array.dtype.kind not in "bif" or not (np.abs(array) <= np.finfo(np.float32).max).all():
        raise ValueError(f"{name!r} holds something that is not a finite number")
    return array.astype(np.float32) if array.dtype.kind == "f" else array


def _is_possible(name: str, values: NDArray[Any], description: Description) -> bool:
    if name in ("kind", "doubt"):
        limit = len(description.calibration) if name == "kind" else np.inf
        return values.dtype.kind == "i" and bool(((values >= 0) & (values < limit)).all())
    if name == "threshold":
        return bool((values >= 0).all())
    if "probabilities" not in name and name != "familiarity":
        return True
    if "probabilities" in name and (
        values.shape[-1] != len(description.classes) or not np.allclose(values.sum(-1), 1, atol=ROUNDING)
    ):
        return False
    return bool(((values >= -ROUNDING) & (values <= 1 + ROUNDING)).all())
