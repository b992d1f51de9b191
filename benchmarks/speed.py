"""Times whole commands, the Python API and the serving signature, with peak memory. Run it on a quiet machine."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cohorts import print_table
from speed_inputs import write_inputs
from speed_steps import step_ratios

import tfcancer

Row = dict[str, object]
CLI = ("-m", "tfcancer")


def process(*arguments: object, repeats: int = 1) -> tuple[float, float, str]:
    """The best wall time of a Python process, its peak memory in GB, and what it printed."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output:
            began = time.perf_counter()
            child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - began
            output.seek(0)
            runs.append((seconds, usage.ru_maxrss / 1e6, output.read()))
        if status:
            raise RuntimeError(runs[-1][2])
    return min(runs)


def timed(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def ratio(work: str, ours: float, against: str, theirs: float) -> Row:
    return {"work": work, "seconds": ours, "against": against, "its seconds": theirs, "ratio": ours / theirs}


def targets(data: Path, peer: Path | None, scratch: Path) -> Iterator[Row]:
    tcga, vcf = data / "tcga", data / "formats/mutations/muse.grch37.vcf"
    if peer:
        theirs, _, printed = process(
            peer, "--train", tcga, "--test", tcga, "--test-folds", 0, 1, "--out", scratch / "peer"
        )
        ours, _, said = process(
            *CLI, "train", tcga, "--preset", "fast", "--test-folds", "0,1", "--out", scratch / "fast"
        )
        accuracy = re.findall(r"test tumours: (\S+)", said)[0]
        yield ratio(f"TCGA to an exported model, `fast` (accuracy {accuracy})", ours, "the peer", theirs)
        prepare, read = tfcancer.prepare, tfcancer.read_cohort
        ours = min(timed(lambda: prepare(read(tcga), "fusion", scratch / "records", overwrite=True)) for _ in range(3))
        yield ratio("read and prepare TCGA", ours, "the peer's", float(re.findall(r"featurise (\S+)", printed)[0]))
    importing, one = (process(*what, repeats=3)[0] for what in (("-c", "import tensorflow"), (*CLI, "predict", vcf)))
    yield ratio("`predict`, one VCF", one, "importing TensorFlow", importing)
    yield ratio("`predict`, all of TCGA", process(*CLI, "predict", tcga, repeats=2)[0], "one VCF", one)
    yield ratio("`--help`", process(*CLI, "--help", repeats=3)[0], "importing TensorFlow", importing)
    yield ratio("`inspect`, one VCF", process(*CLI, "inspect", vcf, repeats=3)[0], "importing TensorFlow", importing)
    yield from (ratio(*found) for found in step_ratios(data, scratch))


def sizes(data: Path, scratch: Path) -> Iterator[Row]:
    """Each interface on each input. The API's and the signature's times leave out loading the model."""
    from tfcancer.models.fusion.facts import fusion_facts

    model = tfcancer.load_model()
    tfcancer.predict(tfcancer.simulate(1), model)
    for name, path in write_inputs(data, scratch).items():
        seconds, memory, _ = process(*CLI, "predict", path)
        row: Row = {"input": name, "predict": seconds, "GB": memory}
        began = time.perf_counter()
        cohort = tfcancer.read_cohort(path)
        tfcancer.predict(cohort, model)
        row["API"] = time.perf_counter() - began
        if len(cohort) <= 2000:
            facts = fusion_facts(cohort)
            row["signature"] = timed(lambda facts=facts: model.answer(facts))
        if len(cohort) <= 224:
            row["with reports"] = process(*CLI, "predict", path, "--report", scratch / f"report {name}")[0]
        if len(cohort) > 2000:
            records, out = scratch / f"records {name}", scratch / f"model {name}"
            row["prepare"], preparing, _ = process(*CLI, "prepare", path, "--model", "fusion", "--out", records)
            row["train, 1 epoch"], training, _ = process(
                *CLI, "train", "--records", records, "--epochs", 1, "--out", out
            )
            row["GB"] = max(memory, preparing, training)
        yield row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with tcga, pcawg and formats")
    parser.add_argument("--peer", type=Path, help="the boosted-tree script to race")
    parser.add_argument("--only", choices=["targets", "sizes"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "sizes":
            print_table(list(targets(options.data, options.peer, Path(folder))))
        if options.only != "targets":
            print_table(list(sizes(options.data, Path(folder))))
