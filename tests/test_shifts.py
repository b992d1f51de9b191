import numpy as np
import pytest
from conftest import TINY
from tfcancer.models.fusion.encoding import NAMED_PANEL
from tfcancer.models.fusion.shifts.calls import CallShifts
from tfcancer.models.fusion.tallies import Tallies
from tfcancer.models.fusion.tumours import Tumours, key_places

import tfcancer
from tfcancer.backend import tf
from tfcancer.models.random import RandomGenerator
from tfcancer.shards.pipeline import Source


def random(seed=0):
    return RandomGenerator(tf.constant([seed, 0], tf.int64), "training")


@pytest.fixture(scope="module")
def encoded(cohort, tmp_path_factory):
    """The simulated cohort as one encoded batch, and its family."""
    shards = tfcancer.prepare(cohort, "fusion", tmp_path_factory.mktemp("shifts") / "records")
    family = tfcancer.network_and_data(shards, tfcancer.Plan(overrides=TINY["fusion"])).family
    (batch,) = Source(shards.files, shards.manifest.fields, np.ones(120, bool), np.zeros(120, np.int32)).batches(120)
    return family.encoder.encode(batch), family


def test_a_mate_is_any_other_eligible_tumour_of_the_class():
    labels, eligible = tf.constant([0, 1, 0, 2, 0, 0]), tf.constant([True] * 5 + [False])
    mates = np.array([random(seed).mates(labels, eligible) for seed in range(20)])
    assert [set(column) for column in mates.T[:5]] == [{2, 4}, {1}, {0, 4}, {3}, {0, 2}]


def test_a_real_panel_keeps_its_calls_outside_the_key_genes_and_gains_few(encoded):
    batch, family = encoded
    tumours = Tumours.of(batch)
    tumours.assay, tumours.share = tf.fill([120], NAMED_PANEL), tf.fill([120], 0.001)
    is_other = key_places(family.tables) == len(family.tables["key_genes"])
    before = is_other[tumours.variants.gene].sum()
    settings = family.settings.changed({"panel_share": 0, "contaminated_share": 0.9})
    CallShifts(family.tables, settings).call_differently(tumours, random())
    assert 0.75 * before < is_other[tumours.variants.gene].sum() < before


def test_tallies_count_false_calls_with_the_real_ones(encoded):
    batch, family = encoded
    tumours, tallies = Tumours.of(batch), Tallies(family.tables)
    CallShifts(family.tables, family.settings.changed({"contaminated_share": 0.5})).call_differently(tumours, random())
    shifted, order = tallies(tumours), np.argsort(tumours.variants.owner, kind="stable")
    assert (np.diff(order) < 0).any()
    tumours.variants = tumours.variants._make(tf.gather(field, order) for field in tumours.variants)
    for name, values in tallies(tumours).items():
        np.testing.assert_allclose(shifted[name], values, atol=1e-3, err_msg=name)
