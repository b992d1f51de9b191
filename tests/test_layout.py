import ast
import tomllib

from conftest import ROOT

# Each part may import only from those before it.
ORDER = [
    "errors",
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


def test_every_package_goes_into_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCES} <= set(listed)


def test_the_shipped_model_is_at_most_25_mb():
    sizes = [path.stat().st_size for path in (ROOT / "saved_models/pancancer/1").rglob("*") if path.is_file()]
    assert 1e6 < sum(sizes) <= 25e6
