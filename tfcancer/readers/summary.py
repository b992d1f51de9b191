"""What was read and dropped, in words for the user."""

import logging
from collections import Counter
from collections.abc import Sequence

from tfcancer.readers.reading import Reading

log = logging.getLogger(__name__)

MOST_FILES_LISTED = 12


def summary(reading: Reading) -> str:
    """Names no sample, because a cohort's summary goes into each tumour's report."""
    facts = [reading.kind + (f" ({reading.scale})" if reading.scale else "")]
    facts += [f"{reading.build} from {reading.build_evidence}"] if reading.build else []
    facts += [f"{len(reading.samples):,} samples"] if len(reading.samples) > 1 else []
    facts += [f"{len(reading.table):,} rows kept"]
    dropped = [f"{count:,} dropped: {reason}" for reason, count in reading.dropped.items()]
    notes = [note for note in reading.notes if not note.startswith("tumour:")]
    return "; ".join([f"{reading.path.name}: {', '.join(facts)}", *dropped, *notes])


def announce(readings: Sequence[Reading]) -> None:
    for reading in readings[:MOST_FILES_LISTED]:
        log.info("%s", summary(reading))
    if rest := readings[MOST_FILES_LISTED:]:
        builds = Counter(f"{one.build} from {one.build_evidence}" for one in rest if one.build)
        notes = Counter(note for one in rest for note in one.notes if not note.startswith("tumour:"))
        dropped = sum((one.dropped for one in rest), Counter())
        parts = [f"{count:,} {text}" for text, count in (builds + notes).items()]
        parts += [f"{count:,} rows dropped: {reason}" for reason, count in dropped.items()]
        log.info("%d more files: %s", len(rest), "; ".join(parts))
