"""What `predict` shows on a terminal, and the files that it writes beside its table."""

import pandas as pd

from tfcancer.cli.predict import show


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
