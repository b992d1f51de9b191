"""From a cohort and a model to each tumour's findings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from tfcancer.cohort import Cohort
from tfcancer.cohort.taxonomy import full_name, group_of
from tfcancer.prediction.calls import Prior, Reason, reweighted
from tfcancer.prediction.table import predict
from tfcancer.progress import with_progress
from tfcancer.report.events import Event, events_of
from tfcancer.report.findings import Candidate, Evidence, Findings, TrackRecord
from tfcancer.report.measurements import measurements
from tfcancer.report.removal import probabilities_without
from tfcancer.serving.answers import Model, in_batches, load_model
from tfcancer.serving.description import CONFIDENCE_EDGES, Description

TYPES_SHOWN, TYPES_EXPLAINED, MOST_EVIDENCE = 5, 2, 6
# An event is shown once it moves a type's log-odds by this much.
LEAST_WEIGHT = 0.15
# A family is named when two of its types each have this much probability.
FAMILY_SHARE = 0.1
FEWEST_CALLS_FOR_A_RECORD = 20
TUMOURS_AT_ONCE = 256


def explain(
    cohort: Cohort,
    model: Model | str | Path | None = None,
    *,
    label: str | None = None,
    exclude: Sequence[str] = (),
    prior: Mapping[str, float] | None = None,
) -> list[Findings]:
    """The findings of each sample. The keywords are those of `predict`, and hold for every figure."""
    model, beliefs = load_model(model), Prior(exclude, prior)
    table = predict(cohort, model, label=label, exclude=exclude, prior=prior)
    notes = defaultdict(list)
    for sample, note in cohort.notes:
        notes[sample].append(note)
    findings = []
    parts = list(in_batches(cohort.mutation_counts + cohort.segment_counts, TUMOURS_AT_ONCE))
    for part in with_progress(parts, "Explaining"):
        some = cohort.take(range(len(cohort))[part])
        facts = zip(
            table[part].to_dict("records"), _inputs_alone(some, model, beliefs), measurements(some), strict=True
        )
        explained = [
            Findings(**_verdict(row, model), **measured, inputs_alone=alone, read=notes[""] + notes[row["sample"]])
            for row, alone, measured in facts
        ]
        _add_evidence(explained, some, model, beliefs)
        findings += explained
    return findings


def _verdict(row: dict[str, Any], model: Model) -> dict[str, Any]:
    """The findings that follow from a row of predictions."""
    description, probabilities = model.description, _probabilities(row)
    types = _candidates(probabilities, TYPES_SHOWN) if row["call"] != "no_call" else []
    burdens = (description.client_tables.get(f"burden_{part}", ()) for part in ("classes", "quantiles"))
    usual = dict(zip(*burdens, strict=True)).get(row["prediction"])
    return {name: None if pd.isna(value) else value for name, value in row.items() if name[:2] != "p_"} | {
        "model": model.name,
        "simulated_model": description.simulated,
        "probabilities": probabilities,
        "types": types,
        "family": _family(probabilities) if types else None,
        "track_record": _track_record(description, row["input"], row["probability"]),
        "usual_coding_mutations": usual if row["input"].startswith("exome") else None,
    }


def _inputs_alone(cohort: Cohort, model: Model, beliefs: Prior) -> list[dict[str, list[Candidate]]]:
    found: list[dict[str, list[Candidate]]] = [{} for _ in range(len(cohort))]
    parts = {"mutations": cohort.without("segments"), "copy number": cohort.without("mutations", "spectra")}
    for name, part in parts.items():
        table = predict(part, model, exclude=beliefs.exclude, prior=beliefs.weights)
        for own, row in zip(found, table.to_dict("records"), strict=True):
            if row["call"] != "no_call" and Reason.SPARSE_PROFILE.value not in row["reason"]:
                own[name] = _candidates(_probabilities(row), 3)
    return found


def _probabilities(row: Any) -> dict[str, float]:
    return {name[2:]: value for name, value in row.items() if name.startswith("p_") and value == value}


def _candidates(probabilities: dict[str, float], count: int) -> list[Candidate]:
    ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:count]
    return [Candidate(code=code, name=full_name(code), probability=probabilities[code]) for code in ranked]


def _add_evidence(findings: list[Findings], cohort: Cohort, model: Model, beliefs: Prior) -> None:
    events = {tumour: own for tumour, own in enumerate(events_of(cohort, model.description)) if findings[tumour].types}
    if not events:
        return
    # Each tumour whole, and then without each of its events.
    removals = [(tumour, gone) for tumour, own in events.items() for gone in [[], *([one] for one in own)]]
    probabilities = reweighted(probabilities_without(cohort, removals, model), beliefs.factors(model.description))
    borders, classes = np.cumsum([1 + len(own) for own in events.values()])[:-1], model.description.class_names
    for (tumour, own), answers in zip(events.items(), np.split(probabilities, borders), strict=True):
        for candidate in findings[tumour].types[:TYPES_EXPLAINED]:
            _weigh(candidate, own, answers[:, classes.index(candidate.code)].clip(1e-6, 1 - 1e-6))


def _weigh(candidate: Candidate, events: list[Event], probabilities: NDArray[np.float64]) -> None:
    weights = logit(probabilities[0]) - logit(probabilities[1:])
    ranked = [
        Evidence(name=events[index].name, weight=weights[index], probability_without=probabilities[index + 1])
        for index in np.argsort(-np.abs(weights), kind="stable")
        if abs(weights[index]) > LEAST_WEIGHT
    ]
    candidate.evidence_for = [one for one in ranked if one.weight > 0][:MOST_EVIDENCE]
    candidate.evidence_against = [one for one in ranked if one.weight < 0][: MOST_EVIDENCE // 2]


def _family(probabilities: dict[str, float]) -> Candidate | None:
    top = max(probabilities, key=probabilities.__getitem__)
    codes = [code for code in probabilities if group_of(code) == group_of(top)]
    if sum(probabilities[code] >= FAMILY_SHARE for code in codes) < 2:
        return None
    return Candidate(code=", ".join(codes), name=group_of(top), probability=sum(probabilities[code] for code in codes))


def _track_record(description: Description, kind: str, probability: float) -> TrackRecord | None:
    for calibration in description.calibration:
        band = int(np.searchsorted(CONFIDENCE_EDGES, probability, side="right")) - 1
        if calibration.kind == kind and (calls := calibration.calls[band]) >= FEWEST_CALLS_FOR_A_RECORD:
            low, high = CONFIDENCE_EDGES[band : band + 2]
            return TrackRecord(low=low, high=min(high, 1), calls=calls, right=calibration.right[band] / calls)
    return None
