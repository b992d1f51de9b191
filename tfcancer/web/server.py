"""Running the application, on the loopback address alone."""

import socket

import uvicorn

from tfcancer.cohort.simulation import simulate
from tfcancer.errors import UserError
from tfcancer.report.explaining import explain
from tfcancer.serving.answers import Model
from tfcancer.web import cases, page
from tfcancer.web.app import create_app
from tfcancer.web.forms import Form

LOOPBACK = "127.0.0.1"
# How long Ctrl-C waits for the requests in hand.
SHUTDOWN_SECONDS = 5


def reserve_port(port: int) -> socket.socket:
    """A socket on this port of the loopback address, or on any free port for 0. It does not listen yet.

    Raises:
        UserError: the port is taken or forbidden.
    """
    # asyncio sends small answers without delay only on a socket that names its protocol.
    reserved = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        reserved.bind((LOOPBACK, port))
    except OSError as error:
        reserved.close()
        raise UserError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from error
    return reserved


def ready_server(model: Model, reserved: socket.socket) -> uvicorn.Server:
    """A server to `run` on the reserved socket, which listens from now on.

    A made-up tumour goes through it first, so that a damaged model is found now and the first user does not wait.
    """
    explain(simulate(1).take([0]), model)
    page.results(cases.answer(Form(texts={"alterations": page.EXAMPLE}), model))
    reserved.listen()
    config = uvicorn.Config(
        create_app(model),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)
