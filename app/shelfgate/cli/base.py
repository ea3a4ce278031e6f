"""The command group, and how every command reports a refusal."""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import click
from sqlalchemy.exc import DBAPIError

from shelfgate import i18n, logs
from shelfgate.blobs import StoreUnavailable
from shelfgate.errors import ActionCode, Problem, Refusal
from shelfgate.settings import load_settings

REFUSED = 2
ROWS_FAILED = 3


def complain(problem: Problem) -> None:
    click.echo(f"{problem.code.name}: {problem.message} {problem.remedy_with_option}", err=True)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refusal, StoreUnavailable) as refusal:
            complain(refusal.problem)
        except DBAPIError as error:
            complain(ActionCode.DATABASE_UNAVAILABLE.error(cause=str(error.orig)))
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except OSError as error:
            click.echo(f"{error.filename or 'Error'}: {error.strerror or error}", err=True)
        sys.exit(REFUSED)


class _OneLine(logging.Formatter):
    """A command's user gets the cause; the traceback is for a worker's log."""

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
    with suppress(Refusal):  # a wrong setting is for the command that needs settings to report
        click.get_current_context().with_resource(i18n.speaking(load_settings().language))


def log_as_a_service() -> None:
    logs.as_a_service(load_settings())


@contextmanager
def output(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that replaces an older one only when it is complete."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as device:
            yield device
        return
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
