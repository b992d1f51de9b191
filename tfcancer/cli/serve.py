from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from tfcancer.cli.predict import model_or_server, require_one_model
from tfcancer.errors import UserError

EXTRA_MODULES = ("starlette", "uvicorn", "python_multipart")


@click.command()
@model_or_server
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", default=8000, show_default=True, help="0 takes any free port."
)
def serve(model: Path | None, server: str | None, timeout: float, port: int) -> None:
    """Serve a page and POST /predict on this computer, with the model kept loaded."""
    require_one_model(model, server)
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
