"""From a form to findings, by the same readers and model as `tfcancer predict`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from logging.handlers import BufferingHandler
from pathlib import Path
from sys import maxsize
from typing import Any

from tfcancer.cohort import Cohort
from tfcancer.errors import UserError
from tfcancer.readers.streams import blocks, is_gzipped
from tfcancer.readers.study import read_cohort
from tfcancer.report.explaining import explain
from tfcancer.report.findings import Findings
from tfcancer.serving.answers import Model
from tfcancer.serving.client import ServedModel
from tfcancer.web.forms import Form
from tfcancer.web.refusals import RefusedError

# Every other request waits while these are explained.
MOST_TUMOURS = 500
MOST_EXPANDED_MB = 1000
# The fields that can be wrong whatever the files hold, and alterations that are right, to try the others with.
FIELDS_CHECKED_ALONE = ("alterations", "sex", "age", "biopsy_site", "assay", "build", "panel")
VALID_ALTERATIONS = "KRAS G12D"


@dataclass(frozen=True)
class Case:
    """What one form gave.

    Attributes:
        cohort: The tumours as they were read.
        findings: Each one's findings.
        notices: What the command would have printed while it read them.
    """

    cohort: Cohort
    findings: list[Findings]
    notices: list[str]


def answer(form: Form, model: Model) -> Case:
    """Read and explain a form's tumours. Only one call may run at a time, because each takes over the log.

    Raises:
        RefusedError: with the command's own message, and the field that it is about.
    """
    with _log_kept() as records:
        cohort = _read(form)
        if len(cohort) > MOST_TUMOURS:
            raise RefusedError(
                f"The files have {len(cohort):,} tumours, and the limit here is {MOST_TUMOURS}. Send fewer at a time, "
                "or run `tfcancer predict` on them.",
                "files",
            )
        try:
            findings = explain(cohort, model)
        except UserError as error:
            # The input has been read by now, so a pipeline should not blame it for a failure of TF Serving.
            status = HTTPStatus.BAD_GATEWAY if isinstance(model, ServedModel) else HTTPStatus.BAD_REQUEST
            raise RefusedError(str(error), status=status) from error
        return Case(cohort, findings, [record.getMessage() for record in records])


@contextmanager
def _log_kept() -> Iterator[list[logging.LogRecord]]:
    """The library's messages name files and samples, so they go to the client and never to the server's log."""
    log, kept = logging.getLogger("tfcancer"), BufferingHandler(maxsize)
    handlers, propagate, level = log.handlers, log.propagate, log.level
    log.handlers, log.propagate = [kept], False
    log.setLevel(logging.INFO)
    try:
        yield kept.buffer
    finally:
        log.handlers, log.propagate = handlers, propagate
        log.setLevel(level)


def _read(form: Form) -> Cohort:
    files = form.files.get("files", [])
    if not (files or "alterations" in form.texts):
        raise RefusedError("No tumour was given. Type its alterations, or add its files.", "alterations")
    options: dict[str, Any] = dict(form.texts)
    options["tumours"] = [options.pop("tumour")] if "tumour" in options else []
    if "panel" in form.files:
        options["panel"] = form.files["panel"]
    try:
        _require_small_when_expanded([*files, *options.get("panel", ())])
    except UserError as error:
        raise RefusedError(str(error), "files") from error
    try:
        return read_cohort(*files, **options)
    except UserError as error:
        raise _refusal_of_one_field(options) or RefusedError(str(error), "files" if files else None) from error


def _require_small_when_expanded(files: list[Path]) -> None:
    size = 0
    for file in filter(is_gzipped, files):
        for block in blocks(file):
            size += len(block)
            if size > MOST_EXPANDED_MB * 10**6:
                raise UserError(
                    f"With {file}, the files expand to more than {MOST_EXPANDED_MB:,} MB, which is the limit here. "
                    "Keep the somatic calls only, or run `tfcancer predict` on them."
                )


def _refusal_of_one_field(options: dict[str, Any]) -> RefusedError | None:
    """A reader's error does not say which field it is about, so each field is read again by itself."""
    for name in filter(options.__contains__, FIELDS_CHECKED_ALONE):
        alone: dict[str, Any] = {"alterations": VALID_ALTERATIONS, name: options[name]}
        try:
            read_cohort(**alone)
        except UserError as error:
            return RefusedError(str(error), name)
    return None
