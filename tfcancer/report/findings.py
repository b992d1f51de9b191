"""Everything that a report says about a tumour, as plain data. `--json` prints the same."""

from typing import Any

from pydantic import BaseModel, Field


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
    # An array of log2 ratios along the genome, for the page alone. None without copy number.
    profile: Any = Field(exclude=True, repr=False)
