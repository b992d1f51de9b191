"""Measure `tfcancer serve`: a warm request against the command, eight clients at once, and memory over many requests.

    python benchmarks/serving.py ../shared/data [--requests 2000] [--model DIR]

The tumours are MSK-IMPACT panels, each sent as a MAF and a segment file, and explained.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import requests
from timing import command, timed

import tfcancer
from tfcancer.cohort.writers import write_cohort

TUMOURS, CLIENTS, COMMAND_RUNS, MEMORY_READINGS = 40, 8, 3, 10
ASSAY = "IMPACT410"


def write_tumours(data: Path, scratch: Path) -> list[list[Path]]:
    cohort = tfcancer.read_cohort(data / "msk_impact")
    whole = (cohort.samples.assay == ASSAY) & (cohort.mutation_counts > 0) & (cohort.segment_counts > 0)
    folders = {scratch / str(row): row for row in np.flatnonzero(whole)[:TUMOURS]}
    for folder, row in folders.items():
        write_cohort(cohort.take([row]), folder, suffix="")
    return [[folder / "mutations.maf", folder / "segments.seg"] for folder in folders]


@contextmanager
def served(options: list[str]) -> Iterator[tuple[str, int]]:
    """The address and process of a server that is ready."""
    arguments = [sys.executable, "-m", "tfcancer", "serve", "--port", "0", *options]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            if not (address := re.search(r"http://\S+", line := process.stderr.readline())):
                raise RuntimeError(line)
            yield address[0], process.pid
        finally:
            process.terminate()


def ask(url: str, files: list[Path]) -> str:
    uploads = [("files", (file.name, file.read_bytes())) for file in files]
    response = requests.post(f"{url}/predict", {"assay": ASSAY}, files=uploads, timeout=300)
    response.raise_for_status()
    return response.text


def resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--model")
    given = parser.parse_args()
    options = ["--model", given.model] if given.model else []

    with tempfile.TemporaryDirectory() as scratch, served(options) as (url, pid):
        tumours = write_tumours(given.data, Path(scratch))
        alone = [ask(url, files) for files in tumours]
        warm = statistics.median(timed(partial(ask, url, files)) for files in tumours)
        print(f"A warm request, the median of {len(tumours)} tumours: {warm * 1000:.0f} ms")
        for flags in ([], ["--json"]):
            run = command("predict", *tumours[0], "--assay", ASSAY, *options, *flags, repeats=COMMAND_RUNS)
            print(f"{' '.join(['predict', *flags])}: {run.seconds:.2f} s, or {run.seconds / warm:.1f} warm requests")

        own, memory = 0, [resident_mb(pid)]
        with ThreadPoolExecutor(CLIENTS) as clients:
            for turns in np.array_split(np.arange(given.requests) % len(tumours), MEMORY_READINGS):
                answers = clients.map(lambda turn: ask(url, tumours[turn]) == alone[turn], turns)
                own += sum(answers)
                memory.append(resident_mb(pid))
        print(f"{CLIENTS} clients at once: {own:,} of {given.requests:,} answers were their own tumour's")
        print(f"Memory in MB, before and after each tenth of them: {' '.join(f'{size:.0f}' for size in memory)}")


if __name__ == "__main__":
    main()
