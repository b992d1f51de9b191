"""Readings, on GRCh37 and under their final names, joined into one Cohort."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.cohort import CONSEQUENCES, MUTATION_COLUMNS, SEGMENT_COLUMNS, Cohort
from tfcancer.errors import UserError
from tfcancer.genome.spectra import CHANNELS
from tfcancer.readers.builds import FROM_GENES
from tfcancer.readers.copy_number.calls import Scale
from tfcancer.readers.copy_number.profiles import EVENT_LISTS, with_normal_gaps
from tfcancer.readers.mutations.consequences import CODES
from tfcancer.readers.mutations.variants import repeats
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import categorical

log = logging.getLogger(__name__)

# The scales that hold calls, and not the values behind them.
CALLED = (Scale.CALLS.value, Scale.WORDS.value)


def join(
    readings: Sequence[Reading],
    samples: pd.DataFrame,
    panels: Mapping[str, tuple[str, ...]],
    notes: Sequence[tuple[str, str]],
) -> Cohort:
    """Stack the readings of each kind into one Cohort.

    Args:
        readings: the files' data, on GRCh37 and under the final names.
        samples: the sample table.
        panels: the genes of the user's own panels, by name.
        notes: what was read and dropped, as (sample, sentence).
    """

    def of(kind: str) -> list[Reading]:
        return [reading for reading in readings if reading.kind == kind]

    mutations = _mutations(of("mutations"))
    return Cohort.of(
        samples,
        mutations,
        _segments(of("segments")),
        _spectra(mutations, of("spectra")),
        panels,
        notes,
        protein_changes=_events([reading.table for reading in of("protein_changes")]),
        gene_calls=_gene_calls(of("gene_calls")),
        rearrangements=_events([reading.table for reading in of("rearrangements")]),
    )


def _events(tables: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else None


def _gene_calls(readings: Sequence[Reading]) -> pd.DataFrame | None:
    """A study often has both its own calls and the values behind them. Values count only for samples without calls."""
    stated = (*CALLED, None)
    with_calls = [reading for reading in readings if reading.scale in stated]
    # Typed alterations, or one tumour's short list, add to its values and do not replace them.
    called = {name for reading in with_calls if len(reading.samples) > 1 for name in reading.samples}
    tables = [reading.table for reading in with_calls]
    tables += [one.table[~one.table["sample"].isin(called)] for one in readings if one.scale not in stated]
    calls = _events(tables)
    return calls.drop_duplicates(["sample", "gene"]) if calls is not None and len(tables) > 1 else calls


def _stacked(tables: Sequence[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    """The tables end to end. Where one lacks a column of numbers, that is -1."""

    def column(name: str) -> object:
        parts: list[Any] = [
            table[name].values if name in table else np.full(len(table), -1, np.int8) for table in tables
        ]
        if not isinstance(parts[0], pd.Categorical):
            return np.concatenate(parts)
        # pandas' own union is slow on thousands of small files. Those that were read together share their categories.
        texts: list[str] = []
        offsets: dict[int, int] = {}
        for part in parts:
            if id(part.categories) not in offsets:
                offsets[id(part.categories)] = len(texts)
                texts += part.categories.tolist()
        codes = [part.codes.astype(np.int32) + offsets[id(part.categories)] for part in parts]
        return categorical(texts, np.concatenate(codes))

    return tables[0] if len(tables) == 1 else pd.DataFrame({name: column(name) for name in columns}, copy=False)


def _mutations(readings: Sequence[Reading]) -> pd.DataFrame | None:
    if not readings:
        return None
    tables = [reading.table for reading in readings]
    channel = ["channel"] if any("channel" in table for table in tables) else []
    table = _stacked(tables, [*MUTATION_COLUMNS[:-1], "severity", "protein", *channel])
    names = [name for reading in readings for name in reading.samples]
    if shared := len(names) - len(set(names)):
        log.info("%d samples have mutations in several files; each variant counts once.", shared)
    if shared or any(reading.build != "GRCh37" for reading in readings):
        table = table[~repeats(table)]
    codes = np.array(CODES, np.int8)[table.severity]
    return table.assign(consequence=pd.Categorical.from_codes(codes, CONSEQUENCES))


def _segments(readings: Sequence[Reading]) -> pd.DataFrame | None:
    # A study often has one profile as segments and as several gene matrices. The finest form is used.
    def coarseness(reading: Reading) -> tuple[bool, bool]:
        return reading.build_evidence == FROM_GENES, reading.scale in CALLED

    tables = []
    sources: dict[str, object] = {}
    for reading in sorted(readings, key=coarseness):
        taken = [name for name in reading.samples if name in sources]
        if taken and reading.build_evidence != FROM_GENES:
            raise UserError(
                f"{sources[taken[0]]} and {reading.path} both have segments of {taken[0]}. Give one of them. If they "
                "are two studies, put each in a folder with its own sample table."
            )
        table = reading.table[~reading.table["sample"].isin(taken)] if taken else reading.table
        tables.append(with_normal_gaps(table) if reading.format in EVENT_LISTS else table)
        sources |= {name: reading.path for name in reading.samples if name not in sources}
    return _stacked(tables, SEGMENT_COLUMNS) if tables else None


def _spectra(mutations: pd.DataFrame | None, readings: Sequence[Reading]) -> pd.DataFrame | None:
    """A matrix that the user gave goes before counts from the mutations' contexts."""
    tables = [reading.table.astype({"sample": object}).set_index("sample") for reading in readings]
    if mutations is not None and "channel" in mutations and (known := mutations.channel.to_numpy() >= 0).any():
        owner = mutations["sample"].array
        cells = owner.codes[known].astype(int) * len(CHANNELS) + mutations.channel.to_numpy()[known]
        counts = np.bincount(cells, minlength=len(owner.categories) * len(CHANNELS)).reshape(-1, len(CHANNELS))
        tables.append(pd.DataFrame(counts, owner.categories, CHANNELS))
    if not tables:
        return None
    spectra = pd.concat(tables)
    return spectra[spectra.sum(axis=1) > 0].pipe(lambda table: table[~table.index.duplicated()])
