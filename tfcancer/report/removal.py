"""Ablation: what the model says of a tumour when some of its events are taken away."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.cohort.tables import ROW_TABLES
from tfcancer.models.fusion.inputs.events import Event
from tfcancer.serving.answers import in_batches

# A tumour's row, and the events to take from it.
Removal = tuple[int, Sequence[Event]]
TUMOURS_AT_ONCE = 1024


def tumours_without(cohort: Cohort, removals: Sequence[Removal]) -> Iterator[Cohort]:
    """A batch at a time, a duplicate of each removal's tumour that lacks its events."""
    tumours = np.array([tumour for tumour, _ in removals], np.intp)
    for batch in in_batches(cohort.counts()[tumours], TUMOURS_AT_ONCE):
        # Events of one Python class are removed in one step, in which each duplicate loses one at most.
        steps: dict[tuple[type[Event], int], list[tuple[int, Any]]] = defaultdict(list)
        for duplicate, (_, events) in enumerate(removals[batch]):
            for turn, event in enumerate(events):
                steps[type(event), turn].append((duplicate, event))
        duplicates = _duplicated(cohort, tumours[batch])
        for (kind, _), step in steps.items():
            duplicates = kind.take_away(duplicates, step)
        yield duplicates


def _duplicated(cohort: Cohort, tumours: NDArray[Any]) -> Cohort:
    """A cohort of these tumours, which may repeat. Each table's index holds the numbers of the original rows."""
    names = pd.Index([str(number) for number in range(len(tumours))])
    samples, as_names = cohort.samples.iloc[tumours].reset_index(drop=True), pd.CategoricalDtype(names)
    tables = {"spectra": cohort.spectra.reindex(samples["sample"]).set_axis(names).dropna()}
    for name in ROW_TABLES:
        counts = cohort.counts(name)
        owner = np.repeat(np.arange(len(tumours)), counts[tumours])
        rows = np.arange(len(owner)) + (np.cumsum(counts)[tumours] - np.cumsum(counts[tumours]))[owner]
        tables[name] = getattr(cohort, name).iloc[rows].assign(sample=pd.Categorical.from_codes(owner, dtype=as_names))
    return replace(cohort, samples=samples.assign(sample=names), **tables)
