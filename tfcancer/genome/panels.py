"""Sequencing panels that can be named in place of a gene list. `scripts/derive_panels.py` makes their table."""

from tfcancer.genome.genes import DATA

_GENES = dict(line.split("\t") for line in (DATA / "panels.tsv").read_text().splitlines())
PANELS = tuple(_GENES)


def panel_genes(name: str) -> tuple[str, ...]:
    """A packaged panel's genes, as symbols of `genes`, with the TERT promoter where the panel covers it."""
    return tuple(_GENES[name].split())
