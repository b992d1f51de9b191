"""Our time beside an alternative's, each pair measured in the same run."""

import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from cohorts import held_out
from serving import ASSAY, ask, served, write_tumours
from speed_inputs import ONE_VCF, write_copies, write_lists, write_sample, write_small_vcfs
from timing import Run, apart, command, python, timed

import tfcancer

COHORTS, TEST_FOLDS = ("tcga", "msk_impact", "msk_met", "pcawg", "exomes"), ("0", "1")
# The character CNN's paper loads its model and scores this many tumours in this many seconds, on an RTX 2080 Ti.
PAPER_TUMOURS, PAPER_SECONDS = 224, 11.0
COPIES = 10
TYPED = "KRAS G12D, TP53 R175H, CDKN2A loss, EML4::ALK"


class Pair(NamedTuple):
    """A row of the table. A whole process is given as its Run, which has its memory too."""

    work: str
    ours: Run | float
    against: str
    theirs: Run | float

    def cells(self) -> dict[str, object]:
        ours, theirs = (one.seconds if isinstance(one, Run) else one for one in (self.ours, self.theirs))
        cells = {"work": self.work, "seconds": ours, "against": self.against, "its seconds": theirs}
        return cells | {"ratio": ours / theirs, "GB": self.ours.peak_gb if isinstance(self.ours, Run) else np.nan}


@dataclass(frozen=True)
class Bench:
    """What the rows are measured on.

    Attributes:
        data: the folder of cohorts.
        scratch: where to write.
        peer: the boosted-tree script.
        earlier: a checkout of an earlier release.
        repeats: a process that takes seconds is run this often, and the quickest counts. Longer ones are run once.
    """

    data: Path
    scratch: Path
    peer: Path | None
    earlier: Path | None
    repeats: int

    def quickest(self, *arguments: object) -> Run:
        return command(*arguments, repeats=self.repeats)

    @cached_property
    def importing(self) -> Run:
        return python("-c", "import tensorflow", repeats=self.repeats)

    @cached_property
    def one_step(self) -> tuple[str, Path]:
        """Options for `train`. What a network has learned does not change its speed."""
        (self.scratch / "one step.yaml").write_text("steps: 1")
        return "--config", self.scratch / "one step.yaml"


def _race(bench: Bench, title: str, names: Sequence[str]) -> tuple[Pair, Run]:
    """From the cohorts' files to a model that has scored their test folds; and the peer's run."""
    folders, model, table = [bench.data / name for name in names], bench.scratch / title, bench.scratch / "peer.tsv"
    theirs = python(bench.peer, "--train", *folders, "--test", *folders, "--test-folds", *TEST_FOLDS, "--out", table)
    ours = command("train", *folders, "--preset", "fast", "--test-folds", ",".join(TEST_FOLDS), "--out", model)
    our_accuracies, their_accuracies = apart(_accuracies, folders, model, table)
    work = f"{title} to an exported model, `fast` ({our_accuracies})"
    return Pair(work, ours, f"the peer ({their_accuracies})", theirs), theirs


def _accuracies(folders: Sequence[Path], model: Path, their_table: Path) -> list[str]:
    """Ours and the peer's, on each cohort's test tumours of a known type. Neither is given age or biopsy site."""
    loaded, theirs = tfcancer.load_model(model), pd.read_csv(their_table, sep="\t", dtype={"sample": str})
    sides: tuple[list[str], ...] = [], []
    for folder in folders:
        cohort = held_out(folder, TEST_FOLDS)
        # The peer lists one cohort after another, and two may have a name in common.
        own, theirs = theirs[: len(cohort)].set_index("sample"), theirs[len(cohort) :]
        truth = cohort.samples.cancer_type
        calls = tfcancer.predict(cohort, loaded).prediction, own.prediction[cohort.samples["sample"]]
        for side, called in zip(sides, calls, strict=True):
            side.append(f"{folder.name} {(truth == called.to_numpy())[~truth.isin(['', 'OTHER'])].mean():.3f}")
    return [", ".join(side) for side in sides]


def five_cohorts(bench: Bench) -> Iterator[Pair]:
    yield _race(bench, "five cohorts", COHORTS)[0]


def tcga(bench: Bench) -> Iterator[Pair]:
    pair, theirs = _race(bench, "TCGA", ["tcga"])
    yield pair
    their_reading = float(re.findall(r"featurise (\S+)", theirs.printed)[0])
    yield Pair("read and prepare TCGA", apart(_preparing, bench), "the peer's", their_reading)


def _preparing(bench: Bench) -> float:
    prepare, read, out = tfcancer.prepare, tfcancer.read_cohort, bench.scratch / "records"
    once = partial(timed, lambda: prepare(read(bench.data / "tcga"), "fusion", out, overwrite=True))
    return min(once() for _ in range(bench.repeats))


