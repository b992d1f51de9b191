import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tfcancer
from tfcancer import UserError
from tfcancer.evaluation.metrics import Scored


def labelled(cohort, labels):
    """Gliomas, which the shipped model calls LGG, under these labels."""
    gliomas = cohort.take(np.flatnonzero(cohort.samples.cancer_type == "LGG")[: len(labels)])
    return replace(gliomas, samples=gliomas.samples.assign(diagnosis=labels))


def test_groups_and_shortlists_match_a_worked_example():
    table = pd.DataFrame(
        {
            "p_LUAD": [0.9, 0.6, 0.5, np.nan],
            "p_LUSC": [0.1, 0.4, 0.1, np.nan],
            "p_BRCA": [0.0, 0.0, 0.4, np.nan],
            "call": ["confident", "uncertain", "uncertain", "no_call"],
            "group": ["lung carcinoma"] * 3 + [""],
            "group_call": ["confident", "confident", "confident", ""],
            "shortlist": ["LUAD", "LUAD,LUSC", "LUAD,BRCA,LUSC", ""],
        }
    )
    labels = pd.Series(["LUAD", "LUSC", "BRCA", "BRCA"])
    figures = Scored.of(table, labels).summary()
    expected = {
        "accuracy": 0.25,
        "group_accuracy": 0.5,
        "group_confident_share": 0.75,
        "group_confident_accuracy": 0.6667,
        "shortlist_coverage": 0.75,
        "shortlist_size": 2,
    }
    assert {name: figures[name] for name in expected} == expected
    plain = Scored.of(table.drop(columns=["group", "group_call", "shortlist"]), labels).summary()
    assert plain.keys() & expected.keys() == {"accuracy"}


def test_coarse_labels_are_counted_apart_and_strange_ones_are_listed(cohort, shipped, tmp_path):
    labels = ["AODG", "Oligodendroglioma", "IDC", "Glioma", "NSCLC", "Meningioma", "", "pending", "pending"]
    tfcancer.evaluate(labelled(cohort, labels), shipped, label="diagnosis").write(tmp_path / "scores")
    figures = json.loads((tmp_path / "scores/metrics.json").read_text())
    assert (figures["tumours"], figures["accuracy"]) == (3, 0.6667)
    assert (figures["coarse_tumours"], figures["coarse_accuracy"]) == (2, 0.5)
    assert (figures["left_out_unlabelled"], figures["labels_not_understood"]) == (4, {"pending": 2})
    truth = pd.read_csv(tmp_path / "scores/predictions.tsv", sep="\t").truth
    assert truth.tolist() == ["LGG", "LGG", "BRCA", "GBM,LGG", "LUAD,LUSC"]


def test_a_study_with_coarse_labels_alone_is_scored(cohort, shipped, tmp_path):
    result = tfcancer.evaluate(labelled(cohort, ["Glioma"] * 2), shipped, label="diagnosis")
    assert (result.summary["tumours"], result.summary["accuracy"], result.summary["coarse_accuracy"]) == (0, None, 1)


def test_it_fails_when_no_label_is_understood(cohort, shipped):
    with pytest.raises(UserError, match=r"Not understood: 'arm B' \(2\), 'arm A' \(1\)"):
        tfcancer.evaluate(labelled(cohort, ["arm A", "arm B", "arm B"]), shipped, label="diagnosis")
