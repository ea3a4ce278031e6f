"""Delivered events, closed dead letters, and other rows that only pile up."""

from sqlalchemy import func, select

from shelfgate import clock
from shelfgate.channels.status import prune_delivered
from shelfgate.infra.accounts import sessions, throttle
from shelfgate.infra.db import delete_in
from shelfgate.infra.db.tables import dead_letter, dead_letter_event, form_submission, inspection_run, sign_in_attempt
from shelfgate.infra.dead_letters import pruned
from shelfgate.ops.retention.slices import ROWS, Slice

_LETTERS = 1000  # each has nine indexes and a history


def prune_events(part: Slice) -> bool:
    with part.transaction() as conn:
        count = prune_delivered(conn, part.before, ROWS)
        part.counts["events"] += count
    return count < ROWS


def prune_letters(part: Slice) -> bool:
    letter = dead_letter.c
    with part.transaction() as conn:
        ids = sorted(conn.scalars(select(letter.id).where(letter.resolved_at <= part.before).limit(_LETTERS)))
        delete_in(conn, letter.id, ids)
        delete_in(conn, dead_letter_event.c.letter_id, ids)
        pruned.note(conn, ids)
        part.counts["dead_letters"] += len(ids)
    return len(ids) < _LETTERS


def prune_inspections(part: Slice) -> bool:
    """The latest run stays, however old it is: the quality pages speak of it."""
    run = inspection_run.c
    with part.transaction() as conn:
        latest = conn.scalar(select(func.max(run.id)).where(run.finished_at.is_not(None))) or 0
        ids = conn.scalars(select(run.id).where(run.id < latest, run.finished_at <= part.before).limit(ROWS)).all()
        delete_in(conn, run.id, ids)
        part.counts["inspections"] += len(ids)
    return len(ids) < ROWS


def prune_sign_ins(part: Slice) -> bool:
    """By the throttle's own window, so that a short age lifts no block."""
    attempt = sign_in_attempt.c
    with part.transaction() as conn:
        ids = conn.scalars(
            select(attempt.id).where(attempt.created_at < clock.now() - throttle.WINDOW).limit(ROWS)
        ).all()
        delete_in(conn, attempt.id, ids)
    return len(ids) < ROWS


def prune_form_submissions(part: Slice) -> bool:
    """A form can be repeated only while its session lasts."""
    submission = form_submission.c
    with part.transaction() as conn:
        old = select(submission.form_key).where(submission.updated_at < clock.now() - sessions.LIFETIME)
        keys = conn.scalars(old.limit(ROWS)).all()
        delete_in(conn, submission.form_key, keys)
    return len(keys) < ROWS
