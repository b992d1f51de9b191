"""What the fusion family stores and its export takes: plain variants and segments, and a little about the tumour."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort import WHOLE_ASSAYS, Cohort
from tfcancer.genome.spectra import CHANNELS
from tfcancer.models.profiles import segment_facts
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
    samples, mutations = cohort.samples, cohort.mutations
    assay = samples.assay.where(samples.assay.isin(["", *WHOLE_ASSAYS]), PANEL).where(samples.sequenced, NOT_SEQUENCED)
    return {
        "variant_count": cohort.mutation_counts.astype(np.int32),
        **{f"variant_{name}": mutations[name].to_numpy(np.int32) for name in ("chromosome", "position")},
        **{f"variant_{name}": _as_bytes(mutations[name]) for name in ("ref", "alt", "consequence")},
        **segment_facts(cohort),
        "assay": _as_bytes(assay),
        "panel": _as_bytes(samples.assay.map({name: " ".join(cohort.genes_of(name)) for name in set(samples.assay)})),
        "spectrum": cohort.spectra.reindex(samples["sample"], fill_value=0).to_numpy(np.float32),
        "sex": _as_bytes(samples.sex),
        "age": samples.age.fillna(-1).to_numpy(np.float32),
        "purity": samples.purity.fillna(-1).to_numpy(np.float32),
    }


def _as_bytes(texts: Any) -> NDArray[np.object_]:
    texts = pd.Categorical(texts)
    codes, used = pd.factorize(texts.codes)
    return np.asarray(np.array([text.encode() for text in texts.categories[used].tolist()], object)[codes])
