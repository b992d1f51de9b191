"""What one file was taken for, before it is lifted to GRCh37 and joined with the others."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import Build
from tfcancer.readers.columns import simplified
from tfcancer.readers.streams import HeldFile
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import categorical, chromosome_number, distinct, is_missing, mapped

PLACEHOLDERS = {"tumor", "tumour", "sample", "primary", "unknown", "tumorsample", "tumoursample"}
# What tools append to a sample's name to name its files.
ENDINGS = """gz bgz vcf maf tsv csv txt bedpe somatic raw (un)?filtered pass annotated final call called
    snvs? snps? mnvs? indels? mutations hc varscan2? mutect2 strelka2? muse minus-dbsnp consensus(\\.\\d{8})?
    vep snpeff funcotated hg(19|38)_multianno combinedvariantoutput
    segs? segments segtab cn[sr] cncf subclones purple cnvs? cna ratio dnacopy copynumber caveman clincnv denoisedcr
    modelfinal gene_calls
    fusions? (somatic|tumor)?svs? manta gridss gripss delly arriba star-fusion
    fusion_predictions abridged coding_effect starfusion linx
    bam m?pileup xlsx extended hisens genemetrics gene_level_copy_number(\\.v\\d+)?"""
FILE_ENDINGS = re.compile(rf"((^|[._-])({'|'.join(ENDINGS.split())}))+$", re.IGNORECASE)
# The reason to drop a blank row, a comment or a repeated header, which is not counted.
NOT_DATA = ""
NO_CHROMOSOME, OTHER_CHROMOSOME = "no chromosome", "not on chromosomes 1 to 22, X or Y"
UNKNOWN_GENE = "not a known gene on 1 to 22 or X"


@dataclass
class Reading:
    """One kind of data from one file.

    Attributes:
        kind: such as mutations, segments or samples.
        format: such as VCF, for the user. For a panel, its name.
        table: the Cohort's columns for its kind, on the file's own build; rows with `grch38` set are on that.
        samples: all that the file speaks of, with rows or without.
        named_after_file: the file names no sample.
        lists_assayed: `samples` is the file's own complete list of what was assayed.
        about: a sample table that came with the data.
        build_evidence: what showed the build, in words.
        scale: what its copy numbers are given as.
        unfiltered: the caller's filters were never applied.
        dropped: how many rows were left out, by reason.
        roles: which columns were taken for tumours and normals. It names samples, so it stays out of `notes`.
        companions: the further kinds of data in a file that holds several.
    """

    path: Path
    kind: str
    format: str = ""
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    samples: list[str] = field(default_factory=list)
    named_after_file: bool = False
    lists_assayed: bool = False
    about: pd.DataFrame | None = None
    build: Build | str | None = None
    build_evidence: str = ""
    scale: str | None = None
    unfiltered: bool = False
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    roles: str = ""
    companions: list["Reading"] = field(default_factory=list)

    def keep(self, kept: NDArray[np.bool_], reason: str) -> NDArray[np.bool_]:
        """Count the rows that `kept` leaves out."""
        if count := int(np.count_nonzero(~kept)):
            self.dropped[reason] += count
        return kept

    def drop(self, unwanted: Any, reason: str) -> None:
        """Take rows out of the table, and count them."""
        if (unwanted := np.asarray(unwanted)).any():
            self.table = self.table[self.keep(~unwanted, reason)].reset_index(drop=True)

    def placed_columns(self, text: TextTable, columns: dict[str, int], place: str = "chromosome") -> dict[str, Any]:
        """The table's columns, for rows on chromosomes 1 to 22, X and Y, with `sample` and `chromosome` converted."""
        cells = text.read(columns)
        chromosome, drop_reasons = placed_rows(text, cells, columns, place)
        require_placed(text.path, cells[place], chromosome, drop_reasons)
        if not (kept := count_dropped([self], drop_reasons, len(chromosome))).all():
            cells = {name: column.filter(kept) for name, column in cells.items()}
        samples = self.sample_column(cells.get("sample"), int(kept.sum()))
        return cells | {"chromosome": chromosome[kept], "sample": samples}

    def sample_column(self, column: pa.ChunkedArray | None, rows: int) -> pd.Categorical:
        """Each row's sample, which also sets `samples`. Without a column, or names in it, that is the file's name."""
        names, codes = distinct(column) if column is not None and rows else ([""], np.zeros(rows, np.int32))
        if len(names) == 1 and is_placeholder(names[0]):
            names, self.named_after_file = [name_from_path(self.path)], True
        if "" in names:
            raise UserError(f"{self.path} has rows without a sample's name, or is cut off. Mend or remove them.")
        samples = categorical(names, codes)
        self.samples = samples.categories.tolist()
        return samples


