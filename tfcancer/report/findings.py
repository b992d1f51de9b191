"""Everything that a report says about a tumour, as plain data. `--json` prints the same."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field
from scipy.special import logit

from tfcancer.cancers import FAMILIES, full_name
from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import locus
from tfcancer.genome.genes import in_territory
from tfcancer.genome.spectra import SUBSTITUTIONS, reverse_complement
from tfcancer.prediction import predict
from tfcancer.progress import with_progress
from tfcancer.report.evidence import events_of, probabilities_without
from tfcancer.report.profile import Profile
from tfcancer.serving.answers import Model, load_model
from tfcancer.serving.description import CONFIDENCE_EDGES, Description

TYPES_SHOWN, TYPES_EXPLAINED, MOST_EVIDENCE = 5, 2, 6
# An event is shown once it moves a type's log-odds by this much.
LEAST_WEIGHT = 0.15
# A family is named when two of its types each have this much probability.
FAMILY_SHARE = 0.1


class Evidence(BaseModel):
    """`weight` is how much the event raises the type's log-odds."""

    name: str
    weight: float
    probability_without: float


class Candidate(BaseModel):
    code: str
    name: str
    probability: float
    evidence_for: list[Evidence] = []
    evidence_against: list[Evidence] = []


class TrackRecord(BaseModel):
    """Of held-out calls on this kind of input with a probability from `low` to `high`, the share that was right."""

    low: float
    high: float
    calls: int
    right: float


class Findings(BaseModel):
    sample: str
    model: str
    simulated_model: bool
    prediction: str
    probability: float | None
    call: str
    reason: str
    input: str
    stated: str | None = None
    stated_probability: float | None = None
    mismatch: str | None = None
    probabilities: dict[str, float]
    types: list[Candidate]
    family: Candidate | None
    track_record: TrackRecord | None
    inputs_alone: dict[str, list[Candidate]]
    coding_mutations: int
    # The 5th, 25th, 50th, 75th and 95th percentiles among the predicted type's training exomes.
    usual_coding_mutations: list[float] | None
    spectrum: dict[str, float]
    segments: int
    read: list[str]
    missing: list[str]
    profile: list[float] = Field(exclude=True)


def explain(
    cohort: Cohort, model: Model | str | Path | None = None, predictions: pd.DataFrame | None = None
) -> list[Findings]:
    """`predictions` is the cohort's table from `predict`, where that was made with a label, exclusions or a prior."""
    model = load_model(model)
    table = predict(cohort, model) if predictions is None else predictions
    alone = {
        "mutations": predict(cohort.without("segments"), model),
        "copy number": predict(cohort.without("mutations", "spectra"), model),
    }
    notes = defaultdict(list)
    for sample, note in cohort.notes:
        notes[sample].append(note)
    rows = with_progress(enumerate(table.to_dict("records")), "Explaining", len(table))
    return [
        _findings(cohort.take([number]), row, {k: v.iloc[number] for k, v in alone.items()}, model, notes)
        for number, row in rows
    ]


def _findings(tumour: Cohort, row: dict[str, Any], alone: dict[str, Any], model: Model, notes: Any) -> Findings:
    description, probabilities = model.description, _probabilities(row)
    types = _candidates(probabilities, TYPES_SHOWN) if row["call"] != "no_call" else []
    if types:
        _add_evidence(types[:TYPES_EXPLAINED], tumour, model)
    usual = dict(
        zip(*(description.client_tables.get(f"burden_{part}", ()) for part in ("classes", "quantiles")), strict=True)
    )
    loci = locus(tumour.mutations.chromosome, tumour.mutations.position)
    columns: dict[str, Any] = {
        name: None if value != value else value for name, value in row.items() if name[:2] != "p_"
    }
    return Findings(
        **columns,
        model=model.name,
        simulated_model=description.simulated,
        probabilities=probabilities,
        types=types,
        family=_family(probabilities) if types else None,
        track_record=_track_record(description, row["input"], row["probability"]),
        inputs_alone={
            name: _candidates(_probabilities(one), 3) for name, one in alone.items() if one.call != "no_call"
        },
        coding_mutations=int(in_territory(loci).sum()),
        usual_coding_mutations=usual.get(row["prediction"]) if row["input"].startswith("exome") else None,
        spectrum=_spectrum(tumour),
        segments=len(tumour.segments),
        read=notes[""] + notes[row["sample"]],
        missing=list(_missing(tumour)),
        profile=Profile.of(tumour.segments).along_genome().tolist() if len(tumour.segments) else [],
    )


