"""Made-up tumours of each class that a model knows, so that fine-tuning can rehearse what the user's cohort lacks.

An export holds no tumours, so it is asked. Random tumours are drawn and given to it. Each class's recipe moves towards
the tumours that it called that class, and the next ones are drawn from the recipes. This needs only the model's
answers, and so works for any family and format.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import SEXES, WHOLE_ASSAYS, Cohort
from tfcancer.cohort.simulation import ARMS
from tfcancer.genome.chromosomes import LENGTHS, STRIDE, X, locus
from tfcancer.genome.genes import exons, find_genes, gene_at, genes, middles
from tfcancer.genome.panels import panel_genes
from tfcancer.genome.spectra import COMPLEMENT, SUBSTITUTIONS
from tfcancer.models import family_named
from tfcancer.progress import with_progress
from tfcancer.serving.answers import Model, ask
from tfcancer.storage.formats import Tables

ROUNDS, ASKED_PER_OUTCOME, FEWEST_ASKED = 8, 32, 256
# A recipe is pulled towards the one that all start from by this many tumours, so that no alteration dies out.
PRIOR_TUMOURS = 3
# A tumour counts for a class by its probability to this power. Above 1, fewer rounds are needed.
SHARPNESS = 1.5

# The recipe that all start from: how many drivers, changed arms and focal events a tumour has; the logarithms of its
# passengers and its breaks; and those of its mix of C>A, C>G, C>T, T>A, T>C, T>G and indels.
DRIVERS, CHANGED_ARMS, FOCAL_EVENTS = 3.0, 5.0, 1.5
TRAITS = np.log([50, 12, 0.14, 0.08, 0.45, 0.06, 0.14, 0.05, 0.06])
TRAIT_SPREADS = np.array([0.9, 0.9, *[0.45] * 7])
BURDEN, BREAKS, MIX = 0, 1, slice(2, None)
MOST_PASSENGERS, MOST_BREAKS = 600, 120
PASSENGER_CONSEQUENCES = {"missense": 0.7, "silent": 0.24, "nonsense": 0.06}
# The log2 ratio of a changed arm, the size of a focal gain and loss against it, and the lengths of those and of breaks.
AMPLITUDES, FOCAL_GAIN, FOCAL_LOSS = (0.15, 0.6), 4.0, -3.0
FOCAL_REACH, SHORTEST_BREAK, LONGEST_BREAK, SEGMENT_NOISE = 400_000, 1e6, 8e7, 0.02

# For a family that takes any assay: the panels, the share of tumours on one, and the shares that have each input.
PANELS, PANEL_SHARE = ("IMPACT341", "IMPACT410", "IMPACT468", "IMPACT505"), 0.5
SEQUENCED_SHARE, PROFILED_SHARE = 0.9, 0.55
# How a tumour was measured: its assay, and whether it has mutations, segments and a search for rearrangements.
ASSAY_COLUMNS = ("assay", "sequenced", "profiled", "rearrangements_assayed")
# The share that is measured as a tumour of the user's cohort was. Else that assay alone would point to a new class.
LIKE_THE_COHORT = 0.6
STUDY = "made-up tumours"


@dataclass(frozen=True)
class Recipes:
    """A row for each class: the chance of each of the `Events`, and the means of TRAITS."""

    chances: NDArray[np.float64]
    traits: NDArray[np.float64]


class Events:
    """The alterations that a made-up tumour may have, and the making of tumours from them.

    Args:
        drivers: `gene` and `share`; a hotspot also has its `locus` and `change`, and a rearrangement its `partner`.
            Without them, the genes of a cancer panel.
    """

    def __init__(self, drivers: pd.DataFrame | None) -> None:
        cancer_genes = np.intersect1d(find_genes(panel_genes(PANELS[0])), exons().gene)
        if drivers is None:
            drivers = pd.DataFrame({"gene": genes().symbol[cancer_genes], "share": 1.0, "locus": 0})
            drivers = drivers.assign(change="", partner="")
        drivers = drivers.assign(row=find_genes(drivers.gene), consequence="missense")
        anywhere = (drivers.locus == 0) & (drivers.partner == "")
        in_genes = drivers[anywhere & drivers.row.isin(exons().gene)]
        self._drivers = pd.concat([drivers[~anywhere], in_genes, in_genes.assign(consequence="nonsense")])

        places, arms = (
            middles(genes().iloc[cancer_genes]),
            [locus(ARMS.chromosome, ARMS[end]) for end in ("start", "end")],
        )
        focal = [places - FOCAL_REACH, places + FOCAL_REACH]
        kinds = [
            (arms, 1, CHANGED_ARMS),
            (arms, -1, CHANGED_ARMS),
            (focal, FOCAL_GAIN, FOCAL_EVENTS),
            (focal, FOCAL_LOSS, FOCAL_EVENTS),
        ]
        self._regions = pd.concat(
            pd.DataFrame({"start": start, "end": end, "size": size, "chance": count / 2 / len(start)})
            for (start, end), size, count in kinds
        )
        # The root gives the drivers of rare types a chance to be drawn at all.
        shares = np.sqrt(self._drivers.share.to_numpy())
        self.usual = np.minimum(np.append(DRIVERS * shares / shares.sum(), self._regions.chance), 0.5)

    def tumours(
        self, has: NDArray[np.bool_], traits: NDArray[Any], assays: pd.DataFrame, random: np.random.Generator
    ) -> Cohort:
        """A tumour for each row of `has`, which says which events it has, of `traits` and of `assays`."""
        names = np.array([f"{STUDY} {number}" for number in range(len(has))])
        samples = assays.assign(sample=names, study=STUDY, sex=random.choice(SEXES, len(has)))
        assay, sequenced, profiled, searched = (assays[name].to_numpy() for name in ASSAY_COLUMNS)

        owner, event = np.nonzero(has[:, : len(self._drivers)])
        drivers = self._drivers.iloc[event].assign(owner=owner)
        mutations = self._mutations(drivers[drivers.partner == ""], traits, assay, random)
        owner, event = np.nonzero(has[:, len(self._drivers) :] & profiled[:, None])
        segments = _segments(self._regions.iloc[event].assign(owner=owner), traits, profiled, random)

        def of(table: pd.DataFrame, wanted: NDArray[np.bool_]) -> pd.DataFrame:
            table = table[wanted[table.owner]]
            return table.assign(sample=pd.Categorical.from_codes(table.owner, names)).reset_index(drop=True)

        return Cohort.of(
            samples,
            of(mutations, sequenced),
            of(segments, profiled),
            rearrangements=of(drivers[drivers.partner != ""], searched),
        )

    @staticmethod
    def _mutations(
        drivers: pd.DataFrame, traits: NDArray[Any], assay: NDArray[Any], random: np.random.Generator
    ) -> pd.DataFrame:
        start, end, gene = (exons()[name].to_numpy() for name in ("start", "end", "gene"))
        counts = 1 + np.minimum(np.exp(traits[:, BURDEN]), MOST_PASSENGERS).astype(int)
        owner = np.append(drivers.owner, np.repeat(np.arange(len(traits)), counts))
        by_gene = np.argsort(gene, kind="stable")
        first, last = (np.searchsorted(gene[by_gene], drivers.row, side) for side in ("left", "right"))
        exon = np.append(
            by_gene[np.minimum(random.integers(first, np.maximum(last, first + 1)), len(gene) - 1)],
            random.choice(len(gene), counts.sum(), p=(end - start) / (end - start).sum()),
        )
        loci = random.integers(start[exon], end[exon] + 1)

        mixes = np.cumsum(np.exp(traits[:, MIX]), 1)
        kind = (random.random((len(owner), 1)) > (mixes / mixes[:, -1:])[owner]).sum(1)
        spellings = [*SUBSTITUTIONS, "C>-"]
        change = np.array([spellings, [one.translate(COMPLEMENT) for one in spellings]], object)[
            random.integers(2, size=len(owner)), kind
        ]
        passengers = random.choice(list(PASSENGER_CONSEQUENCES), counts.sum(), p=list(PASSENGER_CONSEQUENCES.values()))
        consequence = np.where(kind == len(SUBSTITUTIONS), "frameshift", np.append(drivers.consequence, passengers))
        hot = np.flatnonzero(drivers.locus > 0)
        loci[hot], change[hot], consequence[hot] = drivers.locus.iloc[hot], drivers.change.iloc[hot], "missense"

        # Only a panel covers a hotspot outside the exons, which is the TERT promoter's.
        hit = gene_at(loci)
        seen = np.where(assay[owner] == "exome", hit >= 0, hit < 0)
        for panel in PANELS:
            seen |= (assay == panel)[owner] & np.isin(hit, find_genes(panel_genes(panel)))
        changes = pd.Categorical(change)
        alleles = {"ref": changes.categories.str[0][changes.codes], "alt": changes.categories.str[2][changes.codes]}
        table = {"owner": owner, "chromosome": loci // STRIDE, "position": loci % STRIDE, "consequence": consequence}
        return pd.DataFrame(table | alleles)[seen]


def _segments(
    events: pd.DataFrame, traits: NDArray[Any], profiled: NDArray[np.bool_], random: np.random.Generator
) -> pd.DataFrame:
    """Whole chromosomes, cut wherever an event or a random break starts or ends."""
    lengths, tumours = LENGTHS["GRCh37"], np.flatnonzero(profiled)
    owner = np.repeat(tumours, np.minimum(np.exp(traits[tumours, BREAKS]), MOST_BREAKS).astype(int))
    middle = random.choice(exons().start.to_numpy(), len(owner))
    reach = np.exp(random.uniform(np.log(SHORTEST_BREAK), np.log(LONGEST_BREAK), len(owner))).astype(np.int64) // 2
    breaks = {
        "owner": owner,
        "start": middle - reach,
        "end": middle + reach,
        "size": random.choice([-1, 1], len(owner)),
    }
    owner, number = np.repeat(tumours, X), np.tile(np.arange(1, X + 1), len(tumours))
    whole = {"owner": owner, "start": locus(number, 1), "end": locus(number, lengths[number]), "size": 0}
    events = pd.concat([events, pd.DataFrame(breaks), pd.DataFrame(whole)], ignore_index=True)
    events["chromosome"] = (events.start + events.end) // 2 // STRIDE
    events = events[events.chromosome <= X]

    def edge(column: str, sign: int) -> pd.DataFrame:
        position = np.clip(events[column] - events.chromosome * STRIDE, 1, lengths[events.chromosome])
        return events.assign(start=position, size=sign * events["size"])

    steps = pd.concat([edge("start", 1), edge("end", -1)]).groupby(["owner", "chromosome", "start"])["size"].sum()
    segments = steps.cumsum().reset_index()
    segments["end"] = segments.start.shift(-1, fill_value=0) - 1
    segments = segments[segments.end >= segments.start]
    amplitude = random.uniform(*AMPLITUDES, len(traits))[segments.owner]
    return segments.assign(log2=segments["size"] * amplitude + random.normal(0, SEGMENT_NOISE, len(segments)))


def _assays(like: pd.DataFrame, inputs: list[str], any_assay: bool, random: np.random.Generator) -> pd.DataFrame:
    """ASSAY_COLUMNS for as many tumours as `like` has, with its other columns."""
    count = len(like)
    sequenced, profiled = (np.full(count, name in inputs) for name in ("mutations", "segments"))
    if not any_assay:
        return like.assign(assay="exome", sequenced=sequenced, profiled=profiled, rearrangements_assayed=False)
    # The parent can say nothing of a tumour that has none of its inputs.
    copied = (random.random(count) < LIKE_THE_COHORT) & (like.sequenced & sequenced | like.profiled & profiled)
    on_panel = np.where(copied & (like.assay != ""), ~like.assay.isin(WHOLE_ASSAYS), random.random(count) < PANEL_SHARE)
    panel = np.where(copied & like.assay.isin(PANELS), like.assay, random.choice(PANELS, count))
    profiled &= (random.random(count) < PROFILED_SHARE) | ~sequenced
    sequenced &= (random.random(count) < SEQUENCED_SHARE) | ~profiled
    searched = on_panel & sequenced & ("rearrangements" in inputs)
    own = {"sequenced": sequenced, "profiled": profiled, "rearrangements_assayed": searched}
    flags = {name: np.where(copied, like[name], values) for name, values in own.items()}
    return like.assign(assay=np.where(on_panel, panel, "exome"), **flags)


def made_up_tumours(model: Model, tables: Tables, outcomes: NDArray[Any], like: pd.DataFrame, seed: int) -> Cohort:
    """Tumours like those that a model was trained on.

    Args:
        model: the model.
        tables: its export's tables.
        outcomes: for each tumour to make, its place among the model's classes. The place after the last is a tumour
            of a type that the model calls unknown.
        like: real tumours' ASSAY_COLUMNS, and any details of the patient to take from them.
        seed: the same seed gives the same tumours.
    """
    description, random = model.description, np.random.default_rng(seed)
    family = family_named(description.family)
    inputs = tables["inputs"].tolist() if "inputs" in tables else description.inputs
    events, count = Events(family.known_drivers(tables)), len(description.classes) + 1
    recipes = Recipes(np.tile(events.usual, (count, 1)), np.tile(TRAITS, (count, 1)))

    def draw(wanted: NDArray[Any]) -> tuple[NDArray[np.bool_], NDArray[Any], pd.DataFrame]:
        has = random.random((len(wanted), len(events.usual))) < recipes.chances[wanted]
        lenders = like.sample(len(wanted), replace=True, random_state=random).reset_index(drop=True)
        return (
            has,
            random.normal(recipes.traits[wanted], TRAIT_SPREADS),
            _assays(lenders, inputs, family.open_set, random),
        )

    for _ in with_progress(range(ROUNDS), "Asking the parent"):
        has, traits, assays = draw(np.arange(max(ASKED_PER_OUTCOME * count, FEWEST_ASKED)) % count)
        answer = ask(model, events.tumours(has, traits, assays, random))
        familiar = answer["familiarity"][:, None]
        weights = np.hstack([answer["probabilities"] * familiar, 1 - familiar]).T.astype(float) ** SHARPNESS + 1e-9
        # Scaled so that a class's weights add up to the number of tumours that they effectively rest on.
        weights *= weights.sum(1, keepdims=True) / (weights**2).sum(1, keepdims=True)
        totals = weights.sum(1, keepdims=True) + PRIOR_TUMOURS
        recipes = Recipes(
            (weights @ has + PRIOR_TUMOURS * events.usual) / totals,
            (weights @ traits + PRIOR_TUMOURS * TRAITS) / totals,
        )
    return events.tumours(*draw(outcomes), random)