def is_placeholder(name: str) -> bool:
    """Whether tools write this where they were given no sample's name."""
    return name in ("", ".", "-") or simplified(name).removeprefix("dna") in PLACEHOLDERS


def count_dropped(
    readings: Sequence[Reading], drop_reasons: Mapping[str, Any], rows: int, owner: NDArray[Any] | None = None
) -> NDArray[np.bool_]:
    """Count each row under the first reason to drop it that holds for it.

    Args:
        readings: those whose rows these are.
        drop_reasons: for each reason, a flag for each row, or one for all.
        rows: how many there are.
        owner: each row's place in `readings`, if there are several.

    Returns:
        Which rows are kept.
    """
    kept = np.ones(rows, bool)
    for reason, holds in drop_reasons.items():
        if np.any(holds) and (dropped := kept & holds).any():
            kept &= ~dropped
            counts = np.bincount(owner[dropped]) if owner is not None else np.array([dropped.sum()])
            for place in np.flatnonzero(counts).tolist() if reason != NOT_DATA else ():
                readings[place].dropped[reason] += int(counts[place])
    return kept


def placed_rows(
    text: TextTable, cells: Mapping[str, Any], columns: Mapping[str, int], place: str = "chromosome"
) -> tuple[NDArray[np.int8], dict[str, Any]]:
    """Each row's chromosome, or 0; and the reasons to drop the rows that have none.

    Args:
        text: the table.
        cells, columns: what was read of it, and from where.
        place: the column that starts with a chromosome's name.
    """
    header, missing, repeated = simplified(text.header[columns[place]]), -1, -2

    def number(cell: str) -> int:
        if is_missing(cell):
            return missing
        return repeated if simplified(cell) == header else chromosome_number(cell.partition(":")[0])

    chromosome = mapped(cells[place], number, np.int8)
    if (chromosome > 0).all():
        return chromosome, {}
    not_data, blank = chromosome == repeated, chromosome == missing
    for name, column in cells.items() if not_data.any() else ():
        own = text.header[columns[name]]
        if others := [other for other in distinct(column.filter(not_data))[0] if simplified(other) != simplified(own)]:
            raise UserError(
                f"{text.path} is several files joined, and a later one has {others[0]!r} where the first has {own!r}. "
                "Give them as separate files."
            )
    if blank.any():
        filled = [pc.match_substring_regex(column.filter(blank), r"^\s*[^\s#`]") for column in cells.values()]
        not_data[blank] = ~np.any(filled, axis=0)
    return np.maximum(chromosome, 0), {NOT_DATA: not_data, NO_CHROMOSOME: blank, OTHER_CHROMOSOME: chromosome == 0}


def require_placed(path: Path, names: Any, chromosome: NDArray[np.int8], drop_reasons: Mapping[str, Any]) -> None:
    """Refuse a file that has rows, but none on chromosomes 1 to 22, X or Y.

    Args:
        path: the file.
        names: its column of chromosomes, for an example.
        chromosome: each row's, from `placed_rows`.
        drop_reasons: also from `placed_rows`.
    """
    if drop_reasons and not chromosome.any() and not drop_reasons[NOT_DATA].all():
        example = names[int(np.argmin(drop_reasons[NOT_DATA]))].as_py()
        raise UserError(f"{path} has no row on chromosomes 1 to 22, X or Y (one is {example!r}). Check it.")


def name_from_path(path: Path) -> str:
    """A tumour's name where its file gives none: the file's, or its folder's where that is only a tool's."""
    for part in reversed(path.parts if isinstance(path, HeldFile) else path.absolute().parts[1:]):
        name = FILE_ENDINGS.sub("", part)
        if name and name.lower() not in ("results", "variants"):
            return name
    return path.name
