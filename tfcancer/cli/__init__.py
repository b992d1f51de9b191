"""The command line: a thin module a command. Heavy imports wait until a command runs, so help answers at once."""

from typing import Any

import click

from tfcancer import __version__
from tfcancer.errors import UserError


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise Refusal(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise Refusal(f"{error}. Check the path, its permissions and the free space.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def main() -> None:
    """Tell a tumour's type from its somatic mutations and copy number. For research, not for diagnosis."""
