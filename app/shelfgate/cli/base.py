"""The command group, and how every command reports a refusal."""

import gc
import logging
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import click
from sqlalchemy.exc import DBAPIError

from shelfgate import i18n
from shelfgate.errors import ActionCode, Problem, Refusal
from shelfgate.infra import disk, file_modes
from shelfgate.infra.blobs import StoreUnavailable
from shelfgate.infra.settings import load_settings
from shelfgate.worker import execute

REFUSED = 2
ROWS_FAILED = 3


def complain(problem: Problem) -> None:
    click.echo(f"{problem.code.name}: {problem.message} {problem.remedy_with_option}", err=True)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except Exception as error:
            if full := disk.find_disk_full(error):
                complain(full.problem)
                _drop_unwritten_output()
            elif isinstance(error, Refusal | StoreUnavailable):
                complain(error.problem)
            elif isinstance(error, DBAPIError):
                complain(ActionCode.DATABASE_UNAVAILABLE.error(cause=str(error.orig)))
            elif isinstance(error, OSError):
                click.echo(f"{error.filename or 'Error'}: {error.strerror or error}", err=True)
            else:
                raise
        sys.exit(REFUSED)


def _drop_unwritten_output() -> None:
    """Discard output that cannot be flushed, or Python would fail on it again at exit, with another status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _OneLine(logging.Formatter):
    """Formats a log record without its traceback, which is for a worker's log and not for a command's user."""

    def format(self, record: logging.LogRecord) -> str:
        return record.getMessage()


@click.group(cls=_Group)
@click.version_option(package_name="shelfgate")
def main() -> None:
    """Code review for a product catalog."""
    # A batch makes many objects and few cycles, and what is loaded by now lives for good.
    gc.freeze()
    gc.set_threshold(50_000)
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    context = click.get_current_context()
    if context.invoked_subcommand != "worker":
        context.with_resource(execute.stopping_at_full_disk())
    with suppress(Refusal):  # a wrong setting is for the command that needs settings to report
        context.with_resource(i18n.use_language(load_settings().language))


@contextmanager
def output(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that replaces an older one only when it is complete.

    A new file is for its owner alone, and one that replaces another takes over its permissions.
    """
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as device:
            yield device
        return
    partial = path.with_name(f".{path.name}.{secrets.token_hex(6)}")
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else file_modes.PRIVATE_FILE
    try:
        with file_modes.create_file(partial, mode) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # some file systems report a full disk only here
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
