"""The report's headline, its track record and its advice."""

import pytest
from reports import GLIOMA, Altered, text_of

import tfcancer
from tfcancer import Cohort
from tfcancer.prediction.calls import WARNINGS
from tfcancer.report.findings import Candidate, tumour_page
from tfcancer.report.track_record import further_inputs
from tfcancer.report.verdict import HEADLINES, headline
from tfcancer.serving.description import Calibration


@pytest.mark.parametrize(
    ("outputs", "options", "level"),
    [({}, {"exclude": ["BRCA"]}, "type"), ({}, {"prior": {"LGG": 1, "GBM": 1}}, "type")]
    + [(outputs, {}, "warning") for outputs in ({"familiarity": 0.3}, {"doubt": 2}, {"doubt": 3})],
)
def test_no_track_record_goes_with_a_prior_or_a_warning(cohort, shipped, outputs, options, level):
    (findings,) = tfcancer.explain(cohort.take([GLIOMA]), Altered(shipped, **outputs), **options)
    assert (findings.level, findings.track_record, findings.shortlist_coverage) == (level, None, None)
    assert findings.further_inputs == []
    assert "held-out" not in text_of(findings)
    assert (
        ("glioma" in findings.headline) == (findings.ruled_out is not None or "prior" in options) == (level == "type")
    )


def test_a_mix_up_is_the_headline_with_what_each_input_says(cohort, shipped):
    glioma = cohort.take([GLIOMA])
    others = [cohort.take([row]) for row in (0, 62, 95)]
    mixed = [
        Cohort.of(one.samples, one.mutations, glioma.segments.assign(sample=one.samples["sample"][0])) for one in others
    ]
    strict = Altered(shipped, familiarity=1)
    strict.description = shipped.description.model_copy(update={"least_agreement": 1.0})
    flagged = [found for one in mixed for found in tfcancer.explain(one, strict) if "mix_up" in found.warnings]
    assert flagged
    assert "<h1>Possible sample mix-up" in tumour_page(flagged[0])
    assert f"From the mutations alone: {flagged[0].inputs_alone['mutations'][0].name}" in text_of(flagged[0])


def test_the_headline_is_at_the_most_specific_level_that_can_be_trusted():
    types = [Candidate(code=name, name=name, probability=0.5) for name in "abcd"]
    row = {"call": "uncertain", "group_call": "uncertain", "group": "g", "group_probability": 0.9, "shortlist": "a,b"}
    assert headline(row | {"call": "confident"}, types, []) == ("type", "Confident: a, 50%")
    assert headline(row | {"group_call": "confident"}, types, []) == ("group", "Confident of the group only: g, 90%")
    assert headline(row, types, []) == ("shortlist", "Uncertain: a or b")
    assert headline(row | {"shortlist": "a,b,c,d"}, types, [])[1] == "Uncertain: a shortlist of 4 types"
    assert set(HEADLINES) == set(WARNINGS)


def test_an_uncertain_call_gives_its_shortlist_with_the_measured_coverage(shipped):
    (findings,) = tfcancer.explain(tfcancer.read_cohort(alterations="KRAS G12V"), Altered(shipped, familiarity=1))
    (kind,) = (kind for kind in shipped.description.calibration if kind.kind == findings.input)
    assert (findings.level, findings.shortlist_coverage) == ("shortlist", kind.shortlist_coverage)
    assert f"held the true type of {kind.shortlist_coverage:.0%}" in text_of(findings)
    assert f"What would help most: {findings.further_inputs[0].name}" in text_of(findings)


def test_advice_compares_measured_kinds_that_differ_by_one_addition():
    def kind(assay, inputs, right, calls=200):
        limits = dict.fromkeys(("temperature", "threshold", "group_threshold", "shortlist_threshold"), 1)
        counts = {"tumours": calls, "calls": [calls], "right": [round(right * calls)]}
        return Calibration(kind=assay + inputs, assay=assay, inputs=inputs.split(), **limits, **counts)

    kinds = [
        kind("panel", "mutations", 0.6),
        kind("panel", "mutations gene_calls", 0.9, calls=30),
        kind("panel", "mutations segments", 0.8),
        kind("exome", "mutations", 0.7),
        kind("exome", "mutations segments", 0.81),
        kind("exome", "mutations gene_calls", 0.95),
        kind("report", "protein_changes", 0.9),
        kind("genome", "mutations density", 0.99),
    ]
    advice = [(one.name, one.right_now, one.right_with) for one in further_inputs(kinds[0], kinds)]
    assert advice == [("copy-number segments", 0.6, 0.8), ("an exome's mutations", 0.6, 0.7)]
    assert further_inputs(kinds[2], kinds) == further_inputs(kinds[4], kinds) == []
