"""Tumours in memory: the tables that every reader fills, the types that they can be of, and simulated ones."""

from tfcancer.cohort.tables import (
    CONSEQUENCES,
    GENE_CALL_COLUMNS,
    MUTATION_COLUMNS,
    PROTEIN_CHANGE_COLUMNS,
    REARRANGEMENT_COLUMNS,
    SEGMENT_COLUMNS,
    SEXES,
    WHOLE_ASSAYS,
    Cohort,
)

__all__ = [
    "CONSEQUENCES",
    "GENE_CALL_COLUMNS",
    "MUTATION_COLUMNS",
    "PROTEIN_CHANGE_COLUMNS",
    "REARRANGEMENT_COLUMNS",
    "SEGMENT_COLUMNS",
    "SEXES",
    "WHOLE_ASSAYS",
    "Cohort",
]
