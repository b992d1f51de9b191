"""From a cohort and a model to each tumour's findings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer import __version__
from tfcancer.cohort import WHOLE_ASSAYS, Cohort
from tfcancer.cohort.taxonomy import full_name
from tfcancer.genome.density import TYPES as TEMPLATE_TYPES
from tfcancer.models.fusion.inputs import INPUTS
from tfcancer.models.fusion.views import COPY_NUMBER, MUTATIONS, SOURCES
from tfcancer.prediction.calls import WARNINGS, Prior, Reason, reweighted
from tfcancer.prediction.table import Predictions, predictions_of
from tfcancer.progress import with_progress
from tfcancer.report.evidence import Weighing, alterations_of, events_of, most_weighed
from tfcancer.report.findings import SCHEMA_VERSION, CohortFindings, DensityMatch, Findings, Similar
from tfcancer.report.measurements import measurements
from tfcancer.report.track_record import further_inputs, is_measured, track_record
from tfcancer.report.verdict import HEADLINES, TYPES_SHOWN, Ranking, headline, shortlist_length
from tfcancer.serving.answers import AskAhead, Model, ask, asking_ahead, in_batches, load_model
from tfcancer.serving.description import Calibration

# The first batch is prepared, and the last written, while the model is idle. So they are not large.
TUMOURS_AT_ONCE = 512
# How many are listed: types for each input alone, types of similar tumours, and density templates.
TYPES_FOR_AN_INPUT, MOST_SIMILAR, TEMPLATES_SHOWN = 3, 10, 3
# The warnings in the order in which they head a report.
BY_SEVERITY = list(dict.fromkeys([*HEADLINES, *WARNINGS]))


def explain(
    cohort: Cohort,
    model: Model | str | Path | None = None,
    *,
    label: str | None = None,
    exclude: Sequence[str] = (),
    prior: Mapping[str, float] | None = None,
) -> list[Findings]:
    """Tell each sample's type, and why.

    Args:
        cohort: what `read_cohort` returned.
        model: a loaded model or its folder. Without one, the shipped model.
        label: a column of stated types to check.
        exclude: types that are ruled out.
        prior: a weight for each type, in place of the training cohort's. Other types are ruled out.

    Returns:
        Each sample's findings. A notebook shows them as a table, and each one as its page.

    Example:
        >>> explain(read_cohort(alterations="IDH1 R132H, TP53 R273C"))[0].types[0].evidence_for[0].name
        'IDH1'
    """
    model, given = load_model(model), Prior(exclude, prior)
    return CohortFindings(findings_of(cohort, model, given, predictions_of(cohort, model, label, given)))


def findings_of(cohort: Cohort, model: Model, prior: Prior, predictions: Predictions) -> Iterator[Findings]:
    """Like `explain`, but from predictions that are already made, and one tumour after another.

    Args:
        cohort: the tumours.
        model: the model that predicted them.
        prior: the user's.
        predictions: what `predictions_of` returned for these arguments.
    """
    description, verdicts = model.description, iter(_Verdicts(cohort, model, prior, predictions))
    notes = defaultdict(list)
    for sample, note in cohort.notes:
        notes[sample].append(note)
    common: dict[str, Any] = {
        "model": model.name,
        "simulated_model": description.simulated,
        "prior_given": prior.is_given,
        "versions": {"tfcancer": __version__, "model": model.name, "schema": SCHEMA_VERSION},
    }

    def started(part: slice, ask_ahead: AskAhead) -> Weighing:
        rows = range(len(cohort))[part]
        some = cohort if len(rows) == len(cohort) else cohort.take(rows)
        own_verdicts = list(islice(verdicts, len(rows)))
        events, assays = events_of(some, description), [assay for _, assay in own_verdicts]
        findings = [
            Findings(
                **common,
                **verdict,
                **measured,
                alterations=alterations_of(own),
                read=notes[""] + notes[verdict["sample"]],
            )
            for (verdict, _), measured, own in zip(
                own_verdicts, measurements(some, description, assays), events, strict=True
            )
        ]
        return Weighing(findings, events, some, ask_ahead, most_weighed(len(cohort)))

    classes, factors, last = description.class_names, prior.factors(description), None
    with asking_ahead(model) as ask_ahead:
        for part in with_progress(list(in_batches(cohort.counts(), TUMOURS_AT_ONCE)), "Explaining"):
            # A batch is started before the last is finished, so the model works while the caller writes pages.
            weighing = started(part, ask_ahead)
            yield from last.finished(classes, factors) if last else ()
            last = weighing
        yield from last.finished(classes, factors) if last else ()


class _Verdicts:
    """For each tumour, the findings that follow from its prediction, and the assay for its mutation rate."""

    def __init__(self, cohort: Cohort, model: Model, prior: Prior, predictions: Predictions) -> None:
        self._cohort, self._description, self._predictions = cohort, model.description, predictions
        self._has_prior, factors = prior.is_given, prior.factors(model.description)
        self._ranking = Ranking(model.description.classes, factors)
        self._sources = _sources(cohort, model, predictions, factors) if len(predictions.answered) else {}
        self._further: dict[str, list[Any]] = {}
        burdens = (model.description.client_tables.get(f"burden_{part}", ()) for part in ("classes", "quantiles"))
        self._usual_burdens = dict(zip(*burdens, strict=True))

    def __iter__(self) -> Iterator[tuple[dict[str, Any], str]]:
        table, classes = self._predictions.table, self._description.class_names
        # The classes' probabilities are the last columns.
        names, by_class = table.columns[: -len(classes)].tolist(), table.iloc[:, -len(classes) :].to_numpy(float)
        places = {row: place for place, row in enumerate(self._predictions.answered.tolist())}
        cells = zip(*(table[name].tolist() for name in names), strict=True)
        for number, (values, assay) in enumerate(zip(cells, self._cohort.samples.assay.tolist(), strict=True)):
            row = {name: value if value == value else None for name, value in zip(names, values, strict=True)}
            probabilities, place = by_class[number], places.get(number)
            row["probabilities"] = dict(zip(classes, probabilities.tolist(), strict=True)) if row["prediction"] else {}
            if place is None:
                level, text = headline(row, [], [])
                yield row | {"level": level, "headline": text, "types": [], "warnings": []}, assay
                continue
            kind = self._description.calibration[self._predictions.answer["kind"][place]]
            warnings = [reason for reason in BY_SEVERITY if self._predictions.reasons[reason][place]]
            row |= self._call(row, probabilities, kind, warnings) | self._outputs(place, kind, warnings)
            # A genome is recognised even if it is not named. A contaminated tumour gets no mutation rate.
            assay = assay or ("genome" if kind.assay == "genome" else "")
            yield row, "" if Reason.CONTAMINATED in warnings else assay

    def _call(
        self, row: dict[str, Any], probabilities: NDArray[Any], kind: Calibration, warnings: list[Reason]
    ) -> dict[str, Any]:
        types = self._ranking.likeliest(probabilities, max(TYPES_SHOWN, shortlist_length(row)))
        level, text = headline(row, types, warnings)
        found = {
            "level": level,
            "headline": text,
            "types": types,
            "warnings": [reason.name.lower() for reason in warnings],
            "family": self._ranking.family(probabilities),
            "ruled_out": None if warnings else self._ranking.ruled_out(probabilities),
            "usual_coding_mutations": self._usual_burdens.get(row["prediction"])
            if kind.assay in WHOLE_ASSAYS
            else None,
        }
        # The held-out calls that were counted had no prior and no warning.
        if self._has_prior or warnings or not is_measured(kind):
            return found
        if kind.kind not in self._further:
            self._further[kind.kind] = further_inputs(kind, self._description.calibration)
        return found | {
            "track_record": track_record(kind, row["probability"]),
            "shortlist_coverage": kind.shortlist_coverage,
            "further_inputs": self._further[kind.kind],
        }

    def _outputs(self, place: int, kind: Calibration, warnings: list[Reason]) -> dict[str, Any]:
        """What the export's further outputs say. Format 1 and the papers' networks have none of them."""
        answer, found = self._predictions.answer, dict[str, Any]()
        found["inputs_alone"] = {
            source: self._ranking.likeliest(probabilities[place], TYPES_FOR_AN_INPUT)
            for source, (probabilities, used) in self._sources.items()
            if used[place] and not (source == COPY_NUMBER and Reason.SPARSE_PROFILE in warnings)
        }
        if "similar" in answer:
            shares = self._ranking.ranked(answer["similar"][place], MOST_SIMILAR)
            found["similar"] = [Similar(code=x.name, name=x.full_name, share=round(n, 4)) for x, n in shares if n]
        if "density" in kind.inputs:
            templates = self._description.client_tables["density_templates"]
            closest = sorted(zip(answer["density_likeness"][place].tolist(), templates, strict=True), reverse=True)
            found["regional_density"] = [
                DensityMatch(template=template, name=_template_name(template), likeness=likeness)
                for likeness, template in closest[:TEMPLATES_SHOWN]
            ]
        return found


def _template_name(template: str) -> str:
    codes = TEMPLATE_TYPES.get(template, ("", ""))[0].split()
    return " or ".join(map(full_name, codes)) or template


def _sources(
    cohort: Cohort, model: Model, predictions: Predictions, factors: NDArray[Any]
) -> dict[str, tuple[NDArray[Any], NDArray[np.bool_]]]:
    """For each source of evidence: the answered tumours' probabilities from it alone, and which of them have any."""
    answer, rows, declared = predictions.answer, predictions.answered, model.description.inputs
    has: dict[str, Any] = defaultdict(bool)
    for one in INPUTS:
        if one.name in declared and hasattr(one, "source"):
            has[one.source] = has[one.source] | one.found_in(cohort)[rows]
    if "source_probabilities" in answer:
        alone, used = reweighted(answer["source_probabilities"], factors), answer["sources_used"] > 0
        return {name: (alone[:, place], has[name] & used[:, place]) for place, name in enumerate(SOURCES)}
    if len(has) == 1:
        return {name: (reweighted(answer["probabilities"], factors), found) for name, found in has.items()}
    # A format-1 fusion model must be asked again for each.
    asked = cohort.take(rows)
    parts = {MUTATIONS: asked.without("segments"), COPY_NUMBER: asked.without("mutations", "spectra")}
    return {name: (reweighted(ask(model, part)["probabilities"], factors), has[name]) for name, part in parts.items()}
