import json
import os
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import TINY
from tensorboard.backend.event_processing.data_provider import MultiplexerDataProvider
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorboard.plugins.base_plugin import TBContext
from tensorboard.plugins.projector.projector_plugin import ProjectorPlugin
from werkzeug.test import Client

import tfcancer
from tfcancer import Plan, UserError
from tfcancer.backend import keras, tf
from tfcancer.models.family import Kind
from tfcancer.serving.description import ClassSummary, read_description, versions
from tfcancer.training import run
from tfcancer.training.calibration import NEVER, _threshold, calibrate
from tfcancer.training.checkpoints import Checkpoint
from tfcancer.training.folder import claimed
from tfcancer.training.splits import calibration_folds, split

QUICK = Plan("deepcna-1d", overrides={"width": 0.02, "epochs": 3, "batch_size": 16})


@pytest.fixture(scope="module")
def shards(cohort, tmp_path_factory):
    return tfcancer.prepare(cohort, "deepcna-1d", tmp_path_factory.mktemp("shards") / "records")


@pytest.mark.parametrize("family", ["fusion", "deepcna-2d", "deepcna-1d", "charcnn"])
def test_each_family_learns(family, trained, cohort):
    held_out = trained(family).held_out
    truth = cohort.samples.set_index("sample").cancer_type[held_out.index]
    assert len(held_out) == 24
    assert (held_out.idxmax(axis=1) == truth).mean() >= 0.5


