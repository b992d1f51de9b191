"""Clocks for whole processes and for calls."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    printed: str


def python(*arguments: object, repeats: int = 1, checkout: Path | None = None) -> Run:
    """The quickest of some runs of a Python process. One that runs in a `checkout` imports tfcancer from there."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output:
            began = time.perf_counter()
            child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output, cwd=checkout)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - began
            output.seek(0)
            runs.append(Run(seconds, usage.ru_maxrss * 1024 / 1e9, output.read()))
        if status:
            raise RuntimeError(runs[-1].printed)
    return min(runs)


def command(*arguments: object, repeats: int = 1, checkout: Path | None = None) -> Run:
    return python("-m", "tfcancer", *arguments, repeats=repeats, checkout=checkout)


def timed(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """The function's result, from a fresh process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
