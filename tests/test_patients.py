"""An export knows its training patients for its owner, and for nobody else."""

import hashlib
import json
import shutil

import pandas as pd
import pytest
from conftest import ROOT

import tfcancer
from tfcancer import UserError
from tfcancer.serving.description import find_export
from tfcancer.serving.patients import record_patients, was_trained_on

FORMAT_1 = ROOT / "tests/stored/format1/charcnn/1"


def table(*names):
    return pd.DataFrame({"sample": [f"{name}-T" for name in names], "patient": names})


def unkeyed(name):
    return hashlib.sha256(f"tfcancer:{name}".encode()).hexdigest()[:12]


def contents(export):
    return "".join(path.read_text() for path in export.rglob("*") if path.is_file())


@pytest.fixture(autouse=True)
def key(tmp_path, monkeypatch):
    monkeypatch.setenv("TFCANCER_KEY", str(tmp_path / "home/key"))
    return tmp_path / "home/key"


@pytest.fixture
def model(tmp_path):
    def record(name, samples, parent=None):
        export = tmp_path / name / "1"
        (export / "assets.extra").mkdir(parents=True)
        record_patients(export, export, samples, parent)
        return export

    return record


@pytest.fixture
def old(tmp_path):
    """A format-1 export whose training patients are P0 to P999."""
    export = tmp_path / "old"
    (export / "assets.extra").mkdir(parents=True)
    shutil.copy(FORMAT_1 / "assets.extra/tfcancer.json", export / "assets.extra")
    lines = sorted(f"{unkeyed(f'P{number}')}\n" for number in range(1000))
    (export / "assets.extra/patients.txt").write_text("".join(lines))
    return export


def test_the_owner_recognises_patients_and_samples_wherever_the_model_is_moved(model, tmp_path, key):
    moved = shutil.move(model("m", table("Ann", "Bob")), tmp_path / "moved")
    asked = pd.DataFrame({"sample": ["Ann-second", "Bob-T", "Cy-T"], "patient": ["Ann", "Bob-T", "Cy"]})
    assert was_trained_on(moved, asked).tolist() == [True, True, False]
    assert key.stat().st_mode & 0o077 == 0


def test_someone_with_the_model_alone_cannot_confirm_a_name(model, tmp_path, key, monkeypatch):
    first, second = model("first", table("Ann")), model("second", table("Ann"))
    shared = contents(first.parent)
    assert not [secret for secret in ("Ann", unkeyed("Ann"), unkeyed("Ann-T"), key.read_text()) if secret in shared]
    assert not [one for one in json.loads(shared)["runs"][0]["hashes"] if one in contents(second)]
    monkeypatch.setenv("TFCANCER_KEY", str(tmp_path / "another's key"))
    model("theirs", table("Zoe"))
    with pytest.raises(UserError, match=r"key of whoever trained it.*--keep-trained"):
        was_trained_on(first, table("Ann"))


def test_a_public_record_needs_no_key_and_passes_to_a_private_child(model, key, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TFCANCER_KEY", "public")
        public = model("public", table("Ann"))
    assert was_trained_on(public, table("Ann", "Bob")).tolist() == [True, False]
    child = model("child", table("Bob"), public)
    assert was_trained_on(child, table("Ann", "Bob", "Cy")).tolist() == [True, True, False]
    key.unlink()
    with pytest.raises(UserError, match="--keep-trained"):
        was_trained_on(child, table("Bob"))


def test_the_shipped_model_knows_its_patients_without_a_key():
    assert was_trained_on(find_export(None), table("Ann")).tolist() == [False]


def test_a_format_1_parent_is_remembered_but_its_hashes_are_not_passed_on(model, old):
    assert was_trained_on(old, table("P7", "Ann")).tolist() == [True, False]
    child = model("child", table("Ann"), old)
    assert was_trained_on(child, table("P7", "Ann", "Bob")).tolist() == [True, True, False]
    assert unkeyed("P7") not in contents(child)


DAMAGE = {
    "missing": None,
    "empty": lambda data: b"",
    "cut within a hash": lambda data: data[:-5],
    "cut after a line": lambda data: data[: len(data) * 9 // 10 // 13 * 13],
    "a piece lost": lambda data: data[:1300] + data[1300 + 13 * 15 * 4 :],
    "zeroed": lambda data: data[:1300] + bytes(13) + data[1313:],
    "not text": lambda data: b"\xff" + data[1:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("format_1", [True, False])
def test_a_damaged_record_is_refused_and_so_is_a_child_of_it(damage, format_1, model, old):
    export = old if format_1 else model("new", table(*map(str, range(500))))
    (record,) = export.glob("assets.extra/patients.*")
    if DAMAGE[damage]:
        record.write_bytes(DAMAGE[damage](record.read_bytes()))
    else:
        record.unlink()
    for one in (export, model("child", table("Ann"), export)):
        with pytest.raises(UserError, match="--keep-trained"):
            was_trained_on(one, table("Ann"))


def test_a_model_is_still_exported_where_no_key_can_be_kept(model, key):
    key.parent.write_text("a file where the folder should be")
    with pytest.raises(UserError, match="--keep-trained"):
        was_trained_on(model("m", table("Ann")), table("Ann"))


def test_evaluate_refuses_a_record_that_lacks_one_line_unless_told_to_keep_everyone(tmp_path):
    export = shutil.copytree(FORMAT_1, tmp_path / "1")
    record, cohort = export / "assets.extra/patients.txt", tfcancer.simulate(3)
    record.write_text(record.read_text()[:-13])
    with pytest.raises(UserError, match=r"cut short.*--keep-trained"):
        tfcancer.evaluate(cohort, export)
    assert tfcancer.evaluate(cohort, export, keep_trained=True).summary["tumours"] == len(cohort)
