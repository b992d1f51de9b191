"""A request's form, read into memory within limits. No upload is ever written to disk."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path, PureWindowsPath

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from tfcancer.readers.streams import held
from tfcancer.web.refusals import RefusedError

FILE_FIELDS = ("files", "panel")
TEXT_FIELDS = ("alterations", "sex", "age", "biopsy_site", "assay", "build", "as_sample", "tumour")
# Room for every call of a whole genome. A study is a job for the command.
MOST_UPLOAD_MB = 100
MOST_FILES = 200
MOST_TYPED_BYTES = 100_000
# A client that stalls must not hold its place in the queue for ever.
UPLOAD_SECONDS = 120
LONGEST_FILE_NAME = 255


@dataclass
class Form:
    """What a client sent. Fields that were left empty are absent.

    Attributes:
        files: The uploads of each of FILE_FIELDS, which the readers take as they take files.
        texts: The text of each of TEXT_FIELDS.
    """

    files: dict[str, list[Path]] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)


class _InMemoryParser(MultiPartParser):
    spool_max_size = MOST_UPLOAD_MB * 10**6
    reached_end = False

    def on_end(self) -> None:
        self.reached_end = True


async def read_form(request: Request) -> Form:
    """The request's form.

    Raises:
        RefusedError: it is past a limit, malformed, or has a field that it should not.
    """
    parts, form = await _parts(request), Form()
    try:
        for name, value in parts.multi_items():
            if isinstance(value, UploadFile) and name in FILE_FIELDS:
                await _add_upload(form, name, value)
            elif isinstance(value, str) and name in TEXT_FIELDS:
                _add_text(form, name, value.strip())
            elif value != "":
                raise RefusedError(
                    f"The form has {'a text' if isinstance(value, str) else 'a file'} in the field {name!r}. Send "
                    f"files (in curl, -F files=@FILE) as {' or '.join(FILE_FIELDS)}, and texts as "
                    f"{', '.join(TEXT_FIELDS)}."
                )
    finally:
        await parts.close()
    return form


async def _parts(request: Request) -> FormData:
    _require_within_limit(int(request.headers.get("content-length", 0)))
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    headers, body = request.headers, _body(request)
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            # Clients send this kind when a form has no file.
            if media_type == "application/x-www-form-urlencoded":
                return await FormParser(headers, body, max_part_size=MOST_TYPED_BYTES).parse()
            if media_type != "multipart/form-data":
                raise RefusedError("The request has no form. Send files or alterations as multipart/form-data.")
            parser = _InMemoryParser(headers, body, max_files=MOST_FILES, max_part_size=MOST_TYPED_BYTES)
            parts = await parser.parse()
    except MultiPartException as error:
        raise RefusedError(f"The form cannot be read. {error.message}") from error
    except (TimeoutError, ClientDisconnect) as error:
        message = f"The form did not arrive within {UPLOAD_SECONDS} seconds. Send it again."
        raise RefusedError(message, status=HTTPStatus.REQUEST_TIMEOUT) from error
    if not parser.reached_end:
        await parts.close()
        raise RefusedError("The form is cut off. Send it again.")
    return parts


async def _body(request: Request) -> AsyncGenerator[bytes, None]:
    """A request need not state its length, so it is counted as well."""
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        _require_within_limit(size)
        yield chunk


def _require_within_limit(size: int) -> None:
    if size > MOST_UPLOAD_MB * 10**6:
        raise RefusedError(
            f"The files have more than {MOST_UPLOAD_MB} MB together, which is the limit here. Gzip them, or run "
            "`tfcancer predict` on them.",
            "files",
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        )


async def _add_upload(form: Form, name: str, upload: UploadFile) -> None:
    data = await upload.read()
    # A browser sends this for a file field in which nothing was chosen.
    if not (upload.filename or data):
        return
    file, others = held(_file_name(upload.filename or ""), data), form.files.setdefault(name, [])
    if file not in others:
        others.append(file)
    elif others[others.index(file)].open("rb").read() != data:
        raise RefusedError(f"Two different files are named {file}, and a name may name a sample. Rename one.", name)


def _file_name(given: str) -> str:
    """The last part of the client's name, on any system. It names the file in messages, and is never opened."""
    name = "".join(filter(str.isprintable, PureWindowsPath(given).name))[-LONGEST_FILE_NAME:]
    return name if name.strip(". ") else "upload"


def _add_text(form: Form, name: str, text: str) -> None:
    if text and form.texts.setdefault(name, text) != text:
        raise RefusedError(f"The form has the field {name} twice. Give it once.", name)
