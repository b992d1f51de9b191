"""Everything that a report says about a tumour, as plain data. `--json` prints the same."""

from html import escape
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray
from pydantic import BaseModel, Field

from tfcancer.pages import render
from tfcancer.report import charts

# Raised whenever the JSON's keys change. The first release's JSON, which states none, is 1.
SCHEMA_VERSION = 2

Level = Literal["type", "group", "shortlist", "warning", "none"]


class Alteration(BaseModel):
    """Such as the `name` KRAS, of the `kind` mutation, with the `detail` G12D."""

    name: str
    kind: str
    detail: str
    read_by_model: bool


class Evidence(BaseModel):
    """`weight` is how much the event raises the type's log-odds."""

    name: str
    detail: str = ""
    weight: float
    probability_without: float


class Candidate(BaseModel):
    """A type that the tumour may be of, with the events that count for and against it."""

    code: str
    name: str
    probability: float
    evidence_for: list[Evidence] = Field(default_factory=list)
    evidence_against: list[Evidence] = Field(default_factory=list)


class TrackRecord(BaseModel):
    """Of held-out calls on this kind of input with a probability from `low` to `high`, the share that was right."""

    low: float
    high: float
    calls: int
    right: float


class RuledOut(BaseModel):
    """The least likely groups, the probability that they have together, and the groups that remain."""

    groups: list[str]
    probability: float
    remaining: list[str]


class FurtherInput(BaseModel):
    """How often the likeliest type of held-out tumours was right with the input at hand, and with `name` as well."""

    name: str
    right_now: float
    right_with: float
    tumours: int


class Similar(BaseModel):
    """A type's share of the training tumours that are most like this one."""

    code: str
    name: str
    share: float


class DensityMatch(BaseModel):
    """The cosine, from -1 to 1, between a genome's regional mutation density and that of one of PCAWG's types."""

    template: str
    name: str
    likeness: float


class Patient(BaseModel):
    sex: str | None
    age: float | None
    biopsy_site: str | None


class MutationRate(BaseModel):
    """Mutations in the coding exons that the assay covers. Silent ones are left out as far as they are marked."""

    per_mb: float
    mutations: int
    megabases: float
    includes_silent: bool


class Profile(NamedTuple):
    """Log2 ratios at sorted loci, NaN where there is no data."""

    loci: NDArray[Any]
    values: NDArray[Any]


class Findings(BaseModel):
    """One tumour's report. docs/report.md describes each field. A notebook shows it as its page."""

    sample: str
    headline: str
    level: Level
    warnings: list[str]
    model: str
    simulated_model: bool
    prediction: str
    probability: float | None
    call: str
    reason: str
    input: str
    group: str
    group_probability: float | None
    group_call: str
    shortlist: str
    shortlist_coverage: float | None = None
    familiarity: float | None
    stated: str | None = None
    stated_probability: float | None = None
    mismatch: str | None = None
    mismatch_reason: str | None = None
    prior_given: bool
    probabilities: dict[str, float] = Field(repr=False)
    types: list[Candidate]
    events_weighed: int = 0
    events_not_weighed: int = 0
    family: Candidate | None = None
    ruled_out: RuledOut | None = None
    track_record: TrackRecord | None = None
    further_inputs: list[FurtherInput] = Field(default_factory=list)
    inputs_alone: dict[str, list[Candidate]] = Field(default_factory=dict, repr=False)
    similar: list[Similar] = Field(default_factory=list)
    regional_density: list[DensityMatch] = Field(default_factory=list)
    patient: Patient
    assay: str | None
    alterations: list[Alteration] = Field(repr=False)
    coding_mutations: int
    mutation_rate: MutationRate | None
    # The 5th, 25th, 50th, 75th and 95th percentiles among the predicted type's training exomes.
    usual_coding_mutations: list[float] | None = None
    spectrum: dict[str, float] = Field(repr=False)
    segments: int
    read: list[str]
    missing: list[str]
    versions: dict[str, str | int]
    # A `Profile`, for the page alone. None without segments.
    profile: Any = Field(exclude=True, repr=False)

    def alterations_by_kind(self) -> list[tuple[str, list[Alteration]]]:
        """The rows of the page's table of alterations."""
        rows: dict[str, list[Alteration]] = {}
        for one in self.alterations:
            rows.setdefault(one.kind, []).append(one)
        return list(rows.items())

    def _repr_html_(self) -> str:
        # A frame keeps the page's style apart from the notebook's.
        return f'<iframe sandbox srcdoc="{escape(tumour_page(self))}" width="100%" height="1100"></iframe>'


class CohortFindings(list[Findings]):
    """A list of findings. A notebook shows it as a table, or as the page of its only tumour."""

    def _repr_html_(self) -> str:
        return self[0]._repr_html_() if len(self) == 1 else render("notebook.html", tumours=self)


def tumour_page(findings: Findings, indexed: bool = False) -> str:
    """One tumour's report as HTML. With `indexed`, it links to an index beside it."""
    return render("tumour.html", tumour=findings, model=findings.model, charts=charts, indexed=indexed)
