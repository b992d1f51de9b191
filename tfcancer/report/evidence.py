"""A tumour's mutations and copy-number events, and what the model says when each is taken away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import CENTROMERES, LENGTHS, NAMES, STRIDE, X, locus
from tfcancer.genome.genes import TERT_PROMOTER, find_genes, gene_at, genes, in_territory
from tfcancer.genome.panels import panel_genes
from tfcancer.report.profile import GRID_ARMS, Profile
from tfcancer.serving.answers import Model, ask
from tfcancer.serving.description import Description

MOST_GENES, MOST_FOCAL_EVENTS = 30, 12
# An arm counts as gained or lost beyond this log2 ratio, and a gene beyond this one against its surroundings.
ARM_CHANGE, FOCAL_CHANGE = 0.1, 0.4
SURROUNDINGS = np.arange(-8, 9) * 1_000_000
FOCAL_MARGIN = 2_000_000
ACROCENTRIC = (13, 14, 15, 21, 22)


@dataclass(frozen=True)
class Event:
    """Taking it away drops these rows of the mutations, or sets the stretch (first locus, last, value) flat."""

    name: str
    rows: tuple[int, ...] = ()
    stretch: tuple[int, int, float] | None = None


def events_of(tumour: Cohort, description: Description) -> list[Event]:
    """Mutated genes that the model watches, whole arms gained or lost, and focal events."""
    usual = panel_genes("IMPACT410")
    drivers, focal = (description.client_tables.get(f"{kind}_symbols", usual) for kind in ("driver", "focal"))
    events = list(_mutated_genes(tumour.mutations, drivers))
    if len(tumour.segments):
        profile = Profile.of(tumour.segments)
        events += [*_arm_events(profile), *_focal_events(profile, focal)]
    return events


def _mutated_genes(mutations: pd.DataFrame, drivers: Sequence[str]) -> Iterator[Event]:
    loci = locus(mutations.chromosome, mutations.position)
    gene, consequence = gene_at(loci), mutations.consequence.to_numpy(str)
    promoter = (gene < 0) & in_territory(loci)
    altering = ~np.isin(consequence, ("silent", "noncoding"))
    if promoter.any():
        yield Event("TERT promoter", tuple(np.flatnonzero(promoter)))
    watched = find_genes(name for name in drivers if name != TERT_PROMOTER)
    for row in watched[np.isin(watched, gene[altering & (gene >= 0)])][:MOST_GENES]:
        yield Event(genes().symbol.iat[row], tuple(np.flatnonzero(altering & (gene == row))))


def _arm_events(profile: Profile) -> Iterator[Event]:
    change = pd.Series(profile.along_genome()).groupby(GRID_ARMS).median()
    direction = (np.sign(change) * (change.abs() > ARM_CHANGE)).fillna(0).to_dict()
    for number in range(1, X):
        p, q = (0 if number in ACROCENTRIC else direction[2 * number]), direction[2 * number + 1]
        first, middle, last = locus(number, [1, CENTROMERES[number], LENGTHS["GRCh37"][number]]).tolist()
        name = NAMES[number - 1]
        whole = [(f"chromosome {name}", p, first, last)]
        for label, sign, start, end in (
            whole if p == q else [(f"{name}p", p, first, middle), (f"{name}q", q, middle + 1, last)]
        ):
            if sign:
                yield Event(f"{'gain' if sign > 0 else 'loss'} of {label}", stretch=(start, end, profile.levels[0]))


def _focal_events(profile: Profile, symbols: Sequence[str]) -> Iterator[Event]:
    table = genes().iloc[[row for row in find_genes(symbols) if row >= 0]]
    middles = locus(table.chromosome, (table.start + table.end) // 2)
    around = np.clip(middles[:, None] + SURROUNDINGS, middles[:, None] // STRIDE * STRIDE + 1, None)
    background = pd.DataFrame(profile.at(around.ravel()).reshape(around.shape)).median(axis=1).to_numpy()
    change = np.nan_to_num(profile.relative(profile.at(middles), background))
    # One event often spans several watched genes. It is named after a cancer gene where there is one.
    known = table.symbol.isin(panel_genes("IMPACT410")).to_numpy()
    taken: list[int] = []
    for index in np.lexsort((-np.abs(change), ~known)):
        middle = int(middles[index])
        distinct = all(abs(middle - other) > 2 * FOCAL_MARGIN for other in taken)
        if abs(change[index]) > FOCAL_CHANGE and distinct and len(taken) < MOST_FOCAL_EVENTS:
            taken.append(middle)
            stretch = (
                max(middle - FOCAL_MARGIN, middle // STRIDE * STRIDE + 1),
                middle + FOCAL_MARGIN,
                background[index],
            )
            word = "amplification" if change[index] > 1 else "focal gain" if change[index] > 0 else "deletion"
            yield Event(f"{word} of {table.symbol.iat[index]}", stretch=stretch)


def probabilities_without(tumour: Cohort, removals: Sequence[Sequence[Event]], model: Model) -> NDArray[Any]:
    """The model's probabilities for a cohort of one tumour, with each set of events taken away in turn."""
    names = pd.Index([str(number) for number in range(len(removals))])
    whole = Profile.of(tumour.segments)
    kept, profiles = np.ones((len(removals), len(tumour.mutations)), bool), []
    for number, events in enumerate(removals):
        kept[number, [row for event in events for row in event.rows]] = False
        profiles.append(whole)
        for stretch in filter(None, (event.stretch for event in events)):
            profiles[-1] = profiles[-1].flattened(*stretch)

    owner, rows = np.nonzero(kept)
    mutations = tumour.mutations.iloc[rows].assign(sample=pd.Categorical.from_codes(owner, names))
    starts, ends, values = (
        np.concatenate([getattr(one, name) for one in profiles]) for name in ("starts", "ends", "values")
    )
    owner = np.repeat(np.arange(len(names)), [len(one.starts) for one in profiles])
    segments = {"sample": pd.Categorical.from_codes(owner, names), "chromosome": starts // STRIDE}
    segments |= {"start": starts % STRIDE, "end": ends % STRIDE, "log2": np.nan, "copies": np.nan, whole.column: values}
    samples = tumour.samples.iloc[[0] * len(names)].assign(sample=names).reset_index(drop=True)
    spectra = tumour.spectra.iloc[[0] * len(names)].set_axis(names) if len(tumour.spectra) else tumour.spectra
    copies = replace(tumour, samples=samples, mutations=mutations, segments=pd.DataFrame(segments), spectra=spectra)
    return ask(model, copies)["probabilities"]
