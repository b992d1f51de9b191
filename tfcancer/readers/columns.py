"""How a table's headers are matched. Each reader has a `Layout` with what the tools call its columns.

Headers are compared in lower case without punctuation. Where a table has two of one meaning, the first listed wins.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

SAMPLE = """tumor_sample_barcode tumour_sample_barcode sample_name sample sample_id icgc_sample_id sample_barcode
    tumor_sample tumour_sample tumor_id tumour_id tumor tumour gdc_aliquot gdc_aliquot_id aliquot_barcode id"""
PATIENT = "patient patient_id bcr_patient_barcode donor donor_id icgc_donor_id case case_id individual_id"
# Whose each row is in a table of events, where a column ID names the event. Without one, all rows are one tumour's.
OWNER = f"""{SAMPLE.removesuffix(" id")} tumor_name tumour_name tumor_sample_id tumour_sample_id tumor_sample_name
    tumour_sample_name tumor_barcode sample_number specimen_id model_id depmap_id cell_line {PATIENT} subject subject_id
    participant_id"""
CHROMOSOME = "chromosome chrom chr contig seqnames"
BUILD = "ncbi_build assembly_version genome_build build assembly grch"


def simplified(header: str) -> str:
    """In lower case, without punctuation or the column's number that bcftools query puts first."""
    return re.sub(r"^#? ?\[\d+\]|[^a-z0-9]", "", header.lower())


@lru_cache(maxsize=4)
def _places(header: tuple[str, ...]) -> dict[str, int]:
    return {simplified(name): place for place, name in reversed(list(enumerate(header)))}


@dataclass(frozen=True, eq=False)
class Layout:
    """A kind of table. It must have a column for each entry of `needs`; "a|b" takes either. Any of `telltale`, with a
    second known column, shows that a table was meant to be of this kind, whatever it lacks."""

    kind: str
    headers: dict[str, str]
    needs: tuple[str, ...]
    telltale: tuple[str, ...] = ()

    def match(self, header: Sequence[str]) -> dict[str, int]:
        """The column that has each meaning."""
        places = _places(tuple(header))
        found = {}
        for meaning, names in self.headers.items():
            known = [places[name] for name in names.replace("_", "").split() if name in places]
            if known:
                found[meaning] = known[0]
        return found

    def lacks(self, found: dict[str, int]) -> list[str]:
        return [need for need in self.needs if not found.keys() & set(need.split("|"))]
