from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from tfcancer.cli import options
from tfcancer.errors import UserError

EXTRA_MODULES = ("starlette", "uvicorn", "python_multipart")


@click.command()
@options.model_folder
@click.option("--server", metavar="URL", help="Ask TF Serving, as in http://localhost:8501/v1/models/pancancer.")
@click.option("--timeout", type=click.FloatRange(0.01), default=120, metavar="SECONDS", help="For each of its answers.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", default=8000, show_default=True, help="0 takes any free port."
)
def serve(model: Path | None, server: str | None, timeout: float, port: int) -> None:
    """Serve a page and POST /predict on this computer, with the model kept loaded."""
    if model and server:
        raise UserError("--model and --server each name a model. Give one of them.")
    if not all(map(find_spec, EXTRA_MODULES)):
        raise UserError("`tfcancer serve` needs further packages. Install them with: pip install 'tfcancer[serve]'")

    from tfcancer.progress import console
    from tfcancer.serving.answers import load_model
    from tfcancer.web.server import ready_server, reserve_port

    # Nobody watches the server's terminal for a request's progress.
    console.quiet = True
    with reserve_port(port) as reserved, suppress(KeyboardInterrupt):
        running = ready_server(load_model(model, server, timeout), reserved)
        host, port = reserved.getsockname()
        click.echo(f"Open http://{host}:{port} in a browser. Ctrl-C stops the server.", err=True)
        running.run([reserved])
