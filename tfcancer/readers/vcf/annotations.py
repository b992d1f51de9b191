"""Consequences and population frequencies from a VCF's INFO column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.mutations.consequences import severity
from tfcancer.readers.values import lenient_numbers, mapped
from tfcancer.readers.vcf.fields import Info, Parts, for_allele

POPULATION = re.compile(
    r"(gnomad[eg]?\d*(_exome|_genome)?|exac|1000g(enomes)?|max|pop)_(af|all)|af_popmax|1000g2015aug_all", re.IGNORECASE
)
PLAIN_CONSEQUENCE = re.compile(r"Variant_Classification|Consequence|(Exonic)?Func[._](ref|ens|known)Gene\w*|VC|IMPACT")
# In order of precedence. SnpEff's fields are fixed by its specification; the others list theirs in the header.
TRANSCRIPT_LISTS = {"CSQ": "", "vep": "", "ANN": "Allele|Annotation", "FUNCOTATION": ""}
FLANKING = ("upstream_gene_variant", "downstream_gene_variant")
CONSEQUENCE_FIELD = re.compile(r"Consequence|Annotation|Gencode_\d+_variantClassification")


@dataclass(frozen=True)
class Alleles:
    """A row for each alternative allele of some lines: its `number` from 1, and how many are `in_line`."""

    alts: Parts
    ref: pa.Array
    info: Info
    number: NDArray[np.int64]
    in_line: NDArray[np.int64]

    @classmethod
    def of(cls, alts: Parts, ref: pa.Array, info: pa.Array) -> "Alleles":
        return cls(alts, ref, Info(info), alts.places + 1, alts.counts[alts.rows])

    def as_vep_spells_them(self) -> pa.Array:
        """Without the first base, on a line that has an indel and where all alleles share that base."""
        alts, ref = self.alts, self.ref
        starts_otherwise = pc.not_equal(*(pc.utf8_slice_codeunits(one, 0, 1) for one in (alts.all, ref)))
        is_indel = pc.not_equal(pc.utf8_length(alts.all), pc.utf8_length(ref))
        trimmed = (~alts.any(starts_otherwise) & alts.any(is_indel))[alts.rows]
        rest = pc.utf8_slice_codeunits(alts.all, 1)
        return pc.if_else(trimmed, pc.if_else(pc.equal(rest, ""), "-", rest), alts.all)


class Annotations:
    """Reads the INFO column of one VCF, whose header says what that holds."""

    def __init__(self, meta: Sequence[str]) -> None:
        self._described = {found[1]: found[2] for line in meta if (found := re.match(r"##INFO=<ID=([^,]+),(.*)", line))}

    def read(self, alleles: Alleles) -> tuple[NDArray[np.int8], NDArray[np.float64]]:
        """Each allele's severity, and the highest population frequency given for it."""
        info, count = alleles.info, len(alleles.number)
        rank, in_list = np.full(count, severity(""), np.int8), np.full(count, np.nan)
        for key in filter(PLAIN_CONSEQUENCE.fullmatch, info.keys):
            rank = np.minimum(rank, mapped(info[key], severity, np.int8))
        for key in (key for key in reversed(TRANSCRIPT_LISTS) if key in info.keys):
            listed_rank, listed_frequency = self._from_transcripts(key, alleles)
            has = info.has(key)
            rank, in_list = np.where(has, listed_rank, rank), np.where(has, listed_frequency, in_list)

        frequencies = [for_allele(info[key], alleles.number) for key in info.keys if POPULATION.fullmatch(key)]
        if "POPAF" in info.keys:
            frequencies.append(10 ** -for_allele(info["POPAF"], alleles.number))
        return rank, np.fmax.reduce([in_list, *frequencies])

    def _from_transcripts(self, key: str, alleles: Alleles) -> tuple[NDArray[np.int8], NDArray[np.float64]]:
        """Going by each allele's picked and canonical transcripts, or else by all of them."""
        effect, flags, populations = self._places_of_fields(key)
        last = max([effect, *flags, *populations])
        # `transcripts` has a cell for each allele. `fields`, `allele` and `kept` have a row for each transcript.
        transcripts = Parts(alleles.info[key], ",")
        texts, allele = transcripts.all, transcripts.rows
        if key == "FUNCOTATION":
            # It has one entry for each allele, like [chosen transcript]#[another].
            texts = pc.if_else(transcripts.places == alleles.number[allele] - 1, Parts(texts, "]", 1)[0], "")
        fields = Parts(texts, "|", last + 1)
        kept = fields.counts > last
        if key != "FUNCOTATION" and (shares_line := alleles.in_line > 1).any():
            spelled = alleles.alts.all if key == "ANN" else alleles.as_vep_spells_them()
            kept &= ~shares_line[allele] | np.asarray(pc.equal(fields[0], spelled.take(allele)))

        # A gene that the variant only lies near is often the picked one, and says nothing of the gene that it is in.
        inside = mapped(fields[effect], lambda terms: terms not in FLANKING, bool)
        flagged = np.any([mapped(fields[place], lambda flag: flag in ("1", "YES"), bool) for place in flags], 0)
        for preferred in (inside, flagged):
            kept = np.where(transcripts.any(kept & preferred)[allele], kept & preferred, kept)

        rank, frequency = np.full(len(alleles.number), severity(""), np.int8), np.full(len(alleles.number), np.nan)
        np.minimum.at(rank, allele[kept], mapped(fields[effect], severity, np.int8)[kept])
        for place in populations:
            np.fmax.at(frequency, allele[kept], lenient_numbers(Parts(fields[place].filter(kept), "&")[0]))
        return rank, frequency

    def _places_of_fields(self, key: str) -> tuple[int, list[int], list[int]]:
        """In a transcript's entry: the consequence, the flags that prefer it, and the population frequencies."""
        listed = re.search(r"(?:Format|annotations|fields are): *'?([^\"']+)", self._described.get(key, ""))
        names = [name.strip() for name in (listed[1] if listed else TRANSCRIPT_LISTS[key]).split("|")]
        effect = next((place for place, name in enumerate(names) if CONSEQUENCE_FIELD.fullmatch(name)), 1)
        flags = [names.index(name) for name in ("PICK", "CANONICAL") if name in names]
        # VEP's plain AF is that of the 1000 Genomes Project.
        populations = [place for place, name in enumerate(names) if name == "AF" or POPULATION.fullmatch(name)]
        return effect, flags, populations
