"""Asking a model about a cohort, whether it is loaded here or served elsewhere."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.models import family_named
from tfcancer.serving.description import Description

# However many tumours a batch may hold, it holds no more rows of data than this, unless one tumour has more.
MOST_ROWS = 400_000
# Of records that the model has yet to answer. This is room for all that a report asks about two batches of exomes.
MOST_BYTES_WAITING = 100_000_000

Key = TypeVar("Key")
Outputs = dict[str, NDArray[Any]]
AskAhead = Callable[[Cohort], Callable[[], Outputs]]


class Model(Protocol):
    """A `SavedModel` or a `ServedModel`. `answer` takes a batch of records, and gives the export's outputs."""

    name: str
    description: Description

    def answer(self, records: dict[str, Any]) -> dict[str, Any]: ...


def load_model(model: Model | str | Path | None = None, server: str | None = None, timeout: float = 120) -> Model:
    """Load a model once, to ask it often. Without arguments, the shipped one.

    Args:
        model: an export or the folder of its versions. A model that is already loaded is returned as it is.
        server: the URL of a model in TF Serving, in place of `model`.
        timeout: the seconds to wait for each of the server's answers.
    """
    if server:
        from tfcancer.serving.client import ServedModel

        return ServedModel(server, timeout)
    if model is None or isinstance(model, str | Path):
        from tfcancer.serving.saved import SavedModel

        return SavedModel(model)
    return model


def ask(model: Model, cohort: Cohort) -> Outputs:
    """Run a model on a cohort, in batches.

    Args:
        model: what `load_model` returned.
        cohort: one tumour at least.

    Returns:
        The export's outputs by name, each with a row for each tumour.
    """
    order = _by_size(cohort)
    return _joined([model.answer(records) for records in _requests(model.description, cohort, order)], order)


@contextmanager
def asking_ahead(model: Model) -> Iterator[AskAhead]:
    """Gives a function like `ask` that does not wait for the model. It returns a function that does.

    Only the model runs in the second thread. It needs no interpreter, so the caller's own work goes on meanwhile.
    """
    pool, waiting = ThreadPoolExecutor(1), deque[tuple[Future[Outputs], int]]()

    def ask_ahead(cohort: Cohort) -> Callable[[], Outputs]:
        order, answers = _by_size(cohort), []
        for records in _requests(model.description, cohort, order):
            answers.append(pool.submit(model.answer, records))
            waiting.append((answers[-1], sum(values.nbytes for values in records.values())))
            while sum(size for _, size in waiting) > MOST_BYTES_WAITING:
                waiting.popleft()[0].result()
        return lambda: _joined([answer.result() for answer in answers], order)

    try:
        yield ask_ahead
    finally:
        pool.shutdown(cancel_futures=True)


def _by_size(cohort: Cohort) -> NDArray[np.intp]:
    """Tumours of like size go together, so that sentences are padded little."""
    return np.argsort(cohort.mutation_counts, kind="stable")


def _requests(description: Description, cohort: Cohort, order: NDArray[np.intp]) -> Iterator[dict[str, Any]]:
    family = family_named(description.family)
    tables = {name: np.array(values) for name, values in description.client_tables.items()}
    for part in in_batches(cohort.counts()[order], family.prediction_batch or description.settings["batch_size"]):
        yield family.records(cohort.take(order[part]), tables, description.inputs)


def _joined(answers: list[Outputs], order: NDArray[np.intp]) -> Outputs:
    back = np.argsort(order)
    return {name: values[back] for name, values in end_to_end(answers).items() if name != "classes"}


def end_to_end(parts: Sequence[Mapping[Key, NDArray[Any]]]) -> dict[Key, NDArray[Any]]:
    """The arrays of several batches, joined by name."""
    return {name: np.concatenate([part[name] for part in parts]) for name in (parts[0] if parts else ())}


def in_batches(sizes: NDArray[np.int64], most_tumours: int) -> Iterator[slice]:
    """Cut a list of tumours into batches of at most MOST_ROWS rows of data.

    Args:
        sizes: how many rows each tumour has.
        most_tumours: in a batch.
    """
    totals, first = np.append(0, np.cumsum(sizes)), 0
    while first < len(sizes):
        fitting = int(np.searchsorted(totals, totals[first] + MOST_ROWS, side="right")) - 1 - first
        count = min(max(fitting, 1), most_tumours)
        yield slice(first, first + count)
        first += count
