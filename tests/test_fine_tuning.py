import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tfcancer
from tfcancer import Plan, UserError
from tfcancer.serving.description import Calibration, ClassSummary, class_shares
from tfcancer.training.calibration import NEVER
from tfcancer.training.checkpoints import Checkpoint
from tfcancer.training.fine_tuning.inheritance import with_parents_calibration, with_parents_classes
from tfcancer.training.splits import calibration_folds

ONE_STEP = {"steps": 1, "learning_rate": 1e-9}


def strangers(types, count, seed):
    """Simulated tumours of these types, under names that no model has seen."""
    cohort = tfcancer.simulate(count, seed)
    names = {name: f"{name}-{seed}" for name in cohort.samples["sample"]}
    samples = cohort.samples.drop(columns="patient").assign(sample=list(names.values()))
    tables = [table.assign(sample=table["sample"].map(names)) for table in (cohort.mutations, cohort.segments)]
    return tfcancer.Cohort.of(samples, *tables).take(np.flatnonzero(samples.cancer_type.isin(types)))


@pytest.fixture(scope="module")
def parent(cohort, tmp_path_factory):
    """Knows COADREAD, LGG and LUAD."""
    settings = {"width": 32, "epochs": 20, "batch_size": 16}
    plan = Plan(classes=["COADREAD", "LGG", "LUAD"], overrides=settings | {"validation_share": 0.3})
    return tfcancer.load_model(tfcancer.train_model(cohort, tmp_path_factory.mktemp("parent"), plan).export)


@pytest.fixture(scope="module")
def unseen():
    return strangers(["COADREAD", "LGG", "LUAD", "SKCM"], 15, seed=2)


@pytest.fixture(scope="module")
def with_melanoma(parent, tmp_path_factory):
    """Fine-tuned on one new class, and a single patient of a known one."""
    cohort = strangers(["LUAD", "SKCM"], 25, seed=1)
    cohort = cohort.take(
        np.flatnonzero((cohort.samples.cancer_type == "SKCM") | ~cohort.samples.cancer_type.duplicated())
    )
    plan = Plan(start_from=parent, overrides={"batch_size": 16})
    return tfcancer.load_model(tfcancer.train_model(cohort, tmp_path_factory.mktemp("tuned"), plan).export)


def test_it_learns_a_new_class_and_keeps_those_that_the_cohort_lacks(with_melanoma, unseen):
    truth = unseen.samples.cancer_type
    recall = (tfcancer.predict(unseen, with_melanoma).prediction == truth).groupby(truth).mean()
    assert recall.min() >= 0.85


def test_inherited_classes_keep_their_counts_and_priors(parent, with_melanoma):
    classes = with_melanoma.description.classes
    assert {one.name: one.tumours for one in classes} == {"COADREAD": 30, "LGG": 30, "LUAD": 31, "SKCM": 25}
    shares = class_shares(classes)[:3]
    np.testing.assert_allclose(shares / shares.sum(), class_shares(parent.description.classes))


def test_the_similar_tumours_are_the_parents_and_the_new_class(parent, with_melanoma):
    before, after = (model.tables()["cluster_classes"] for model in (parent, with_melanoma))
    np.testing.assert_array_equal(after[: len(before)], before)
    assert set(after[len(before) :]) == {3}


def test_too_few_validation_tumours_leave_the_parents_thresholds_and_claim_no_record(parent, with_melanoma):
    before, after = parent.description.calibration, with_melanoma.description.calibration
    assert any(kind.threshold < 1 for kind in before)
    for old, new in zip(before, after, strict=True):
        if set(old.inputs) <= set(parent.description.inputs):
            assert (new.threshold, new.temperature) == (old.threshold, old.temperature)
        assert sum(new.calls) <= 2


def test_dropped_classes_count_as_unknown_also_after_more_fine_tuning(with_melanoma, unseen, tmp_path, monkeypatch):
    monkeypatch.setattr("tfcancer.training.fine_tuning.replay.ROUNDS", 0)
    cohort, model = strangers(["LUAD"], 4, seed=3), with_melanoma
    for classes in (["LUAD", "SKCM"], []):
        plan = Plan(start_from=model, classes=classes, overrides=ONE_STEP)
        model = tfcancer.load_model(tfcancer.train_model(cohort, tmp_path, plan).export)
        assert model.description.class_names == ["LUAD", "SKCM"]
        calls, kept = tfcancer.predict(unseen, model), unseen.samples.cancer_type.isin(["LUAD", "SKCM"])
        assert (calls.call[~kept] != "confident").all()
        assert calls.familiarity[~kept].median() < 0.3 < 0.7 < calls.familiarity[kept].median()
        assert (calls.prediction == unseen.samples.cancer_type)[kept].mean() >= 0.85


def test_a_coarser_class_takes_over_the_parents_that_it_holds(parent, cohort):
    plan = Plan(start_from=parent, classes=["glioma", "LUAD"])
    parts = plan.split(cohort.samples)
    assert (parts.classes, parts.dropped) == (["LUAD", "glioma", "COADREAD"], 1)
    assert plan.class_mapping(parts).argmax(1).tolist() == [2, 1, 0, 3]


