"""Sends again the products that waited for a mapping, each as a new task in the name of its first author."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, or_, select, update

from shelfgate import deadletters
from shelfgate.accounts import Actor, audit
from shelfgate.categories import Kind, look_up
from shelfgate.categories.known import word_key
from shelfgate.db import Record, fetch_in
from shelfgate.db.tables import change_log, dead_letter, item, job, sku, spu, stock_ledger, unmapped_value
from shelfgate.deadletters import LetterStatus
from shelfgate.sheets import corrections
from shelfgate.site import Site
from shelfgate.supply import edits, holds, items, rows, tasks
from shelfgate.supply.stages import BATCH
from shelfgate.supply.statuses import Mode, TaskType
from shelfgate.work import Lane, Lease, NewJob, enqueue

_JOB = "resend_held"
_SLICE = 2000  # products
_value, _letter = unmapped_value.c, dead_letter.c


def request(conn: Connection, by: Actor, kind: Kind, word: str) -> None:
    """Call `ring` after the commit."""
    enqueue(conn, [NewJob(_JOB, Lane.QUICK, args={"kind": kind, "word": word, "by": by.name})])


def under_way(conn: Connection) -> set[tuple[str, str]]:
    """The kind and the folded word of each request that has not ended."""
    requests = conn.execute(select(job.c.args).where(job.c.kind == _JOB)).scalars()
    return {(args["kind"], word_key(args["word"])) for args in requests}


def resend_slice(lease: Lease) -> None:
    """Claim some letters of one task, send their rows, and close them. A crash in between sends nothing twice."""
    site, state = lease.site, lease.checkpoint
    if not state.get("claimed"):
        with lease.transaction() as conn:
            found = _claim(conn, lease, *state.get("after", (0, 0)))
            if found is None:
                lease.finish(conn)
                return
            lease.save(conn, state := found)
    with site.db.read() as conn:
        task = tasks.get(conn, state["after"][0])
    sent = []
    for is_fresh in (True, False):
        if chosen := {letter_id: key for letter_id, key, fresh in state["claimed"] if fresh == is_fresh}:
            sent.append((chosen, _send(site, task, chosen, f"held-{lease.job_id}-{min(chosen)}", confirmed=is_fresh)))
    with lease.transaction() as conn:
        for chosen, new in sent:
            deadletters.close(conn, _letter.id.in_(chosen), LetterStatus.RESOLVED, f"Sent again as {new.public_id}")
            entry = audit.task_entry(
                new, lease.args["by"], "task.resent", source=task.public_id, word=lease.args["word"]
            )
            audit.record_all(conn, [entry])
        lease.save(conn, {"after": state["after"]})
        lease.release(conn)


def _claim(conn: Connection, lease: Lease, task_id: int, item_no: int) -> dict[str, list[object]] | None:
    """The next products whose every word has a meaning by now, as (letter id, key, is fresh); None at the end."""
    later = or_(_value.task_id > task_id, (_value.task_id == task_id) & (_value.item_no > item_no))
    query = (
        select(_value.task_id, _value.item_no, _value.product_key, _letter.id)
        .select_from(holds.with_letters())
        .where(holds.for_word(Kind(lease.args["kind"]), lease.args["word"]), _letter.status != LetterStatus.RETRYING)
        .order_by(_value.task_id, _value.item_no)
    )
    first = conn.execute(query.where(later).limit(1)).first()
    if first is None:
        return None
    task = tasks.get(conn, first.task_id)
    in_task = query.where(_value.task_id == task.id, _value.item_no >= first.item_no)
    held = conn.execute(in_task.limit(_SLICE if task.reading else BATCH).with_for_update()).all()
    words = fetch_in(
        conn, select(unmapped_value).where(_value.task_id == task.id), _value.item_no, (r.item_no for r in held)
    )
    known = look_up(conn, task.merchant_id, ((Kind(row.kind), row.word) for row in words))
    lacking = {row.item_no for row in words if not known.meaning(Kind(row.kind), row.word)}
    ready = {row.id: row.product_key for row in held if row.item_no not in lacking}
    conn.execute(update(dead_letter).where(_letter.id.in_(ready)).values(status=LetterStatus.RETRYING))
    overtaken = _overtaken(conn, task, ready.values())
    return {
        "after": [task.id, held[-1].item_no if held else first.item_no],
        "claimed": [(letter_id, key, key not in overtaken) for letter_id, key in ready.items()],
    }


def _overtaken(conn: Connection, task: Record, keys: Collection[str]) -> set[str]:
    """The products that others have changed, counted or sent again since. Old rows must not undo that unseen."""
    own = select(spu.c.product_key).distinct().where(spu.c.merchant_id == task.merchant_id)
    found = []
    for table, query in (
        (change_log, own.join(change_log, change_log.c.spu_id == spu.c.id)),
        (stock_ledger, own.join(sku).join(stock_ledger, stock_ledger.c.sku_id == sku.c.id)),
    ):
        by_others = query.where(table.c.task_id != task.id, table.c.created_at > task.created_at)
        found += fetch_in(conn, by_others, spu.c.product_key, keys)
    newer = select(_value.product_key).select_from(holds.with_letters())
    found += fetch_in(
        conn, newer.where(_value.merchant_id == task.merchant_id, _value.task_id > task.id), _value.product_key, keys
    )
    return {row.product_key for row in found}


def _send(site: Site, task: Record, keys: Mapping[int, str], token: str, *, confirmed: bool) -> Record:
    with site.db.read() as conn:
        failed = select(item.c.item_no).where(item.c.task_id == task.id, items.OUTCOMES["failed"])
        item_nos = sorted(row.item_no for row in fetch_in(conn, failed, item.c.product_key, keys.values()))
    author = tasks.author_of(task)
    if task.reading:
        return corrections.resend(
            site, author, task, {n: {} for n in item_nos}, token, "sent again", confirmed=confirmed
        )
    stored = rows.load(site.blobs, task, item_nos)
    kind = TaskType.MANUAL_CREATE if task.task_type == TaskType.MANUAL_CREATE else TaskType.OPS_EDIT
    new = tasks.NewTask(
        kind, task.merchant_id, task.title, task.category_code, Mode(task.mode), trigger_id=token, confirmed=confirmed
    )
    return edits.submit(site, author, new, [edits.Edit.from_json(stored[item_no]) for item_no in item_nos])
