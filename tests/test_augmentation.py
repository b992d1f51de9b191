import numpy as np
import pytest
from conftest import TINY

import tfcancer
from tfcancer.backend import tf
from tfcancer.genome.density import TYPES
from tfcancer.models.fusion.inputs.mutations.augmentation import CallAugmentation
from tfcancer.models.fusion.inputs.mutations.exomes import SimulatedExomes
from tfcancer.models.fusion.inputs.mutations.features import MutationFeatures
from tfcancer.models.fusion.inputs.mutations.variants import EXOME, NAMED_PANEL, NO_BASES, SILENT
from tfcancer.models.fusion.inputs.mutations.vocabulary import key_places
from tfcancer.models.random import RandomGenerator
from tfcancer.shards.pipeline import Source

NO_CHANGES = {"panel_share": 0, "exome_share": 0, "report_share": 0, "contaminated_share": 0}


def random(seed=0):
    return RandomGenerator(tf.constant([seed, 0], tf.int64), "training")


@pytest.fixture(scope="module")
def encoded(cohort, tmp_path_factory):
    """The simulated cohort as one encoded batch, and its family."""
    shards = tfcancer.prepare(cohort, "fusion", tmp_path_factory.mktemp("augmentation") / "records")
    family = tfcancer.network_and_data(shards, tfcancer.Plan(overrides=TINY["fusion"])).family
    labels = np.unique(cohort.samples.cancer_type, return_inverse=True)[1].astype(np.int32)
    (batch,) = Source(shards.files, shards.manifest.fields, np.ones(120, bool), labels).batches(120)
    return family.encoder.encode(batch) | {"label": batch["label"], "row": batch["row"]}, family


def unpacked(encoded, **changes):
    """A batch ready to alter, and what alters it under these settings."""
    batch, family = encoded
    tumours = dict(batch)
    family.inputs[0].unpack(tumours)
    return tumours, CallAugmentation(family.tables, family.settings.changed(NO_CHANGES | changes))


def as_panels(tumours, family, share):
    variants = tumours["variants"]
    on_panel = key_places(family.tables)[variants.gene] < len(family.tables["key_genes"])
    tumours |= {"variants": variants.where(on_panel), "assay": tf.fill([120], NAMED_PANEL)}
    tumours["exome_share"] = tf.fill([120], share)


def test_a_mate_is_any_other_eligible_tumour_of_the_class():
    labels, eligible = tf.constant([0, 1, 0, 2, 0, 0]), tf.constant([True] * 5 + [False])
    mates = np.array([random(seed).mates(labels, eligible) for seed in range(20)])
    assert [set(column) for column in mates.T[:5]] == [{2, 4}, {1}, {0, 4}, {3}, {0, 2}]


def test_a_real_panel_keeps_its_calls_outside_the_key_genes_and_gains_few(encoded):
    tumours, augmentation = unpacked(encoded, contaminated_share=0.9)
    tumours |= {"assay": tf.fill([120], NAMED_PANEL), "exome_share": tf.fill([120], 0.001)}
    is_other = key_places(encoded[1].tables) == len(encoded[1].tables["key_genes"])
    before = is_other[tumours["variants"].gene].sum()
    augmentation.vary_caller(tumours, random())
    assert 0.7 * before < is_other[tumours["variants"].gene].sum() < before


def test_a_panels_passengers_move_only_to_genes_that_it_covers(encoded):
    tumours, augmentation = unpacked(encoded)
    as_panels(tumours, encoded[1], 0.03)
    before, places = tumours["variants"], key_places(encoded[1].tables)
    covered = np.arange(tumours["covered"].shape[1]) % 2 == 0
    tumours["covered"] = tf.ones_like(tumours["covered"]) * covered
    augmentation.move_passengers(tumours, random())
    moved = (tumours["variants"].gene != before.gene).numpy()
    assert moved.sum() > 20
    assert covered[places[tumours["variants"].gene[moved]]].all()
    assert not before.site.numpy()[moved].any()


def test_some_panels_gain_rare_germline_variants_and_are_not_called_contaminated(encoded):
    tumours, augmentation = unpacked(encoded)
    as_panels(tumours, encoded[1], 0.03)
    augmentation.vary_caller(tumours, random())
    assert 0.1 < np.mean(tumours["false_share"] > 0) < 0.4
    assert not np.any(tumours["contaminated"])


def test_a_panel_keeps_its_own_calls_and_borrows_the_passengers_of_a_like_exome(encoded):
    tumours, _ = unpacked(encoded)
    family, variants, is_panel = encoded[1], tumours["variants"], np.arange(120) % 2 == 0
    tables, real = family.tables, variants.counts(120).numpy()
    on_panel = key_places(tables)[variants.gene] < len(tables["key_genes"])
    own = variants.where(on_panel | ~is_panel[variants.owner])
    tumours |= {"variants": own, "assay": tf.where(is_panel, NAMED_PANEL, tumours["assay"])}
    tumours["exome_share"] = tf.where(is_panel, tables["gene_rates"][tables["key_genes"]].sum(), 1.0)
    filled = SimulatedExomes(tables, family.settings.changed({"exome_share": 0.99})).fill_out(tumours, random()).numpy()

    after = tumours["variants"]
    assert filled.sum() > 15
    assert not filled[~is_panel].any()
    assert (tumours["assay"].numpy()[filled] == EXOME).all()
    np.testing.assert_array_equal(after.counts(120, after.site > 0), own.counts(120, own.site > 0))
    assert np.corrcoef(np.log(after.counts(120).numpy()[filled]), np.log(real[filled]))[0, 1] > 0.6


def test_a_report_lists_no_bases_and_no_silent_calls_and_shows_no_burden(encoded):
    tumours, augmentation = unpacked(encoded, report_share=0.9)
    as_panels(tumours, encoded[1], 0.03)
    augmentation.list_as_a_report(tumours, random())
    assert set(tumours["variants"].change.numpy()) == {NO_BASES}
    assert SILENT not in tumours["variants"].effect.numpy()
    blocks, counted = MutationFeatures(encoded[1].tables, 0)(tumours, None)
    listed = counted["calls"].numpy() > 0
    assert listed.sum() > 60
    assert len(np.unique(np.hstack([blocks[name] for name in ("burden", "changes", "contexts")])[listed], axis=0)) == 1


def test_features_count_added_calls_with_the_real_ones(encoded):
    tumours, augmentation = unpacked(encoded, contaminated_share=0.5)
    augmentation.vary_caller(tumours, random())
    features, order = MutationFeatures(encoded[1].tables, 0), np.argsort(tumours["variants"].owner, kind="stable")
    assert (np.diff(order) < 0).any()
    as_added, _ = features(tumours, None)
    in_order, _ = features(tumours | {"variants": tumours["variants"].take(order)}, None)
    for name, values in in_order.items():
        np.testing.assert_allclose(as_added[name], values, atol=1e-3, err_msg=name)


def test_a_simulated_genome_is_most_like_its_types_template(encoded):
    batch, family = encoded
    fed = [family.feed(batch, random(seed)) for seed in range(12)]
    melanomas = np.concatenate([one["density_likeness"][one["has_regions"] & (batch["label"] == 3)] for one in fed])
    assert len(melanomas) > 10
    assert np.mean(melanomas.argmax(1) == list(TYPES).index("Skin-Melanoma")) > 0.8
