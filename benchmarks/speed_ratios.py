"""Our time beside an alternative's, each pair measured in the same run."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from timing import apart, command, python, timed

import tfcancer
from tfcancer.cohort.writers import write_cohort

# The character CNN's paper loads its model and scores this many tumours in this many seconds, on an RTX 2080 Ti.
PAPER_TUMOURS, PAPER_SECONDS = 224, 11.0

Pair = tuple[str, float, str, float]


def ratio_rows(data: Path, peer: Path | None, scratch: Path) -> Iterator[dict[str, object]]:
    race = _against_the_peer(data / "tcga", peer, scratch) if peer else ()
    for work, ours, against, theirs in chain(race, _commands(data, scratch), _steps(data, scratch)):
        yield {"work": work, "seconds": ours, "against": against, "its seconds": theirs, "ratio": ours / theirs}


def _against_the_peer(tcga: Path, peer: Path, scratch: Path) -> Iterator[Pair]:
    model, their_table = scratch / "fast", scratch / "peer.tsv"
    theirs = python(peer, "--train", tcga, "--test", tcga, "--test-folds", 0, 1, "--out", their_table, repeats=2)
    ours = command("train", tcga, "--preset", "fast", "--test-folds", "0,1", "--out", model, repeats=2)
    our_accuracy, their_accuracy = apart(_accuracies, tcga, model, their_table)
    work = f"TCGA to an exported model, `fast` (accuracy {our_accuracy:.3f})"
    yield work, ours.seconds, f"the peer ({their_accuracy:.3f})", theirs.seconds
    their_reading = float(re.findall(r"featurise (\S+)", theirs.printed)[0])
    yield "read and prepare TCGA", apart(_preparing, tcga, scratch / "records"), "the peer's", their_reading


def _accuracies(tcga: Path, model: Path, their_table: Path) -> tuple[float, float]:
    """Ours is given what the peer is: neither age nor the assay."""
    from cohorts import held_out

    from tfcancer.comparison.results import read_predictions

    cohort = held_out(tcga, ["0", "1"])
    theirs = read_predictions(their_table, cohort.samples["sample"]).loc[cohort.samples["sample"]].idxmax(axis=1)
    right = theirs.str.removeprefix("p_").to_numpy() == cohort.samples.cancer_type
    return tfcancer.evaluate(cohort, model).summary["accuracy"], right.mean()


def _preparing(tcga: Path, out: Path) -> float:
    prepare, read = tfcancer.prepare, tfcancer.read_cohort
    return min(timed(lambda: prepare(read(tcga), "fusion", out, overwrite=True)) for _ in range(3))


def _commands(data: Path, scratch: Path) -> Iterator[Pair]:
    vcf, importing = data / "formats/mutations/muse.grch37.vcf", python("-c", "import tensorflow", repeats=3).seconds
    one = command("predict", vcf, repeats=3).seconds
    yield "`predict`, one VCF", one, "importing TensorFlow", importing
    yield "`predict`, all of TCGA", command("predict", data / "tcga", repeats=2).seconds, "one VCF", one
    yield "`--help`", command("--help", repeats=3).seconds, "importing TensorFlow", importing
    yield "`inspect`, one VCF", command("inspect", vcf, repeats=3).seconds, "importing TensorFlow", importing
    tumours = scratch / "as many as the paper's"
    apart(_write_sample, data / "tcga", tumours)
    for preset in ("default", "paper"):
        # What a network has learned does not change its speed, so one step of training will do.
        model, one_step = scratch / f"charcnn {preset}", scratch / "one step.yaml"
        one_step.write_text("steps: 1")
        command("train", "--model", "charcnn", "--preset", preset, "--config", one_step, "--out", model)
        seconds = command("predict", tumours, "--model", model, repeats=2).seconds
        yield f"`predict`, {PAPER_TUMOURS} tumours, charcnn's `{preset}` preset", seconds, "its paper", PAPER_SECONDS


def _write_sample(tcga: Path, out: Path) -> None:
    cohort = tfcancer.read_cohort(tcga).without("segments", "spectra")
    write_cohort(cohort.take(cohort.samples.sample(PAPER_TUMOURS, random_state=0).index), out)


def _steps(data: Path, scratch: Path) -> Iterator[Pair]:
    yield from apart(_steps_here, data, scratch)


def _steps_here(data: Path, scratch: Path) -> list[Pair]:
    from speed_steps import step_ratios

    return list(step_ratios(data, scratch))
