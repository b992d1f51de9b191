"""Copy number in a VCF: segments from ascatNgs, cnv_facets, CNVkit, Canvas, DRAGEN and QDNAseq, or TSO500's genes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tfcancer.errors import UnknownKindError, UserError
from tfcancer.readers.copy_number.gene_calls import gene_calls_from
from tfcancer.readers.copy_number.segment_scales import log2_of
from tfcancer.readers.copy_number.segments import as_profiles, coordinates_of, fails, mark_as_events
from tfcancer.readers.mutations.evidence import FAILED
from tfcancer.readers.parts import Fields, KeyValues
from tfcancer.readers.reading import Reading, count_dropped
from tfcancer.readers.tables import cells
from tfcancer.readers.values import categorical, distinct, mapped, numbers
from tfcancer.readers.vcf.fields import SampleFields
from tfcancer.readers.vcf.header import FIXED, columns_for, open_vcf
from tfcancer.readers.vcf.samples import FORMAT

# The keys of INFO or FORMAT that have each meaning. The first that a file has counts.
KEYS = {
    "copies": ("TCN", "TCN_EM", "CN"),
    "log2": ("CNLR_MEDIAN", "FOLD_CHANGE_LOG", "LOG2CNT"),
    "gene": ("ANT", "SEGID"),
    "ratio": ("FC", "SM"),
}
VALUE_DECLARED = re.compile(
    rf"##(INFO|FORMAT)=<ID=({'|'.join(KEYS['copies'] + KEYS['log2'] + KEYS['ratio'])}),", re.IGNORECASE
)
# Callers of structural variants estimate copies too.
BREAKPOINTS_DECLARED = re.compile(r"##ALT=<ID=(BND|TRA|INV),|##INFO=<ID=(MATEID|CHR2),")
# Only GATK's gCNV has this quality of a segment's end.
GERMLINE_CALLER = re.compile(r"##source=PostprocessGermlineCNVCalls|##FORMAT=<ID=QSE,")
COPY_ALLELE = re.compile(r"(\.|<(CNV?\d*|DEL|DUP|LOH|AMP|DIP)[:\w]*>|,)+")
# The alleles of a caller that also lists normal segments.
WHOLE_PROFILE_ALLELES = {".", "<CNV>"}


def is_copy_number_vcf(top: Sequence[str]) -> bool:
    """Whether a VCF declares copy number and no breakpoints, and its first records have no other kind of allele."""
    alleles = [row[FIXED["alt"]] for line in top if line[:1] != "#" and len(row := cells(line, "\t")) >= FORMAT]
    if not alleles or not all(map(COPY_ALLELE.fullmatch, alleles)):
        return False
    return any(map(VALUE_DECLARED.match, top)) and not any(map(BREAKPOINTS_DECLARED.match, top))


def read_copy_number_vcf(path: Path, top: list[str], chosen: Sequence[str] = ()) -> Reading:
    """Read the segments of a VCF's tumour, or its gene calls where each record is a gene.

    Args:
        path: the file.
        top: its first lines.
        chosen: the columns that the user called tumours.
    """
    if any(map(GERMLINE_CALLER.match, top)):
        raise UnknownKindError(f"{path} holds inherited copy number, from GATK's gCNV. Give the tumour's segments.")
    text, _, reading, roles = open_vcf(path, top, chosen)
    if len(roles.tumours) > 1:
        raise UserError(f"{path} has copy number of {len(roles.tumours)} tumours. Choose one with --tumour.")
    tumour = reading.samples, reading.named_after_file
    fields = reading.placed_columns(text, columns_for(roles))
    reading.kind, (reading.samples, reading.named_after_file) = "segments", tumour
    info = KeyValues(fields["info"].combine_chunks())
    sources: list[Fields] = [
        SampleFields(fields[str(place)].combine_chunks(), fields["format"].combine_chunks()) for place in roles.tumours
    ]
    found = {
        meaning: (key, source[key])
        for meaning, keys in KEYS.items()
        for key in reversed(keys)
        for source in (info, *sources)
        if key in set(source)
    }
    failed = fails(fields["filter"])
    if "gene" in found and "ratio" in found:
        # The caller's limits differ by gene, so its verdict counts where a fold change would pass ours.
        drop_reasons = {FAILED: failed, "no change": mapped(fields["alt"], ".".__eq__, bool)}
        return _genes(reading, {meaning: found[meaning] for meaning in ("gene", "ratio")}, drop_reasons)
    given = {name: numbers(column, path, key) for name, (key, column) in found.items() if name != "gene"}
    if not given.keys() & {"copies", "log2"}:
        # Of the ratios, only DRAGEN's is known to be one for segments too.
        if "ratio" not in found or found["ratio"][0] != "SM":
            raise UserError(f"{path} gives no copy number in its records. Give the caller's table of segments.")
        given["log2"] = log2_of(given["ratio"])
    values = {name: given.get(name, np.nan) for name in ("log2", "copies")}
    fields |= {"start": fields["position"], "end": pa.chunked_array([info["END"]])}
    fields["sample"] = categorical(reading.samples, fields["sample"].codes)
    reading.table = coordinates_of(reading, text, fields).assign(**values)
    reading.drop(failed, FAILED)
    if not WHOLE_PROFILE_ALLELES.intersection(distinct(fields["alt"])[0]):
        mark_as_events(reading)
    return as_profiles(reading, segmented=True)


def _genes(whole: Reading, found: dict[str, tuple[str, Any]], drop_reasons: dict[str, Any]) -> Reading:
    passing = count_dropped([whole], drop_reasons, len(found["gene"][1]))
    columns = {meaning: column.filter(passing) for meaning, (_, column) in found.items()}
    reading = gene_calls_from(whole.path, columns, {meaning: key for meaning, (key, _) in found.items()})
    reading.format, reading.samples, reading.named_after_file = whole.format, whole.samples, whole.named_after_file
    reading.table["sample"] = categorical(whole.samples, reading.table["sample"].array.codes)
    reading.dropped += whole.dropped
    return reading
