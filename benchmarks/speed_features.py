"""Each feature on inputs of several sizes, through the command line, the Python API and the serving signature."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speed_inputs import COHORT, LISTS, ODD_ONES, ONE, TCGA, TENFOLD
from timing import apart, command, timed

import tfcancer
from tfcancer.cohort import Cohort
from tfcancer.readers.inspection import inspect


@dataclass(frozen=True)
class Feature:
    """`arguments` are the command's, up to the option that names its output. `call` does the same in Python, given
    the cohort, the model and a place for the output. A model of `family` is first trained for the feature to use."""

    arguments: str
    call: Callable[[Cohort, Any, Path], object] | None
    inputs: tuple[str, ...]
    family: str | None = None


def predicting(inputs: tuple[str, ...], family: str | None = None) -> Feature:
    return Feature("predict --out", lambda cohort, model, _: tfcancer.predict(cohort, model), inputs, family)


def preparing(family: str, inputs: tuple[str, ...]) -> Feature:
    return Feature(f"prepare --model {family} --out", lambda data, _, out: tfcancer.prepare(data, family, out), inputs)


def training(family: str, inputs: tuple[str, ...]) -> Feature:
    def call(cohort: Cohort, _: Any, out: Path) -> None:
        tfcancer.train_model(cohort, out, tfcancer.Plan(family, overrides={"epochs": 1}))

    return Feature(f"train --model {family} --epochs 1 --out", call, inputs)


def report(cohort: Cohort, model: Any, out: Path) -> None:
    tfcancer.write_reports(tfcancer.explain(cohort, model), out)


def evaluate(cohort: Cohort, model: Any, out: Path) -> None:
    tfcancer.evaluate(cohort, model, keep_trained=True).write(out)


def fine_tune(cohort: Cohort, model: Any, out: Path) -> None:
    tfcancer.train_model(cohort, out, tfcancer.Plan(start_from=model, overrides={"epochs": 1}))


def cross_validate(cohort: Cohort, _: Any, out: Path) -> None:
    contenders = [tfcancer.Candidate("fusion", tfcancer.Plan(overrides={"epochs": 1}))]
    tfcancer.cross_validate(cohort, contenders, tfcancer.assign_folds(cohort.samples), out, only=["0"]).write(out)


FEATURES = {
    "inspect": Feature("inspect", None, (ONE, COHORT, TCGA)),
    "predict": predicting((ONE, *ODD_ONES, *LISTS, COHORT, TCGA, TENFOLD)),
    "predict, with reports": Feature("predict --report", report, (ONE, *ODD_ONES[:3], COHORT, TCGA)),
    "predict, deepcna-2d": predicting((COHORT, TCGA), "deepcna-2d"),
    "predict, charcnn": predicting((ONE, COHORT, TCGA), "charcnn"),
    "evaluate": Feature("evaluate --keep-trained --out", evaluate, (COHORT, TCGA)),
    "prepare, fusion": preparing("fusion", (COHORT, TCGA, TENFOLD)),
    "prepare, deepcna-2d": preparing("deepcna-2d", (COHORT, TCGA)),
    "prepare, charcnn": preparing("charcnn", (COHORT, TCGA)),
    "train, fusion": training("fusion", (COHORT, TCGA)),
    "train, deepcna-2d": training("deepcna-2d", (COHORT, TCGA)),
    "train, charcnn": training("charcnn", (COHORT, TCGA)),
    "fine-tune": Feature("train --from pancancer --epochs 1 --out", fine_tune, (COHORT, TCGA)),
    "crossval, one fold": Feature("crossval --only-folds 0 --epochs 1 --out", cross_validate, (COHORT, TCGA)),
}


def feature_rows(inputs: Mapping[str, Path], scratch: Path, part_of_name: str) -> Iterator[dict[str, object]]:
    for name, feature in FEATURES.items():
        if part_of_name not in name:
            continue
        model = scratch / f"model for {name}" if feature.family else None
        if model:
            command("train", inputs[COHORT], "--model", feature.family, "--epochs", 1, "--out", model)
        in_python = apart(_in_python, name, [inputs[size] for size in feature.inputs], model, scratch)
        for size, figures in zip(feature.inputs, in_python, strict=True):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                out = [Path(folder, "out")] if feature.call else []
                run = command(*feature.arguments.split(), *out, inputs[size], *(["--model", model] if model else []))
            yield {"feature": name, "input": size, "command": run.seconds, "GB": run.peak_gb} | figures


def _in_python(name: str, paths: list[Path], model_folder: Path | None, scratch: Path) -> list[dict[str, float]]:
    """The API's time includes reading the files. Neither it nor the signature's includes imports or loading a model."""
    feature, model = FEATURES[name], tfcancer.load_model(model_folder)
    tfcancer.predict(tfcancer.simulate(1), model)
    for public in dir(tfcancer):
        getattr(tfcancer, public)

    def figures(path: Path, out: Path) -> dict[str, float]:
        if feature.call is None:
            return {"API": timed(lambda: inspect([path]))}
        clocked = Clocked(model)
        used = clocked if feature.arguments == "predict --out" else model
        seconds = timed(lambda: feature.call(tfcancer.read_cohort(path), used, out))
        return {"API": seconds} | ({"signature": clocked.seconds} if used is clocked else {})

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        return [figures(path, Path(folder, str(number))) for number, path in enumerate(paths)]


class Clocked:
    """A model that adds up the time that its serving signature takes."""

    def __init__(self, model: Any) -> None:
        self._model, self.name, self.description, self.seconds = model, model.name, model.description, 0.0

    def answer(self, records: dict[str, Any]) -> dict[str, Any]:
        answer: dict[str, Any] = {}
        self.seconds += timed(lambda: answer.update(self._model.answer(records)))
        return answer
