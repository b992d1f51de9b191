"""What every request passes through: other sites are kept out, and patients are kept out of caches and logs."""

import logging
import re
import traceback
from dataclasses import dataclass
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tfcancer.web.refusals import RefusedError

# Not the library's log, which is taken over for each request and sent to its client.
log = logging.getLogger("uvicorn.error")

# Any port will do, because an SSH tunnel may give the server another.
LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    # A report is framed in the page and so comes under its policy. It has inline styles and images.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Guard:
    """Middleware that refuses other sites, sets RESPONSE_HEADERS, and turns every failure into a JSON answer."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        try:
            _require_local(Headers(scope=scope))
            await self.app(scope, receive, send_with_headers)
        except RefusedError as refusal:
            await refusal.response()(scope, receive, send_with_headers)
        except Exception as error:
            # An error's own message may quote a patient's data, so only its kind and place are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A request failed with %s, at:\n%s", type(error).__name__, frames)
            failure = RefusedError(
                f"tfcancer failed on this request ({type(error).__name__}), which is its own fault. Please report it, "
                "with what the server printed.",
                status=HTTPStatus.INTERNAL_SERVER_ERROR,
            )
            await failure.response()(scope, receive, send_with_headers)


def _require_local(headers: Headers) -> None:
    """A web site can make a browser call this server, or point its own name at it. Origin and Host give those away."""
    host = headers.get("host", "")
    if not LOCAL_HOST.fullmatch(host):
        raise RefusedError("This server answers at 127.0.0.1 and localhost only.", status=HTTPStatus.FORBIDDEN)
    if any(origin.lower() != f"http://{host}".lower() for origin in headers.getlist("origin")):
        raise RefusedError("This server answers no page but its own.", status=HTTPStatus.FORBIDDEN)
