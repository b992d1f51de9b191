import re
import shlex
import shutil

import nbformat
import pytest
from conftest import ROOT, TINY
from nbclient import NotebookClient

from tfcancer.models import family_named

GUIDES = ["README.md", "docs/predict.md", "docs/report.md", "docs/train.md"]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.fixture
def short_training(monkeypatch):
    """Every preset is a narrow network for one epoch. What a network learns is tested elsewhere."""
    monkeypatch.setattr("tfcancer.training.fine_tuning.replay.ROUNDS", 1)
    for name, tiny in TINY.items():
        family, sizes = family_named(name), {key: tiny[key] for key in tiny.keys() & {"width", "widths", "hidden"}}
        presets = {preset: settings.changed(sizes | {"epochs": 1}) for preset, settings in family.presets.items()}
        monkeypatch.setattr(family, "presets", presets)


@pytest.mark.usefixtures("short_training")
@pytest.mark.parametrize("page", GUIDES)
def test_the_commands_and_code_of_a_guide_run(page, study, domains, cli, tmp_path, monkeypatch):
    """In a folder with the examples, and a simulated `cohort`. `make` is what runs these tests."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(study, "cohort")
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(domains, tmp_path)
    blocks, names = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL), {}
    assert blocks
    for language, text in blocks:
        if language == "python":
            exec(text, names)
            continue
        for program, *arguments in (shlex.split(line, comments=True) for line in text.splitlines()):
            assert program in ("tfcancer", "make", "pip")
            if program == "tfcancer":
                cli(*arguments, *(["--epochs", 1] if arguments[0] in ("train", "crossval") else []))


@pytest.mark.parametrize("notebook", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_on_simulated_data(notebook, tmp_path):
    book = nbformat.read(notebook, 4)
    NotebookClient(book, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert book.cells[-1].get("outputs") or book.cells[-2].outputs


def test_the_reference_is_current(python, tmp_path):
    python(ROOT / "scripts/write_reference.py", tmp_path / "reference.md")
    assert (tmp_path / "reference.md").read_text() == (ROOT / "docs/reference.md").read_text(), "run `make docs`"


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_with_no_arguments_training_simulates_and_says_so(python, tmp_path):
    assert "SIMULATED" in python("-m", "tfcancer.train", cwd=tmp_path).stderr
    assert (tmp_path / "saved_models/simulated-fusion/1/saved_model.pb").exists()
