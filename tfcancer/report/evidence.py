"""Each tumour's alterations, and how much each of them counts for its likeliest types."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from tfcancer.cohort import Cohort
from tfcancer.models.fusion.inputs import INPUTS
from tfcancer.models.fusion.inputs.events import Event
from tfcancer.prediction.calls import reweighted
from tfcancer.report.findings import Alteration, Candidate, Evidence, Findings
from tfcancer.report.removal import tumours_without
from tfcancer.serving.answers import AskAhead
from tfcancer.serving.description import Description

# Weighing an event costs a prediction. A cohort's tumours share this many, and each gets a number within the range.
PREDICTIONS_TO_SHARE, WEIGHED_RANGE = 10_000, (6, 60)
# How many of the likeliest types get evidence, and how many events are listed for and against each.
TYPES_EXPLAINED, MOST_FOR, MOST_AGAINST = 2, 6, 3
# An event is shown once it moves a type's log-odds by this much.
LEAST_WEIGHT = 0.15
# An export answers in float32, so it cannot tell a probability nearer to 1 than this.
EPSILON = 1e-6


def events_of(cohort: Cohort, description: Description) -> list[dict[str, list[Event]]]:
    """Each tumour's events by name, input by input. If two inputs show the same one, the higher priority is first."""
    named: list[dict[str, list[Event]]] = [{} for _ in range(len(cohort))]
    for one in INPUTS:
        for event in sorted(one.events(cohort, description.client_tables), key=lambda event: -event.priority):
            event.priority *= one.name in description.inputs
            same = named[event.tumour].setdefault(event.name, [])
            same.insert(0 if same and event.priority > same[0].priority else len(same), event)
    return named


def alterations_of(events: dict[str, list[Event]]) -> list[Alteration]:
    """One tumour's table of alterations."""
    return [
        Alteration(name=name, kind=own[0].kind, detail=_detail(own), read_by_model=own[0].priority > 0)
        for name, own in events.items()
        if own[0].kind
    ]


def most_weighed(tumours: int) -> int:
    """How many events are weighed for each tumour of a cohort of this size."""
    return int(np.clip(PREDICTIONS_TO_SHARE // max(tumours, 1), *WEIGHED_RANGE))


class Weighing:
    """Asks the model about each tumour without each of its events. `finished` waits for the answers.

    Args:
        findings: one for each of the cohort's tumours.
        events: what `events_of` returned for them.
        cohort: the tumours.
        ask_ahead: asks the model that called them.
        most: how many of a tumour's events to weigh.
    """

    def __init__(
        self,
        findings: Sequence[Findings],
        events: Sequence[dict[str, list[Event]]],
        cohort: Cohort,
        ask_ahead: AskAhead,
        most: int,
    ) -> None:
        self._findings, self._weighed = findings, []
        for one, named in zip(findings, events, strict=True):
            read = [same for same in named.values() if same[0].priority > 0] if one.types else []
            self._weighed.append(sorted(read, key=lambda same: -same[0].priority)[:most])
            one.events_weighed, one.events_not_weighed = len(read[:most]), len(read[most:])
        removals = [(tumour, same) for tumour, own in enumerate(self._weighed) for same in own]
        self._answers = [ask_ahead(some) for some in tumours_without(cohort, removals)]

    def finished(self, classes: Sequence[str], factors: NDArray[Any]) -> Sequence[Findings]:
        """The findings, with the evidence for their likeliest types. `factors` are those of the user's prior."""
        if not self._answers:
            return self._findings
        without = np.concatenate([answer()["probabilities"] for answer in self._answers])
        without = reweighted(without, factors).clip(EPSILON, 1 - EPSILON)
        borders = np.cumsum(list(map(len, self._weighed)))[:-1]
        for one, own, answers in zip(self._findings, self._weighed, np.split(without, borders), strict=True):
            for candidate in one.types[:TYPES_EXPLAINED]:
                _weigh(candidate, own, answers[:, classes.index(candidate.code)])
        return self._findings


def _weigh(candidate: Candidate, events: list[list[Event]], without: NDArray[np.float64]) -> None:
    weights = (logit(min(max(candidate.probability, EPSILON), 1 - EPSILON)) - logit(without)).tolist()
    ranked = [
        Evidence(name=same[0].name, detail=_detail(same), weight=weight, probability_without=left)
        for same, weight, left in sorted(zip(events, weights, without.tolist(), strict=True), key=lambda x: -abs(x[1]))
        if abs(weight) > LEAST_WEIGHT
    ]
    candidate.evidence_for = [one for one in ranked if one.weight > 0][:MOST_FOR]
    candidate.evidence_against = [one for one in ranked if one.weight < 0][:MOST_AGAINST]


def _detail(events: list[Event]) -> str:
    return " + ".join([event.detail for event in events if event.detail])
