"""A second process that renders half of each large slice, for a command that waits for a build. It only reads."""

import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from multiprocessing.connection import Connection as Pipe

from shelfgate import i18n
from shelfgate.channels.jsonld import outcomes
from shelfgate.channels.jsonld.mapping import RenderConfig
from shelfgate.channels.jsonld.outcomes import RenderOutcome
from shelfgate.infra.db import Database

WORTH_SHARING = 500  # products

_partner: ContextVar[Pipe | None] = ContextVar("partner", default=None)


@contextmanager
def partnered(db: Database) -> Iterator[None]:
    """Fork a second renderer for the block. The caller must have no other thread and no open connection."""
    if (os.cpu_count() or 1) < 2:
        yield
        return
    db.engine.dispose()
    parent_end, child_end = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(db, child_end, parent_end))
    with closing(child_end):
        process.start()
    token = _partner.set(parent_end)
    try:
        yield
    finally:
        _partner.reset(token)
        parent_end.close()
        process.join()


def render(db: Database, spu_ids: Sequence[int], config: RenderConfig, now: datetime) -> list[RenderOutcome]:
    """Render a slice, half of it in the forked process. If that fails, render its half here, to raise the fault."""
    pipe, ordered = _partner.get(), sorted(set(spu_ids))
    if pipe is None or len(ordered) < WORTH_SHARING:
        return list(outcomes.render_products(db, ordered, config, now))
    half, other_half = len(ordered) // 2, None
    with suppress(OSError):
        pipe.send((ordered[half:], config, now))
    try:
        own = list(outcomes.render_products(db, ordered[:half], config, now))
    finally:  # or the next slice would get this one's answer
        with suppress(OSError, EOFError):
            other_half = pipe.recv()
    return own + list(other_half or outcomes.render_products(db, ordered[half:], config, now))


def _serve(db: Database, pipe: Pipe, other_end: Pipe) -> None:
    """Render requests in the forked process until the pipe closes, as it does however the command ends."""
    other_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(Exception), i18n.use_language(i18n.ENGLISH):
        while True:
            pipe.send(list(outcomes.render_products(db, *pipe.recv())))
