"""Which files belong to one study, and which samples of different studies only share a name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfcancer.readers.reading import Reading

MUTATION_KINDS = ("mutations", "protein_changes")
DATA_KINDS = (*MUTATION_KINDS, "segments", "spectra", "gene_calls", "rearrangements")


@dataclass(eq=False)
class Study:
    """The files of one folder.

    Attributes:
        folder: where they lie.
        name: cBioPortal's identifier or the folder's name. It is empty for files that were named singly.
        readings: what the files hold.
    """

    folder: Path
    name: str = ""
    readings: list[Reading] = field(default_factory=list)

    def of(self, *kinds: str) -> list[Reading]:
        return [reading for reading in self.readings if reading.kind in kinds]

    def names(self, *kinds: str) -> set[str]:
        """The samples that its files of these kinds speak of; without any, all of them."""
        return {name for reading in (self.of(*kinds) if kinds else self.readings) for name in reading.samples}

    @property
    def is_whole(self) -> bool:
        """Whether it has both data and a sample table, and so stands alone."""
        return any(table.samples for table in self.of("samples")) and bool(self.of(*DATA_KINDS))


def covered(study: Study, reading: Reading, studies: Sequence[Study]) -> set[str]:
    """The samples that a file speaks for. A cohort's list of events also speaks for those that had none."""
    own = set(reading.samples)
    if len(own) == 1 and (not study.name or not study.is_whole or reading.samples[0] in str(reading.path)):
        return own
    if study.is_whole:
        return study.names()
    # A file that was given beside other inputs speaks for those that it shares a sample with.
    measured = {other: other.names(*DATA_KINDS) for other in studies}
    related = [other.names() for other in studies if measured[other] & own or other is study]
    only_listed = [other.names().difference(*measured.values()) for other in studies if other.names("samples") & own]
    return own.union(*related, *only_listed)
