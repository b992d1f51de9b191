"""The routes, and the queue in which their work waits for the model."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tfcancer import __version__
from tfcancer.report.writing import as_json
from tfcancer.serving.answers import Model
from tfcancer.web import cases, page
from tfcancer.web.forms import read_form
from tfcancer.web.guards import Guard
from tfcancer.web.refusals import RefusedError

# Each holds its uploads in memory while it waits.
MOST_REQUESTS_AT_ONCE = 16
RETRY_SECONDS = 2


class Service:
    """The routes of one model. Tumours are worked on one request at a time, in order of arrival.

    The work is mostly Python, which more threads would not hasten, and one thread bounds its memory.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._page = model, page.form_page(model)
        self._worker, self._admitted = ThreadPoolExecutor(1), 0

    async def form(self, _: Request) -> Response:
        return HTMLResponse(self._page)

    async def health(self, _: Request) -> Response:
        return JSONResponse({"status": "ok", "model": self._model.name, "version": __version__})

    async def predict(self, request: Request) -> Response:
        return await self._in_turn(
            request, lambda case: Response(as_json(case.findings), media_type="application/json")
        )

    async def results(self, request: Request) -> Response:
        return await self._in_turn(request, lambda case: JSONResponse(page.results(case)))

    async def _in_turn(self, request: Request, respond: Callable[[cases.Case], Response]) -> Response:
        if self._admitted >= MOST_REQUESTS_AT_ONCE:
            raise RefusedError(
                f"The server is busy with {MOST_REQUESTS_AT_ONCE} requests. Try again in a moment.",
                status=HTTPStatus.SERVICE_UNAVAILABLE,
                headers={"Retry-After": str(RETRY_SECONDS)},
            )
        # Only the event loop's thread touches this count, so it needs no lock.
        self._admitted += 1
        try:
            form = await read_form(request)
            return await asyncio.wrap_future(self._worker.submit(lambda: respond(cases.answer(form, self._model))))
        finally:
            self._admitted -= 1


def create_app(model: Model) -> Starlette:
    """The ASGI application that serves this model."""
    service = Service(model)
    routes = [
        Route("/", service.form),
        Route("/health", service.health),
        Route("/predict", service.predict, methods=["POST"]),
        Route("/results", service.results, methods=["POST"]),
        Mount("/static", StaticFiles(packages=[("tfcancer.web", "static")])),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers={HTTPException: _no_such_route})


def _no_such_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"{error.detail}. This server has GET /, GET /health and POST /predict."
    return RefusedError(message, status=error.status_code, headers=error.headers).response()
