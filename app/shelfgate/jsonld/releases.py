"""Releases, and the one pointer that says which of them is served."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, func, select, update

from shelfgate import clock
from shelfgate.accounts import Actor, audit
from shelfgate.db import Page, Record, page_of
from shelfgate.db.tables import jsonld_pointer
from shelfgate.db.tables import jsonld_release as release
from shelfgate.errors import MarkupCode, Problem
from shelfgate.jsonld import prices, recipes

KEPT = 5
KEPT_FOR = timedelta(days=1)
# A drop is sharp from this share and this number of SKUs. It is measured from the highest count of the last
# minutes, because a large import arrives as many small releases.
SHARP_SHARE = 0.2
SHARP_MINIMUM = 100
SHARP_WITHIN = timedelta(minutes=15)


@dataclass(frozen=True)
class Pointer:
    """Release 0 is the empty one before the first."""

    current_release: int = 0
    newest_release: int = 0
    oldest_release: int = 0
    accepted_release: int = 0
    hold: dict[str, Any] | None = None
    rolled_back_by: str | None = None
    rolled_back_at: datetime | None = None

    @property
    def objection(self) -> Problem | None:
        return Problem.from_json(self.hold) if self.hold else None


_POINTER = select(*(column for column in jsonld_pointer.c if column.name != "id")).where(jsonld_pointer.c.id == 1)


def pointer(conn: Connection) -> Pointer:
    row = conn.execute(_POINTER).first()
    return Pointer(*row) if row else Pointer()


def lock(conn: Connection) -> Pointer:
    if row := conn.execute(_POINTER.with_for_update()).first():
        return Pointer(*row)
    conn.execute(jsonld_pointer.insert().values(id=1, **asdict(Pointer())))
    return Pointer()


def get(conn: Connection, number: int) -> Record | None:
    return conn.execute(select(release).where(release.c.number == number)).first()


def listing(conn: Connection, after: int | None, size: int = 20) -> Page:
    return page_of(conn, select(release), release.c.number, after, newest_first=True, size=size)


def seal(conn: Connection, locked: Pointer, **values: Any) -> None:
    """The draft is complete. It is served at once, unless there is a rollback or a reason to hold it."""
    number = locked.newest_release + 1
    conn.execute(release.insert().values(number=number, created_at=clock.now(), **values))
    _save(conn, _forget_old(conn, _advance(conn, replace(locked, newest_release=number))))


def accept(conn: Connection, by: Actor, number: int) -> None:
    """Serve the held release that the operator has looked at. Later ones follow, if they pass by themselves."""
    locked = lock(conn)
    if not locked.hold or not locked.current_release < number <= locked.newest_release:
        raise MarkupCode.RELEASE_UNAVAILABLE.refusal(number=number)
    accepted = replace(_switch(conn, locked, number), accepted_release=number, hold=None)
    _save(conn, _advance(conn, accepted))
    audit.record(conn, by.name, "jsonld.accepted", release=number, held_for=locked.hold["code"])


def roll_back(conn: Connection, by: Actor, number: int) -> None:
    """Serve a release that was served before, until someone resumes. The current one may be named, to stay there."""
    locked, target = lock(conn), get(conn, number)
    if target is None or target.served_at is None:
        raise MarkupCode.RELEASE_UNAVAILABLE.refusal(number=number)
    pinned = replace(locked, hold=None, rolled_back_by=by.name, rolled_back_at=clock.now())
    _save(conn, _switch(conn, pinned, number))
    audit.record(conn, by.name, "jsonld.rolled_back", release=number, left=locked.current_release)


def resume(conn: Connection, by: Actor) -> None:
    locked = lock(conn)
    if locked.rolled_back_by:
        _save(conn, _advance(conn, replace(locked, rolled_back_by=None, rolled_back_at=None)))
        audit.record(conn, by.name, "jsonld.resumed", left=locked.current_release)


def objection(served: Record, candidate: Record, peak: int) -> Problem | None:
    if candidate.restyled_total > served.restyled_total and recipes.differs(served.style, candidate.style):
        return MarkupCode.RELEASE_RESTYLED.error(number=candidate.number, peak=peak)
    if peak - candidate.sku_count >= max(SHARP_MINIMUM, peak * SHARP_SHARE):
        return MarkupCode.RELEASE_SHRANK.error(number=candidate.number, count=candidate.sku_count, peak=peak)
    return None


def _advance(conn: Connection, state: Pointer) -> Pointer:
    if state.rolled_back_by or state.current_release == state.newest_release:
        return state
    served, candidate = get(conn, state.current_release), get(conn, state.newest_release)
    if served and candidate and (problem := objection(served, candidate, _peak(conn, state, served))):
        # After a rollback, the furthest release that was served has already passed or been accepted.
        passed = conn.execute(_served().limit(1)).one()
        if passed.number == served.number or objection(passed, candidate, passed.sku_count):
            return replace(state, hold=problem.to_json())
        state = replace(state, accepted_release=passed.number)
    return replace(_switch(conn, state, state.newest_release), hold=None)


def _peak(conn: Connection, state: Pointer, served: Record) -> int:
    if state.hold:
        return int(state.hold["params"]["peak"])  # waiting must not wear a hold down
    recent = (release.c.retired_at > clock.now() - SHARP_WITHIN) & (release.c.number >= state.accepted_release)
    return int(max(served.sku_count, conn.scalar(select(func.max(release.c.sku_count)).where(recent)) or 0))


def _switch(conn: Connection, state: Pointer, number: int) -> Pointer:
    if number == state.current_release:
        return state
    now = clock.now()
    conn.execute(update(release).where(release.c.number == state.current_release).values(retired_at=now))
    conn.execute(update(release).where(release.c.number == number).values(served_at=now, retired_at=None))
    prices.record(conn, state.current_release, number, state.rolled_back_by)
    return replace(state, current_release=number)


def _served() -> Any:
    return select(release).where(release.c.served_at.is_not(None)).order_by(release.c.number.desc())


def _forget_old(conn: Connection, state: Pointer) -> Pointer:
    """Keep the last few that were served, and all that were served within the last day."""
    last_few = conn.execute(_served().limit(KEPT)).all()
    if len(last_few) < KEPT:
        return state
    recent = select(release.c.number).where(release.c.retired_at > clock.now() - KEPT_FOR)
    within_a_day = conn.scalar(recent.order_by(release.c.number).limit(1)) or state.current_release
    oldest = min(last_few[-1].number, within_a_day, state.current_release)
    conn.execute(release.delete().where(release.c.number < oldest))
    return replace(state, oldest_release=oldest)


def _save(conn: Connection, state: Pointer) -> None:
    conn.execute(update(jsonld_pointer).values(asdict(state)))
