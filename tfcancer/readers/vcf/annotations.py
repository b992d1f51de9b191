"""Consequences, protein changes and population frequencies that annotators put in a VCF's INFO column."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.readers.mutations.consequences import ANNOVAR_CONSEQUENCE, UNKNOWN, preferred_transcripts, severity
from tfcancer.readers.mutations.evidence import meaning_of
from tfcancer.readers.mutations.proteins import change_from_residues
from tfcancer.readers.parts import Parts, picked
from tfcancer.readers.values import lenient_numbers, mapped
from tfcancer.readers.vcf.fields import Alleles

PLAIN_CONSEQUENCE = ("Variant_Classification", "Consequence", "VC", "IMPACT")
PLAIN_PROTEIN = re.compile(r"HGVSp(_Short)?|AAChange[._]\w+|Protein_Change")
# The keys with an entry for each transcript, in order of precedence, and their fields where the header lists none.
TRANSCRIPT_LISTS = {
    "CSQ": "Allele|Consequence",
    "vep": "Allele|Consequence",
    "ANN": "Allele|Annotation|||||||||HGVS.p",
    "FUNCOTATION": "|Consequence",
    "BCSQ": "Consequence|||||amino_acid_change|dna_change",
    "EFF": "Effect||||Amino_Acid_Change|||||||Genotype_Number",
}
DESCRIPTION = re.compile(
    rf"##INFO=<ID=({'|'.join(TRANSCRIPT_LISTS)}),.*?(?:Format|annotations|fields are): *'?([^\"'\n]+)"
)
CONSEQUENCE_FIELD = re.compile(r"Consequence|Annotation|Effect|Gencode_\d+_variantClassification", re.IGNORECASE)
PROTEIN_FIELD = re.compile(r"HGVS\.?p|amino_acid_change|Gencode_\d+_proteinChange", re.IGNORECASE)


class Annotation(NamedTuple):
    """For each allele: its consequence's `severity`, its protein change as written, and its population frequency."""

    severity: NDArray[np.int8]
    protein: pa.Array
    population: NDArray[np.float64]


def transcript_fields(meta: str) -> tuple[tuple[str, str], ...]:
    """Each of TRANSCRIPT_LISTS that a VCF's header describes, with its description."""
    return tuple(DESCRIPTION.findall(meta))


def annotate(alleles: Alleles, described: Mapping[str, str]) -> Annotation:
    """What INFO says of each allele.

    Args:
        alleles: a row for each.
        described: the header's `transcript_fields`.
    """
    info, count = alleles.info, len(alleles.number)
    rank, protein, population = np.full(count, UNKNOWN, np.int8), pa.repeat("", count), np.full(count, np.nan)
    for key in info:
        if key in PLAIN_CONSEQUENCE or ANNOVAR_CONSEQUENCE.fullmatch(key):
            rank = np.minimum(rank, mapped(info[key], severity, np.int8))
        elif PLAIN_PROTEIN.fullmatch(key):
            protein = _either(protein, info[key])
    for key in (key for key in reversed(TRANSCRIPT_LISTS) if key in info):
        listed = _from_transcripts(key, _field_names(key, described), alleles)
        rank = np.where(listed.severity == UNKNOWN, rank, listed.severity)
        protein, population = _either(listed.protein, protein), np.fmax(population, listed.population)
    return Annotation(rank, protein, population)


def _either(first: pa.Array, second: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(first, ""), second, first)


def _field_names(key: str, described: Mapping[str, str]) -> list[str]:
    # EFF has a bracket after its first field. It and BCSQ put optional fields in square brackets.
    names = re.sub(r"[\[\]*) ]", "", described.get(key, "")).replace("(", "|" if key == "EFF" else "").split("|")
    return names if any(map(CONSEQUENCE_FIELD.fullmatch, names)) else TRANSCRIPT_LISTS[key].split("|")


def _from_transcripts(key: str, names: list[str], alleles: Alleles) -> Annotation:
    """Going by each allele's picked and canonical transcripts, or else by all of them."""
    # `transcripts` has a cell for each allele. `fields`, `allele` and `kept` have a row for each transcript.
    transcripts = Parts(alleles.info[key], ",")
    texts, allele = transcripts.all, transcripts.rows
    if key == "FUNCOTATION":
        # It has one entry for each allele, like [chosen transcript]#[another].
        texts = pc.if_else(transcripts.places == alleles.number[allele] - 1, Parts(texts, "]", 1)[0], "")
    elif key == "EFF":
        texts = pc.replace_substring(pc.utf8_rtrim(texts, ")"), "(", "|", max_replacements=1)
    fields = Parts(texts, "|", len(names))

    def columns(wanted: Any) -> list[pa.Array]:
        return [fields[place] for place, name in enumerate(names) if wanted(name)]

    terms, kept = columns(CONSEQUENCE_FIELD.fullmatch)[0], fields.counts > 1
    if (shares_line := alleles.in_line > 1).any():
        kept &= ~shares_line[allele] | _is_about(key, names, fields, alleles, allele)
    kept = preferred_transcripts(allele, kept, terms, columns(("PICK", "CANONICAL").__contains__))

    # Each allele's most severe transcript; among equals, the first.
    ranks, candidates = mapped(terms, severity, np.int8), np.flatnonzero(kept)
    order = candidates[np.argsort(ranks[candidates], kind="stable")]
    annotated, first = np.unique(allele[order], return_index=True)
    chosen = np.full(len(alleles.number), -1)
    chosen[annotated] = order[first]

    protein = pa.repeat("", len(chosen))
    for column in columns(PROTEIN_FIELD.fullmatch):
        protein = _either(protein, picked(column, chosen))
    if {"Amino_acids", "Protein_position"} <= set(names):
        residues, position = (picked(fields[names.index(name)], chosen) for name in ("Amino_acids", "Protein_position"))
        protein = _either(protein, change_from_residues(residues, position))

    population = np.full(len(chosen), np.nan)
    # VEP's plain AF is that of the 1000 Genomes Project.
    for column in columns(lambda name: name == "AF" or meaning_of(name) == "population"):
        np.fmax.at(population, allele[kept], lenient_numbers(Parts(column.filter(kept), "&")[0]))
    return Annotation(np.append(ranks, np.int8(UNKNOWN))[chosen], protein, population)


def _is_about(key: str, names: list[str], fields: Parts, alleles: Alleles, allele: NDArray[np.int64]) -> Any:
    """Whether each transcript's entry is about this allele of its line. One that names none is about them all."""
    spellings = [alleles.alt, pc.cast(pa.array(alleles.number), pa.string())]
    spellings += [alleles.as_vep_spells_them()] if key in ("CSQ", "vep") else []
    for name in ("ALLELE_NUM", "Allele", "Genotype_Number", "GenotypeNum", "Genotype", "dna_change"):
        if name in names:
            named = pc.replace_substring_regex(fields[names.index(name)], r"^.*[ACGTN]>", "")
            own = spellings[-1:] if name == "Allele" and key != "ANN" else spellings
            return np.any([pc.equal(named, ""), *(pc.equal(named, one.take(allele)) for one in own)], axis=0)
    return True
