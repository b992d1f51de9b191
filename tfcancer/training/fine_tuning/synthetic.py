"""Synthetic tumours: random passengers and breaks, with any chosen drivers, changed arms and focal events."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import SEXES, Cohort
from tfcancer.cohort.simulation import ARMS
from tfcancer.genome.chromosomes import LENGTHS, STRIDE, X, locus
from tfcancer.genome.genes import exons, find_genes, gene_at, genes, middles
from tfcancer.genome.panels import panel_genes
from tfcancer.genome.spectra import COMPLEMENT, SUBSTITUTIONS

# How many drivers, changed arms and focal events an average tumour has.
DRIVERS, CHANGED_ARMS, FOCAL_EVENTS = 3.0, 5.0, 1.5
# An average tumour's traits are the logarithms of its number of passengers, of its number of copy-number breaks, and
# of its shares of C>A, C>G, C>T, T>A, T>C, T>G and indels. BURDEN, BREAKS and MIX are their places.
TRAITS = np.log([50, 12, 0.14, 0.08, 0.45, 0.06, 0.14, 0.05, 0.06])
TRAIT_SPREADS = np.array([0.9, 0.9, *[0.45] * 7])
BURDEN, BREAKS, MIX = 0, 1, slice(2, None)
MOST_PASSENGERS, MOST_BREAKS = 600, 120
PASSENGER_CONSEQUENCES = {"missense": 0.7, "silent": 0.24, "nonsense": 0.06}
# The range of a changed arm's log2 ratio, and a focal gain's and loss's as multiples of it.
AMPLITUDES, FOCAL_GAIN, FOCAL_LOSS = (0.15, 0.6), 4.0, -3.0
# In bases: how far a focal event reaches from its gene, and the lengths of the regions between random breaks.
FOCAL_REACH, SHORTEST_BREAK, LONGEST_BREAK = 400_000, 1e6, 8e7
# The standard deviation of the noise on each segment's log2 ratio.
SEGMENT_NOISE = 0.02

PANELS = ("IMPACT341", "IMPACT410", "IMPACT468", "IMPACT505")
# How a tumour was measured: its assay, and whether it has mutations, segments and a search for rearrangements.
ASSAY_COLUMNS = ("assay", "sequenced", "profiled", "rearrangements_assayed")
STUDY = "synthetic tumours"


class TumourGenerator:
    """Makes tumours from events: drivers, and then gained or lost regions. `usual` has each event's starting chance.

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
        # The square root gives the drivers of rare types a chance to be drawn at all.
        shares = np.sqrt(self._drivers.share.to_numpy())
        self.usual = np.minimum(np.append(DRIVERS * shares / shares.sum(), self._regions.chance), 0.5)

    def tumours(
        self, has: NDArray[np.bool_], traits: NDArray[Any], assays: pd.DataFrame, random: np.random.Generator
    ) -> Cohort:
        """Make a tumour for each row of the arguments.

        Args:
            has: tumours by events: which each has.
            traits: tumours by TRAITS.
            assays: each tumour's ASSAY_COLUMNS, and any further columns of its sample table.
            random: draws the passengers, the breaks and the noise.
        """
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
