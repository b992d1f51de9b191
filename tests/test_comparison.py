import json

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import tfcancer
from tfcancer import Cohort, Plan, UserError
from tfcancer.comparison import baselines, papers
from tfcancer.comparison.candidates import Candidate, Comparison
from tfcancer.comparison.results import Results
from tfcancer.genome.contacts import ContactMap, by_distance_alone


def test_folds_are_stratified_keep_patients_whole_and_ignore_row_order(cohort):
    samples = cohort.samples.assign(patient=(np.arange(120) // 2).astype(str))
    folds = tfcancer.assign_folds(samples, count=5)
    assert (pd.crosstab(folds.fold, folds.truth) == 6).all(axis=None)
    assert folds.groupby(samples.patient).fold.nunique().max() == 1
    pd.testing.assert_frame_equal(tfcancer.assign_folds(samples[::-1], count=5), folds)


def test_few_groups_are_each_a_fold(cohort):
    folds = tfcancer.assign_folds(cohort.samples.assign(hospital=["north", "south"] * 60), group="hospital")
    assert folds.fold.tolist() == ["north", "south"] * 60


def test_the_quick_baselines_agree_with_plain_scikit_learn():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=90)
    features = (random.uniform(0, 3, (90, 8)) + np.eye(8)[labels]).astype("float32")
    arguments = features[:60], labels[:60], features[60:]
    for kernel, found in baselines.svm(*arguments):
        plain = SVC(kernel=kernel).fit(*arguments[:2]).decision_function(arguments[2])
        assert found.argmax(1).tolist() == plain.argmax(1).tolist()
    found = dict(baselines.knn(*arguments))
    for power in (1, 2, 3):
        plain = KNeighborsClassifier(5, p=power).fit(*arguments[:2]).predict_proba(arguments[2])
        np.testing.assert_allclose(found[f"k5-p{power}"], plain)


def test_jobs_share_folds_resume_and_refuse_other_settings(cohort, tmp_path, monkeypatch):
    folds, ran, predict_fold = tfcancer.assign_folds(cohort.samples, count=3), [], Comparison.predict_fold
    monkeypatch.setattr(
        Comparison,
        "predict_fold",
        lambda self, one, fold, work: ran.append(fold) or predict_fold(self, one, fold, work),
    )
    bayes = [tfcancer.Contender("bayes", Plan("naive-bayes"), gene_step=100)]
    assert len(tfcancer.cross_validate(cohort, bayes, folds, tmp_path, only=["1"]).tumours) == 40
    results = tfcancer.cross_validate(cohort, bayes, folds, tmp_path)
    assert (ran, len(results.tumours)) == (["1", "0", "2"], 120)
    assert results.summary().set_index("model").accuracy["bayes multinomial"] > 0.9
    with pytest.raises(UserError, match="other data or folds"):
        tfcancer.cross_validate(cohort, bayes, tfcancer.assign_folds(cohort.samples, count=4), tmp_path)


def test_the_digest_covers_every_table_and_ignores_what_no_model_reads(tmp_path):
    samples = pd.DataFrame({"sample": ["a", "b"], "truth": ["x", "y"], "fold": ["0", "1"], "sex": ""})
    samples = samples.assign(age=np.nan, purity=np.nan, ploidy=np.nan, assay="", patient="")
    mutations = pd.DataFrame({"sample": ["a"], "chromosome": 7, "position": 140453136, "ref": "A", "alt": "T"})
    gene = pd.DataFrame({"sample": ["a"], "gene": "ALK"})

    def digest(samples=samples, mutations=mutations, **tables):
        return Comparison(Cohort.of(samples, mutations, **tables), tmp_path).digest()

    # What release 0.1.0 wrote beside the folds of this cohort.
    assert (
        digest()
        == digest(samples.assign(study="s"), mutations.assign(protein="V600E"))
        == ("396069261846ff46a11bab3f6165247d0635d811fa024471fe5b1fba0cf00bb1")
    )
    changed = [
        digest(samples.assign(biopsy_site="liver")),
        digest(samples.assign(study=["s", "t"])),
        digest(samples.assign(gene_calls_assayed=True)),
        *(digest(gene_calls=gene.assign(call=call)) for call in (2, -2)),
        *(digest(protein_changes=gene.assign(change=change)) for change in ("F1174L", "R1275Q")),
        *(digest(rearrangements=gene.assign(partner=partner)) for partner in ("EML4", "NPM1")),
    ]
    assert len({digest(), *changed}) == 10


def test_differences_are_paired_and_a_missing_prediction_is_wrong():
    tumours = pd.DataFrame({"patient": np.arange(100).astype(str), "truth": ["a", "b"] * 50})
    better = pd.DataFrame({"p_a": [1.0] * 50 + [1.0, 0.0] * 25, "p_b": [0.0] * 50 + [0.0, 1.0] * 25})
    results = Results(
        tumours, {"better": better, "worse": better.where(np.repeat(np.arange(100) < 90, 2).reshape(-1, 2))}
    )
    assert results.summary().accuracy.tolist() == [0.75, 0.65]
    gap = results.differences().iloc[0]
    assert gap.difference == pytest.approx(0.1)
    assert 0.03 < gap.low < 0.1 < gap.high < 0.17


def test_crossval_compares_a_network_with_another_tools_table(cohort, study, cli, write, tmp_path):
    theirs = write("theirs.tsv", cohort.samples[["sample"]].assign(prediction="LGG").to_csv(sep="\t", index=False))
    config = write("c.json", json.dumps({"width": 0.06, "epochs": 8, "batch_size": 16, "learning_rate": 2e-3}))
    options = ["--folds", 3, "--only-folds", 0, "--config", config, "--against", theirs, "--out", tmp_path / "cv"]
    cli("crossval", study, "--model", "deepcna-1d", *options)
    assert pd.read_csv(tmp_path / "cv/differences.tsv", sep="\t").low[0] > 0
    assert pd.read_csv(tmp_path / "cv/predictions.tsv", sep="\t").model.value_counts().tolist() == [40, 40]


def test_the_control_map_keeps_only_the_fall_with_distance():
    from scipy import sparse

    starts = (1 << 28) + 10 * np.arange(30)
    noise = np.random.default_rng(0).uniform(0.5, 1.5, (30, 30))
    contacts = (noise + noise.T) / (1 + np.abs(np.subtract.outer(np.arange(30), np.arange(30))))
    control = by_distance_alone(ContactMap("m", starts, starts + 9, sparse.csr_matrix(contacts))).contacts
    assert np.ptp(control.diagonal(3)) == 0
    assert control[0, 1] > control[0, 5] > control[0, 20] > 0


def test_reproduce_runs_each_deepcna_experiment_beside_the_papers_figure(study, domains, cli, tmp_path, monkeypatch):
    """The networks are stood in for by a baseline: other tests train them."""
    monkeypatch.setattr(
        Comparison,
        "_network",
        lambda self, one, fold, _: {
            "": self._baseline(Candidate("", Plan("naive-bayes"), one.hic, 300), fold)["gaussian"]
        },
    )
    maps = [tmp_path / f"{line}.hg19.bed" for line in ("hESC", "IMR90")]
    for path in maps:
        path.write_text(domains.read_text())
    cli(
        "reproduce",
        "deepcna",
        study,
        "--hic",
        maps[0],
        "--hic",
        maps[1],
        "--test-folds",
        "0,1",
        "--out",
        tmp_path / "out",
    )
    table = pd.read_csv(tmp_path / "out/results.tsv", sep="\t", index_col="model")
    assert len(table) == 5 + 2 * (1 + 3 + 15 + 3)
    assert set(table.paper.dropna().index) == {name for name in papers.PUBLISHED if "," in name}
    assert len(table.seeds["2D, distance alone"].split()) == 3
    assert (tmp_path / "out/results.png").stat().st_size > 0
