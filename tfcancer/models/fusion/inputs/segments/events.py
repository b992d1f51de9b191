"""Arms and genes that are gained or lost, as a report's events. They are read off the profile that the model sees."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import (
    CENTROMERES,
    CHROMOSOME_SLOTS,
    LENGTHS,
    NAMES,
    STRIDE,
    X,
    arm_of,
    locus,
    nearest_interval,
    neighbouring_places,
    sample_locus,
)
from tfcancer.genome.genes import find_genes, genes, middles
from tfcancer.genome.panels import panel_genes
from tfcancer.models.copy_number import log2_profile, segment_records
from tfcancer.models.fusion.inputs.events import ClientTables, Event
from tfcancer.models.fusion.territory import territory

# The log2 ratios beyond which an arm counts as gained or lost, and a gene against its surroundings.
ARM_CHANGE, FOCAL_CHANGE = 0.1, 0.4
# The log2 ratios beyond which a focal gain is called an amplification, and a focal loss a deletion.
AMPLIFIED, DELETED = 1.0, -0.8
# A gene's surroundings are this many bins on either side, and its event reaches this many bases on either side.
SURROUNDING_BINS, FOCAL_MARGIN = 4, 2_000_000
MOST_FOCAL_EVENTS = 12
# These have no genes on their short arms.
ACROCENTRIC = (13, 14, 15, 21, 22)
# An arm of this many bins, changed by this log2 ratio, has a priority of a half.
USUAL_ARM, USUAL_ARM_CHANGE = 35, 0.35
# A focal event's priority for each unit of log2 ratio, and the share of that if its gene is no known cancer gene.
FOCAL_PRIORITY, OTHER_GENE_SHARE = 0.4, 0.6

# From tumours and a bin of each, to the log2 ratio and the copies of the segment there.
Levels = Callable[[NDArray[Any], NDArray[Any]], list[list[float]]]


@dataclass(slots=True, kw_only=True)
class Region(Event):
    """The loci from `first` to `last`. Taking it away gives them the `level` (log2, copies) of an unchanged segment."""

    first: int
    last: int
    level: Sequence[float]

    @classmethod
    def take_away(cls, duplicates: Cohort, removals: Sequence[tuple[int, Self]]) -> Cohort:
        segments, changed = duplicates.segments, np.array([row for row, _ in removals])
        owner, regions = segments["sample"].array.codes, np.zeros((2, len(duplicates)), np.int64)
        regions[:, changed] = np.transpose([(event.first, event.last) for _, event in removals])
        start, end = (locus(segments.chromosome, segments[edge]) for edge in ("start", "end"))
        first, last = regions[:, owner]
        before, after = start < first, end > last
        values = segments[["log2", "copies"]].to_numpy()

        # What lies before each region, the region itself, and what lies after it.
        owner = np.concatenate([owner[before], changed, owner[after]])
        start = np.concatenate([start[before], regions[0, changed], np.maximum(start, last + 1)[after]])
        end = np.concatenate([np.minimum(end, first - 1)[before], regions[1, changed], end[after]])
        values = np.concatenate([values[before], [event.level for _, event in removals], values[after]])
        order = np.argsort(owner, kind="stable")
        columns = {
            "sample": pd.Categorical.from_codes(owner[order], dtype=segments["sample"].dtype),
            "chromosome": start[order] // STRIDE,
            "start": start[order] % STRIDE,
            "end": end[order] % STRIDE,
        }
        log2, absolute = values[order].astype(np.float32).T
        return replace(duplicates, segments=pd.DataFrame(columns | {"log2": log2, "copies": absolute}))


class FocalGenes(NamedTuple):
    """The genes whose focal changes a model reads. `is_other_gene` marks those that are not on IMPACT410."""

    symbols: list[str]
    loci: NDArray[np.int64]
    is_other_gene: NDArray[np.bool_]


def profiles(cohort: Cohort, tables: ClientTables) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The loci of the model's bins and then its focal genes, and each tumour's log2 ratios there, NaN if unknown."""
    gene_loci = _focal_genes_of(tables).loci
    records = {name: tf.constant(values) for name, values in segment_records(cohort).items()}
    values, known = log2_profile(records, _bins(), gene_loci)
    return np.append(_bins(), gene_loci), np.where(known.numpy(), values.numpy(), np.float32("nan"))


def gains_and_losses(cohort: Cohort, tables: ClientTables) -> Iterator[Event]:
    """Whole chromosomes, arms and focal genes that are gained or lost."""
    if cohort.segments.empty:
        return
    in_bins, at_genes = np.split(profiles(cohort, tables)[1], [len(_bins())], axis=1)
    starts, ends = (sample_locus(cohort.segments, edge) for edge in ("start", "end"))
    values = cohort.segments[["log2", "copies"]].to_numpy()

    def levels(tumours: NDArray[Any], bins: NDArray[Any]) -> list[list[float]]:
        return list(
            values[nearest_interval(starts, ends, tumours * CHROMOSOME_SLOTS * STRIDE + _bins()[bins])].tolist()
        )

    yield from _arms(in_bins, levels)
    yield from _focal(in_bins, at_genes, _focal_genes_of(tables), levels)


