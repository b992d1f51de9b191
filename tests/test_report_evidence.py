"""The report's evidence: which findings are weighed, and what their weights mean."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from reports import GLIOMA, TYPED, Altered, text_of
from scipy.special import logit

import tfcancer
from tfcancer import Cohort
from tfcancer.models.fusion.inputs import INPUTS
from tfcancer.models.fusion.inputs.base import Input
from tfcancer.models.fusion.inputs.events import SampleValue
from tfcancer.prediction.calls import Prior, Reason
from tfcancer.prediction.table import predictions_of
from tfcancer.report import evidence, explaining, removal
from tfcancer.report.evidence import events_of
from tfcancer.report.verdict import HEADLINES
from tfcancer.report.writing import write_pages
from tfcancer.serving import answers
from tfcancer.serving.answers import ask


def test_idh1_and_the_codeletion_explain_a_glioma(cohort, shipped):
    (findings,) = tfcancer.explain(cohort.take([GLIOMA]), shipped)
    names = [one.name for one in findings.types[0].evidence_for]
    assert "IDH1" in names[:2]
    assert {"loss of 1p", "loss of 19q"} & set(names)
    assert (findings.level, findings.similar[0].code) == ("type", "LGG")
    assert findings.headline.startswith("Confident: lower-grade glioma")
    assert findings.track_record.right > 0.8
    assert len(findings.ruled_out.groups) > 10
    assert "glioma" in findings.ruled_out.remaining
    assert findings.ruled_out.probability <= 0.02


def test_each_weight_is_what_the_model_says_of_the_list_without_that_event(shipped):
    def read(alterations=TYPED, **details):
        return tfcancer.read_cohort(alterations=alterations, **({"age": 20, "biopsy_site": "bone"} | details))

    whole, nothing = read(), slice(0)
    without = {
        "KRAS": read(TYPED.replace("KRAS G12D, ", "")),
        "TP53": read(TYPED.replace("TP53 R175H, ", "")),
        "amplification of ERBB2": read(TYPED.replace("ERBB2 amplification, ", "")),
        "EML4::ALK": replace(whole, rearrangements=whole.rearrangements[nothing]),
        "biopsy site: bone": read(biopsy_site=None),
        "age 20": read(age=None),
    }
    (findings,) = tfcancer.explain(whole, shipped)
    found = [(top.code, one) for top in findings.types[:2] for one in top.evidence_for + top.evidence_against]
    assert findings.events_weighed == len(without)
    assert len({one.name for _, one in found}) >= 4
    tables = {name: tfcancer.predict(one, shipped) for name, one in without.items()}
    for code, one in found:
        assert one.probability_without == pytest.approx(tables[one.name][f"p_{code}"][0], rel=0.01, abs=1e-5)


def test_a_focal_event_is_named_after_its_gene_and_weighed_with_its_gene_call(cohort, shipped):
    one = cohort.take([0]).without("mutations")
    name = one.samples["sample"][0]
    seven = pd.DataFrame(
        {"start": [1, 55_000_001, 55_400_001], "end": [55_000_000, 55_400_000, 159_000_000], "log2": [0, 3, 0]}
    )
    others, seven = one.segments.query("chromosome != 7"), seven.assign(chromosome=7, sample=name)
    calls = pd.DataFrame({"sample": [name], "gene": "EGFR", "call": 2})
    amplified = Cohort.of(one.samples, None, pd.concat([others, seven]), gene_calls=calls)
    same = events_of(amplified, shipped.description)[0]["amplification of EGFR"]
    assert len(same) == 2

    level = Cohort.of(amplified.samples, None, pd.concat([others, seven.assign(log2=0)]))
    expected = tfcancer.predict(level, shipped).filter(regex="^p_").to_numpy()
    (without,) = removal.tumours_without(amplified, [(0, same)])
    assert ask(shipped, without)["probabilities"] == pytest.approx(expected, abs=1e-3)


def test_a_new_input_brings_its_own_events(cohort, shipped, monkeypatch):
    class Stated(Input):
        name = "sex"

        @staticmethod
        def events(cohort, tables):
            return [SampleValue(tumour=0, name="the sex", kind="detail", priority=9, column="sex", unknown="")]

    monkeypatch.setattr(evidence, "INPUTS", [*INPUTS, Stated])
    (findings,) = tfcancer.explain(tfcancer.read_cohort(alterations="TP53 R175H", sex="female"), shipped)
    assert "the sex" in [one.name for one in findings.alterations]
    assert "the sex" in [one.name for top in findings.types for one in top.evidence_for]


def test_a_tumour_is_explained_alike_whatever_else_is_in_the_cohort(cohort, shipped):
    some = cohort.take([95, GLIOMA, 0, 62])
    absolute = some.segments["sample"] == some.samples["sample"][1]
    segments = some.segments.assign(
        log2=some.segments.log2.mask(absolute), copies=(2 * 2**some.segments.log2)[absolute]
    )
    some = Cohort.of(some.samples, some.mutations[some.mutation_counts[0] :], segments[:-46])
    for row, together in enumerate(tfcancer.explain(some, shipped)):
        (alone,) = tfcancer.explain(some.take([row]), shipped)
        for name in ("missing", "spectrum", "alterations", "headline", "mutation_rate"):
            assert getattr(together, name) == getattr(alone, name)
        weights = [{one.name: one.weight for one in found.types[0].evidence_for} for found in (together, alone)]
        assert weights[0]
        assert weights[0] == pytest.approx(weights[1], abs=0.01)


def test_a_large_cohort_has_fewer_events_weighed_and_the_page_says_so(cohort, shipped, monkeypatch):
    assert [evidence.most_weighed(tumours) for tumours in (1, 500, 10_000)] == [60, 20, 6]
    monkeypatch.setattr(evidence, "WEIGHED_RANGE", (2, 2))
    counting = Altered(shipped)
    (findings,) = tfcancer.explain(cohort.take([GLIOMA]), counting)
    assert counting.asked == 1 + 2
    assert "IDH1" in [one.name for one in findings.types[0].evidence_for]
    assert f"Of {2 + findings.events_not_weighed} findings, the 2 likeliest" in text_of(findings)


def test_a_type_that_is_ruled_out_is_so_in_every_figure(cohort, shipped):
    (findings,) = tfcancer.explain(cohort.take([GLIOMA]), shipped, exclude=["LGG"])
    top = findings.types[0]
    named = [one.code for types in (findings.types, findings.similar, *findings.inputs_alone.values()) for one in types]
    assert "LGG" not in named
    assert findings.headline == HEADLINES[Reason.RULED_OUT]
    assert top.evidence_for + top.evidence_against
    for one in top.evidence_for + top.evidence_against:
        assert logit(one.probability_without) + one.weight == pytest.approx(logit(top.probability), abs=0.01)


def test_an_arm_without_data_is_no_event_and_a_sliver_says_nothing_by_itself(cohort, shipped):
    one = cohort.take([GLIOMA])
    sliver = Cohort.of(
        one.samples, one.mutations, one.segments.query("chromosome <= 2 or (chromosome == 19 and start > 1)")
    )
    arms = [name for name in events_of(sliver, shipped.description)[0] if " of " in name]
    assert "loss of 19q" in arms
    assert all(re.search(r" (1|2|19)[pq]?$", name) for name in arms)
    assert list(tfcancer.explain(sliver, shipped)[0].inputs_alone) == ["mutations"]


def test_findings_are_the_same_in_small_batches_that_must_wait_for_the_model(shipped, cohort, monkeypatch):
    some = cohort.take(range(5))
    at_once = tfcancer.explain(some, shipped)
    monkeypatch.setattr(explaining, "TUMOURS_AT_ONCE", 2)
    monkeypatch.setattr(answers, "MOST_BYTES_WAITING", 10_000)
    assert any(one.types[0].evidence_for for one in at_once)
    for one, other in zip(tfcancer.explain(some, shipped), at_once, strict=True):
        own, expected = ({x.name: x.probability_without for x in y.types[0].evidence_for} for y in (one, other))
        assert (one.sample, own) == (other.sample, pytest.approx(expected, abs=1e-4))


def test_a_model_that_fails_while_pages_are_written_leaves_none(shipped, cohort, tmp_path, monkeypatch):
    some, model, prior = cohort.take(range(4)), Altered(shipped), Prior((), None)
    predictions, answer, calls = predictions_of(some, model, None, prior), model.answer, iter(range(2))

    def failing(records):
        if next(calls, None) is None:
            raise tfcancer.UserError("no answer")
        return answer(records)

    model.answer = failing
    monkeypatch.setattr(explaining, "TUMOURS_AT_ONCE", 1)
    findings = explaining.findings_of(some, model, prior, predictions)
    with pytest.raises(tfcancer.UserError, match="no answer"):
        write_pages(findings, some.samples["sample"].tolist(), tmp_path / "report", overwrite=False)
    assert not list(tmp_path.iterdir())
