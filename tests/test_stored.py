"""`stored/format1` was written by release 0.1.0 from simulated tumours. Never write it again: it must keep opening."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfcancer
from tfcancer.shards.pipeline import Source

STORED = Path(__file__).parent / "stored" / "format1"


def recorded(name):
    return pd.read_csv(STORED / f"{name}.tsv", sep="\t").filter(regex="^p_")


@pytest.mark.parametrize(
    ("name", "model"), [("charcnn", STORED / "charcnn"), ("deepcna-2d", STORED / "deepcna-2d"), ("fusion", None)]
)
def test_format_1_shards_and_exports_predict_as_recorded(name, model):
    model = tfcancer.load_model(model or STORED.parents[2] / "saved_models/pancancer/1")
    np.testing.assert_allclose(
        tfcancer.predict(tfcancer.read_cohort(STORED / "cohort"), model).filter(regex="^p_"), recorded(name), atol=1e-4
    )

    shards = tfcancer.open_shards(STORED / f"{name}-shards")
    everyone = np.ones(len(shards.samples), bool)
    (batch,) = (
        Source(shards.files, shards.manifest.fields, everyone, everyone.astype(np.int32))
        .batches(99)
        .as_numpy_iterator()
    )
    rows, _ = batch.pop("row"), batch.pop("label")
    np.testing.assert_allclose(model.answer(batch)["probabilities"], recorded(name).iloc[rows], atol=1e-4)
