"""What a report leads with, and what follows from the probabilities alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.pages import percent
from tfcancer.prediction.calls import Reason, group_matrix
from tfcancer.report.findings import Candidate, Level, RuledOut
from tfcancer.serving.description import ClassSummary

TYPES_SHOWN, TYPES_IN_A_HEADLINE = 5, 3
# The top type's group is named, as the JSON's `family`, when two of its types each have this much probability.
FAMILY_SHARE = 0.1
# The least likely groups are all but ruled out as long as they have no more than this together.
RULED_OUT_SHARE = 0.02
# The headline of each warning. A call with several is headed by the first: broken input explains the others.
HEADLINES = {
    Reason.CONTAMINATED: "Many calls look like germline variants or artefacts",
    Reason.MIX_UP: "Possible sample mix-up: the inputs disagree",
    Reason.NO_EVIDENCE: "Too little evidence to tell the type",
    Reason.LOOKS_NORMAL: "This could be a normal sample",
    Reason.AGAINST_SEX: "The evidence does not fit the stated sex",
    Reason.RULED_OUT: "The evidence points to a type that was ruled out",
    Reason.UNFAMILIAR: "Possibly a type that the model does not know",
    Reason.SPARSE_PROFILE: "Copy number covers under half the genome",
}


def headline(row: dict[str, Any], types: Sequence[Candidate], warnings: Sequence[Reason]) -> tuple[Level, str]:
    """The most specific level that can be trusted, and the answer at that level.

    Args:
        row: of the predictions table.
        types: the likeliest, the whole shortlist among them.
        warnings: those that go with the call, the most severe first.
    """
    if not types:
        return "none", "No call"
    if warnings:
        return "warning", HEADLINES.get(warnings[0], f"Uncertain: {warnings[0].value}")
    if row["call"] == "confident":
        return "type", f"Confident: {types[0].name}, {percent(types[0].probability)}"
    if row["group_call"] == "confident":
        return "group", f"Confident of the group only: {row['group']}, {percent(row['group_probability'])}"
    names = [one.name for one in types[: shortlist_length(row)]]
    if len(names) == 1:
        return "shortlist", f"Uncertain: most like {names[0]}, {percent(types[0].probability)}"
    if len(names) > TYPES_IN_A_HEADLINE:
        return "shortlist", f"Uncertain: a shortlist of {len(names)} types"
    return "shortlist", f"Uncertain: {', '.join(names[:-1])} or {names[-1]}"


def shortlist_length(row: dict[str, Any]) -> int:
    return int(row["shortlist"].count(",")) + 1


class Ranking:
    """Reads types and groups off one tumour's probabilities.

    Args:
        classes: the model's.
        factors: of the user's prior. A type that it rules out is never named.
    """

    def __init__(self, classes: Sequence[ClassSummary], factors: NDArray[Any]) -> None:
        self._classes, self._allowed = classes, factors > 0
        self._groups, self._to_groups = group_matrix(classes)
        self._group_sizes = (np.array([one.tumours for one in classes]) * self._allowed) @ self._to_groups

    def likeliest(self, probabilities: NDArray[Any], count: int) -> list[Candidate]:
        return [
            Candidate(code=one.name, name=one.full_name, probability=probability)
            for one, probability in self.ranked(probabilities, count)
        ]

    def ranked(self, values: NDArray[Any], count: int) -> list[tuple[ClassSummary, float]]:
        """The classes with the highest values, each with its own."""
        order = np.argsort(-values, kind="stable")
        return [(self._classes[place], values.item(place)) for place in order[self._allowed[order]][:count].tolist()]

    def family(self, probabilities: NDArray[Any]) -> Candidate | None:
        """The likeliest type's group, where two of its types share the probability."""
        group = self._classes[int(probabilities.argmax())].group
        members = [place for place, one in enumerate(self._classes) if one.group == group]
        if np.sum(probabilities[members] >= FAMILY_SHARE) < 2:
            return None
        codes = ", ".join(self._classes[place].name for place in members)
        return Candidate(code=codes, name=group, probability=probabilities[members].sum())

    def ruled_out(self, probabilities: NDArray[Any]) -> RuledOut | None:
        """The commonest groups come first, since those are the ones that a reader looks for."""
        by_group = probabilities @ self._to_groups
        order = np.argsort(by_group, kind="stable")
        order = order[self._group_sizes[order] > 0]
        least, others = np.split(order, [np.count_nonzero(np.cumsum(by_group[order]) <= RULED_OUT_SHARE)])
        names = self._groups[least[np.argsort(-self._group_sizes[least], kind="stable")]].tolist()
        remaining = self._groups[others[::-1]].tolist()
        return RuledOut(groups=names, probability=by_group[least].sum(), remaining=remaining) if names else None
