"""The kinds of input that the fusion model tells apart. Each has its own temperature and thresholds."""

from enum import IntEnum
from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.models.family import Kind


class Scope(IntEnum):
    """How much of a tumour's mutations the model was shown."""

    NOTHING = 0
    EXOME = 1
    PANEL = 2
    UNNAMED_PANEL = 3
    SMALL_PANEL = 4
    # Protein changes without bases, as a laboratory lists them.
    LISTED = 5
    GENES_ONLY = 6
    GENOME = 7
    SPECTRUM_ONLY = 8


# For each scope: its words in the predictions table, the assay that it stands for, and the inputs that it implies.
SCOPES = {
    Scope.NOTHING: Kind(""),
    Scope.EXOME: Kind("exome or genome", "exome", ("mutations",)),
    Scope.PANEL: Kind("panel", "panel", ("mutations",)),
    Scope.UNNAMED_PANEL: Kind("unnamed panel or quiet exome", "unnamed", ("mutations",)),
    Scope.SMALL_PANEL: Kind("small panel", "small panel", ("mutations",)),
    Scope.LISTED: Kind("listed mutations", "report", ("protein_changes",)),
    Scope.GENES_ONLY: Kind("mutated genes", "gene list", ("protein_changes",)),
    Scope.GENOME: Kind("whole genome", "genome", ("mutations", "density")),
    Scope.SPECTRUM_ONLY: Kind("spectrum", "", ("spectrum",)),
}
# Copy number in its forms, from none to the finest.
COPY_NUMBER = (Kind(""), Kind("gene calls", inputs=("gene_calls",)), Kind("copy number", inputs=("segments",)))


def _kind(scope: Scope, copy_number: Kind) -> Kind:
    mutations = SCOPES[scope]
    name = " with ".join(filter(None, (mutations.name, copy_number.name))) or "no mutations or copy number"
    stand_in = _kind(Scope.EXOME, copy_number) if scope is Scope.GENOME else None
    return Kind(name, mutations.assay, mutations.inputs + copy_number.inputs, stand_in)


KIND_OF = {(scope, form): _kind(scope, copy_number) for scope in Scope for form, copy_number in enumerate(COPY_NUMBER)}
KINDS = tuple(KIND_OF.values())


def kind_of(scope: Any, has_gene_calls: Any, has_segments: Any) -> tf.Tensor:
    """Each tumour's place in KINDS.

    Args:
        scope: each tumour's `Scope`.
        has_gene_calls: whether the model used its gene calls.
        has_segments: whether the model used its segments, which then count in place of the calls.
    """
    places = np.array(
        [[KINDS.index(KIND_OF[one, form]) for form in range(len(COPY_NUMBER))] for one in Scope], np.int32
    )
    form = tf.where(has_segments, 2, tf.where(has_gene_calls, 1, 0))
    return tf.gather_nd(places, tf.stack([scope, form], 1))
