"""The hotspots and the stretches of genome whose mutations tell the training tumours' classes apart.

A label alone teaches a network little about which of a hundred positions matter. So in training it is also asked to
name the driver, if any, in which each mutation lies.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tfcancer.backend import tf
from tfcancer.genome.chromosomes import STRIDE
from tfcancer.genome.genes import exons, gene_at, genes
from tfcancer.models.charcnn.phrases import mutations_of
from tfcancer.models.copy_number import tensor_locus
from tfcancer.models.family import TrainingSet
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import looked_up
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables

# In bases. A window is read off the first four of a position's nine digits.
WINDOW = 100_000
# A tumour with more mutations than this counts for less, since it is mutated everywhere by chance.
USUAL_BURDEN = 100
# The export lists the drivers, so none may be one patient's own.
FEWEST_PATIENTS = 5
# Of the G-test that a window's mutations fall evenly on the classes. A false driver does little harm.
WINDOW_P_VALUE = 0.002
MOST_HOTSPOTS = MOST_WINDOWS = 400
# In bases: how far a mutation outside a hotspot is moved in training.
JITTER = 300


def find_drivers(training: TrainingSet) -> Tables:
    """The sorted loci of the hotspots and of the windows' starts, and each hotspot's usual change."""
    parts, patients = [], pd.factorize(training.samples.patient)[0]
    for batch in training.batches(training.source.schema):
        found = mutations_of(batch["sentence"])
        counts, loci = found["mutation_count"], tensor_locus(found["chromosome"], found["position"])
        of_tumour = {"patient": patients[batch["row"]], "label": batch["label"], "burden": counts}
        columns = {name: np.repeat(values, counts) for name, values in of_tumour.items()}
        columns |= {"locus": loci, "window": _window_of(loci), "change": found["change"]}
        parts.append(pd.DataFrame(columns)[(found["consequence"] != "sil").numpy()])
    mutations = pd.concat(parts)
    mutations["weight"] = np.minimum(USUAL_BURDEN / mutations.burden, 1)

    seen = mutations.drop_duplicates(["patient", "locus"]).groupby("locus").weight.sum()
    hotspots = seen[seen >= FEWEST_PATIENTS].nlargest(MOST_HOTSPOTS)

    counts = mutations.drop_duplicates(["patient", "window"]).groupby(["window", "label"]).weight.sum()
    totals, of_class = (counts.groupby(level=level).transform("sum") for level in ("window", "label"))
    g = 2 * (counts * np.log(counts * counts.sum() / (totals * of_class))).groupby("window").sum()
    enough = counts.groupby("window").sum() >= FEWEST_PATIENTS
    windows = g[enough & (g > special.chdtri(len(training.classes) - 1, WINDOW_P_VALUE))].nlargest(MOST_WINDOWS)
    changes = mutations[mutations.locus.isin(hotspots.index)].groupby("locus").change.agg(lambda seen: seen.mode()[0])
    return {
        "driver_hotspots": changes.index.to_numpy(np.int64),
        "driver_changes": np.char.upper(changes.to_numpy(bytes).astype(str)),
        "driver_windows": np.sort(windows.index.to_numpy(np.int64)),
    }


def _window_of(loci: Any) -> Any:
    return loci - loci % STRIDE % WINDOW


def driver_count(tables: Tables) -> int:
    return len(tables["driver_hotspots"]) + len(tables["driver_windows"])


def driver_numbers(tables: Tables, mutations: Batch) -> tf.Tensor:
    """For each mutation, the number of its hotspot, else of its window, counted from 1; or else 0."""
    hotspots, windows = tables["driver_hotspots"], tables["driver_windows"]
    loci = tensor_locus(mutations["chromosome"], mutations["position"])
    of_hotspots, of_windows = np.split(np.arange(driver_count(tables)) + 1, [len(hotspots)])
    hotspot = looked_up(loci, hotspots, of_hotspots)
    return tf.where(hotspot > 0, hotspot, looked_up(_window_of(loci), windows, of_windows))


def moved(tables: Tables, mutations: Batch, random: RandomGenerator) -> Batch:
    """New places for a batch's mutations, since a network would else know each training tumour by its passengers.

    Passengers exchange places with those of any tumour. All but hotspots then move a little.
    """
    numbers, rows = mutations["driver"], tf.range(tf.size(mutations["driver"]))
    passengers = tf.boolean_mask(rows, numbers == 0)
    shuffled = tf.gather(passengers, tf.argsort(random.uniform(tf.size(passengers))))
    sources = tf.tensor_scatter_nd_update(rows, passengers[:, None], shuffled)
    chromosome, position = (tf.gather(mutations[name], sources) for name in ("chromosome", "position"))
    is_hotspot = (numbers > 0) & (numbers <= len(tables["driver_hotspots"]))
    steps = tf.where(is_hotspot, 0, tf.cast(random.between(-JITTER, JITTER, tf.size(rows)), tf.int32))
    return mutations | {"chromosome": chromosome, "position": tf.abs(position + steps)}


def known_drivers(tables: Tables) -> pd.DataFrame:
    """The hotspots' substitutions and the windows' genes, as fine-tuning's `TumourGenerator` takes them."""
    symbols, loci = genes().symbol.to_numpy(), tables["driver_hotspots"]
    hotspots = pd.DataFrame({"gene": symbols[gene_at(loci)], "locus": loci, "change": tables["driver_changes"]})
    in_windows = exons().gene[_window_of(exons().start).isin(tables["driver_windows"])].unique()
    anywhere = pd.DataFrame({"gene": symbols[in_windows], "locus": 0, "change": ""})
    drivers = pd.concat([hotspots[hotspots.change.str.fullmatch("[ACGT]>[ACGT]")], anywhere], ignore_index=True)
    return drivers.assign(share=1.0, partner="")
