"""A model behind TF Serving's REST interface."""

import json
import re
from typing import Any

import numpy as np
import requests
from requests.adapters import HTTPAdapter, Retry

from tfcancer.errors import UserError
from tfcancer.serving.description import Description

CONNECT_SECONDS = 5
RETRIES = Retry(total=3, backoff_factor=0.5, status_forcelist=(429, 502, 503, 504), allowed_methods=None)
SHIPPED_PATH = "/v1/models/pancancer"


def request_body(facts: dict[str, Any], signature: str = "serving_default") -> str:
    """A request in the columnar form."""
    inputs = {name: values.astype(str) if values.dtype == object else values for name, values in facts.items()}
    return json.dumps(
        {"signature_name": signature, "inputs": {name: values.tolist() for name, values in inputs.items()}}
    )


class ServedModel:
    """`url` is like http://host:8501/v1/models/NAME, with or without a version. A bare host serves `pancancer`."""

    def __init__(self, url: str, timeout: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise UserError(f"--server takes a URL, and {url!r} is none. Write it like http://localhost:8501.")
        url = url.rstrip("/").removesuffix(":predict")
        self._url, self._timeout = url if "/v1/models/" in url else url + SHIPPED_PATH, timeout
        self.name = re.sub(r"//[^/]*@", "//", self._url)
        self._session = requests.Session()
        # Patient data goes to the named server alone: through no proxy of the environment's, and after no redirect.
        self._session.trust_env = False
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=RETRIES))
        described = self._post({"nothing": np.array([b""], object)}, "describe")
        self.description = Description.parse(described, self.name)

    def answer(self, facts: dict[str, Any]) -> dict[str, Any]:
        outputs = self._post(facts, "serving_default")
        if not isinstance(outputs, dict) or outputs.get("classes") != self.description.class_names:
            raise UserError(f"The model at {self.name} changed while it was asked. Add /versions/N to the URL.")
        arrays = {name: np.array(values) for name, values in outputs.items()}
        return {name: values.astype(np.float32) if values.dtype == float else values for name, values in arrays.items()}

    def _post(self, facts: dict[str, Any], signature: str) -> Any:
        try:
            response = self._session.post(
                f"{self._url}:predict",
                request_body(facts, signature),
                headers={"Content-Type": "application/json"},
                timeout=(CONNECT_SECONDS, self._timeout),
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise UserError(
                f"{self.name} gave no answer after {RETRIES.total} retries ({type(error).__name__}). Check that the "
                "server is up, and that this is its REST port, usually 8501."
            ) from error
        try:
            return response.json()["outputs"]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{self.name} answered {response.status_code}: {response.text[:300].strip()}. Check that it serves a "
                "tfcancer export under that name."
            ) from error
