"""Retries the dead letters that waited only for words which are mapped now."""

from sqlalchemy import Connection, or_, select

from shelfgate.catalog.categories import MasterDataKind, look_up
from shelfgate.catalog.categories.lookup import word_key
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.tables import dead_letter, job, unmapped_value
from shelfgate.infra.dead_letters import actions
from shelfgate.infra.jobs import Lane, Lease, NewJob, enqueue
from shelfgate.pipeline import mapping_holds

_JOB = "resend_held"
_value = unmapped_value.c


def request(conn: Connection, by: Actor, kind: MasterDataKind, *words: str) -> bool:
    """Enqueue a retry for each word that rows wait for, and return whether any do. Notify workers after commit."""
    by_key = {word_key(word): word for word in words}
    held = select(_value.word_key).distinct().select_from(mapping_holds.with_dead_letters()).where(_value.kind == kind)
    wanted = [by_key[row.word_key] for row in fetch_in(conn, held, _value.word_key, by_key)]
    enqueue(conn, [NewJob(_JOB, Lane.QUICK, args={"kind": kind, "word": word, "by": by.name}) for word in wanted])
    return bool(wanted)


def under_way(conn: Connection) -> set[tuple[str, str]]:
    """Return the kind and the folded word of each requested retry that has not ended."""
    requests = conn.execute(select(job.c.args).where(job.c.kind == _JOB)).scalars()
    return {(args["kind"], word_key(args["word"])) for args in requests}


def retry_slice(lease: Lease) -> None:
    """Retry the next slice of one task's dead letters that wait for the job's word and lack no other."""
    task_id, item_no = lease.checkpoint.get("after", (0, 0))
    later = or_(_value.task_id > task_id, (_value.task_id == task_id) & (_value.item_no > item_no))
    query = (
        select(_value.task_id, _value.item_no, _value.merchant_id, dead_letter.c.id)
        .select_from(mapping_holds.with_dead_letters())
        .where(mapping_holds.for_word(MasterDataKind(lease.args["kind"]), lease.args["word"]), later)
        .order_by(_value.task_id, _value.item_no)
    )
    with lease.transaction() as conn:
        found = conn.execute(query.limit(actions.SLICE)).all()
        if not found:
            lease.finish(conn)
            return
        first, held = found[0], [row for row in found if row.task_id == found[0].task_id]
        of_task = select(unmapped_value).where(_value.task_id == first.task_id)
        words = fetch_in(conn, of_task, _value.item_no, (row.item_no for row in held))
        master_data = look_up(conn, first.merchant_id, ((MasterDataKind(row.kind), row.word) for row in words))
        lacking = {row.item_no for row in words if not master_data.meaning(MasterDataKind(row.kind), row.word)}
        actions.retry_now(conn, lease.args["by"], [row.id for row in held if row.item_no not in lacking])
        lease.save(conn, {"after": [first.task_id, held[-1].item_no]})
        lease.release(conn)
