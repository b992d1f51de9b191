"""What the report shows of a tumour: its alterations, burden, profile and regional density."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from reports import TYPED, text_of

import tfcancer
from tfcancer import Cohort
from tfcancer.genome.chromosomes import LENGTHS, locus
from tfcancer.report.evidence import events_of


def substitutions(*rows, assay=""):
    columns = ["chromosome", "position", "ref", "alt", "consequence"]
    mutations = pd.DataFrame(rows, columns=columns).assign(sample="a")
    return Cohort.of(pd.DataFrame({"sample": ["a"], "assay": assay}), mutations)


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


def test_the_drawn_profile_is_the_one_that_the_model_saw(shipped):
    whole = pd.DataFrame({"sample": "a", "chromosome": range(1, 23), "start": 1, "end": LENGTHS["GRCh37"][1:23]})
    segments = whole.assign(copies=np.where(whole.chromosome == 7, 4, 2))
    (findings,) = tfcancer.explain(Cohort.of(pd.DataFrame({"sample": ["a"], "purity": 0.5}), None, segments), shipped)
    at = np.searchsorted(findings.profile.loci, locus([1, 7, 23], 50_000_000))
    assert findings.profile.values[at].tolist() == pytest.approx([0, np.log2(1.5), np.nan], abs=0.01, nan_ok=True)
    assert "Grey has no data" in text_of(findings)


def test_a_genome_shows_its_regional_density_and_no_track_record(shipped, shared):
    liver = tfcancer.read_cohort(shared / "pcawg/vcf/00c27940-c623-11e3-bf01-24c6515278c0.vcf.gz")
    (findings,) = tfcancer.explain(liver, shipped)
    assert findings.regional_density[0].name == "hepatocellular carcinoma"
    assert "genome-wide density and mix" in [one.name for one in findings.types[0].evidence_for]
    assert (findings.track_record, findings.shortlist_coverage) == (None, None)
    assert 2 < findings.mutation_rate.per_mb < 4
    assert "learned to use this from simulated genomes" in text_of(findings)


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
