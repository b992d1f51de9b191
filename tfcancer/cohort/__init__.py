"""Tumours in memory: the tables that every reader fills, the types that they can be of, and simulated ones."""

from tfcancer.cohort.tables import CONSEQUENCES, MUTATION_COLUMNS, SEGMENT_COLUMNS, SEXES, WHOLE_ASSAYS, Cohort

__all__ = ["CONSEQUENCES", "MUTATION_COLUMNS", "SEGMENT_COLUMNS", "SEXES", "WHOLE_ASSAYS", "Cohort"]
