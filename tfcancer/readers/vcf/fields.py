"""The alleles of a VCF's lines, and what a sample's column says of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.mutations.evidence import first_known, share_of
from tfcancer.readers.parts import Fields, KeyValues, Parts, for_allele
from tfcancer.readers.values import distinct, lenient_numbers, mapped, shares

# Called alleles are kept as the bits of one integer.
MOST_ALLELES = 62
# The keys for the reads with the allele and with the reference: of FreeBayes and Ion Torrent, VarScan, Strelka's
# indels, and PCAWG's consensus.
READ_PAIRS = (("AO", "RO"), ("AD", "RD"), ("TIR", "TAR"), ("t_alt_count", "t_ref_count"))
# The keys that add up to the reads with the allele, and to all reads: of Platypus, VarDict, cgpPindel and SvABA.
READS_AND_DEPTHS = ((("NV",), ("NR",)), (("VD",), ("DP",)), (("PU", "NU"), ("PR", "NR")), (("AD",), ("DP",)))
STRELKA_BASES = {base: f"{base}U" for base in "ACGT"}
FRACTIONS = ("AF", "VAF", "TVAF", "TUMOR_VAF", "FA", "VF", "FREQ", "PM", "af")
# ClairS and others give the normal's share without a column for that sample.
NORMAL_FRACTIONS = ("NAF", "NVAF", "NORMAL_VAF")


@dataclass(frozen=True)
class Alleles:
    """A row for each alternative allele, with its line's `ref` and `info`.

    Attributes:
        number: the allele's place in its line, from 1.
        in_line: how many alternative alleles its line has.
    """

    ref: pa.Array
    alt: pa.Array
    info: KeyValues
    number: NDArray[np.int64]
    in_line: NDArray[np.int64]

    def share_in(self, column: pa.Array) -> NDArray[np.float64]:
        """Each allele's value in a field of fractions. Octopus gives the reference's first."""
        parts = Parts(column, ",")
        with_reference = parts.counts == self.in_line + 1
        return shares(parts[np.where(with_reference, self.number, np.minimum(self.number, parts.counts) - 1)])

    def as_vep_spells_them(self) -> pa.Array:
        """Without the first base, on a line that has an indel and where all alleles share that base."""
        line = np.cumsum(self.number == 1) - 1
        starts_otherwise = pc.not_equal(*(pc.utf8_slice_codeunits(one, 0, 1) for one in (self.alt, self.ref)))
        is_indel = pc.not_equal(pc.utf8_length(self.alt), pc.utf8_length(self.ref))
        trimmed = ((np.bincount(line, starts_otherwise) == 0) & (np.bincount(line, is_indel) > 0))[line]
        rest = pc.utf8_slice_codeunits(self.alt, 1)
        return pc.if_else(trimmed, pc.if_else(pc.equal(rest, ""), "-", rest), self.alt)


class SampleFields:
    """The Fields in a sample's column, by the keys of FORMAT."""

    def __init__(self, column: pa.Array, formats: pa.Array) -> None:
        self._cells, (texts, self._format) = Parts(column, ":"), distinct(formats)
        self._formats = [text.split(":") for text in texts]

    def __iter__(self) -> Iterator[str]:
        return iter({key for keys in self._formats for key in keys})

    def __getitem__(self, key: str) -> pa.Array:
        places = np.array([keys.index(key) if key in keys else -1 for keys in self._formats], int)
        return self._cells[places[self._format]]


class Sample(SampleFields):
    """What a sample's column says of `alleles`. It has a row for each of them."""

    def __init__(self, column: pa.Array, formats: pa.Array, alleles: Alleles) -> None:
        super().__init__(column, formats)
        self._column, self._alleles = column, alleles

    @cached_property
    def genotype(self) -> NDArray[np.int64]:
        """A bit for each allele called, from the reference's. 0 where the caller gives no genotype."""

        def bits(text: str) -> int:
            return sum({1 << int(allele) for allele in re.findall(r"\d+", text) if int(allele) <= MOST_ALLELES})

        return mapped(self["GT"], bits, np.int64)

    @property
    def called(self) -> NDArray[np.bool_]:
        """Whether the genotype has the allele."""
        return np.asarray(self.genotype >> self._alleles.number & 1, bool)

    @cached_property
    def support(self) -> tuple[Any, Any]:
        """How many reads have the allele, and their share."""
        return read_support(self, self._alleles, FRACTIONS)

    @property
    def carries(self) -> NDArray[np.bool_]:
        """By the genotype, or else by the reads. Where a line gives neither, by having any value at all."""
        fraction = self.support[1]
        has_values = np.asarray(pc.match_substring_regex(self._column, r"[1-9]")) & ("GT" not in self)
        return np.where(self.genotype > 0, self.called, np.where(np.isnan(fraction), has_values, fraction > 0))


def read_support(named: Fields, alleles: Alleles, fractions: tuple[str, ...]) -> tuple[Any, Any]:
    """How many reads have each allele, and their share of all; NaN where a line does not say.

    Args:
        named: a sample's column, or INFO.
        alleles: a row for each.
        fractions: the keys that give the share itself, for lines that do not count reads.
    """
    keys = set(named)
    counts = []
    for reads, depth in _read_counts(named, keys, alleles):
        counts.append((reads, depth))
        if not np.isnan(depth).any():
            break
    stated = [alleles.share_in(named[key]) for key in fractions if key in keys]
    reads = first_known(*(np.where(np.isnan(depth), np.nan, reads) for reads, depth in counts))
    return reads, first_known(*(share_of(*pair) for pair in counts), *stated)


def _read_counts(named: Fields, keys: set[str], alleles: Alleles) -> Iterator[tuple[Any, Any]]:
    """The reads with each allele and with any, in every way that callers write them."""

    def summed(parts: Parts, wanted: Any = True) -> NDArray[np.float64]:
        return np.asarray(np.bincount(parts.rows, np.where(wanted, lenient_numbers(parts.all), 0), len(parts.counts)))

    def total(some: tuple[str, ...]) -> Any:
        return sum(for_allele(named[key], alleles.number) for key in some)

    if "AD" in keys:
        depths = Parts(named["AD"], ",")
        yield (
            lenient_numbers(depths[alleles.number]),
            np.where(depths.counts == alleles.in_line + 1, summed(depths), np.nan),
        )
    for alt, ref in READ_PAIRS:
        if alt in keys and ref in keys:
            # Strelka gives a stricter count and a laxer one, which is left out here.
            alts = Parts(named[alt], ",")
            depth = summed(alts, alts.places < alleles.in_line[alts.rows]) + lenient_numbers(Parts(named[ref], ",")[0])
            yield lenient_numbers(alts[alleles.number - 1]), depth
    if "DP4" in keys:
        strands = Parts(named["DP4"], ",")
        # Its last two counts are of all alternative alleles together.
        yield (
            summed(strands, strands.places >= 2),
            np.where((strands.counts == 4) & (alleles.in_line == 1), summed(strands), np.nan),
        )
    if keys >= set(STRELKA_BASES.values()):
        counts = [lenient_numbers(Parts(named[key], ",")[0]) for key in STRELKA_BASES.values()]
        yield (
            np.select([np.asarray(pc.equal(alleles.alt, base)) for base in STRELKA_BASES], counts, np.nan),
            sum(counts),
        )
    for counted, totals in READS_AND_DEPTHS:
        if keys >= {*counted, *totals}:
            one_each = Parts(named[counted[0]], ",").counts == alleles.in_line
            yield total(counted), np.where(one_each, total(totals), np.nan)
