"""The report's files: its pages, their names and its JSON."""

import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
from reports import GLIOMA, Altered

import tfcancer
from tfcancer import Cohort
from tfcancer.report import charts
from tfcancer.report.findings import tumour_page
from tfcancer.report.writing import as_json, page_names

HOSTILE = "../<script>alert(1)</script>"
FIRST_RELEASE_KEYS = """sample model simulated_model prediction probability call reason input stated stated_probability
    mismatch probabilities types family track_record inputs_alone coding_mutations usual_coding_mutations spectrum
    segments read missing"""


def test_a_longer_bar_has_the_larger_number():
    bars = [charts.odds_bar(np.log(factor)) for factor in (2, 10, 1 / 100, 5000)]
    assert [length for length, _ in bars] == [10, 33.3, 66.7, 100]
    assert [label[1:] for _, label in bars] == ["2.0", "10", "100", "1,000+"]
    assert bars[2][1][0] == "÷"


def test_page_names_are_safe_and_distinct():
    names = page_names(["P1", "p1", "index", "a/b", "a_b", "..", "CON", HOSTILE, "x" * 400, "plain"])
    assert len({name.lower() for name in names} | {"index.html"}) == 11
    assert not [name for name in names if "/" in name or name.startswith(".") or len(name) > 100]
    assert names[-1] == "plain.html"


def test_json_gives_the_reports_facts_from_one_prediction(cli, write, shipped, monkeypatch):
    counting = Altered(shipped)
    monkeypatch.setattr("tfcancer.serving.answers.load_model", lambda *_: counting)
    maf = write("m.maf", "sample | chrom | pos | ref | alt\np | 2 | 209113112 | C | T\n")
    (facts,) = json.loads(cli("predict", maf, "--json").stdout)
    assert counting.asked == 1 + facts["events_weighed"] == 2
    assert (facts["group"], facts["types"][0]["evidence_for"][0]["name"]) == ("glioma", "IDH1")
    assert "copy number" in facts["missing"]
    assert set(FIRST_RELEASE_KEYS.split()) < set(facts)
    assert facts["versions"] == {"tfcancer": tfcancer.__version__, "model": "a", "schema": 2}
    row = tfcancer.predict(tfcancer.read_cohort(maf), shipped).iloc[0]
    for name in ("familiarity", "group", "group_probability", "group_call", "shortlist"):
        assert facts[name] == row[name]


def test_findings_show_in_a_notebook_and_any_name_stays_text(cohort, shipped):
    findings = tfcancer.explain(cohort.take([GLIOMA, 0]), shipped)
    findings[0].sample = f"{HOSTILE} é\N{DNA DOUBLE HELIX}"
    table, frame = findings._repr_html_(), findings[0]._repr_html_()
    assert "<script>" not in table + unescape(frame)
    assert findings[1].headline in unescape(table)
    assert unescape(re.search('srcdoc="([^"]*)"', frame)[1]) == tumour_page(findings[0])
    assert as_json(findings).isascii()
    assert json.loads(as_json(findings))[0]["sample"] == findings[0].sample


def test_pages_open_offline_without_errors_print_on_two_sheets_and_sort(browser, cohort, shipped, trained, tmp_path):
    some = cohort.take([95, GLIOMA, 0])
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
