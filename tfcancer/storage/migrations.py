"""Bringing what earlier releases wrote up to today's format, in memory. The files themselves are never changed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.storage.formats import Tables

# The named inputs that each family's format-1 export takes.
FORMAT_1_INPUTS = {
    "fusion": ("mutations", "spectrum", "segments", "sex", "age"),
    **dict.fromkeys(("deepcna-1d", "deepcna-2d"), ("segments",)),
    **dict.fromkeys(("charcnn", "alexnet", "resnet18", "resnet34"), ("mutations",)),
}
# Format 1 knew its kinds of input by name alone. These are their assays and inputs. Any other kind is of mutations.
_ASSAYS = {
    "exome or genome": "exome",
    "panel": "panel",
    "unnamed panel or quiet exome": "unnamed",
    "small panel": "small panel",
}
FORMAT_1_KINDS: dict[str, dict[str, Any]] = {
    "nothing usable": {"inputs": []},
    "copy number": {"inputs": ["segments"]},
    **{name: {"assay": assay} for name, assay in _ASSAYS.items()},
    **{
        f"{name} with copy number": {"assay": assay, "inputs": ["mutations", "segments"]}
        for name, assay in _ASSAYS.items()
    },
}
# Format 1 fitted no shortlist, so its lists hold each type with this much probability.
FORMAT_1_SHORTLIST = 0.07
# What a model did if it was written before one of these settings existed. One that is fine-tuned from it does the same.
EARLIER_SETTINGS: dict[str, dict[str, Any]] = {
    "fusion": {"genome_share": 0},
    "deepcna-1d": {"compression": 0},
    "deepcna-2d": {"compression": 0, "tiled": False},
    "charcnn": {"ranked": False, "driver_loss": 0},
}

# Format 1 stored the fusion network's weights without names: stage after stage, and in a stage member after member.
# These are today's names for the layers.
FORMAT_1_STAGES = (
    ("summary",),
    ("summary_norm",),
    ("mutations", "segments"),
    ("mutations_norm", "segments_norm"),
    ("mutations_second", "segments_second"),
    ("mutations_second_norm", "segments_second_norm"),
    ("head",),
    ("screen",),
    ("contaminated",),
    ("per_class",),
)
FORMAT_1_LAST_WEIGHTS = ("age_per_class/kernel", "sex_per_class/kernel")
FORMAT_1_BIASED = ("head", "screen", "contaminated", "per_class")
NORMALISATION_WEIGHTS = ("gamma", "beta", "moving_mean", "moving_variance")
# It had one kernel for each layer. These are the blocks of features whose rows lay in it, in order.
_CALL_SET = ("burden", "annotation", "changes")
_OVERVIEW = (*_CALL_SET, "coverage", "regions", "spectrum")
FORMAT_1_BLOCKS = {
    "summary": _OVERVIEW,
    "mutations": ("hits", "truncations", "second_hits", "sites", "alleles", *_OVERVIEW, "summary"),
    "segments": ("bins", "focal", "summary"),
    "mutations_second": ("hidden",),
    "segments_second": ("hidden",),
    "head": ("mutations", "segments"),
    "screen": _CALL_SET,
    "per_class": ("mutations", "segments", "mixed"),
}


def upgraded_description(fields: dict[str, Any]) -> dict[str, Any]:
    """An export's description. Its `format` stays, because fine-tuning must know how the weights were stored."""
    fields = fields | {"settings": EARLIER_SETTINGS.get(fields["family"], {}) | fields["settings"]}
    if fields["format"] > 1:
        return fields
    # A group is at least as likely as its top type, so the type's threshold is a safe one for it.
    added = {"shortlist_threshold": FORMAT_1_SHORTLIST, "inputs": ["mutations"]}
    calibration = [
        kind | added | {"group_threshold": kind["threshold"]} | FORMAT_1_KINDS.get(kind["kind"], {})
        for kind in fields["calibration"]
    ]
    return fields | {"inputs": FORMAT_1_INPUTS[fields["family"]], "calibration": calibration}


def upgraded_tables(tables: Tables) -> Tables:
    """An export's tables. Only those of format 1's fusion model differ from today's."""
    if "inputs_seen" not in tables:
        return tables
    tables = dict(tables)
    (has_mutations, has_segments, _), sites = tables.pop("inputs_seen"), tables.pop("hotspot_sites")
    # An allele's key was its locus times 32, plus its change. It is now the locus times 64.
    loci, changes = np.divmod(tables.pop("hotspot_alleles"), 32)
    # The spectrum had no branch of its own, so what was learned of it cannot be kept.
    inputs = [*["mutations"] * int(has_mutations), *["segments"] * int(has_segments), "sex", "age"]
    return tables | {
        "inputs": np.array(inputs),
        "sex_words": np.array(["female", "male"]),
        "hotspot_loci": sites,
        "hotspot_of_locus": np.arange(1, len(sites) + 1, dtype=np.int32),
        "allele_keys": loci * 64 + changes,
        "allele_of_key": np.arange(1, len(loci) + 1, dtype=np.int32),
        "hot_exons": np.zeros(0, np.int64),
        "in_frame_genes": np.zeros(0, np.int64),
    }


def named_fusion_weights(values: Sequence[NDArray[Any]], tables: Tables, settings: Mapping[str, Any]) -> Tables:
    """The weights of format 1's fusion network, cut into blocks and under today's names.

    Args:
        values: the weights in their stored order.
        tables: the export's tables, upgraded.
        settings: those in its description.
    """
    stored = dict(zip(_stored_names(settings["members"]), values, strict=True))
    rows, named = _block_rows(tables, settings["width"]), {}
    for name, value in stored.items():
        layer, weight = name.split("/")
        member, _, part = layer.partition("_")
        if weight != "kernel" or name in FORMAT_1_LAST_WEIGHTS or part not in FORMAT_1_BLOCKS:
            named[name] = value
            continue
        blocks = FORMAT_1_BLOCKS[part]
        for block, kernel in zip(blocks, np.split(value, np.cumsum([rows[one] for one in blocks[:-1]])), strict=True):
            named[f"{member}_mixed_per_class/kernel" if block == "mixed" else f"{layer}/{block}_kernel"] = kernel
    return named


def _stored_names(members: int) -> Iterator[str]:
    for stage in FORMAT_1_STAGES:
        for member in range(members):
            for layer in stage:
                weights = ("kernel", "bias") if layer in FORMAT_1_BIASED else ("kernel",)
                for weight in NORMALISATION_WEIGHTS if layer.endswith("_norm") else weights:
                    yield f"m{member}_{layer}/{weight}"
    yield from FORMAT_1_LAST_WEIGHTS


def _block_rows(tables: Tables, width: int) -> dict[str, int]:
    """The size of each block in format 1. A kernel's last block has the rows that are left."""
    return dict.fromkeys(("hits", "truncations", "second_hits"), len(tables["key_genes"])) | {
        "sites": len(tables["hotspot_loci"]),
        "alleles": len(tables["allele_keys"]),
        "burden": 30,
        "annotation": 4,
        "changes": 102,
        "coverage": min(100, len(tables["key_genes"])),
        "regions": 2 * tables["regional_counts"].shape[1],
        "spectrum": 145,
        "bins": len(tables["bin_loci"]) // 3 * 2,
        "focal": 2 * len(tables["focal_genes"]),
        "mutations": width + 1,
        "segments": width + 1,
    }
