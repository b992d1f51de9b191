"""What was read and dropped, in words for the user."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from tfcancer.readers.reading import Reading

log = logging.getLogger(__name__)

MOST_FILES_LISTED = 12
MOST_NAMES_LISTED = 8
# Control codes, and the marks that reverse the direction of text.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with its control codes spelled out, so that a name in a file cannot steer a terminal."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def listing(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    more = len(names) - MOST_NAMES_LISTED
    return ", ".join(names[:MOST_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def summary(reading: Reading) -> str:
    """One line on what was read and dropped. It names no sample, because it goes into each tumour's report."""
    parts = [reading.kind.replace("_", " ") + (f" ({reading.scale})" if reading.scale else "")]
    parts += [f"{reading.build} from {reading.build_evidence}"] if reading.build else []
    parts += [f"{len(reading.samples):,} samples"] if len(reading.samples) > 1 else []
    parts += [f"{len(reading.table):,} rows kept"]
    dropped = [f"{count:,} dropped: {reason}" for reason, count in reading.dropped.items()]
    return printable("; ".join([f"{reading.path.name}: {', '.join(parts)}", *dropped, *reading.notes]))


def announce(readings: Sequence[Reading]) -> None:
    """Log each reading's summary, and for a great many their totals."""
    for reading in readings[:MOST_FILES_LISTED]:
        log.info("%s", summary(reading))
    if rest := readings[MOST_FILES_LISTED:]:
        builds = Counter(f"{one.build} from {one.build_evidence}" for one in rest if one.build)
        notes = Counter(note for one in rest for note in one.notes)
        dropped = sum((one.dropped for one in rest), Counter())
        parts = [f"{count:,} {text}" for text, count in (builds + notes).items()]
        parts += [f"{count:,} rows dropped: {reason}" for reason, count in dropped.items()]
        log.info("%d more files: %s", len(rest), printable("; ".join(parts)))
