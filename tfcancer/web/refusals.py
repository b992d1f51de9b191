"""Requests that get no answer, and what the client is told."""

from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import JSONResponse

# It names the field at fault.
FIELD_HEADER = "Form-Field"


class RefusedError(Exception):
    """The message names the cause and the fix.

    Args:
        message: What to tell the user.
        field: The form's field that is at fault, if one is. The page shows the message beside it.
        status: The response's status.
        headers: Further headers of the response.
    """

    def __init__(
        self,
        message: str,
        field: str | None = None,
        status: int = HTTPStatus.BAD_REQUEST,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self._status, self._headers = status, dict(headers or {}) | ({FIELD_HEADER: field} if field else {})

    def response(self) -> JSONResponse:
        return JSONResponse({"error": str(self)}, self._status, self._headers)
