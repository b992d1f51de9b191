"""Run the papers' schedules, cut to a few steps, on a simulated cohort. Each run is killed and then resumed.

python benchmarks/paper_schedules.py presets|deepcna|charcnn MAP...
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tfcancer
from tfcancer.cohort.writers import write_cohort

STEPS = 3
# With few tumours an epoch, after which a checkpoint is written, is only a step or two. Ten folds need ten of a class.
TUMOURS_PER_CLASS = {"presets": 4, "deepcna": 10, "charcnn": 5}
# DeepCNA's experiments train 17 networks for each fold, so they are made narrow.
REPRODUCED_WIDTH = 0.06
CHECKPOINT = ".unfinished/checkpoints/train.npz"


def killed_and_resumed(checkpoint: Path, *arguments: object) -> str:
    """Kill a command outright once it has written this checkpoint, and run it again. Says where it resumed."""
    command = [sys.executable, "-m", "tfcancer", *map(str, arguments)]
    with subprocess.Popen(command) as first:
        while not checkpoint.exists():
            if first.poll() is not None:
                sys.exit("The run ended before it could be killed.")
            time.sleep(0.01)
        first.kill()
    second = subprocess.run(command, capture_output=True, text=True)
    resumed = re.search(r"Resuming after .*", second.stderr)
    if second.returncode or not resumed:
        sys.exit(f"The run did not resume and finish:\n{second.stderr}")
    return resumed[0]


def presets(cohort: Path, maps: list[object], scratch: Path) -> None:
    config = scratch / "short.yaml"
    config.write_text(f"steps: {STEPS}")
    for family, hic in (("deepcna-2d", maps), ("deepcna-1d", maps), ("charcnn", [])):
        out = scratch / family
        options = "--model", family, "--preset", "paper", "--config", config, "--out", out
        resumed = killed_and_resumed(out / CHECKPOINT, "train", cohort, *hic, *options)
        probabilities = tfcancer.predict(tfcancer.simulate(1, seed=1), out).filter(regex="^p_")
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-3)
        print(f"{family}: {resumed} Its export predicted {len(probabilities)} tumours.", flush=True)


def reproduce(scratch: Path, killed_in: str, settings: str, *arguments: object) -> None:
    config, out = scratch / "short.yaml", scratch / "reproduced"
    config.write_text(f"steps: {STEPS}\n{settings}")
    checkpoint = out / "folds" / killed_in / "fold-0.training" / CHECKPOINT
    resumed = killed_and_resumed(
        checkpoint, "reproduce", *arguments, "--scale", "full", "--config", config, "--out", out
    )
    print(f"reproduce: {resumed} It wrote {len((out / 'results.tsv').read_text().splitlines()) - 1} models' results.")


def deepcna(cohort: Path, maps: list[object], scratch: Path) -> None:
    reproduce(scratch, "1D_both", f"width: {REPRODUCED_WIDTH}", "deepcna", cohort, *maps, "--only-folds", 0)


def charcnn(cohort: Path, _: list[object], scratch: Path) -> None:
    reproduce(scratch, "resnet18", "", "charcnn", cohort)


def main() -> None:
    parts = {"presets": presets, "deepcna": deepcna, "charcnn": charcnn}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "maps", nargs="*", type=Path, help="For DeepCNA, Hi-C maps, with hESC and IMR90 in their names."
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cohort = Path(folder, "cohort")
        cohort.mkdir()
        write_cohort(tfcancer.simulate(TUMOURS_PER_CLASS[given.part]), cohort)
        parts[given.part](cohort, [part for path in given.maps for part in ("--hic", path)], Path(folder))


if __name__ == "__main__":
    main()
