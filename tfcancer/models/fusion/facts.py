"""What the fusion family stores and its export takes: plain variants and segments, and a little about the tumour."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import WHOLE_ASSAYS, Cohort
from tfcancer.genome.spectra import CHANNELS
from tfcancer.shards.schema import Batch, Field

NOT_SEQUENCED, PANEL = "none", "panel"

SCHEMA = {
    "variant_chromosome": Field("int32", group="variant"),
    "variant_position": Field("int32", group="variant"),
    "variant_ref": Field("string", group="variant"),
    "variant_alt": Field("string", group="variant"),
    "variant_consequence": Field("string", group="variant"),
    "segment_chromosome": Field("int32", group="segment"),
    "segment_start": Field("int32", group="segment"),
    "segment_end": Field("int32", group="segment"),
    "segment_value": Field("float32", group="segment"),
    "scale": Field("string"),
    "assay": Field("string"),
    "panel": Field("string"),
    "spectrum": Field("float32", (len(CHANNELS),)),
    "sex": Field("string"),
    "age": Field("float32"),
    "purity": Field("float32"),
}


def fusion_facts(cohort: Cohort) -> Batch:
    samples, mutations, segments = cohort.samples, cohort.mutations, cohort.segments
    owner = segments["sample"].array.codes
    # The model trains on log2 ratios, so those are taken wherever a tumour has them.
    with_log2, with_copies = (np.bincount(owner, segments[name].notna(), len(cohort)) for name in ("log2", "copies"))
    uses_log2 = 2 * with_log2 >= with_copies
    value = np.where(uses_log2[owner], segments.log2, segments.copies)
    kept = ~np.isnan(value)
    assay = samples.assay.where(samples.assay.isin(["", *WHOLE_ASSAYS]), PANEL).where(samples.sequenced, NOT_SEQUENCED)
    return {
        "variant_count": cohort.mutation_counts.astype(np.int32),
        **{f"variant_{name}": mutations[name].to_numpy(np.int32) for name in ("chromosome", "position")},
        **{f"variant_{name}": _as_bytes(mutations[name]) for name in ("ref", "alt", "consequence")},
        "segment_count": np.bincount(owner[kept], minlength=len(cohort)).astype(np.int32),
        **{f"segment_{name}": segments[name].to_numpy(np.int32)[kept] for name in ("chromosome", "start", "end")},
        "segment_value": value[kept].astype(np.float32),
        "scale": _as_bytes(np.where(uses_log2, "log2", "copies")),
        "assay": _as_bytes(assay),
        "panel": _as_bytes(samples.assay.map({name: " ".join(cohort.genes_of(name)) for name in set(samples.assay)})),
        "spectrum": cohort.spectra.reindex(samples["sample"], fill_value=0).to_numpy(np.float32),
        "sex": _as_bytes(samples.sex),
        "age": samples.age.fillna(-1).to_numpy(np.float32),
        "purity": samples.purity.fillna(-1).to_numpy(np.float32),
    }


def _as_bytes(texts: Any) -> NDArray[np.object_]:
    texts = pd.Categorical(texts)
    used, codes = np.unique(texts.codes, return_inverse=True)
    return np.asarray(np.array([text.encode() for text in texts.categories[used].tolist()], object)[codes])
