"""`reproduce --scale full` takes days, so it must resume, and be shared among jobs."""

import pandas as pd
import pytest
from conftest import TINY

import tfcancer
from tfcancer import Plan
from tfcancer.comparison.candidates import Candidate, Comparison
from tfcancer.training.checkpoints import Checkpoint


def test_a_comparison_resumes_inside_a_network_that_shares_an_earlier_familys_shards(tmp_path, monkeypatch):
    cohort, save, saved = tfcancer.simulate(8), Checkpoint.save, []
    candidates = [
        Candidate(name, Plan(name, "paper", overrides=TINY[name] | {"epochs": epochs}))
        for name, epochs in (("deepcna-2d", 1), ("deepcna-1d", 2))
    ]

    def save_and_stop(self, epoch, values):
        save(self, epoch, values)
        saved.append((self.run["model"], epoch))
        if saved[-1] == ("deepcna-1d", 1):
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    arguments = cohort, candidates, tfcancer.assign_folds(cohort.samples, count=4), tmp_path
    with pytest.raises(KeyboardInterrupt):
        tfcancer.cross_validate(*arguments, only=["0"])
    results = tfcancer.cross_validate(*arguments, only=["0"])
    assert saved == [("deepcna-2d", 1), ("deepcna-1d", 1), ("deepcna-1d", 2)]
    assert results.predictions["deepcna-1d"].sum(axis=1).tolist() == pytest.approx([1] * 8, abs=1e-4)


def test_a_job_of_the_full_scale_runs_its_own_folds_with_the_changed_settings(study, domains, write, cli, monkeypatch):
    asked = []

    def guess(self, candidate, fold, work):
        asked.append((candidate, fold))
        samples = self.cohort.samples
        return pd.DataFrame({"variant": "", "sample": samples["sample"][samples.fold == fold], "p_LUAD": 1.0})

    monkeypatch.setattr(Comparison, "predict_fold", guess)
    maps = [part for line in ("hESC", "IMR90") for part in ("--hic", write(f"{line}.hg19.bed", domains.read_text()))]
    config = write("short.yaml", "steps: 3")
    command = "reproduce", "deepcna", study, *maps, "--out", config.parent / "out"
    assert "--scale full" in cli(*command, "--config", config, status=2).stderr
    assert "one split" in cli(*command, "--only-folds", "7", status=2).stderr

    cli(*command, "--scale", "full", "--config", config, "--only-folds", "7")
    networks = [candidate.plan.settings for candidate, _ in asked if not candidate.is_baseline]
    assert {fold for _, fold in asked} == {"7"}
    assert {(one.steps, one.batch_size, one.width) for one in networks} == {(3, 200, 1)}