def test_another_question_inherits_the_network_and_no_class(trained, tmp_path):
    plan = Plan(start_from=tfcancer.load_model(trained("deepcna-1d").export), label="sex", overrides=ONE_STEP)
    tuned = tfcancer.train_model(strangers(["LUAD"], 12, seed=3), tmp_path, plan)
    np.testing.assert_allclose(
        tuned.network.get_weights()[-4], trained("deepcna-1d").network.get_weights()[-4], atol=1e-5
    )
    assert tuned.held_out.columns.tolist() == ["female", "male"]


def test_the_parents_patients_neither_validate_nor_test(parent, cohort):
    samples = pd.concat([cohort.samples, strangers(["LGG"], 20, seed=4).samples], ignore_index=True)
    plan = Plan(start_from=parent, test_folds=[0])
    parts, seen = plan.split(samples), (samples.index < len(cohort)) & (samples.cancer_type != "SKCM")
    assert set(samples.cancer_type[parts.validation]) == set(samples.cancer_type[parts.test]) == {"LGG", "SKCM"}
    assert not (seen & (parts.validation | parts.test)).any()
    assert not any(
        (seen & fold.validation).any() for fold in calibration_folds(parts, samples, 3, 0, True, plan.seen(samples))
    )


def test_a_colleagues_model_is_fine_tuned_with_a_word_on_its_patients(parent, cohort, tmp_path, monkeypatch):
    monkeypatch.setenv("TFCANCER_KEY", str(tmp_path / "another.key"))
    assert "cannot be told which patients" in " ".join(Plan(start_from=parent).split(cohort.samples).notes)


def test_the_preset_sets_the_training_and_the_parent_the_network(parent):
    default, fast, shipped = (Plan(start_from=parent, preset=name).settings for name in ("default", "fast", "shipped"))
    assert fast.epochs < default.epochs
    assert shipped.calibration_folds > default.calibration_folds
    assert {(one.width, one.members) for one in (default, fast, shipped)} == {(32, 1)}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"members": 2}, "architecture"), ({"boosting_rounds": 2}, "none of COADREAD, LGG")],
)
def test_settings_that_a_parent_cannot_take_are_refused(parent, tmp_path, change, message, monkeypatch):
    monkeypatch.setattr("tfcancer.training.fine_tuning.replay.ROUNDS", 0)
    with pytest.raises(UserError, match=message):
        tfcancer.train_model(strangers(["LUAD"], 4, seed=3), tmp_path, Plan(start_from=parent, overrides=change))


def test_a_checkpoint_of_another_parent_of_the_same_name_is_not_resumed(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("tfcancer.training.fine_tuning.replay.ROUNDS", 1)
    parent = tfcancer.load_model(trained("deepcna-1d").export)
    cohort, save = strangers(["LUAD"], 4, seed=3), Checkpoint.save
    plan = Plan(start_from=parent, overrides={"steps": 1})
    other = tfcancer.train_model(strangers(["LGG"], 4, seed=4), tmp_path / "b" / "model", plan).export
    first = shutil.copytree(parent.folder, tmp_path / "a" / "model" / "1")

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        tfcancer.train_model(cohort, tmp_path / "out", replace(plan, start_from=tfcancer.load_model(first)))
    with pytest.raises(UserError, match=r"with other parent\."):
        tfcancer.train_model(cohort, tmp_path / "out", replace(plan, start_from=tfcancer.load_model(other)))


@pytest.mark.parametrize("family", ["deepcna-2d", "charcnn"])
def test_a_cnn_keeps_the_classes_that_the_cohort_lacks(family, trained, unseen, tmp_path):
    parent = tfcancer.load_model(trained(family).export)
    tuned = tfcancer.train_model(
        strangers(["LUAD"], 20, seed=1), tmp_path, Plan(start_from=parent, overrides={"epochs": 3})
    )
    before, after = (
        (tfcancer.predict(unseen, model).prediction == unseen.samples.cancer_type).mean()
        for model in (parent, tuned.export)
    )
    assert after >= before - 0.1


@pytest.mark.parametrize(
    ("own", "tumours", "may_replace", "expected"),
    [(0.6, 200, True, 0.6), (0.6, 200, False, 0.8), (0.6, 50, True, 0.8), (0.9, 50, False, 0.9), (NEVER, 5, True, 0.8)],
)
def test_only_many_tumours_of_nearly_all_classes_lower_a_threshold(parent, own, tumours, may_replace, expected):
    kind, theirs = Plan().family.kinds[3], parent.description.calibration[3].model_copy(update={"threshold": 0.8})
    fitted = Calibration(**theirs.model_dump() | {"threshold": own, "tumours": tumours})
    result = with_parents_calibration(
        [fitted], [kind], parent.description.model_copy(update={"calibration": [theirs]}), may_replace
    )
    assert result.kinds[0].threshold == expected


@pytest.mark.parametrize(("women", "only_sex"), [(0, "male"), (1, "male"), (5, "")])
def test_a_class_stays_of_one_sex_until_the_cohort_shows_the_other(parent, women, only_sex):
    theirs = parent.description.model_copy(
        update={"classes": [ClassSummary(name="PRAD", tumours=600, weight=1, only_sex="male")]}
    )
    own = [ClassSummary(name="PRAD", tumours=women, weight=1)]
    (merged,) = with_parents_classes(own, [Counter(female=women)], theirs, np.eye(1), Plan().settings)
    assert (merged.only_sex, merged.tumours) == (only_sex, 600 + women)
