"""Rearrangements in a VCF of structural variants, such as Manta's, GRIDSS's, DELLY's or SvABA's."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.genome.chromosomes import Build
from tfcancer.readers.clinical.breakpoints import Ends, broken_genes
from tfcancer.readers.clinical.rearrangements import set_rearrangements
from tfcancer.readers.mutations.evidence import FAILED, passes
from tfcancer.readers.parts import KeyValues, Parts
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import categorical, chromosome_number, distinct, lenient_numbers, mapped, positions
from tfcancer.readers.vcf.fields import SampleFields
from tfcancer.readers.vcf.header import columns_for, open_vcf
from tfcancer.readers.vcf.samples import TUMOUR_NAME, Roles, roles_of

MANTA = re.compile(r"##source=GenerateSVCandidates|##INFO=<ID=(MATE_BND_DEPTH|SOMATICSCORE),")
# SvABA writes its indels to a VCF of their own, which has no EVDNC.
OTHER_CALLERS = re.compile(r"##((gridss|gripss|esvee)Version|source=lumpy|INFO=<ID=EVDNC,)", re.IGNORECASE)
# A symbolic allele, a breakend with a mate, or a single one. <CNV> is a segment, and no break.
BREAK = r"^<(DEL|DUP|INV|INS|TRA|BND)|[\[\]]|^\.[A-Za-z]|[A-Za-z]\.$"
MATE = re.compile(r"[\[\]](.+):(\d{1,10})[\[\]]")
COPY_NUMBER_CALLER = re.compile(r"##ALT=<ID=CNV,|##source=(canvas|cnvkit|cnv_facets|dragen_cnv)", re.IGNORECASE)
# The FORMAT fields that count a variant's reads in GRIDSS (for a break with a mate, and without), DELLY, LUMPY, SvABA
# and Manta. Where a field has two numbers, the variant's is the last.
SUPPORT = (("VF",), ("BVF",), ("DV", "RV"), ("SU",), ("AD",), ("PR", "SR"))
# A normal sample may hold a trace of tumour. The bound is that of GRIDSS's somatic filter.
MOST_SHARE_IN_NORMAL = 0.03


def is_structural_vcf(top: Sequence[str]) -> bool:
    """Whether a VCF that starts with these lines is a caller of rearrangements', and not one of small variants'."""
    if any(MANTA.match(line) or OTHER_CALLERS.match(line) for line in top):
        return True
    alleles = [line.split("\t")[4] for line in top if not line.startswith("#") and line.count("\t") > 4]
    breaks = bool(alleles) and all(re.search(BREAK, allele) for allele in alleles)
    return breaks and (any(map(MATE.search, alleles)) or not any(map(COPY_NUMBER_CALLER.match, top)))


def read_structural_vcf(path: Path, top: list[str], chosen: Sequence[str] = (), build: Build | None = None) -> Reading:
    """Read the somatic breaks that pass the caller's filters.

    Args:
        path: the VCF.
        top: its first lines.
        chosen: the columns that the user named as tumours.
        build: the build that the user gave.
    """
    text, _, reading, roles = open_vcf(path, top, chosen, _roles)
    tumours = reading.samples, reading.named_after_file
    found = reading.placed_columns(text, columns_for(roles))
    reading.kind, (reading.samples, reading.named_after_file) = "rearrangements", tumours

    passing = reading.keep(mapped(found["filter"], passes, bool), FAILED)
    chromosome = found.pop("chromosome")[passing].astype(np.int64)
    fields = {name: column.filter(passing).combine_chunks() for name, column in found.items() if name != "sample"}
    info = KeyValues(fields["info"])
    is_break = np.asarray(pc.match_substring_regex(fields["alt"], BREAK)) | info.has("SVTYPE")
    is_break &= np.asarray(pc.not_equal(info["SVTYPE"], "CNV"))
    if len(is_break) and not is_break.any():
        raise UserError(f"{path} has no structural variant. Give a VCF of small variants with --mutations.")
    if not any(roles.normals) and not info.has("SOMATIC").any():
        reading.notes.append("no normal sample and no SOMATIC mark, so inherited rearrangements may be among them")

    here = chromosome, positions(fields["position"], path, "a position")
    gene, partner = broken_genes(reading, here, _other_ends(here, fields["alt"], info), build)
    pairs = zip(roles.tumours or [None], roles.normals or [()], strict=True)
    reasons = [np.where(is_break, _drop_reasons(fields, info, *pair), "no break") for pair in pairs]
    owners = categorical(reading.samples, np.repeat(np.arange(len(reasons)), len(gene)))
    gene, partner = np.tile(gene, len(reasons)), np.tile(partner, len(reasons))
    set_rearrangements(reading, owners, gene, partner, np.concatenate(reasons))
    return reading


def _roles(path: Path, meta: str, columns: dict[str, int], chosen: Sequence[str]) -> Roles:
    """Manta writes several files. Only its somatic one has scores, and there the normal's column is the first."""
    if MANTA.search(meta):
        declared = set(re.findall(r"##\w+=<ID=(\w+)", meta))
        told = set(chosen) & set(columns) or [bool(TUMOUR_NAME.search(name)) for name in columns] == [True, False]
        if "SOMATICSCORE" in declared and len(columns) == 2 and not told:
            normal, tumour = columns.values()
            return Roles((tumour,), ((normal,),), True)
        if "SOMATICSCORE" not in declared and ("GT" in declared or not columns):
            raise UnknownKindError(
                f"{path} has Manta's inherited variants or its unscored candidates. Give its somaticSV.vcf.gz."
            )
    return roles_of(path, meta, columns, chosen)


