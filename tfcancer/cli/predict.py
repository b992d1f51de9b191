import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tfcancer.cli import options
from tfcancer.errors import UserError
from tfcancer.storage.staging import require_free, written

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

MOST_ROWS_SHOWN = 200
STYLES = {"confident": "green", "uncertain": "yellow", "no_call": "dim"}

model_or_server = options.together(
    options.model_folder,
    click.option("--server", metavar="URL", help="Ask TF Serving, as in http://localhost:8501/v1/models/pancancer."),
    click.option(
        "--timeout", type=click.FloatRange(0.01), default=120, metavar="SECONDS", help="For each of its answers."
    ),
)


def require_one_model(model: Path | None, server: str | None) -> None:
    if model and server:
        raise UserError("--model and --server each name a model. Give one of them.")


def parse_prior(_: click.Context, __: click.Parameter, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    try:
        return {name.strip(): float(value) for name, value in (item.rsplit("=", 1) for item in text.split(","))}
    except ValueError as error:
        raise click.BadParameter("write it like LUAD=3,LUSC=1,HNSC=1.") from error


@click.command()
@options.inputs
@model_or_server
@click.option("--label", metavar="COLUMN", help="Check the types stated in this column, and flag likely mismatches.")
@options.listed("--exclude", "A,B,...", "Types that you have ruled out.")
@click.option(
    "--prior", metavar="A=3,B=1,...", callback=parse_prior, help="Your own weights; other types are ruled out."
)
@click.option("--out", type=options.PATH, metavar="FILE", help="Write here, and not to standard output.")
@click.option("--report", type=options.PATH, metavar="DIR", help="Write an HTML page for each tumour, and an index.")
@click.option("--json", "as_json", is_flag=True, help="Give the report's findings as JSON, in place of the table.")
@click.option("--embeddings", type=options.PATH, metavar="FILE", help="Write each tumour's embedding, as a TSV.")
@options.overwrite
def predict(
    model: Path | None,
    server: str | None,
    timeout: float,
    out: Path | None,
    report: Path | None,
    as_json: bool,
    embeddings: Path | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Predict each tumour's type from its files."""
    require_one_model(model, server)
    if str(embeddings) == "-" and not out:
        raise UserError("The predictions go to standard output. Name a file for --embeddings, or one with --out.")
    for target in filter(None, (out, report, embeddings)):
        require_free(target, overwrite)
    label, exclude, stated_weights = (given.pop(name) for name in ("label", "exclude", "prior"))
    cohort = options.read_inputs(given)

    from tfcancer.prediction.calls import Prior
    from tfcancer.prediction.embeddings import embed
    from tfcancer.prediction.table import predictions_of
    from tfcancer.serving.answers import load_model
    from tfcancer.storage.tsv import write_tsv

    loaded = load_model(model, server, timeout)
    if loaded.description.simulated:
        log.info("This model was trained on SIMULATED tumours: its calls mean nothing.")
    prior = Prior(exclude, stated_weights)
    predictions = predictions_of(cohort, loaded, label, prior)
    table = predictions.table
    if "mismatch" in table and (unchecked := (table.mismatch == "").sum()):
        types = ", ".join(loaded.description.class_names)
        log.info("%d samples were not checked: they have no data, or their label is none of %s.", unchecked, types)
    # Nothing is put in place until every answer is in, so that a refusal leaves no output.
    embedded = embed(cohort, loaded) if embeddings else None
    if report or as_json:
        from tfcancer.report import writing
        from tfcancer.report.explaining import findings_of

        found = findings_of(cohort, loaded, prior, predictions)
        findings = list(found) if as_json else found
        if report:
            writing.write_pages(findings, table["sample"].tolist(), report, overwrite)
    if embedded is not None:
        with written(embeddings, overwrite) as stream:
            write_tsv(embedded, stream)
    if not (out or as_json) and sys.stdout.isatty():
        show(table)
        return
    with written(out, overwrite) as stream:
        if as_json:
            stream.write(writing.as_json(findings))
        else:
            write_tsv(table, stream)


def show(table: "pd.DataFrame") -> None:
    """Print the predictions for a terminal. Below an uncertain type come its group and its shortlist."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from tfcancer.cohort.taxonomy import full_name
    from tfcancer.readers.summary import printable

    checked = ["stated", "mismatch"] if "stated" in table else []
    view = Table("sample", "prediction", "probability", "call", *checked, "reason", box=None, pad_edge=False)
    view.columns[0].overflow = "fold"

    def add_row(sample: str, prediction: str, probability: str = "", call: str = "", *others: str) -> None:
        texts = [Text(printable(cell)) for cell in (sample, prediction, probability, call, *others)]
        texts[3].stylize(STYLES.get(call, ""))
        view.add_row(*texts)

    for row in table.head(MOST_ROWS_SHOWN).to_dict("records"):
        code = row["prediction"]
        name = code if full_name(code) == code else f"{full_name(code)} ({code})"
        probability = f"{row['probability']:.3f}" if code else ""
        add_row(row["sample"], name, probability, row["call"], *(row[column] for column in checked), row["reason"])
        if row["call"] == "uncertain" and row.get("group"):
            add_row("", f"group: {row['group']}", f"{row['group_probability']:.3f}", row["group_call"])
        if row["call"] == "uncertain" and row.get("shortlist"):
            add_row("", f"shortlist: {row['shortlist'].replace(',', ', ')}")
    Console().print(view)
    if len(table) > MOST_ROWS_SHOWN:
        click.echo(f"... and {len(table) - MOST_ROWS_SHOWN:,} more. --out FILE writes them all.")