def test_splits_are_by_patient_and_stratified():
    samples = pd.DataFrame(
        {"patient": np.arange(200) // 2, "type": ["a"] * 160 + ["b"] * 40, "fold": "5", "study": ""}
    ).astype(str)
    samples.loc[0, "fold"] = "0"
    parts = split(samples, "type", test_folds=["0"], validation_share=0.1)
    assert samples.type[parts.validation].value_counts().to_dict() == {"a": 16, "b": 4}
    assert not set(samples.patient[parts.training]) & set(samples.patient[parts.validation | parts.test])
    assert (parts.test.sum(), parts.training[1], parts.validation[1]) == (1, False, False)


def test_test_folds_reach_no_vocabulary(cohort, tmp_path):
    plan = Plan(overrides=TINY["fusion"], test_folds=[0])
    others = cohort.mutations[cohort.mutations["sample"].isin(cohort.samples.query("fold != '0'")["sample"])]
    first, second = (
        tfcancer.network_and_data(tfcancer.prepare(one, "fusion", tmp_path / name), plan).family.tables
        for name, one in (("all", cohort), ("without", replace(cohort, mutations=others.reset_index(drop=True))))
    )
    assert len(first["hotspot_loci"])
    np.testing.assert_equal(first, second)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--classes", "LGG"), "two classes or more"),
        (("--classes", "LGG,GBM"), "GBM has 0"),
        (("--label", "site"), "no column 'site'"),
        (("--test-folds", "11"), "No sample is in fold 11"),
        (("--preset", "paper"), "fusion has no preset"),
    ],
)
def test_mistakes_end_with_status_2_and_no_output(study, tmp_path, cli, arguments, message):
    assert message in cli("train", study, *arguments, "--out", tmp_path / "model", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_config_overrides_settings_and_is_validated(write):
    assert Plan(config=write("c.yaml", "learning_rate: 1e-4\nclass_weights: balanced")).settings.learning_rate == 1e-4
    assert Plan(config=write("c.toml", "batch_size = 8")).settings.batch_size == 8
    with pytest.raises(UserError, match=r"c\.json.*`batch`.*batch_size"):
        _ = Plan(config=write("c.json", '{"batch": 8}')).settings


def test_an_interrupted_run_resumes_to_the_same_weights_as_one_with_its_seed(shards, tmp_path, monkeypatch):
    whole = tfcancer.train_model(shards, tmp_path, QUICK)
    save, saved = Checkpoint.save, []

    def save_and_stop(self, epoch, values):
        save(self, epoch, values)
        saved.append(epoch)
        if saved == [1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        tfcancer.train_model(shards, tmp_path, QUICK)
    assert versions(tmp_path) == [1]
    with pytest.raises(UserError, match=r"other .*seed.*--restart"):
        tfcancer.train_model(shards, tmp_path, replace(QUICK, seed=1))
    resumed = tfcancer.train_model(shards, tmp_path, QUICK)
    assert (saved, versions(tmp_path)) == ([1, 2, 3], [1, 2])
    np.testing.assert_equal(resumed.network.get_weights(), whole.network.get_weights())


def test_training_starts_no_autotuner_that_could_hold_it_up_for_a_minute(shards, tmp_path, monkeypatch):
    iterate, autotuned = tf.data.Dataset.__iter__, set()

    def recorded(dataset):
        autotuned.add(dataset.options().autotune.enabled)
        return iterate(dataset)

    monkeypatch.setattr(tf.data.Dataset, "__iter__", recorded)
    tfcancer.train_model(shards, tmp_path, QUICK)
    assert autotuned == {False}


def test_a_nan_loss_stops_the_run_and_exports_nothing(shards, tmp_path):
    wild = replace(QUICK, overrides=QUICK.overrides | {"optimizer": "sgd", "learning_rate": 1e30})
    with pytest.raises(UserError, match="NaN"):
        tfcancer.train_model(shards, tmp_path, wild)
    assert versions(tmp_path) == []


@pytest.mark.parametrize(
    ("family", "narrow"), [("deepcna-2d", {"width": 0.03}), ("charcnn", {"widths": (8,), "hidden": ()})]
)
def test_the_papers_schedules_run(family, narrow, cohort, tmp_path):
    plan = Plan(family, "paper", overrides=narrow | {"steps": 2})
    assert np.isfinite(tfcancer.train_model(cohort.take(range(0, 120, 4)), tmp_path, plan).held_out).all(axis=None)


def test_two_runs_cannot_share_a_folder(shards, tmp_path):
    with claimed(tmp_path, 0, restart=False), pytest.raises(UserError, match="Another run"):
        tfcancer.train_model(shards, tmp_path, QUICK)


def test_tensorboard_gets_scalars_settings_and_a_confusion_matrix(trained):
    events = EventAccumulator(str(trained("charcnn").export.parent / "logs/1/train")).Reload()
    wanted = {"loss", "validation_accuracy", "learning_rate", "tumours_per_second", "settings", "confusion_matrix_test"}
    assert wanted <= set(events.Tags()["tensors"])


TWO_DEVICES = """
import sys
import numpy as np
import tfcancer
from tfcancer.backend import tf
from tfcancer.training import loop
from tfcancer.training.devices import devices

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
shares, stream = [], loop.training_stream

def recorded(*arguments):
    shares.extend(stream(*arguments).take(6).as_numpy_iterator())
    return stream(*arguments)

loop.training_stream = recorded
# 17 tumours to train on and 9 to test, in batches of 8: each last batch has one, for two replicas.
cohort = tfcancer.simulate(8).take(range(30))
cohort.samples["fold"] = ["0" if row in (0, 1, 2, 8, 9, 10, 16, 17, 24) else "1" for row in range(30)]
settings = {"widths": (8, 8), "epochs": 2, "batch_size": 8, "most_mutations": 20, "refit": False}
trained = tfcancer.train_model(cohort, sys.argv[1], tfcancer.Plan("charcnn", overrides=settings, test_folds=[0]))

assert devices().strategy.num_replicas_in_sync == 2
assert [share["weight"].sum() for share in shares] == [4, 4, 4, 4, 1, 0]
assert len({row for share in shares for row in share["row"][share["weight"] > 0]}) == 17
assert all(np.isfinite(weight).all() for weight in trained.network.get_weights())
assert sorted(trained.held_out.index) == cohort.samples.query("fold == '0'")["sample"].tolist()
print("checked")
"""


def test_two_devices_with_a_last_batch_that_leaves_one_without_tumours(python, tmp_path):
    assert python("-c", TWO_DEVICES, tmp_path).stdout == "checked\n"


def test_two_workers_train_together_and_only_the_chief_exports(study, tmp_path, write):
    with socket.socket() as first, socket.socket() as second:
        for one in (first, second):
            one.bind(("127.0.0.1", 0))
        cluster = {"worker": [f"127.0.0.1:{one.getsockname()[1]}" for one in (first, second)]}
    config = write("c.json", json.dumps(TINY["fusion"]))
    command = [
        sys.executable,
        "-m",
        "tfcancer.train",
        study,
        "--config",
        config,
        "--test-folds",
        "0,1",
        "--out",
        tmp_path / "m",
    ]
    workers = [
        subprocess.Popen(
            command,
            env=os.environ
            | {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})},
            stderr=subprocess.PIPE,
            text=True,
        )
        for index in range(2)
    ]
    try:
        logs = [worker.communicate(timeout=240)[1] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0], logs
    assert ["Exported" in log for log in logs] == [True, False]
    assert tfcancer.evaluate(tfcancer.read_cohort(study), tmp_path / "m").summary["accuracy"] > 0.8


