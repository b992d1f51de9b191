"""What the model says of a tumour when some of its events are taken away."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import STRIDE, locus
from tfcancer.models.copy_number import segment_records
from tfcancer.report.events import Event
from tfcancer.serving.answers import Model, ask, in_batches

# A tumour's row, and the events to take from it.
Removal = tuple[int, Sequence[Event]]
MOST_COPIES = 1024


class Segments(NamedTuple):
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    values: NDArray[np.float32]

    def flattened(self, first: int, last: int, value: float) -> "Segments":
        """With every segment between these loci, or its part there, set to `value`."""
        before, after = self.starts < first, self.ends > last
        return Segments(
            np.concatenate([self.starts[before], [first], np.maximum(self.starts[after], last + 1)]),
            np.concatenate([np.minimum(self.ends[before], first - 1), [last], self.ends[after]]),
            np.concatenate([self.values[before], [value], self.values[after]], dtype=np.float32),
        )


def probabilities_without(cohort: Cohort, removals: Sequence[Removal], model: Model) -> NDArray[Any]:
    """A row for each removal. There must be one at least."""
    facts, mutation_counts = segment_records(cohort), cohort.mutation_counts
    edges = [locus(facts["segment_chromosome"], facts[f"segment_{edge}"]) for edge in ("start", "end")]
    columns = (np.split(column, np.cumsum(facts["segment_count"])[:-1]) for column in (*edges, facts["segment_value"]))
    profiles = [Segments(*own) for own in zip(*columns, strict=True)]
    mutation_rows = np.split(np.arange(len(cohort.mutations)), np.cumsum(mutation_counts)[:-1])

    def without(tumour: int, events: Sequence[Event]) -> tuple[NDArray[np.int64], Segments]:
        rows, segments = mutation_rows[tumour], profiles[tumour]
        for event in events:
            rows = np.delete(rows, np.searchsorted(rows, event.rows)) if event.rows else rows
            segments = segments.flattened(*event.stretch) if event.stretch else segments
        return rows, segments

    tumours, answers = np.array([tumour for tumour, _ in removals]), []
    for batch in in_batches((mutation_counts + facts["segment_count"])[tumours], MOST_COPIES):
        rows, segments = zip(*(without(*removal) for removal in removals[batch]), strict=True)
        is_log2 = facts["scale"][tumours[batch]] == b"log2"
        answers.append(ask(model, _copies(cohort, tumours[batch], rows, segments, is_log2))["probabilities"])
    return np.concatenate(answers)


def _copies(
    cohort: Cohort, tumours: NDArray[Any], rows: Sequence[Any], profiles: Sequence[Segments], is_log2: NDArray[np.bool_]
) -> Cohort:
    """A cohort of these tumours, which may repeat, each with those rows of the mutations and that profile."""
    names = pd.Index([str(number) for number in range(len(tumours))])

    def owned(parts: Sequence[Any]) -> pd.Categorical:
        return pd.Categorical.from_codes(np.repeat(np.arange(len(names)), list(map(len, parts))), names)

    starts, ends, values = (np.concatenate(column) for column in zip(*profiles, strict=True))
    owner = owned([profile.starts for profile in profiles])
    segments = {"sample": owner, "chromosome": starts // STRIDE, "start": starts % STRIDE, "end": ends % STRIDE}
    segments["log2"], segments["copies"] = (np.where(is_log2[owner.codes] == one, values, np.nan) for one in (1, 0))
    samples = cohort.samples.iloc[tumours].reset_index(drop=True)
    return replace(
        cohort,
        samples=samples.assign(sample=names),
        mutations=cohort.mutations.iloc[np.concatenate(rows)].assign(sample=owned(rows)),
        segments=pd.DataFrame(segments),
        spectra=cohort.spectra.reindex(samples["sample"]).set_axis(names).dropna(),
    )
