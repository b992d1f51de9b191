import json
import os
import re
import shutil
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from playwright.sync_api import sync_playwright
from scipy.special import logit

import tfcancer
from tfcancer import Cohort
from tfcancer.genome.chromosomes import LENGTHS, locus
from tfcancer.models.fusion.inputs import INPUTS
from tfcancer.models.fusion.inputs.base import Input
from tfcancer.models.fusion.inputs.events import SampleValue
from tfcancer.prediction.calls import WARNINGS, Reason
from tfcancer.report import charts, evidence
from tfcancer.report.evidence import events_of
from tfcancer.report.findings import Candidate, tumour_page
from tfcancer.report.track_record import further_inputs
from tfcancer.report.verdict import HEADLINES, headline
from tfcancer.report.writing import as_json, page_names
from tfcancer.serving.description import Calibration

HOSTILE = "../<script>alert(1)</script>"
GLIOMA = 31
TYPED = "KRAS G12D, TP53 R175H, ERBB2 amplification, MYC gain, EML4::ALK"
FIRST_RELEASE_KEYS = """sample model simulated_model prediction probability call reason input stated stated_probability
    mismatch probabilities types family track_record inputs_alone coding_mutations usual_coding_mutations spectrum
    segments read missing"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("no Chromium is on the PATH")
    assert program, "CI needs Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


class Altered:
    """A model whose answers have some outputs replaced. It counts the tumours that it is asked about."""

    def __init__(self, model, **outputs):
        self.model, self.outputs, self.name, self.description, self.asked = model, outputs, "a", model.description, 0

    def answer(self, records):
        answer = self.model.answer(records)
        self.asked += len(answer["kind"])
        return answer | {name: np.full_like(answer[name], value) for name, value in self.outputs.items()}


def text_of(findings):
    return unescape(re.sub("<[^>]*>", "", tumour_page(findings).partition("<body>")[2]))


def substitutions(*rows, assay=""):
    columns = ["chromosome", "position", "ref", "alt", "consequence"]
    mutations = pd.DataFrame(rows, columns=columns).assign(sample="a")
    return Cohort.of(pd.DataFrame({"sample": ["a"], "assay": assay}), mutations)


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


def test_the_page_lists_the_alterations_and_the_patient_and_no_rate_for_a_list(shipped):
    typed = tfcancer.read_cohort(alterations=TYPED, sex="female", age=63, biopsy_site="liver", assay="IMPACT468")
    (findings,) = tfcancer.explain(typed, shipped)
    assert {(one.kind, one.name, one.detail, one.read_by_model) for one in findings.alterations} == {
        ("mutation", "KRAS", "G12D", True),
        ("mutation", "TP53", "R175H", True),
        ("amplification", "amplification of ERBB2", "", True),
        ("gain", "gain of MYC", "", False),
        ("rearrangement", "EML4::ALK", "", True),
    }
    assert findings.mutation_rate is None
    for fact in ("KRAS G12D", "MYC†", "EML4::ALK", "female", "aged 63", "liver", "IMPACT468"):
        assert fact in text_of(findings)


def test_a_call_without_an_annotation_gets_its_protein_change_or_else_its_codon(shipped):
    calls = substitutions(
        (12, 25_398_285, "C", "A", "missense"),
        (7, 140_453_136, "A", "T", "unknown"),
        (3, 178_936_091, "G", "A", "unknown"),
        (17, 7_578_212, "G", "A", "nonsense"),
        (5, 1_295_228, "G", "A", "noncoding"),
        (2, 209_113_111, "A", "G", "silent"),
    )
    (events,) = events_of(calls, shipped.description)
    assert {name: same[0].detail for name, same in events.items()} == {
        "KRAS": "G12 (c.34G>T)",
        "BRAF": "V600 (c.1799T>A)",
        "PIK3CA": "E545K",
        "TP53": "R213*",
        "TERT promoter": "C228T",
    }


def test_a_rate_needs_the_assays_size_and_three_mutations_draw_no_spectrum(shipped):
    rows = [(12, 25_398_285, "C", "A", "missense"), (17, 7_578_212, "G", "A", "nonsense")]
    rows += [(2, 209_113_111, "A", "G", "silent"), (2, 179_400_000, "C", "T", "missense")]
    found = {
        assay: tfcancer.explain(substitutions(*rows, assay=assay), shipped)[0]
        for assay in ("IMPACT468", "exome", "GUARDANT_73", "")
    }
    panel, exome = found["IMPACT468"].mutation_rate, found["exome"].mutation_rate
    # The last is in TTN, which the panel lacks.
    assert (panel.mutations, exome.mutations) == (2, 3)
    assert (panel.per_mb, exome.per_mb) == pytest.approx((2 / 1.2, 3 / 35), rel=0.1)
    assert found["GUARDANT_73"].mutation_rate is found[""].mutation_rate is None
    assert "Mutation spectrum" not in text_of(found["exome"])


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
    assert evidence.probabilities_without(amplified, [(0, same)], shipped) == pytest.approx(expected, abs=1e-3)


def test_the_drawn_profile_is_the_one_that_the_model_saw(shipped):
    whole = pd.DataFrame({"sample": "a", "chromosome": range(1, 23), "start": 1, "end": LENGTHS["GRCh37"][1:23]})
    segments = whole.assign(copies=np.where(whole.chromosome == 7, 4, 2))
    (findings,) = tfcancer.explain(Cohort.of(pd.DataFrame({"sample": ["a"], "purity": 0.5}), None, segments), shipped)
    at = np.searchsorted(findings.profile.loci, locus([1, 7, 23], 50_000_000))
    assert findings.profile.values[at].tolist() == pytest.approx([0, np.log2(1.5), np.nan], abs=0.01, nan_ok=True)
    assert "Grey has no data" in text_of(findings)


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


def test_a_genome_shows_its_regional_density_and_no_track_record(shipped, shared):
    liver = tfcancer.read_cohort(shared / "pcawg/vcf/00c27940-c623-11e3-bf01-24c6515278c0.vcf.gz")
    (findings,) = tfcancer.explain(liver, shipped)
    assert findings.regional_density[0].name == "hepatocellular carcinoma"
    assert "genome-wide density and mix" in [one.name for one in findings.types[0].evidence_for]
    assert (findings.track_record, findings.shortlist_coverage) == (None, None)
    assert 2 < findings.mutation_rate.per_mb < 4
    assert "learned to use this from simulated genomes" in text_of(findings)


def test_a_longer_bar_has_the_larger_number():
    bars = [charts.odds_bar(np.log(factor)) for factor in (2, 10, 1 / 100, 5000)]
    assert [length for length, _ in bars] == [10, 33.3, 66.7, 100]
    assert [label[1:] for _, label in bars] == ["2.0", "10", "100", "1,000+"]
    assert bars[2][1][0] == "÷"


def test_an_arm_without_data_is_no_event_and_a_sliver_says_nothing_by_itself(cohort, shipped):
    one = cohort.take([GLIOMA])
    sliver = Cohort.of(
        one.samples, one.mutations, one.segments.query("chromosome <= 2 or (chromosome == 19 and start > 1)")
    )
    arms = [name for name in events_of(sliver, shipped.description)[0] if " of " in name]
    assert "loss of 19q" in arms
    assert all(re.search(r" (1|2|19)[pq]?$", name) for name in arms)
    assert list(tfcancer.explain(sliver, shipped)[0].inputs_alone) == ["mutations"]


@pytest.mark.parametrize(
    ("family", "sources"),
    [("fusion", ["mutations", "copy number"]), ("charcnn", ["mutations"]), ("deepcna-2d", ["copy number"])],
)
def test_the_first_releases_models_get_a_report(stored, family, sources):
    example = tfcancer.read_cohort(ROOT / "examples/tumour")
    (findings,) = tfcancer.explain(example, stored(family))
    assert (list(findings.inputs_alone), findings.similar) == (sources, [])
    read = {one.name: one.read_by_model for one in findings.alterations}
    assert (read["IDH1"], read["loss of 19q"]) == ("mutations" in sources, "copy number" in sources)
    assert findings.headline in text_of(findings)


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
