"""One input, with what is known of it before it is read."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.genome.chromosomes import LENGTHS, Build
from tfcancer.readers.detect import read_file
from tfcancer.readers.reading import Reading, is_placeholder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A file to read.

    Attributes:
        path: where it is, or its bytes held in memory.
        kind: what an option or a meta file says that it holds, if any does.
        scale: what a meta file says of its copy numbers.
        build: what a meta file says, which counts if the file itself shows none.
        optional: whether it was merely found in a folder, and is passed over if it proves to be of no known kind.
    """

    path: Path
    kind: str | None = None
    scale: str | None = None
    build: str | None = None
    optional: bool = False

    def read(
        self, build: Build | None = None, tumours: Sequence[str] = (), ready: Reading | None = None
    ) -> list[Reading]:
        """A reading for each kind of data in the file.

        Args:
            build: what --build says.
            tumours: what --tumour says.
            ready: the file's reading, if it was read in a batch with others.
        """
        try:
            first = ready or read_file(self.path, self.kind, build, tumours, self.scale)
        except UnknownKindError as error:
            if not self.optional:
                raise
            log.info("Passed over: %s", error)
            return []
        if first.kind in ("mutations", "segments") and not first.build and self.build in LENGTHS:
            first.build, first.build_evidence = self.build, "its meta file"
        return [first, *first.companions]


def require_tumours(readings: Sequence[Reading], tumours: Sequence[str]) -> None:
    """Refuse a name given to --tumour that no file has."""
    absent = set(tumours) - {name for reading in readings for name in reading.samples}
    # The tumour of a column such as TUMOR is given another name.
    if absent := {name for name in absent if not is_placeholder(name)}:
        raise UserError(f"No VCF has a column {', '.join(sorted(absent))}. Check the names given to --tumour.")
