"""What a cBioPortal study says of its own files, in its meta files and case lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfcancer.readers.builds import build_named
from tfcancer.readers.sources import Source
from tfcancer.readers.tables import head

META_FILE = re.compile(r"(^|[._-])meta([._\d-].*)?\.txt$", re.IGNORECASE)
# For each genetic_alteration_type and datatype that is of use: the kind to read it as, and its values' scale.
PROFILES: dict[tuple[str, str], tuple[str, str | None]] = {
    ("CLINICAL", "SAMPLE_ATTRIBUTES"): ("samples", None),
    ("CLINICAL", "PATIENT_ATTRIBUTES"): ("samples", None),
    ("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX"): ("samples", None),
    ("MUTATION_EXTENDED", "MAF"): ("mutations", None),
    ("COPY_NUMBER_ALTERATION", "SEG"): ("segments", None),
    ("COPY_NUMBER_ALTERATION", "DISCRETE"): ("gene_calls", "calls"),
    ("COPY_NUMBER_ALTERATION", "DISCRETE_LONG"): ("gene_calls", "calls"),
    ("COPY_NUMBER_ALTERATION", "CONTINUOUS"): ("gene_calls", "linear"),
    ("COPY_NUMBER_ALTERATION", "LOG2-VALUE"): ("gene_calls", "log2"),
    ("STRUCTURAL_VARIANT", "SV"): ("rearrangements", None),
    ("FUSION", "FUSION"): ("rearrangements", None),
}
# How the stable_id of a case list ends, and the kind of data for which it lists the samples.
CASE_LISTS = {"sequenced": "mutations", "cna": "gene_calls", "sv": "rearrangements"}


@dataclass
class Portal:
    """What a study's meta files and case lists say.

    Attributes:
        identifier: its cancer_study_identifier, if any.
        sources: the files that are of use.
        metadata: the meta files and case lists.
        named: every file that a meta file names, of use or not.
        cases: for each kind of data, the samples that were assayed for it.
        panel: the gene panel of all its mutations, if it has just one.
    """

    identifier: str = ""
    sources: dict[Path, Source] = field(default_factory=dict)
    metadata: set[Path] = field(default_factory=set)
    named: set[Path] = field(default_factory=set)
    cases: dict[str, list[str]] = field(default_factory=dict)
    panel: str = ""


def read_portal(files: Sequence[Path]) -> Portal:
    """Read the meta files and case lists among a study's files. Other folders give an empty answer.

    Args:
        files: all that lie in the study's folder and in its case_lists.
    """
    portal = Portal()
    case_lists = [file for file in files if file.parent.name == "case_lists"]
    metas = {file: _fields(file) for file in files if META_FILE.search(file.name)}
    metas = {file: meta for file, meta in metas.items() if meta.keys() & {"cancer_study_identifier", "data_filename"}}
    portal.metadata = {*metas, *case_lists}
    for meta in map(_fields, case_lists):
        if kind := CASE_LISTS.get(meta.get("stable_id", "").rpartition("_")[2]):
            names = meta.get("case_list_ids", "")
            portal.cases[kind] = [name.strip() for name in names.split("\t" if "\t" in names else None) if name.strip()]

    genome = next((meta["reference_genome"] for meta in metas.values() if "reference_genome" in meta), "")
    # The case of a file's name often changes on its way between systems, and users compress large files.
    by_name = {str(file).lower().removesuffix(".gz"): file for file in reversed(files)} if metas else {}
    for file, meta in metas.items():
        portal.identifier = portal.identifier or meta.get("cancer_study_identifier", "")
        data = by_name.get(str(file.parent / meta.get("data_filename", "")).lower().removesuffix(".gz"))
        profile = PROFILES.get((meta.get("genetic_alteration_type", ""), meta.get("datatype", "")))
        if data:
            portal.named.add(data)
        if data and profile:
            build = build_named(meta.get("reference_genome_id", genome))
            portal.sources[data] = Source(data, *profile, build=build)
            portal.panel = meta.get("gene_panel", "") if profile[0] == "mutations" else portal.panel
    return portal


def _fields(path: Path) -> dict[str, str]:
    pairs = (line.partition(":") for line in (head(path) if path.stat().st_size else []))
    return {key.strip(): value.strip() for key, colon, value in pairs if colon}