def _arms(in_bins: NDArray[Any], levels: Levels) -> Iterator[Event]:
    arms = arm_of(_bins())
    # The profile is centred on one of its own bins, so that bin's segment has the tumour's level.
    centre = np.nan_to_num(np.abs(in_bins[:, arms < 2 * X]), nan=np.inf).argmin(1)
    level = levels(np.arange(len(in_bins)), centre)
    for number, name in enumerate(NAMES[: X - 1], 1):
        (p, p_size), (q, q_size) = (_arm_change(in_bins[:, arms == 2 * number + side]) for side in (0, 1))
        p = p * (number not in ACROCENTRIC)
        first, middle, last = locus(number, [1, CENTROMERES[number], LENGTHS["GRCh37"][number]]).tolist()
        alike = p * q > 0
        for label, changes, size, start, end in (
            (f"chromosome {name}", (p + q) / 2 * alike, p_size + q_size, first, last),
            (f"{name}p", p * ~alike, p_size, first, middle),
            (f"{name}q", q * ~alike, q_size, middle + 1, last),
        ):
            for tumour in np.flatnonzero(changes).tolist():
                word = "gain" if changes[tumour] > 0 else "loss"
                weight = (size / USUAL_ARM * abs(changes[tumour]) / USUAL_ARM_CHANGE) ** 0.5
                yield Region(
                    tumour=tumour,
                    name=f"{word} of {label}",
                    kind=f"arm-level {word}",
                    priority=weight / 2,
                    first=start,
                    last=end,
                    level=level[tumour],
                )


def _arm_change(values: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """Each tumour's median in an arm's bins, or 0 where that is small or most are unknown; and how many bins it has."""
    if not values.shape[1]:
        return np.zeros(len(values)), 0
    median = np.take_along_axis(values, _median_place(values), 1)[:, 0]
    return np.where((np.abs(median) > ARM_CHANGE) & (np.isnan(values).mean(1) < 0.5), median, 0), values.shape[1]


def _median_place(values: NDArray[Any]) -> NDArray[np.intp]:
    """Where the median of the known values stands along the last axis, which is kept."""
    return np.take_along_axis(np.argsort(values), np.sum(~np.isnan(values), -1, keepdims=True) // 2, -1)


def _focal(in_bins: NDArray[Any], at_genes: NDArray[Any], focal: FocalGenes, levels: Levels) -> Iterator[Event]:
    around = neighbouring_places(_bins(), focal.loci, SURROUNDING_BINS)
    # A gene counts only if it differs from the tumour's level as well as from its surroundings.
    tumours, changed = np.nonzero(np.abs(at_genes) > FOCAL_CHANGE)
    own, around = at_genes[tumours, changed], around[changed]
    background = np.take_along_axis(around, _median_place(in_bins[tumours[:, None], around]), 1)[:, 0]
    contrast = (own - in_bins[tumours, background]) * np.sign(own)
    # One event often spans several focal genes. It is named after a cancer gene where there is one.
    order = np.lexsort((-contrast, focal.is_other_gene[changed], tumours))
    order = order[contrast[order] > FOCAL_CHANGE]
    columns = (column[order].tolist() for column in (tumours, changed, own, contrast))
    taken: dict[int, list[int]] = {}
    for tumour, gene, ratio, size, level in zip(*columns, levels(tumours[order], background[order]), strict=True):
        middle, others = int(focal.loci[gene]), taken.setdefault(tumour, [])
        if len(others) < MOST_FOCAL_EVENTS and all(abs(middle - other) > 2 * FOCAL_MARGIN for other in others):
            others.append(middle)
            gain = "amplification" if ratio > AMPLIFIED else "focal gain"
            word = gain if ratio > 0 else "deletion" if ratio < DELETED else "focal loss"
            yield Region(
                tumour=tumour,
                name=f"{word} of {focal.symbols[gene]}",
                kind=word,
                priority=FOCAL_PRIORITY * size * (OTHER_GENE_SHARE if focal.is_other_gene[gene] else 1),
                first=max(middle - FOCAL_MARGIN, middle // STRIDE * STRIDE + 1),
                last=middle + FOCAL_MARGIN,
                level=level,
            )


@cache
def _bins() -> NDArray[np.int64]:
    return territory()["bin_loci"]


def _focal_genes_of(tables: ClientTables) -> FocalGenes:
    return _focal_genes(tuple(tables.get("focal_symbols", ())) or panel_genes("IMPACT410"))


@lru_cache(maxsize=4)
def _focal_genes(symbols: tuple[str, ...]) -> FocalGenes:
    rows = find_genes(symbols)
    focal = genes().iloc[rows[rows >= 0]]
    return FocalGenes(focal.symbol.tolist(), middles(focal), ~focal.symbol.isin(panel_genes("IMPACT410")).to_numpy())