def _other_ends(here: Ends, alleles: pa.Array, info: KeyValues) -> Ends:
    """A breakend's mate is in its allele, and a symbolic allele's in END. A single breakend has only itself."""
    texts, codes = distinct(alleles)
    mates = [(chromosome_number(mate[1]), int(mate[2])) if (mate := MATE.search(text)) else (-1, 0) for text in texts]
    chromosome, position = np.array(mates, np.int64).reshape(-1, 2)[codes].T
    named = np.where(info.has("CHR2"), mapped(info["CHR2"], chromosome_number, np.int64), here[0])
    end = lenient_numbers(pc.if_else(info.has("POS2"), info["POS2"], info["END"]))
    end = np.where((end > 0) & (end < 2**31), end, here[1]).astype(np.int64)
    return np.where(chromosome < 0, named, chromosome), np.where(chromosome < 0, end, position)


def _drop_reasons(fields: dict[str, Any], info: KeyValues, tumour: int | None, normals: Sequence[int]) -> NDArray[Any]:
    """Why each row is not this tumour's own, or an empty text. The caller's SOMATIC mark goes before read counts."""
    marked = info.has("SOMATIC")
    inherited = info.has("GERMLINE") | (~marked & marked.any())
    if not tumour:
        return np.where(inherited, "not somatic", "")
    counts = _support(fields, tumour)
    # Each row is judged by the first kind of read that the tumour has.
    judged = np.argmax(counts > 0, axis=0), np.arange(len(marked))
    for normal in normals:
        inherited |= ~marked & (_support(fields, normal)[judged] > MOST_SHARE_IN_NORMAL * counts[judged])
    absent = (counts == 0).any(axis=0) & ~(counts > 0).any(axis=0)
    return np.select([inherited, absent], ["not somatic", "no read in the tumour"], "")


def _support(fields: dict[str, Any], place: int) -> NDArray[np.float64]:
    """One sample's reads of each variant, with a row for each entry of SUPPORT. NaN where the caller gives none."""
    sample, sums = SampleFields(fields[str(place)], fields["format"]), []
    for keys in SUPPORT:
        counts = np.array([lenient_numbers((parts := Parts(sample[key], ","))[parts.counts - 1]) for key in keys])
        sums.append(np.where(np.isnan(counts).all(axis=0), np.nan, np.nansum(counts, axis=0)))
    return np.array(sums)
