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
from shelfgate.channels.jsonld.outcomes import Outcome
from shelfgate.infra.db import Database

WORTH_SHARING = 500  # products

_partner: ContextVar[Pipe | None] = ContextVar("partner", default=None)


@contextmanager
def partnered(db: Database) -> Iterator[None]:
    """It forks, so the caller must have no other thread and no open connection."""
    if (os.cpu_count() or 1) < 2:
        yield
        return
    db.engine.dispose()
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(db, theirs, ours))
    with closing(theirs):
        process.start()
    token = _partner.set(ours)
    try:
        yield
    finally:
        _partner.reset(token)
        ours.close()
        process.join()


def render(db: Database, spu_ids: Sequence[int], recipe: RenderConfig, now: datetime) -> list[Outcome]:
    """What the partner does not deliver is rendered here, where a fault that lasts is then raised."""
    pipe, wanted = _partner.get(), sorted(set(spu_ids))
    if pipe is None or len(wanted) < WORTH_SHARING:
        return list(outcomes.render_products(db, wanted, recipe, now))
    half, theirs = len(wanted) // 2, None
    with suppress(OSError):
        pipe.send((wanted[half:], recipe, now))
    try:
        own = list(outcomes.render_products(db, wanted[:half], recipe, now))
    finally:  # or the next slice would get this one's answer
        with suppress(OSError, EOFError):
            theirs = pipe.recv()
    return own + list(theirs or outcomes.render_products(db, wanted[half:], recipe, now))


def _serve(db: Database, pipe: Pipe, other_end: Pipe) -> None:
    """Until the pipe closes, as it does however the command ends."""
    other_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(Exception), i18n.speaking(i18n.ENGLISH):
        while True:
            pipe.send(list(outcomes.render_products(db, *pipe.recv())))