def test_calibration_finds_the_temperature_and_a_threshold_that_is_95_percent_right():
    random = np.random.default_rng(0)
    logits = random.normal(0, 4, (6000, 5))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(1)
    rows = np.arange(6000)
    scored = {"logits": 2 * logits, "label": labels, "row": rows, "kind": rows // 5995, "study": rows * 0}
    scored |= dict.fromkeys(("unknown", "new_study", "shifted"), np.zeros(6000, bool))
    classes = [ClassSummary(name=name, tumours=100, weight=1) for name in "abcde"]
    common, rare = calibrate(scored, [Kind("common"), Kind("rare")], classes).kinds
    called = np.exp(logits.max(1)) / np.exp(logits).sum(1) >= common.threshold
    assert common.temperature == pytest.approx(2, rel=0.06)
    assert np.mean(logits.argmax(1)[called] == labels[called]) == pytest.approx(0.95, abs=0.01)
    assert rare.threshold == NEVER

    # However often a tumour was augmented, the track record counts it once, and not at all with a warning.
    thrice = {name: np.concatenate([values] * 3) for name, values in (scored | {"doubt": rows % 2}).items()}
    assert sum(calibrate(thrice, [Kind("common")], classes).kinds[0].calls) == 2998

    # A smaller study whose calls are right less often raises the threshold for all.
    odd = rows < 600
    scored |= {"shifted": rows < 3000, "label": np.where(odd & (rows % 12 == 0), (labels + 1) % 5, labels)}
    pooled, apart = (
        calibrate(scored | {"study": study}, [Kind("common")], classes).kinds[0] for study in (rows * 0, odd)
    )
    assert apart.threshold > pooled.threshold + 0.05


def test_near_misses_at_middling_confidence_do_not_cost_the_sure_calls():
    confidence = np.linspace(0.45, 0.98, 600)
    right = np.random.default_rng(0).random(600) < np.interp(confidence, [0.82, 0.9], [0.45, 0.98])
    threshold = _threshold(confidence, right, 0.93, 1)
    assert threshold < 0.91
    assert right[confidence >= threshold].mean() >= 0.93


@pytest.fixture(scope="module")
def studies():
    """A broad study of 30 common and 10 rare types, in which patients have two tumours, and six studies of one type."""
    broad = np.repeat([f"type{number:02}" for number in range(40)], [100] * 30 + [20] * 10)
    types = [*broad, *np.repeat(broad[:600:100], 20)]
    samples = pd.DataFrame({"type": types, "patient": np.arange(len(types)) // 2, "fold": np.arange(len(types)) % 9})
    samples = samples.assign(study=["broad"] * len(broad) + [f"small{row // 20}" for row in range(120)]).astype(str)
    return samples.assign(sequenced=True, assay="exome")


def test_cross_fitting_holds_out_whole_patients_small_studies_and_hidden_types(studies):
    parts = split(studies, "type", test_folds=[0], open_set=True)
    folds, tested = calibration_folds(parts, studies, 3, 0, open_set=True), set(studies.patient[parts.test])
    assert np.array_equal(np.any([fold.validation for fold in folds], 0), parts.development)
    hidden = []
    for fold in folds:
        training, validation = studies[fold.training], studies[fold.validation]
        assert not set(training.patient) & set(validation.patient)
        assert not tested & {*training.patient, *validation.patient}
        assert len(new := set(studies.study[fold.new_study])) == 2
        assert not new & set(training.study)
        hidden.append(set(studies.type[fold.unknown]))
        assert hidden[-1] == set(studies.type) - set(training.type)
    assert [len(types) for types in hidden] == [2, 2, 2]
    assert len(set.union(*hidden)) == 6
    assert min(set.union(*hidden)) >= "type30"


def test_the_only_study_that_trains_is_divided_by_patient(studies):
    samples = studies.assign(type=studies.type.where(studies.study.isin(["small0", "small1"]), ""))
    samples["study"] = np.where(samples.type == "", "unlabelled", "mine")
    folds = calibration_folds(split(samples, "type"), samples, 2, 0, open_set=True)
    assert [fold.training.sum() for fold in folds] == [20, 20]


def test_a_closed_set_family_has_no_type_hidden(studies):
    folds = calibration_folds(split(studies, "type"), studies, 3, 0, open_set=False)
    assert not np.any([fold.unknown for fold in folds])


def test_a_run_resumes_between_folds_without_training_one_again(shards, tmp_path, monkeypatch):
    plan = replace(QUICK, overrides=QUICK.overrides | {"epochs": 1, "calibration_folds": 2})
    whole, fit, stages = tfcancer.train_model(shards, tmp_path, plan), run.fit, []

    def fit_or_stop(family, training, validation, hardware, checkpoint, *others):
        stages.append(checkpoint.path.stem)
        if stages == ["fold-1", "fold-2"]:
            raise KeyboardInterrupt
        fit(family, training, validation, hardware, checkpoint, *others)

    monkeypatch.setattr(run, "fit", fit_or_stop)
    with pytest.raises(KeyboardInterrupt):
        tfcancer.train_model(shards, tmp_path, plan)
    resumed = tfcancer.train_model(shards, tmp_path, plan)
    assert stages == ["fold-1", "fold-2", "fold-2", "refit"]
    assert len(resumed.held_out) == 120
    assert read_description(resumed.export) == read_description(whole.export)


def test_a_checkpoint_of_the_first_release_is_refused_plainly(shards, tmp_path):
    Checkpoint(tmp_path / ".unfinished/checkpoints/train.npz", {"model": "deepcna-1d"}).save(1, [np.zeros(3)])
    with pytest.raises(UserError, match=r"unfinished run with other .*version of tfcancer.*--restart"):
        tfcancer.train_model(shards, tmp_path, QUICK)


def test_the_projector_finds_the_embeddings_under_the_documented_logdir(trained):
    logs = str(trained("fusion").export.parent / "logs")
    provider = MultiplexerDataProvider(EventMultiplexer().AddRunsFromDirectory(logs), logs)
    routes = ProjectorPlugin(TBContext(logdir=logs, data_provider=provider)).get_plugin_apps()

    def get(route, **query):
        return Client(routes[route]).get(query_string=query)

    (name,) = get("/runs").json
    (embedding,) = get("/info", run=name).json["embeddings"]
    asked = {"run": name, "name": embedding["tensorName"]}
    assert embedding["tensorShape"] == [24, TINY["fusion"]["width"]]
    assert len(get("/tensor", **asked).data) == 4 * np.prod(embedding["tensorShape"])
    header, *rows = get("/metadata", **asked).text.splitlines()
    assert (header.split("\t")[:2], len(rows)) == (["type", "prediction"], 24)


def test_network_and_data_trains_fusion_with_keras_own_fit(cohort, tmp_path):
    plan = Plan(overrides=TINY["fusion"] | {"boosting_rounds": 0, "validation_share": 0.25})
    parts = tfcancer.network_and_data(tfcancer.prepare(cohort, "fusion", tmp_path / "records"), plan)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    parts.network.compile(keras.optimizers.Adam(5e-3), loss, metrics=["accuracy"])
    history = parts.network.fit(
        parts.training, validation_data=parts.validation, epochs=8, shuffle=False, verbose=0
    ).history
    assert history["val_accuracy"][-1] > 0.8