def _probabilities(row: Any) -> dict[str, float]:
    return {name[2:]: value for name, value in row.items() if name.startswith("p_") and value == value}


def _candidates(probabilities: dict[str, float], count: int) -> list[Candidate]:
    ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:count]
    return [Candidate(code=code, name=full_name(code), probability=probabilities[code]) for code in ranked]


def _add_evidence(types: list[Candidate], tumour: Cohort, model: Model) -> None:
    events = events_of(tumour, model.description)
    probabilities = probabilities_without(tumour, [[], *([event] for event in events)], model).astype(float)
    for candidate in types:
        own = probabilities[:, model.description.class_names.index(candidate.code)].clip(1e-6, 1 - 1e-6)
        weights = logit(own[0]) - logit(own[1:])
        ranked = [
            Evidence(name=events[index].name, weight=weights[index], probability_without=own[index + 1])
            for index in np.argsort(-np.abs(weights), kind="stable")
        ]
        candidate.evidence_for = [one for one in ranked if one.weight > LEAST_WEIGHT][:MOST_EVIDENCE]
        candidate.evidence_against = [one for one in ranked if one.weight < -LEAST_WEIGHT][: MOST_EVIDENCE // 2]


def _family(probabilities: dict[str, float]) -> Candidate | None:
    top = max(probabilities, key=probabilities.__getitem__)
    split = [
        Candidate(code=", ".join(codes), name=name, probability=sum(probabilities.get(code, 0) for code in codes))
        for name, codes in FAMILIES.items()
        if top in codes and sum(probabilities.get(code, 0) >= FAMILY_SHARE for code in codes) > 1
    ]
    return max(split, key=lambda family: family.probability, default=None)


def _track_record(description: Description, kind: str, probability: float) -> TrackRecord | None:
    for calibration in description.calibration:
        band = int(np.searchsorted(CONFIDENCE_EDGES, probability, side="right")) - 1
        if calibration.kind == kind and (calls := calibration.calls[band]) >= 20:
            low, high = CONFIDENCE_EDGES[band : band + 2]
            return TrackRecord(low=low, high=min(high, 1), calls=calls, right=calibration.right[band] / calls)
    return None


def _spectrum(tumour: Cohort) -> dict[str, float]:
    """Counts in 96 channels where the contexts are known, and else in the six substitutions."""
    if len(tumour.spectra):
        return dict(tumour.spectra.iloc[0].astype(float))
    counts = dict.fromkeys(SUBSTITUTIONS, 0.0)
    for (ref, alt), count in tumour.mutations.groupby(["ref", "alt"], observed=True).size().items():
        change = f"{reverse_complement(ref)}>{reverse_complement(alt)}" if ref in ("A", "G") else f"{ref}>{alt}"
        if change in counts:
            counts[change] += count
    return counts if any(counts.values()) else {}


def _missing(tumour: Cohort) -> Iterator[str]:
    sample, mutations = tumour.samples.iloc[0], tumour.mutations
    absent = {
        "mutations": not sample.sequenced,
        "the mutations' consequences": len(mutations) and (mutations.consequence == "unknown").all(),
        "the assay": sample.sequenced and not sample.assay,
        "copy number": tumour.segments.empty,
        "the 96-channel spectrum": len(mutations) and tumour.spectra.empty,
        "sex": not sample.sex,
        "age": np.isnan(sample.age),
    }
    yield from (name for name, is_absent in absent.items() if is_absent)
