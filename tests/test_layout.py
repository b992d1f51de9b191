import ast
import shutil
from zipfile import ZipFile

from conftest import ROOT

from tfcancer.serving.description import find_export

# Each part may import only from those before it.
ORDER = [
    "errors",
    "process",
    "progress",
    "storage",
    "backend",
    "pages",
    "genome",
    "cohort",
    "readers",
    "shards",
    "models",
    "serving",
    "prediction",
    "evaluation",
    "training",
    "comparison",
    "report",
    "web",
    "cli",
    "train",
    "__main__",
]
WITHOUT_TENSORFLOW = {"genome", "cohort", "readers"}
SOURCES = [path for path in (ROOT / "tfcancer").rglob("*.py") if path != ROOT / "tfcancer/__init__.py"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_one_way():
    wrong = []
    for path in SOURCES:
        own = path.relative_to(ROOT / "tfcancer").parts[0].removesuffix(".py")
        for first, second, *_ in ([*name.split("."), ""] for name in imports(path)):
            ours = first == "tfcancer" and second != "__version__"
            backwards = ours and ORDER.index(second) > ORDER.index(own)
            heavy = (first in ("tensorflow", "keras") and own != "backend") or (
                second == "backend" and own in WITHOUT_TENSORFLOW
            )
            if backwards or heavy:
                wrong.append(f"{path.name} imports {first}.{second}")
    assert wrong == []


def test_the_wheel_holds_every_file_of_the_package_and_any_version_of_the_model(tmp_path, python):
    shutil.copytree(ROOT / "tfcancer", tmp_path / "tfcancer", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "requirements.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    model = {f"saved_models/pancancer/12/{name}" for name in ("saved_model.pb", "assets.extra/a", "variables/b.index")}
    unwanted = {"saved_models/pancancer/logs/12/events", "saved_models/mine/1/a", "tfcancer/__pycache__/a.pyc"}
    for name in {"tfcancer/new/__init__.py", "tfcancer/new/static/page.js"} | model | unwanted:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    package = {path.relative_to(tmp_path).as_posix() for path in (tmp_path / "tfcancer").rglob("*") if path.is_file()}

    python("-m", "build", "--no-isolation", cwd=tmp_path)
    with ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == (package - unwanted) | {f"tfcancer/{name}" for name in model}


def test_the_shipped_model_is_at_most_40_mb():
    sizes = [path.stat().st_size for path in find_export(None).rglob("*") if path.is_file()]
    assert 1e6 < sum(sizes) <= 40e6
