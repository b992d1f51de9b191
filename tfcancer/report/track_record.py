"""What was measured on held-out tumours with the same kind of input, and with richer kinds."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from tfcancer.report.findings import FurtherInput, TrackRecord
from tfcancer.serving.description import CONFIDENCE_EDGES, Calibration

# Fewer held-out calls than this in a band of probability give no track record.
FEWEST_CALLS = 20
# Two kinds are compared only with this many tumours of each, and the richer must be right this much more often.
FEWEST_TO_COMPARE, LEAST_GAIN = 100, 0.03
# A kind with this input was scored on simulated values of it, so it has no track record.
SIMULATED_INPUT = "density"
# The assays of mutations from the poorest to the richest, with words for those that are worth asking for.
ASSAYS = {
    "": "",
    "gene list": "",
    "report": "the mutations' protein changes",
    "small panel": "",
    "unnamed": "",
    "panel": "a large panel's name and all its calls",
    "exome": "an exome's mutations",
}
MUTATION_INPUTS = {"mutations", "protein_changes", "spectrum"}
INPUT_WORDS = {"segments": "copy-number segments", "gene_calls": "amplified and deleted genes"}


def is_measured(kind: Calibration) -> bool:
    """Whether the kind's counts are of real tumours."""
    return SIMULATED_INPUT not in kind.inputs


def track_record(kind: Calibration, probability: float) -> TrackRecord | None:
    """How often calls of this kind with about this probability were right, if there were enough."""
    band = bisect_right(CONFIDENCE_EDGES, probability) - 1
    if (calls := kind.calls[band]) < FEWEST_CALLS:
        return None
    low, high = CONFIDENCE_EDGES[band : band + 2]
    return TrackRecord(low=low, high=min(high, 1), calls=calls, right=kind.right[band] / calls)


def further_inputs(kind: Calibration, kinds: Sequence[Calibration]) -> list[FurtherInput]:
    """The single additions to this kind of input with which held-out calls were right more often, the best first."""
    if sum(kind.calls) < FEWEST_TO_COMPARE:
        return []
    found = [
        FurtherInput(name=name, right_now=_accuracy(kind), right_with=_accuracy(richer), tumours=sum(richer.calls))
        for name, richer in _richer(kind, kinds)
        if is_measured(richer) and sum(richer.calls) >= FEWEST_TO_COMPARE
    ]
    return sorted((one for one in found if one.right_with >= one.right_now + LEAST_GAIN), key=lambda x: -x.right_with)


def _richer(kind: Calibration, kinds: Sequence[Calibration]) -> Iterator[tuple[str, Calibration]]:
    """The kinds that have a richer assay or one more input, and are otherwise the same, each with what it adds."""
    # Segments show the amplified and deleted genes too.
    own = set(kind.inputs) | ({"gene_calls"} if "segments" in kind.inputs else set())
    ladder = list(ASSAYS)
    richer_assays = ladder[ladder.index(kind.assay) + 1 :] if kind.assay in ASSAYS else []
    for other in kinds:
        added = set(other.inputs) - own
        if other.assay == kind.assay and len(added) == 1 and set(kind.inputs) - {"gene_calls"} <= set(other.inputs):
            name = added.pop()
            yield INPUT_WORDS.get(name, name.replace("_", " ")), other
        elif other.assay in richer_assays and set(other.inputs) ^ set(kind.inputs) <= MUTATION_INPUTS:
            yield from [(ASSAYS[other.assay], other)] if ASSAYS[other.assay] else []


def _accuracy(kind: Calibration) -> float:
    return sum(kind.right) / sum(kind.calls)
