"""Bringing what earlier releases wrote up to today's format, in memory. The files themselves are never changed."""

from typing import Any

# The named inputs that each family's format-1 export takes.
FORMAT_1_INPUTS = {
    "fusion": ("mutations", "spectrum", "segments", "sex", "age"),
    **dict.fromkeys(("deepcna-1d", "deepcna-2d"), ("segments",)),
    **dict.fromkeys(("charcnn", "alexnet", "resnet18", "resnet34"), ("mutations",)),
}
# Format 1 knew its kinds of input by name alone. Those that are not listed are of mutations.
FORMAT_1_KINDS = {"nothing usable": [], "copy number": ["segments"]} | {
    f"{assay} with copy number": ["mutations", "segments"]
    for assay in ("exome or genome", "panel", "unnamed panel or quiet exome", "small panel")
}
# Format 1 fitted no shortlist, so its lists hold each type with this much probability.
FORMAT_1_SHORTLIST = 0.07


def upgraded_description(fields: dict[str, Any]) -> dict[str, Any]:
    """An export's description. Its `format` stays, because fine-tuning must know how the weights were stored."""
    if fields["format"] > 1:
        return fields
    # A group is at least as likely as its top type, so the type's threshold is a safe one for it.
    added = {"shortlist_threshold": FORMAT_1_SHORTLIST}
    calibration = [
        kind | added | {"group_threshold": kind["threshold"], "inputs": FORMAT_1_KINDS.get(kind["kind"], ["mutations"])}
        for kind in fields["calibration"]
    ]
    return fields | {"inputs": FORMAT_1_INPUTS[fields["family"]], "calibration": calibration}
