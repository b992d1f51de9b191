"""Which genome build a file is on: from what it says, checked against where its positions lie."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, Build, Y, locus
from tfcancer.genome.genes import in_territory
from tfcancer.genome.liftover import lift_loci
from tfcancer.readers.reading import Reading
from tfcancer.readers.values import MISSING, chromosome_number, distinct

BUILD_WORDS = {
    "GRCh37": r"grch37|hg19|b37|hs37d5|g1k_v37|assembly19|ncbi37",
    "GRCh38": r"grch38|hg38|b38|hs38|assembly38",
    "NCBI36": r"ncbi36|hg18|b36",
    "another genome": r"mm9|mm10|mm39|grcm3\d|chm13",
}
BUILD_NUMBERS = {"37": "GRCh37", "19": "GRCh37", "38": "GRCh38", "36": "NCBI36"}
CONTIG = re.compile(r"##contig=<ID=([^,>]+).*?length=(\d+)|@SQ\tSN:(\S+)\tLN:(\d+)")
REFERENCE = re.compile(r"#+ ?(reference|assembly|genome)", re.IGNORECASE)
# Binned callers round a chromosome's last segment up, by as much as this.
SEGMENT_SLACK = 1_000_000
MOST_LOCI_TESTED = 20_000
# A win is a call that is coding on one build alone, and a loss one that is coding on the other alone. A genome has
# some of both by chance, so a build needs FEWEST_WINS, WINS_PER_LOSS more for each loss, and this share coding.
FEWEST_WINS, WINS_PER_LOSS, LEAST_CODING_SHARE = 3, 5, 0.1
# A profile from a table of genes is placed by tfcancer's own genes, so it says nothing of the files beside it.
FROM_GENES = "its genes"


@lru_cache(maxsize=64)
def build_named(text: str) -> str | None:
    """The one build that a text mentions."""
    found = [build for build, words in BUILD_WORDS.items() if re.search(rf"(?<![a-z\d])({words})(?!\d)", text.lower())]
    return found[0] if len(found) == 1 else BUILD_NUMBERS.get(text.partition(".")[0])


def build_of_lengths(lengths: dict[str, int]) -> str | None:
    """The build whose chromosomes have these lengths, "another genome" if neither, and None without a chromosome."""
    # Ensembl's FASTA of GRCh37 ends Y early, so Y tells nothing.
    known = {number: length for name, length in lengths.items() if 0 < (number := chromosome_number(name)) < Y}
    if not known:
        return None
    fitting = (build for build in LENGTHS if all(LENGTHS[build][number] == size for number, size in known.items()))
    return next(fitting, "another genome")


@lru_cache(maxsize=8)
def _build_of_contigs(lines: tuple[str, ...]) -> str | None:
    """Cached, because a cohort's VCFs all have the same hundreds of these lines."""
    contigs = filter(None, map(CONTIG.match, lines))
    return build_of_lengths({match[1] or match[3]: int(match[2] or match[4]) for match in contigs})


def declare_build(reading: Reading, comments: Sequence[str], column: Any = None) -> Any:
    """Record the build that a file states.

    Args:
        reading: takes the build, unless it has one.
        comments: the lines above the file's header.
        column: its build column, if it has one.

    Returns:
        Whether each row is on GRCh38, if the file mixes builds. Otherwise False, for them all.
    """
    texts, codes = distinct(column) if column is not None else ([], np.zeros(0, int))
    builds = [None if text.lower() in MISSING else build_named(text) for text in texts]
    if len(stated := set(filter(None, builds))) > 1:
        if None in builds or not stated <= set(LENGTHS):
            raise UserError(f"{reading.path} mixes the builds {', '.join(texts)}. Split it into a file for each.")
        reading.build, reading.build_evidence = "mixed", "its build column"
        return np.array([build == "GRCh38" for build in builds])[codes]

    contigs = tuple([line for line in comments if line.startswith(("##contig", "@SQ"))])
    references = " ".join(filter(REFERENCE.match, comments))
    for build, evidence in (
        (next(iter(stated), None), "its build column"),
        (_build_of_contigs(contigs), "its contig lengths"),
        (build_named(references), "its header"),
    ):
        if build and not reading.build:
            reading.build, reading.build_evidence = build, evidence
    return False


def build_by_exons(loci: NDArray[np.int64]) -> Build | None:
    """The build on which the loci are coding, where they clearly are on just one."""
    loci = np.unique(loci[:: len(loci) // MOST_LOCI_TESTED + 1])
    old, new = in_territory(loci), in_territory(lift_loci(loci)[0])
    candidates: tuple[tuple[Build, Any, Any], ...] = (("GRCh37", old, new), ("GRCh38", new, old))
    for build, own, other in candidates:
        wins, losses = np.sum(own & ~other), np.sum(other & ~own)
        if (wins and own.all()) or (wins >= FEWEST_WINS + WINS_PER_LOSS * losses and own.mean() >= LEAST_CODING_SHARE):
            return build
    return None


def build_by_ends(chromosome: NDArray[Any], position: NDArray[Any]) -> str | None:
    """The build on whose chromosomes the positions fit, where that is just one; "another genome" where none."""
    past = {build: len(np.unique(chromosome[position > LENGTHS[build][chromosome]])) for build in LENGTHS}
    if min(past.values()) > 1:
        return "another genome"
    fitting = [build for build, count in past.items() if count == 0]
    return fitting[0] if len(fitting) == 1 else None


def settle_build(reading: Reading, given: Build | None) -> None:
    """Decide the build of mutations or segments. It stays None where nothing tells."""
    table = reading.table
    if reading.build == "mixed" or reading.build_evidence == FROM_GENES:
        return
    chromosome = table.chromosome.to_numpy()
    if reading.kind == "mutations":
        position = table.position.to_numpy()
        found: str | None = build_by_exons(locus(chromosome, position))
        evidence = "its positions in coding exons" if found else "its positions at chromosomes' ends"
        found = found or build_by_ends(chromosome, position)
    else:
        ends = table.end.to_numpy()
        found = build_by_ends(chromosome, ends - np.where(ends % 1000 == 0, SEGMENT_SLACK, 1))
        evidence = "its positions at chromosomes' ends"

    if found and reading.build in LENGTHS and found != reading.build and found != given:
        fix = f"If it is on {found}, add --build {found}" if found in LENGTHS else "Lift it to GRCh37 or GRCh38"
        raise UserError(
            f"{reading.path} says {reading.build} in {reading.build_evidence}, but {evidence} fit {found}. {fix}."
        )
    if found in LENGTHS and given and found != given and not reading.build:
        raise UserError(f"--build is {given}, but in {reading.path} {evidence} fit {found}. Leave the option out.")
    if found and (not reading.build or found == given):
        reading.build, reading.build_evidence = found, evidence
    elif not reading.build and given:
        reading.build, reading.build_evidence = given, "--build"
    elif not reading.build and (named := build_named(reading.path.name)):
        reading.build, reading.build_evidence = named, "its file name"
    if reading.build and reading.build not in LENGTHS:
        raise UserError(
            f"{reading.path} is on {reading.build}, going by {reading.build_evidence}. Lift it to GRCh37 or GRCh38."
        )
