"""Writing output loses nothing of the user's, and leaves nothing of an earlier or a stopped run."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import ROOT

import tfcancer
from tfcancer import UserError
from tfcancer.storage.staging import staged, written
from tfcancer.training.folder import claimed

STORED = ROOT / "tests/stored/format1"


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A working directory with inputs of each kind, and other paths to them."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples/tumour", "in")
    shutil.copytree(STORED / "charcnn", "model")
    Path("link.vcf").symlink_to("in/mutations.vcf")
    Path("linked").symlink_to("in")
    os.link("in/mutations.vcf", "hard.vcf")
    for name in ("genome.fa", "genome.fa.fai", "panel.txt", "config.yaml", "map.mcool"):
        Path(name).write_text("mine")
    Path("compared").mkdir()
    Path("compared/predictions.tsv").write_text("sample\tprediction\n")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "predict in/mutations.vcf --out in/mutations.vcf --overwrite",
        "predict in --out in/mutations.vcf --overwrite",
        "predict in --out in/../in/samples.tsv --overwrite",
        "predict in --out link.vcf --overwrite",
        "predict in --out hard.vcf --overwrite",
        "predict in --out linked/segments.seg --overwrite",
        "predict --mutations link.vcf --out in/mutations.vcf --overwrite",
        "predict in --report in/mutations.vcf --overwrite",
        "predict in --embeddings in/samples.tsv --overwrite",
        "predict in --panel panel.txt --out panel.txt --overwrite",
        "predict in --fasta genome.fa --out genome.fa.fai --overwrite",
        "predict in --model model --out model/1/saved_model.pb --overwrite",
        "evaluate in --out in/samples.tsv --overwrite",
        "prepare in --model deepcna-1d --hic map.mcool::40000 --out map.mcool --overwrite",
        "train in --config config.yaml --out config.yaml",
        "crossval in --against compared/predictions.tsv --out compared",
    ],
)
def test_no_command_writes_over_its_input(command, desk, cli):
    before = snapshot(desk)
    assert "is an input" in cli(*command.split(), status=2).stderr
    assert snapshot(desk) == before


def test_an_input_among_a_folder_of_outputs_is_kept_and_nothing_is_written(desk, cli):
    shutil.copytree(STORED / "cohort", "cohort")
    shutil.move("cohort/samples.tsv", "compared/classes.tsv")
    before = snapshot(desk)
    command = "evaluate cohort --samples compared/classes.tsv --model model --keep-trained --out compared --overwrite"
    assert "is an input" in cli(*command.split(), status=2).stderr
    assert snapshot(desk) == before


def test_earlier_output_beside_the_inputs_can_be_replaced(desk, cli):
    for _ in range(2):
        cli("predict", "in", "--model", "model", "--out", "in/predictions.tsv", "--overwrite")
    assert Path("in/predictions.tsv").read_text().startswith("sample\t")


def test_two_outputs_cannot_share_a_place(desk, cli):
    assert "both name" in cli("predict", "in", "--out", "in/new", "--report", "linked/new", status=2).stderr


def test_a_replaced_file_keeps_its_permissions_and_not_its_date(tmp_path):
    for name in ("alone.tsv", "among.tsv"):
        (tmp_path / name).write_text("old")
        (tmp_path / name).chmod(0o600)
        os.utime(tmp_path / name, (0, 0))
    with written(tmp_path / "alone.tsv", overwrite=True) as stream:
        stream.write("new")
    with staged(tmp_path, overwrite=True) as draft:
        draft.mkdir()
        (draft / "among.tsv").write_text("new")
    found = [(path.read_text(), path.stat().st_mode & 0o777, path.stat().st_mtime > 0) for path in tmp_path.iterdir()]
    assert found == [("new", 0o600, True)] * 2


def test_an_interruption_while_files_move_into_place_leaves_one_run(tmp_path, monkeypatch):
    def interrupted_once(source, target):
        monkeypatch.undo()
        source.replace(target)
        raise KeyboardInterrupt

    for name in "ab":
        (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt), staged(tmp_path, overwrite=True) as draft:
        draft.mkdir()
        for name in "ab":
            (draft / name).write_text("new")
        monkeypatch.setattr(Path, "replace", interrupted_once)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new", "new"]


@pytest.fixture(scope="module")
def findings():
    (one,) = tfcancer.explain(tfcancer.read_cohort(ROOT / "examples/tumour"), STORED / "charcnn")
    return lambda *names: [one.model_copy(update={"sample": name}) for name in names]


def test_a_report_folder_shows_one_run_and_keeps_the_users_files(findings, tmp_path):
    tfcancer.write_reports(findings("Ann", "ann", "<Bob> & é", "index", "Cy", "Di"), tmp_path)
    shutil.copy(tmp_path / "Cy.html", tmp_path / "for the meeting.html")
    (tmp_path / "notes.html").write_text("<title>notes</title>")
    (tmp_path / "calls.tsv").write_text("mine")
    tfcancer.write_reports(findings("Di"), tmp_path, overwrite=True)
    assert listing(tmp_path) == ["Di.html", "calls.tsv", "for the meeting.html", "notes.html"]


def test_pages_of_the_first_release_are_known_too(findings, tmp_path):
    head = '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>{} · tfcancer</title>\n'
    (tmp_path / "Ann.html").write_text(head.format("Ann"), "utf-8")
    (tmp_path / "index.html").write_text(head.format("2 tumours"), "utf-8")
    tfcancer.write_reports(findings("Di"), tmp_path, overwrite=True)
    assert listing(tmp_path) == ["Di.html"]


def interrupt_training(out, *files):
    with pytest.raises(KeyboardInterrupt), claimed(out, 0, restart=False) as folder:
        for file in (folder.scratch / "records", folder.logs / "train/events.out.tfevents.1", *files):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        raise KeyboardInterrupt


def test_interrupted_training_removes_all_that_it_wrote(tmp_path):
    interrupt_training(tmp_path / "models/new")
    assert listing(tmp_path) == []


def test_interrupted_training_keeps_what_others_wrote(tmp_path):
    out = tmp_path / "new"
    interrupt_training(out, out / "notes.txt", out / "logs/job.log")
    assert listing(out) == ["logs", "logs/job.log", "notes.txt"]


def test_interrupted_training_keeps_its_checkpoint_and_the_logs_that_go_with_it(tmp_path):
    interrupt_training(tmp_path, tmp_path / ".unfinished/checkpoints/train.npz")
    assert {".unfinished/checkpoints/train.npz", "logs/1/train/events.out.tfevents.1"} < set(listing(tmp_path))


def test_training_does_not_clear_away_shards_that_it_was_given(cohort, tmp_path, cli):
    records = tmp_path / ".unfinished/worker-0/records"
    tfcancer.prepare(cohort, "charcnn", records)
    before = snapshot(records)
    assert "is an input" in cli("train", "--records", records, "--out", tmp_path, status=2).stderr
    assert snapshot(records) == before


def test_a_folder_is_not_half_replaced_when_one_name_is_taken_by_a_folder(tmp_path):
    (tmp_path / "b.json").mkdir()
    with pytest.raises(UserError, match="is a folder"), staged(tmp_path, overwrite=True) as draft:
        draft.mkdir()
        (draft / "a").touch()
        (draft / "b.json").touch()
    assert listing(tmp_path) == ["b.json"]
