"""The page: its form, and the results that it shows under it."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tfcancer import __version__
from tfcancer.cohort import SEXES, WHOLE_ASSAYS, Cohort
from tfcancer.cohort.sites import BIOPSY_SITES
from tfcancer.cohort.tables import CALL_WORDS
from tfcancer.genome.chromosomes import LENGTHS
from tfcancer.genome.panels import PANELS
from tfcancer.report.findings import tumour_page
from tfcancer.serving.answers import Model
from tfcancer.web.cases import Case
from tfcancer.web.forms import MOST_UPLOAD_MB

EXAMPLE = "KRAS G12D, TP53 R175H, SMAD4 R361H, CDKN2A loss"
# An exome's alterations would bury the report, so longer lists are only counted.
MOST_LISTED = 40


def form_page(model: Model) -> str:
    """The page with its form empty."""
    return _template("page.html").render(
        model=model,
        version=__version__,
        example=EXAMPLE,
        sexes=SEXES,
        sites=sorted(BIOPSY_SITES),
        assays=[*WHOLE_ASSAYS, *sorted(PANELS, key=str.lower)],
        builds=list(LENGTHS),
        most_mb=MOST_UPLOAD_MB,
    )


def results(case: Case) -> dict[str, Any]:
    """What the page's script shows: the readers' notices, and for each tumour how it was understood and its report."""
    tumours = [
        {
            "sample": findings.sample,
            "prediction": findings.headline,
            "understood": _understood(case.cohort.take([row])),
            "report": tumour_page(findings),
        }
        for row, findings in enumerate(case.findings)
    ]
    return {"notices": case.notices, "tumours": tumours}


def _understood(tumour: Cohort) -> str:
    mutations = [
        f"{row.gene} {row.change or 'mutation'}" + (f" ({row.consequence})" if row.consequence != "unknown" else "")
        for row in tumour.protein_changes.itertuples()
    ]
    calls = [f"{row.gene} {CALL_WORDS[row.call]}" for row in tumour.gene_calls.itertuples()]
    rearrangements = [
        f"{row.gene}::{row.partner}" if row.partner else f"{row.gene} rearrangement"
        for row in tumour.rearrangements.itertuples()
    ]
    return _template("understood.html").render(
        sample=tumour.samples.iloc[0].dropna().to_dict(),
        mutations=mutations,
        placed_mutations=len(tumour.mutations),
        gene_calls=calls,
        segments=len(tumour.segments),
        rearrangements=rearrangements,
        has_spectrum=len(tumour.spectra) > 0,
        most_listed=MOST_LISTED,
    )


@cache
def _template(name: str) -> Any:
    loader = PackageLoader("tfcancer.web")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True).get_template(name)
