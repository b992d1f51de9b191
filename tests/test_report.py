import json
import os
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy.special import logit

import tfcancer
from tfcancer import Cohort
from tfcancer.report.events import events_of
from tfcancer.report.writing import page_names

HOSTILE = "../<script>alert(1)</script>"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("no Chromium is on the PATH")
    assert program, "CI needs Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


def test_idh1_and_the_codeletion_explain_a_glioma(cohort, shipped):
    (findings,) = tfcancer.explain(cohort.take([31]), shipped)
    names = [evidence.name for evidence in findings.types[0].evidence_for]
    assert names[0] == "IDH1"
    assert {"loss of 1p", "loss of 19q"} & set(names)
    assert findings.track_record.right > 0.9


def test_a_focal_event_is_named_after_its_gene(cohort, shipped):
    one = cohort.take([0]).without("mutations")
    seven = pd.DataFrame(
        {"start": [1, 55_000_001, 55_400_001], "end": [55_000_000, 55_400_000, 159_000_000], "log2": [0, 3, 0]}
    )
    segments = pd.concat(
        [one.segments.query("chromosome != 7"), seven.assign(chromosome=7, sample=one.samples["sample"][0])]
    )
    (events,) = events_of(Cohort.of(one.samples, None, segments), shipped.description)
    assert "amplification of EGFR" in [event.name for event in events]


def test_a_tumour_is_explained_alike_whatever_else_is_in_the_cohort(cohort, shipped):
    some = cohort.take([95, 31, 0, 62])
    absolute = some.segments["sample"] == some.samples["sample"][1]
    segments = some.segments.assign(
        log2=some.segments.log2.mask(absolute), copies=(2 * 2**some.segments.log2)[absolute]
    )
    some = Cohort.of(some.samples, some.mutations[some.mutation_counts[0] :], segments[:-46])
    for row, together in enumerate(tfcancer.explain(some, shipped)):
        (alone,) = tfcancer.explain(some.take([row]), shipped)
        assert (together.missing, together.spectrum) == (alone.missing, alone.spectrum)
        weights = [{one.name: one.weight for one in found.types[0].evidence_for} for found in (together, alone)]
        assert weights[0]
        assert weights[0] == pytest.approx(weights[1], abs=0.01)


def test_a_type_that_is_ruled_out_is_so_in_every_figure(cohort, shipped):
    (findings,) = tfcancer.explain(cohort.take([31]), shipped, exclude=["LGG"])
    top = findings.types[0]
    assert "LGG" not in [types[0].code for types in (findings.types, *findings.inputs_alone.values())]
    assert top.evidence_for + top.evidence_against
    for one in top.evidence_for + top.evidence_against:
        assert logit(one.probability_without) + one.weight == pytest.approx(logit(top.probability), abs=0.01)


def test_an_arm_without_data_is_no_event_and_a_sliver_says_nothing_by_itself(cohort, shipped):
    one = cohort.take([31])
    sliver = Cohort.of(
        one.samples, one.mutations, one.segments.query("chromosome <= 2 or (chromosome == 19 and start > 1)")
    )
    assert "loss of 19q" in [event.name for event in events_of(sliver, shipped.description)[0]]
    assert list(tfcancer.explain(sliver, shipped)[0].inputs_alone) == ["mutations"]


def test_page_names_are_safe_and_distinct():
    names = page_names(["P1", "p1", "index", "a/b", "a_b", "..", "CON", HOSTILE, "x" * 400, "plain"])
    assert len({name.lower() for name in names} | {"index.html"}) == 11
    assert not [name for name in names if "/" in name or name.startswith(".") or len(name) > 100]
    assert names[-1] == "plain.html"


def test_json_gives_the_reports_facts(study, cli, write):
    maf = write("m.maf", "sample | chrom | pos | ref | alt\np | 2 | 209113112 | C | T\n")
    (facts,) = json.loads(cli("predict", maf, "--json").stdout)
    assert (facts["prediction"], facts["types"][0]["evidence_for"][0]["name"]) == ("LGG", "IDH1")
    assert "copy number" in facts["missing"]


def test_pages_open_offline_without_errors_print_on_two_sheets_and_sort(browser, cohort, shipped, trained, tmp_path):
    some = cohort.take([95, 31, 0])
    samples = pd.concat([some.samples, some.samples[:1].assign(sample=HOSTILE, patient="x", sequenced=False)])
    some = Cohort.of(samples, some.mutations[: some.mutation_counts[:2].sum()], some.segments)
    some = replace(some, notes=(("", HOSTILE),))
    tfcancer.write_reports(tfcancer.explain(some, shipped, label="cancer_type"), tmp_path / "report")
    tfcancer.evaluate(cohort, trained("fusion").export).write(tmp_path / "scores")

    page, problems = browser.new_context(offline=True).new_page(), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    paths = sorted(tmp_path.rglob("*.html"))
    assert len(paths) == 6
    for path in paths:
        page.goto(path.as_uri())
        assert "Not for diagnosis" in page.inner_text("footer")
        if path.name != "index.html":
            assert HOSTILE in page.inner_text("body")
            assert path.stat().st_size < 500_000
            assert page.pdf().count(b"/Type /Page\n") in (1, 2)

    page.goto((tmp_path / "report/index.html").as_uri())
    page.click("th >> text=Probability")
    assert page.inner_text("tbody tr:first-child td") == HOSTILE
    page.click("tbody a")
    assert page.inner_text("h1") == "No call"
    assert problems == []
