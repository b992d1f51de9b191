"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from tfcancer.cohort import Cohort

PATH = click.Path(path_type=Path)
# The options that each give tumours or say something of them.
INPUTS = ("paths", "mutations", "segments", "gene_calls", "fusions", "spectra", "samples", "alterations")
Decorator = Callable[[Any], Any]


def comma_separated(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def listed(name: str, metavar: str, text: str) -> Decorator:
    return click.option(name, metavar=metavar, multiple=True, callback=comma_separated, help=text)


def files(name: str, text: str) -> Decorator:
    return click.option(name, type=PATH, metavar="FILE", multiple=True, help=text)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


build = click.option(
    "--build",
    type=click.Choice(["GRCh37", "GRCh38", "hg19", "hg38"], case_sensitive=False),
    metavar="GRCh37|GRCh38",
    callback=lambda _, __, name: {"hg19": "GRCh37", "hg38": "GRCh38"}.get(name, name),
    help="The build of files that do not show theirs.",
)
tumours = click.option(
    "--tumour",
    "--tumor",
    "tumours",
    metavar="NAME",
    multiple=True,
    help="A VCF's tumour column, where it does not say.",
)
inputs = together(
    click.argument("paths", nargs=-1, type=PATH),
    files("--mutations", "A VCF, a MAF, or a table of genes and protein changes."),
    files("--segments", "Copy number, as segments or a gene matrix."),
    files("--gene-calls", "Copy number by gene, long or wide."),
    files("--fusions", "Gene fusions and other rearrangements."),
    files("--spectra", "A SigProfiler SBS96 matrix."),
    files("--samples", "A table of labels, sex, age, biopsy site, purity, ploidy, assay and fold."),
    click.option(
        "--alterations", metavar="TEXT", multiple=True, help='One tumour, typed: "KRAS G12D, CDKN2A loss, EML4::ALK".'
    ),
    click.option("--sex", metavar="female|male", help="For one tumour."),
    click.option("--age", metavar="YEARS", help="For one tumour."),
    click.option("--biopsy-site", metavar="SITE", help="For one tumour: where the metastasis was, such as liver."),
    click.option("--fasta", type=PATH, metavar="FILE", help="The mutations' reference genome, to count spectra from."),
    build,
    click.option(
        "--assay",
        metavar="NAME",
        help="exome, genome, or a panel such as IMPACT468, FoundationOne_CDx or TSO500. Else told from the data.",
    ),
    files("--panel", "Your own panel, as a gene list or a BED. Name each of several after its samples' assay."),
    tumours,
    click.option("--as-sample", metavar="NAME", help="Take all files for one tumour, whatever names are inside."),
)
reference = together(
    click.option("--hic", metavar="FILE", multiple=True, help="A Hi-C map, which adds a channel to DeepCNA."),
    click.option("--hic-resolution", type=click.IntRange(1), metavar="BASES", help="For .mcool and .hic maps."),
    click.option("--chain", type=PATH, metavar="FILE", help="Lifts Hi-C maps on an older build to GRCh37."),
    click.option("--genes", type=PATH, metavar="FILE", help="Your own genes for DeepCNA, as a GTF or a BED."),
)
epochs = click.option("--epochs", type=click.IntRange(1), metavar="N", help="In place of the preset's.")
training = together(
    click.option(
        "--preset", metavar="NAME", default="default", help="default; paper (CNNs); fast or shipped (fusion)."
    ),
    click.option("--config", type=PATH, metavar="FILE", help="YAML, JSON or TOML that overrides any setting."),
    click.option("--label", metavar="COLUMN", default="cancer_type", show_default=True, help="The column to learn."),
    listed("--classes", "A,B,...", "Learn these classes only; `packaged` reads labels as the 60 types."),
    epochs,
    click.option(
        "--seed",
        type=click.IntRange(0, 2**31 - 1),
        metavar="N",
        default=0,
        help="Sets the split, the first weights and the order.",
    ),
)
model_folder = click.option(
    "--model", type=PATH, metavar="DIR", help="What `train --out` wrote. Without it, the shipped model."
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace earlier output.")


def names_inputs(options: dict[str, Any]) -> bool:
    return any(options[name] for name in INPUTS)


def read_inputs(options: dict[str, Any]) -> "Cohort":
    from tfcancer.readers.study import read_cohort

    keywords = dict(options)
    return read_cohort(*keywords.pop("paths"), **keywords)


def read_training(options: dict[str, Any]) -> dict[str, Any]:
    """Take the `training` options out of `options`, as keywords for a Plan."""
    chosen = {name: options.pop(name) for name in ("preset", "config", "label", "classes", "seed")}
    return chosen | {"overrides": {"epochs": count} if (count := options.pop("epochs")) else {}}


def read_reference(options: dict[str, Any]) -> dict[str, Any]:
    """Take the `reference` options out of `options`, and read what they name."""
    maps, resolution, chain, genes = (options.pop(name) for name in ("hic", "hic_resolution", "chain", "genes"))
    if not maps and not genes:
        return {}
    from tfcancer.readers.hic.maps import read_hic
    from tfcancer.readers.regions import regions_on_grch37

    return {
        "hic": [read_hic(source, resolution, chain, options["build"]) for source in maps],
        "genes": regions_on_grch37(genes, options["build"]) if genes else None,
    }
