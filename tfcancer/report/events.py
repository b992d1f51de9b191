"""What a report can name in a tumour: mutated genes that the model watches, arms gained or lost, and focal events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import CENTROMERES, LENGTHS, NAMES, STRIDE, X, locus, neighbouring_places
from tfcancer.genome.genes import TERT_PROMOTER, find_genes, gene_at, genes, in_territory, middles
from tfcancer.genome.panels import panel_genes
from tfcancer.report.profile import GRID, Profiles, known_median
from tfcancer.serving.description import Description

MOST_GENES, MOST_FOCAL_EVENTS = 30, 12
# An arm counts as gained or lost beyond this log2 ratio, and a gene beyond this one against its surroundings.
ARM_CHANGE, FOCAL_CHANGE = 0.1, 0.4
SURROUNDING_STEPS, FOCAL_MARGIN = 8, 2_000_000
ACROCENTRIC = (13, 14, 15, 21, 22)


@dataclass(frozen=True)
class Event:
    """Taking it away drops these rows of the cohort's mutations, or flattens the stretch (first, last, value)."""

    name: str
    rows: tuple[int, ...] = ()
    stretch: tuple[int, int, float] | None = None


# Events, each with its tumour's row.
Found = Iterator[tuple[int, Event]]


def events_of(cohort: Cohort, description: Description) -> list[list[Event]]:
    usual = panel_genes("IMPACT410")
    drivers, focal = (description.client_tables.get(f"{kind}_symbols", usual) for kind in ("driver", "focal"))
    watched = genes().iloc[[row for row in find_genes(focal) if row >= 0]]
    profiles = Profiles.of(cohort, middles(watched))
    events: list[list[Event]] = [[] for _ in range(len(cohort))]
    for tumour, event in chain(
        _mutated_genes(cohort, drivers), _arm_events(profiles), _focal_events(profiles, watched)
    ):
        events[tumour].append(event)
    return events


def _mutated_genes(cohort: Cohort, drivers: Sequence[str]) -> Found:
    """The TERT promoter, and then the genes in the order of `drivers`."""
    mutations, watched = cohort.mutations, find_genes(name for name in drivers if name != TERT_PROMOTER)
    watched, loci = pd.unique(watched[watched >= 0]), locus(mutations.chromosome, mutations.position)
    names, gene = ["TERT promoter", *genes().symbol.iloc[watched]], gene_at(loci)
    in_promoter, place = (gene < 0) & in_territory(loci), pd.Index(watched).get_indexer(gene)
    rank = np.where(in_promoter, 0, place + 1)
    altering = ~mutations.consequence.isin(("silent", "noncoding")).to_numpy()
    rows = np.flatnonzero(in_promoter | ((place >= 0) & altering))
    hits = pd.Series(rows).groupby([mutations["sample"].array.codes[rows], rank[rows]]).indices
    named = np.zeros(len(cohort), int)
    for (tumour, number), own in sorted(hits.items()):
        named[tumour] += 1
        if named[tumour] <= MOST_GENES:
            yield tumour, Event(names[number], tuple(rows[own]))


def _arm_events(profiles: Profiles) -> Found:
    direction = {arm: (change > ARM_CHANGE) * 1 - (change < -ARM_CHANGE) for arm, change in profiles.by_arm().items()}
    for number, name in enumerate(NAMES[: X - 1], 1):
        p, q = direction[2 * number] * (number not in ACROCENTRIC), direction[2 * number + 1]
        first, middle, last = locus(number, [1, CENTROMERES[number], LENGTHS["GRCh37"][number]]).tolist()
        for label, signs, start, end in (
            (f"chromosome {name}", p * (p == q), first, last),
            (f"{name}p", p * (p != q), first, middle),
            (f"{name}q", q * (p != q), middle + 1, last),
        ):
            for tumour in np.flatnonzero(signs).tolist():
                word = "gain" if signs[tumour] > 0 else "loss"
                yield tumour, Event(f"{word} of {label}", stretch=(start, end, profiles.levels[tumour, 0]))


def _focal_events(profiles: Profiles, watched: pd.DataFrame) -> Found:
    loci, symbols = middles(watched), watched.symbol.tolist()
    background = known_median(profiles.on_grid[:, neighbouring_places(GRID, loci, SURROUNDING_STEPS)])
    # One event often spans several watched genes. It is named after a cancer gene where there is one.
    obscure = ~watched.symbol.isin(panel_genes("IMPACT410")).to_numpy()
    for tumour, change in enumerate(np.nan_to_num(profiles.relative(profiles.at_genes, background))):
        order = np.lexsort((-np.abs(change), obscure))
        taken: list[int] = []
        for gene in order[np.abs(change[order]) > FOCAL_CHANGE]:
            middle = int(loci[gene])
            if len(taken) < MOST_FOCAL_EVENTS and all(abs(middle - other) > 2 * FOCAL_MARGIN for other in taken):
                taken.append(middle)
                first = max(middle - FOCAL_MARGIN, middle // STRIDE * STRIDE + 1)
                word = "amplification" if change[gene] > 1 else "focal gain" if change[gene] > 0 else "deletion"
                stretch = first, middle + FOCAL_MARGIN, background[tumour, gene]
                yield tumour, Event(f"{word} of {symbols[gene]}", stretch=stretch)
