"""Input that must never get a confident call, and answers at the level that can be trusted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tfcancer import Cohort, UserError, predict, read_cohort
from tfcancer.cohort.simulation import ARMS
from tfcancer.cohort.taxonomy import tumour_types
from tfcancer.genome.chromosomes import STRIDE
from tfcancer.genome.genes import exons
from tfcancer.genome.spectra import CHANNELS
from tfcancer.prediction.calls import agreement

GLIOMAS, MELANOMAS = range(30, 60), range(90, 120)


def quiet(calls):
    """A flat genome with these calls."""
    table = pd.DataFrame(calls, columns=["chromosome", "position", "ref", "alt"]).assign(
        sample="t", consequence="missense"
    )
    samples = pd.DataFrame({"sample": ["t"], "assay": "exome", "sequenced": True})
    return Cohort.of(samples, table, ARMS.assign(sample="t", log2=0.0))


def passengers(count):
    return [
        (place // STRIDE, place % STRIDE + 5, "C", "T") for place in exons().start.sample(count, random_state=count)
    ]


@pytest.mark.parametrize("count", range(6))
def test_a_flat_genome_without_a_driver_could_be_a_normal_sample(shipped, count):
    row = predict(quiet(passengers(count)), shipped).iloc[0]
    assert (row.call, row.group_call) == ("uncertain", "uncertain")
    assert "normal sample" in row.reason


def test_a_quiet_tumour_with_a_telling_driver_stays_confident(shipped):
    row = predict(quiet([*passengers(5), (7, 140_453_136, "A", "T")]), shipped).iloc[0]
    assert (row.prediction, row.call) == ("THCA", "confident")


def test_one_tumours_mutations_with_anothers_segments_are_a_mix_up(cohort, shipped):
    melanomas, gliomas = cohort.take(MELANOMAS), cohort.take(GLIOMAS)
    renamed = gliomas.segments["sample"].cat.rename_categories(melanomas.samples["sample"].tolist())
    mixed = predict(replace(melanomas, segments=gliomas.segments.assign(sample=renamed)), shipped)
    assert mixed.reason.str.contains("mix-up").mean() > 0.7
    assert (mixed.group_call == "confident").mean() < 0.2
    assert predict(melanomas, shipped).reason.str.contains("mix-up").mean() < 0.2


def test_a_fusion_of_another_type_is_a_mix_up(shipped):
    row = predict(read_cohort(alterations="IDH1 R132H, TP53 R273C, ATRX R1426*, TMPRSS2::ERG"), shipped).iloc[0]
    assert "mix-up" in row.reason


def test_a_telling_fusion_beside_a_common_mutation_is_no_mix_up(shipped):
    row = predict(read_cohort(alterations="EML4::ALK, TP53 R175H"), shipped).iloc[0]
    assert row.prediction == "LUAD"
    assert "mix-up" not in row.reason


def test_agreement_is_the_bayes_factor_of_the_pair_that_agrees_least():
    sources = np.array([[[0.9, 0.1], [0.1, 0.9], [0.99, 0.01]]] * 3)
    used = np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0]])
    assert agreement(sources, used, np.array([0.5, 0.5])) == pytest.approx([0.36, 0.216, np.inf])


def test_a_segment_that_the_model_passes_over_changes_nothing(cohort, shipped):
    one = cohort.take([MELANOMAS[5]])
    stray, without = (
        predict(replace(one, segments=one.segments[:1]), shipped),
        predict(one.without("segments"), shipped),
    )
    pd.testing.assert_frame_equal(stray, without)
    assert "under half" in predict(replace(one, segments=one.segments[:1]).without("mutations"), shipped).reason[0]


def test_an_answer_that_is_no_number_is_no_call(cohort, shipped):
    class Broken:
        name, description = "broken", shipped.description

        def answer(self, records):
            answer = shipped.answer(records)
            answer["probabilities"][0] = np.nan
            return answer

    table = predict(cohort.take([GLIOMAS[1], MELANOMAS[5]]), Broken())
    assert table[["prediction", "call"]].to_numpy().tolist() == [["", "no_call"], ["SKCM", "confident"]]
    with pytest.raises(UserError, match="finite"):
        Cohort.of(pd.DataFrame({"sample": ["t"]}), spectra=pd.DataFrame(np.inf, ["t"], CHANNELS))


def test_the_shipped_model_carries_the_packaged_taxonomy(shipped):
    assert {one.name: one.group for one in shipped.description.classes} == {
        code: one.group for code, one in tumour_types().items()
    }


def test_groups_sum_their_types_and_shortlists_lead_with_the_prediction(cohort, shipped):
    table = predict(cohort.without("mutations"), shipped)
    by_type = table.filter(regex="^p_").rename(columns=lambda name: name[2:])
    by_group = by_type.T.groupby({code: one.group for code, one in tumour_types().items()}).sum().T
    assert table.group.tolist() == by_group.idxmax(axis=1).tolist()
    np.testing.assert_allclose(table.group_probability, by_group.max(axis=1))
    lists = table.shortlist.str.split(",")
    assert lists.str.len().max() > 1
    for codes, (_, own) in zip(lists, by_type.iterrows(), strict=True):
        assert codes == own.nlargest(len(codes)).index.tolist()
    assert (table.group_call[table.call == "confident"] == "confident").all()


def test_a_group_can_be_confident_where_its_type_is_not(cohort, shipped):
    row = predict(cohort.take([GLIOMAS[1]]), shipped).iloc[0]
    even = {"LGG": 1 / row.p_LGG, "GBM": 1 / row.p_GBM}
    shares = {one.name: one.tumours * one.weight for one in shipped.description.classes}
    torn = predict(cohort.take([GLIOMAS[1]]), shipped, prior={code: even[code] * shares[code] for code in even}).iloc[0]
    assert (torn.call, torn.group, torn.group_call) == ("uncertain", "glioma", "confident")
    assert set(torn.shortlist.split(",")) == {"LGG", "GBM"}


def test_labels_are_judged_at_their_own_level_and_a_mismatch_has_its_reason(cohort, shipped):
    some = cohort.take([GLIOMAS[1], *MELANOMAS[:3]])
    filed = replace(some, samples=some.samples.assign(filed=["Glioma", "Melanoma", "Colorectal Cancer", "a rare one"]))
    table = predict(filed, shipped, label="filed")
    assert table.mismatch.tolist() == ["no", "no", "yes", ""]
    assert "looks like SKCM" in table.mismatch_reason[2]
    with pytest.raises(UserError, match="No label in the column 'filed'"):
        predict(filed.take([3]), shipped, label="filed")
