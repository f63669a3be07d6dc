"""The `byheart` command. Whatever goes wrong ends here, as one line and an exit code."""

import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

import click

from byheart.cli import output
from byheart.cli.app import app
from byheart.errors import ByheartError, ByheartWarning

_INTERRUPTED = 130


def main(args: Sequence[str] | None = None) -> int:
    output.set_encodings()
    if not sys.stdout:
        return _fail("Standard output is closed. To discard it, send it to /dev/null.")
    with warnings.catch_warnings():
        warnings.simplefilter("always", ByheartWarning)
        warnings.showwarning = lambda message, *_, **__: output.warn(str(message))
        try:
            return app.main(args, "byheart", standalone_mode=False, windows_expand_args=False) or 0
        except click.UsageError as error:
            path = error.ctx.command_path if error.ctx else "byheart"
            return _fail(f"{error.format_message()} See `{path} --help`.", error.exit_code)
        except click.ClickException as error:
            return _fail(error.format_message(), error.exit_code)
        except click.Abort:
            return _fail("Interrupted.", _INTERRUPTED)
        except ByheartError as error:
            return _fail(str(error))
        except OSError as error:
            _drop_unwritable_output()
            return _fail(f"{error.filename or 'Input or output failed'}: {error.strerror or error}.")


def _fail(message: str, code: int = 1) -> int:
    output.error(message)
    return code


def _drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
