import json
from pathlib import Path

import numpy as np
import pytest

import tfcancer
from tfcancer import UserError
from tfcancer.models import FAMILIES, family_named
from tfcancer.shards.pipeline import Source


@pytest.fixture
def shards(cohort, tmp_path):
    return tfcancer.prepare(cohort, "charcnn", tmp_path / "records")


def source(shards, wanted=None, length=None):
    count = len(shards.samples)
    wanted = np.ones(count, bool) if wanted is None else wanted
    return Source(shards.files, shards.manifest.fields, wanted, np.arange(count, dtype=np.int32), length)


@pytest.mark.parametrize("name", FAMILIES)
def test_records_hold_exactly_the_facts(cohort, tmp_path, name):
    tfcancer.prepare(cohort.take(range(0, 120, 10)), name, tmp_path / "records")
    shards = tfcancer.open_shards(tmp_path / "records")
    (batch,) = source(shards).batches(100).as_numpy_iterator()
    for field, values in family_named(name).records(cohort.take(batch["row"] * 10), shards.tables).items():
        np.testing.assert_array_equal(batch[field], values, field)


def test_a_seed_fixes_the_order_and_each_wanted_tumour_comes_once(shards):
    wanted = np.arange(120) % 3 > 0

    def rows(seed):
        return np.concatenate([batch["row"] for batch in source(shards, wanted).batches(7, seed)]).tolist()

    assert rows(1) == rows(1) != rows(2)
    assert sorted(rows(1)) == np.flatnonzero(wanted).tolist()


def test_bucketing_puts_like_lengths_together(shards):
    from tfcancer.backend import tf

    batches = source(shards, length=lambda batch: tf.strings.length(batch["sentence"])).batches(8)
    lengths = sorted(sorted(map(len, batch["sentence"])) for batch in batches.as_numpy_iterator())
    flat = np.concatenate(lengths).tolist()
    assert len(flat) == 120
    assert flat == sorted(flat)


@pytest.mark.parametrize("fault", ["damaged", "missing"])
def test_a_spoilt_shard_is_named(shards, fault):
    path = Path(shards.files[3])
    path.unlink() if fault == "missing" else path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(UserError, match=f"{path.name} is {fault}"):
        tfcancer.open_shards(path.parent)


def test_a_newer_format_is_refused(shards):
    manifest = Path(shards.files[0]).with_name("manifest.json")
    manifest.write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        tfcancer.open_shards(manifest.parent)


def test_earlier_output_is_replaced_only_when_asked_and_other_files_stay(study, tmp_path, cli):
    command = ("prepare", study, "--model", "charcnn", "--out", tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert "--overwrite" in cli(*command, status=2).stderr
    cli(*command, "--overwrite")
    assert len(tfcancer.open_shards(tmp_path).samples) == 120
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_failure_half_way_leaves_nothing(cohort, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    monkeypatch.setattr("tfcancer.shards.store.pack_tables", full_disk)
    with pytest.raises(OSError, match="No space"):
        tfcancer.prepare(cohort, "charcnn", tmp_path / "records")
    assert not list(tmp_path.iterdir())
