"""What shards and exported models share: a versioned JSON header, and tables of plain arrays. Nothing is pickled."""

import io
import json
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from tfcancer import __version__
from tfcancer.errors import UserError

FORMAT = 2

Tables = dict[str, NDArray[Any]]


class Header(BaseModel):
    format: int = FORMAT
    tfcancer: str = __version__
    build: str = "GRCh37"
    family: str

    @classmethod
    def upgraded(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """The fields of any released format, as today's."""
        return fields

    @classmethod
    def parse(cls, text: bytes | str, source: object) -> Self:
        """Read a header of any released format. `source` names it in an error."""
        try:
            fields = json.loads(text)
            if fields["format"] > FORMAT:
                raise UserError(
                    f"{source} is in format {fields['format']}, and this release reads up to format {FORMAT}. "
                    "Upgrade tfcancer."
                )
            return cls.model_validate(cls.upgraded(fields))
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError, KeyError, TypeError) as error:
            raise UserError(
                f"{source} is damaged, or tfcancer did not write it. Restore it or make it again."
            ) from error


def pack_tables(tables: Tables) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **tables)  # type: ignore[arg-type]
    return buffer.getvalue()


def unpack_tables(data: bytes, source: object) -> Tables:
    """The tables in the bytes of an npz. `source` names it in an error."""
    try:
        return dict(np.load(io.BytesIO(data), allow_pickle=False))
    except (BadZipFile, ValueError, EOFError) as error:
        raise UserError(f"{source} is damaged. Restore it or make it again.") from error
