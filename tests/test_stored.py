"""`stored/format1` was written by release 0.1.0 from simulated tumours. Never write it again: it must keep opening."""

import numpy as np
import pandas as pd
import pytest
from conftest import STORED

import tfcancer
from tfcancer.models.fusion import inputs
from tfcancer.models.fusion.inputs.mutations.features import MutationFeatures
from tfcancer.serving.answers import ask
from tfcancer.serving.export import calibrated
from tfcancer.shards.pipeline import Source
from tfcancer.training.fine_tuning.parent import Parent

# Each export, and the shards that it reads. `fusion` is the model that the release shipped.
SHARDS = {
    **dict.fromkeys(("fusion", "fusion-tiny"), "fusion"),
    **dict.fromkeys(("deepcna-1d", "deepcna-2d"), "deepcna-2d"),
    **dict.fromkeys(("charcnn", "alexnet", "resnet18", "resnet34"), "charcnn"),
}


def recorded(name):
    return pd.read_csv(STORED / f"{name}.tsv", sep="\t").filter(regex="^p_")


def rebuilt_answer(model, cohort):
    """What the network says once it is built anew from the export's weights."""
    family = Parent(model).rebuilt()
    batch = family.records(cohort, family.tables)
    fed = family.feed(family.encoder.encode(batch) if family.encoder else batch)
    return family.read(family.run(fed), fed)


def log_ratios(logits):
    return np.asarray(logits) - np.mean(logits, 1, keepdims=True)


@pytest.mark.parametrize("name", SHARDS)
def test_format_1_exports_predict_as_recorded(name, stored):
    predicted = tfcancer.predict(tfcancer.read_cohort(STORED / "cohort"), stored(name))
    np.testing.assert_allclose(predicted.filter(regex="^p_"), recorded(name), atol=1e-4)


@pytest.mark.parametrize("name", [name for name in SHARDS if name != "deepcna-1d"])
def test_format_1_shards_give_the_same_answers(name, stored):
    shards = tfcancer.open_shards(STORED / f"{SHARDS[name]}-shards")
    everyone = np.ones(len(shards.samples), bool)
    source = Source(shards.files, shards.manifest.fields, everyone, everyone.astype(np.int32))
    (batch,) = source.batches(99).as_numpy_iterator()
    rows, _ = batch.pop("row"), batch.pop("label")
    np.testing.assert_allclose(stored(name).answer(batch)["probabilities"], recorded(name).iloc[rows], atol=1e-4)


@pytest.mark.parametrize("name", [name for name in SHARDS if not name.startswith("fusion")])
def test_a_rebuilt_network_answers_as_recorded(name, stored):
    answer = calibrated(rebuilt_answer(stored(name), tfcancer.read_cohort(STORED / "cohort")), stored(name).description)
    np.testing.assert_allclose(answer["probabilities"], recorded(name), atol=1e-4)


@pytest.fixture(scope="module")
def varied():
    """Exomes and panels, with and without segments and ages. Today's network is not shown the share of silent calls."""
    cohort = tfcancer.simulate(3, seed=5)
    samples = cohort.samples.assign(age=[np.nan, 35, 70] * 4, assay=["exome", "IMPACT410", "", "exome"] * 3)
    segments = cohort.segments[cohort.segments["sample"].isin(samples["sample"][::2])]
    return tfcancer.Cohort.of(samples, cohort.mutations[cohort.mutations.consequence != "silent"], segments)


def test_the_rebuilt_fusion_network_answers_as_its_export(stored, varied):
    model = stored("fusion-tiny")
    answer = ask(model, varied)
    temperature = np.array([kind.temperature for kind in model.description.calibration])[answer["kind"], None]
    rebuilt = rebuilt_answer(model, varied)
    # Today's features round the regional rates to bytes.
    np.testing.assert_allclose(
        log_ratios(rebuilt["logits"]), log_ratios(np.log(answer["probabilities"])) * temperature, atol=0.02
    )
    np.testing.assert_allclose(1 / (1 + np.exp(-rebuilt["known_logit"])), answer["familiarity"], atol=2e-3)


def test_the_first_shipped_model_rebuilt_without_its_trees_makes_the_same_calls(stored, varied):
    answer, rebuilt = ask(stored("fusion"), varied), rebuilt_answer(stored("fusion"), varied)
    clear = answer["probabilities"].max(1) > 0.7
    assert clear.sum() >= 4
    np.testing.assert_array_equal(np.argmax(rebuilt["logits"], 1)[clear], answer["probabilities"].argmax(1)[clear])


def test_the_order_of_inputs_and_of_features_changes_no_answer(stored, varied, monkeypatch):
    before, features = rebuilt_answer(stored("fusion-tiny"), varied), MutationFeatures.__call__

    def reordered(*arguments):
        blocks, others = features(*arguments)
        return dict(reversed(blocks.items())), others

    monkeypatch.setattr(MutationFeatures, "__call__", reordered)
    monkeypatch.setattr("tfcancer.models.fusion.INPUTS", inputs.INPUTS[::-1])
    np.testing.assert_allclose(rebuilt_answer(stored("fusion-tiny"), varied)["logits"], before["logits"], atol=1e-5)


@pytest.mark.parametrize("name", SHARDS)
def test_format_1_exports_and_shards_can_be_fine_tuned_from(name, stored, tmp_path, monkeypatch):
    monkeypatch.setattr("tfcancer.training.fine_tuning.replay.ROUNDS", 1)
    monkeypatch.setattr("tfcancer.training.fine_tuning.rehearsal.SYNTHETIC_PER_CLASS", 4)
    cohort, parent = tfcancer.read_cohort(STORED / "cohort"), stored(name)
    # These shards hold other genes than this export.
    data = cohort if name == "deepcna-1d" else tfcancer.open_shards(STORED / f"{SHARDS[name]}-shards")
    plan = tfcancer.Plan(start_from=parent, overrides={"steps": 1, "learning_rate": 1e-9, "precision": "float32"})
    tuned = tfcancer.train_model(data, tmp_path, plan).export
    # Fine-tuning adds inputs that the parent lacked, and they start with no effect.
    expected = rebuilt_answer(parent, cohort)["logits"]
    np.testing.assert_allclose(rebuilt_answer(tfcancer.load_model(tuned), cohort)["logits"], expected, atol=0.02)
    assert tfcancer.predict(cohort, tuned).prediction.tolist() == tfcancer.predict(cohort, parent).prediction.tolist()
