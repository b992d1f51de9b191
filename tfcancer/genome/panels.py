"""Sequencing panels that can be named in place of a gene list."""

from functools import cache

from tfcancer.genome.genes import DATA

PANELS = ("IMPACT341", "IMPACT410")


@cache
def panel_genes(name: str) -> tuple[str, ...]:
    """A packaged panel's genes, as symbols of `genes`, with the TERT promoter where the panel covers it."""
    return tuple((DATA / f"{name}.txt").read_text().split())
