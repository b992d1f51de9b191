"""What one file was taken for, before it is lifted to GRCh37 and joined with the others."""

import re
from collections import Counter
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
from tfcancer.readers.values import categorical, chromosome_number, distinct, mapped

PLACEHOLDERS = {"tumor", "tumour", "sample", "primary", "unknown", "tumorsample", "tumoursample"}
# What tools append to a sample's name to name its files.
FILE_ENDINGS = re.compile(
    r"((^|[._-])(gz|bgz|vcf|maf|tsv|csv|txt|seg|segs|segments|segtab|cns|call|called|cncf|subclones|purple|cnv|cna|"
    r"somatic|snvs?|snps?|indels?|hc|varscan2?|raw|(un)?filtered|pass|annotated|vep|mutect2|strelka2?|muse|mutations|"
    r"mnvs?|consensus(\.\d{8})?|hg(19|38)_multianno|combinedvariantoutput|final|minus-dbsnp|snpeff|funcotated))+$",
    re.IGNORECASE,
)


@dataclass
class Reading:
    """One kind of data from one file.

    Attributes:
        table: the Cohort's columns for its kind, on the file's own build; rows with `grch38` set are on that.
        samples: all that the file speaks of, with rows or without.
        named_after_file: the file names no sample.
        lists_assayed: `samples` is the file's own complete list of what was assayed.
        about: a sample table that came with the data.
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
        if (unwanted := np.asarray(unwanted)).any():
            self.table = self.table[self.keep(~unwanted, reason)].reset_index(drop=True)

    def placed_columns(self, text: TextTable, columns: dict[str, int], place: str = "chromosome") -> dict[str, Any]:
        """The table's columns, for rows on chromosomes 1 to 22, X and Y, with `sample` and `chromosome` converted."""
        cells = text.read(columns)
        header = simplified(text.header[columns[place]])

        def number(cell: str) -> int:
            # Blank rows, and the repeated headers of joined files, are not rows of data.
            return -1 if not cell or simplified(cell) == header else chromosome_number(cell.partition(":")[0])

        chromosome = mapped(cells[place], number, np.int8)
        if (chromosome <= 0).all() and (chromosome == 0).any():
            example = cells[place][int(np.argmax(chromosome == 0))].as_py()
            raise UserError(f"{self.path} has no row on chromosomes 1 to 22, X or Y (one is {example!r}). Check it.")
        self.keep(chromosome != 0, "not on chromosomes 1 to 22, X or Y")
        if (blank := chromosome < 0).any():
            filled = [pc.not_equal(pc.utf8_trim_whitespace(column.filter(blank)), "") for column in cells.values()]
            no_place = pc.equal(pc.utf8_trim_whitespace(cells[place].filter(blank)), "")
            self.keep(~(np.asarray(no_place) & (np.sum(filled, axis=0) > 1)), "no chromosome")
        if not (kept := chromosome > 0).all():
            cells = {name: column.filter(kept) for name, column in cells.items()}
        return cells | {"chromosome": chromosome[kept], "sample": self._named(cells.get("sample"), int(kept.sum()))}

    def _named(self, column: pa.ChunkedArray | None, rows: int) -> pd.Categorical:
        names, codes = distinct(column) if column is not None and rows else ([""], np.zeros(rows, np.int32))
        if len(names) == 1 and (not names[0] or simplified(names[0]) in PLACEHOLDERS):
            names, self.named_after_file = [name_from_path(self.path)], True
        if "" in names:
            raise UserError(f"{self.path} has rows without a sample's name, or is cut off. Mend or remove them.")
        samples = categorical(names, codes)
        self.samples = samples.categories.tolist()
        return samples


def name_from_path(path: Path) -> str:
    """A tumour's name where its file gives none: the file's, or its folder's where that is only a tool's."""
    for part in reversed(path.parts if isinstance(path, HeldFile) else path.absolute().parts[1:]):
        name = FILE_ENDINGS.sub("", part)
        if name and name.lower() not in ("results", "variants"):
            return name
    return path.name
