"""What `predict` shows on a terminal, and the files that it writes beside its table."""

import numpy as np
import pandas as pd
from conftest import ROOT

from tfcancer import read_cohort
from tfcancer.cli.predict import show
from tfcancer.prediction.embeddings import embed


def test_a_terminal_shows_the_group_and_shortlist_of_an_uncertain_type_alone(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    columns = "sample prediction probability call reason group group_probability group_call shortlist"
    rows = [
        ("sure", "LGG", 0.99, "confident", "", "brain", 0.995, "confident", "LGG"),
        ("unsure", "LUSC", 0.5, "uncertain", "too low", "squamous", 0.97, "confident", "LUSC,HNSC"),
    ]
    show(pd.DataFrame(rows, columns=columns.split()))
    _, sure, unsure, *below = (line.split() for line in capsys.readouterr().out.splitlines())
    assert (sure[0], unsure[0]) == ("sure", "unsure")
    assert below == [["group:", "squamous", "0.970", "confident"], ["shortlist:", "LUSC,", "HNSC"]]


def test_a_refusal_spells_out_the_control_codes_of_a_name(cli, tmp_path):
    message = cli("predict", tmp_path / "a\x1b]0;title\x07.vcf", status=2).stderr
    assert r"a\x1b]0;title\x07.vcf" in message


def test_embeddings_are_written_beside_the_predictions(trained, study, cli, tmp_path):
    model, path = trained("fusion").export, tmp_path / "embeddings.tsv"
    assert cli("predict", study, "--model", model, "--embeddings", path).stdout.startswith("sample\tprediction")
    found, expected = pd.read_csv(path, sep="\t", index_col="sample"), embed(read_cohort(study), model)
    assert found.index.tolist() == expected.pop("sample").tolist()
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_a_model_without_embeddings_is_refused_before_anything_is_written(cli, tmp_path):
    stored = ROOT / "tests/stored/format1"
    outputs = ("--embeddings", tmp_path / "e.tsv", "--out", tmp_path / "p.tsv", "--report", tmp_path / "site")
    assert "embeddings" in cli("predict", stored / "cohort", "--model", stored / "charcnn", *outputs, status=2).stderr
    assert not list(tmp_path.iterdir())