def one_vcf(bench: Bench) -> Iterator[Pair]:
    for work, arguments in {
        "`predict`, one VCF": ("predict", bench.data / ONE_VCF),
        "`predict`, typed alterations": ("predict", "--alterations", TYPED),
        "`inspect`, one VCF": ("inspect", bench.data / ONE_VCF),
        "`--help`": ("--help",),
    }.items():
        yield Pair(work, bench.quickest(*arguments), "importing TensorFlow", bench.importing)


def many_vcfs(bench: Bench) -> Iterator[Pair]:
    vcfs, maf = bench.scratch / "small VCFs", bench.scratch / "small VCFs as one" / "mutations.maf"
    count = apart(write_small_vcfs, bench.data, vcfs, maf.parent)
    together = bench.quickest("predict", maf)
    yield Pair(f"`predict`, {count:,} small VCFs", bench.quickest("predict", vcfs), "the same as one MAF", together)


def lists(bench: Bench) -> Iterator[Pair]:
    maf = bench.quickest("predict", bench.data / "msk_impact" / "mutations.maf.gz")
    for kind, path in apart(write_lists, bench.data, bench.scratch).items():
        yield Pair(f"`predict`, {kind}", bench.quickest("predict", path), "its MAF", maf)


def reports(bench: Bench) -> Iterator[Pair]:
    alone = bench.quickest("predict", bench.data / "tcga")
    explained = command("predict", bench.data / "tcga", "--report", bench.scratch / "reports")
    yield Pair("`predict --report`, all of TCGA", explained, "`predict` alone", alone)


def serve(bench: Bench) -> Iterator[Pair]:
    tumours = apart(write_tumours, bench.data, bench.scratch)
    with served([]) as (url, _):
        warm = statistics.median(timed(partial(ask, url, files)) for files in tumours)
    whole = bench.quickest("predict", *tumours[0], "--assay", ASSAY, "--json")
    yield Pair("`serve`, a panel with its evidence", warm, "`predict --json`", whole)


def deepcna_2d(bench: Bench) -> Iterator[Pair]:
    """Each release scores with a model that it exported itself."""
    maps, runs = [part for path in sorted((bench.data / "hic").iterdir()) for part in ("--hic", path)], []
    for number, checkout in enumerate((None, bench.earlier)):
        run, model = partial(command, checkout=checkout), bench.scratch / f"deepcna {number}"
        run("train", "--model", "deepcna-2d", *maps, *bench.one_step, "--out", model)
        runs.append(run("predict", bench.data / "tcga", "--model", model))
    yield Pair("`predict`, all of TCGA, deepcna-2d", runs[0], "the earlier release", runs[1])


def charcnn(bench: Bench) -> Iterator[Pair]:
    tumours = bench.scratch / "as many as the paper's"
    apart(write_sample, bench.data, tumours, PAPER_TUMOURS)
    for preset in ("default", "paper"):
        model = bench.scratch / f"charcnn {preset}"
        command("train", "--model", "charcnn", "--preset", preset, *bench.one_step, "--out", model)
        work = f"`predict`, {PAPER_TUMOURS} tumours, charcnn's `{preset}` preset"
        yield Pair(work, bench.quickest("predict", tumours, "--model", model), "its paper", PAPER_SECONDS)


def ten_copies(bench: Bench) -> Iterator[Pair]:
    copies = apart(write_copies, [bench.data / name for name in COHORTS], bench.scratch / "copies", COPIES)

    def stages(count: int) -> dict[str, Run]:
        folders, out = [one for copy in copies[:count] for one in copy], bench.scratch / f"of {count} copies"
        one_epoch = "--preset", "fast", "--epochs", 1
        return {
            "`prepare`": command("prepare", *folders, "--model", "fusion", "--out", out / "records"),
            "one epoch": command("train", "--records", out / "records", *one_epoch, "--out", out / "model"),
            "`predict`": command("predict", *folders, "--out", out / "calls.tsv"),
        }

    once = stages(1)
    for stage, run in stages(COPIES).items():
        yield Pair(f"{stage}, {COPIES} copies of the five cohorts", run, "one copy", once[stage])


def steps(bench: Bench) -> Iterator[Pair]:
    yield from (Pair(*row) for row in apart(_steps, bench))


def _steps(bench: Bench) -> list[Any]:
    from speed_steps import step_ratios

    return list(step_ratios(bench.data, bench.scratch))


ROWS: dict[str, Callable[[Bench], Iterator[Pair]]] = {
    "five-cohorts": five_cohorts,
    "tcga": tcga,
    "one-vcf": one_vcf,
    "many-vcfs": many_vcfs,
    "lists": lists,
    "reports": reports,
    "serve": serve,
    "deepcna-2d": deepcna_2d,
    "charcnn": charcnn,
    "ten-copies": ten_copies,
    "steps": steps,
}
# The option without which a row cannot be measured.
NEEDS = {"five-cohorts": "peer", "tcga": "peer", "deepcna-2d": "earlier"}
