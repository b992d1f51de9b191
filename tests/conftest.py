import io
import os
import shutil
import subprocess
import sys
import tarfile
from functools import cache
from itertools import pairwise
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from mutation_files import vcf_text

import tfcancer
from tfcancer.cli import main
from tfcancer.cohort.writers import write_cohort

settings.register_profile(
    "quick", max_examples=15, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored" / "format1"
RELEASE, SHIPPED = "1d54e09", "saved_models/pancancer/1"
COSTLY_FIXTURES = ("trained", "parent", "stored", "url")
# Narrow networks. The first four learn the simulated cohort in seconds; the others only need to train and export.
TINY = {
    "fusion": {"width": 32, "epochs": 10, "batch_size": 32, "boosting_rounds": 5},
    "deepcna-2d": {"width": 0.125, "epochs": 8, "batch_size": 16, "learning_rate": 2e-3, "dropout": 0.1},
    "deepcna-1d": {"width": 0.06, "epochs": 8, "batch_size": 16, "learning_rate": 2e-3, "dropout": 0.1},
    "charcnn": {"widths": (16, 24), "hidden": (), "epochs": 40, "batch_size": 16, "k": 2, "refit": False},
    "alexnet": {"width": 0.12, "epochs": 1, "batch_size": 16, "most_mutations": 48},
    "resnet18": {"width": 0.12, "epochs": 1, "batch_size": 16, "most_mutations": 48},
    "resnet34": {"width": 0.12, "epochs": 1, "batch_size": 16, "most_mutations": 48},
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one process, so that it is made once."""
    for item in items:
        if costly := next((name for name in COSTLY_FIXTURES if name in item.fixturenames), None):
            item.add_marker(pytest.mark.xdist_group(costly))


@pytest.fixture(scope="session", autouse=True)
def key(tmp_path_factory):
    """Keeps the key of the patients' records out of the home folder."""
    os.environ["TFCANCER_KEY"] = str(tmp_path_factory.mktemp("key") / "patients.key")


@pytest.fixture(scope="session")
def cohort():
    return tfcancer.simulate(30)


@pytest.fixture(scope="session")
def study(cohort, tmp_path_factory):
    """The simulated cohort as a folder of files."""
    folder = tmp_path_factory.mktemp("study")
    write_cohort(cohort, folder)
    return folder


@pytest.fixture(scope="session")
def domains(tmp_path_factory):
    path = tmp_path_factory.mktemp("hic") / "domains.hg19.bed"
    edges = [10**6 * megabase for megabase in (0, 10, 18, 31, 40)]
    path.write_text("".join(f"chr{n}\t{start}\t{end}\n" for n in range(1, 23) for start, end in pairwise(edges)))
    return path


@pytest.fixture(scope="session")
def trained(study, domains, tmp_path_factory):
    """A function from a family's name to its tiny model, trained once on the study without folds 0 and 1."""

    @cache
    def model(family):
        hic = [tfcancer.read_hic(domains)] if family.startswith("deepcna") else []
        plan = tfcancer.Plan(family, overrides=TINY[family], test_folds=[0, 1])
        return tfcancer.train_model(tfcancer.read_cohort(study), tmp_path_factory.mktemp(family), plan, hic=hic)

    return model


@pytest.fixture(scope="session")
def shipped():
    return tfcancer.load_model()


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """A function from the name of an export in format 1 to the model."""

    @cache
    def model(name):
        if (STORED / name).is_dir():
            return tfcancer.load_model(STORED / name)
        folder, packed = tmp_path_factory.mktemp(name), STORED / f"{name}.tar.xz"
        with tarfile.open(fileobj=io.BytesIO(packed.read_bytes() if packed.exists() else from_history())) as archive:
            archive.extractall(folder, filter="data")
        return tfcancer.load_model(folder)

    return model


def from_history():
    try:
        return subprocess.run(
            ["git", "archive", f"{RELEASE}:{SHIPPED}"], cwd=ROOT, capture_output=True, check=True
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"the first shipped model is in git's history, at {RELEASE}, which this checkout lacks")


@pytest.fixture
def write(tmp_path):
    """Write a file, in which `|` between spaces stands for a tab."""

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n").replace(" | ", "\t"))
        return path

    return write_file


@pytest.fixture(scope="session")
def cli():
    """Run a command in this process, and require its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def python():
    """Run Python in a fresh process, and require success."""

    def run(*arguments, **options):
        result = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.exists():
        pytest.skip("the real data is not beside the checkout, in ../shared/data")
    return folder


@pytest.fixture
def vcf(write):
    """Write a VCF of these records."""
    return lambda records, samples="", meta="", name="t.vcf": write(name, vcf_text(records, samples, meta))


@pytest.fixture(scope="module")
def browser():
    # The environment of `make test-s3` lacks it.
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("no Chromium is on the PATH")
    assert program, "CI needs Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
