"""The command line, with a thin module for each command. Heavy imports wait, so that help answers at once."""

import logging
import os
import sys
from typing import Any

import click

from tfcancer import __version__
from tfcancer.cli.crossval import crossval
from tfcancer.cli.download import download
from tfcancer.cli.evaluate import evaluate
from tfcancer.cli.guard import guarded
from tfcancer.cli.inspect import inspect
from tfcancer.cli.predict import predict
from tfcancer.cli.prepare import prepare
from tfcancer.cli.reproduce import reproduce
from tfcancer.cli.serve import serve
from tfcancer.cli.train import train
from tfcancer.errors import UserError
from tfcancer.process import as_command


def _for_terminal(message: str) -> str:
    """A message may quote a name from a file, whose control codes must not reach the terminal."""
    from tfcancer.readers.summary import printable

    return printable(message)


class Refusal(click.ClickException):
    exit_code = 2

    def format_message(self) -> str:
        return _for_terminal(self.message)


class Notices(logging.Handler):
    """The library's messages, as plain lines on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(_for_terminal(record.getMessage()), err=True)


class Commands(click.Group):
    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        cmd.callback = cmd.callback and guarded(cmd.callback)
        super().add_command(cmd, name)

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
    """Tell a tumour's type from its somatic alterations. For research, not for diagnosis."""
    log = logging.getLogger("tfcancer")
    log.handlers, log.propagate = [Notices()], False
    log.setLevel(logging.INFO)


for command in (predict, serve, inspect, prepare, train, evaluate, crossval, reproduce, download):
    main.add_command(command)


def run(*command: str) -> None:
    """What the program's entry points call. `command` goes before the user's arguments."""
    try:
        with as_command():
            main([*command, *sys.argv[1:]], prog_name="tfcancer")
    except SystemExit as end:
        # Once it has used S3, tensorflow-io aborts while its libraries unload. All output is closed by now.
        if "tensorflow_io" in sys.modules:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(int(end.code or 0))
        raise
