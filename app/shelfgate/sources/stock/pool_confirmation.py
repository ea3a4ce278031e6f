"""After a restore: striking the codes that were handed out since the backup, and confirming the pools."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Record, chunks, delete_in
from shelfgate.infra.db.tables import sku, stock_pool_hold
from shelfgate.infra.site import Site
from shelfgate.pipeline.stock import commands, execute
from shelfgate.sources.stock import pools
from shelfgate.stock import codes, pool_holds
from shelfgate.stock.codes import CodeState, KnownCode

_CODES_PER_BATCH = 5000


@dataclass
class StrikeCounts:
    struck: int = 0  # were unused in a pool
    already_used: int = 0  # were handed out, withdrawn or struck before
    unknown: int = 0  # are in no pool, and cannot be added to one from now on
    unlocked: int = 0  # locks that were released, since their pool had no code left for them


def strike(site: Site, actor: Actor, merchant_id: int, handed_out: Iterable[str]) -> StrikeCounts:
    """Take these codes out of all the merchant's pools for good. Repeating it changes nothing."""
    counts = StrikeCounts()
    for batch in chunks(dict.fromkeys(handed_out), _CODES_PER_BATCH):
        found = site.db.transact(partial(_record_unknown, site, actor, merchant_id, batch))
        unused: dict[int, list[int]] = defaultdict(list)
        for row in found:
            if row.state == CodeState.UNUSED:
                unused[row.sku_id].append(row.id)
        counts.unknown += len(batch) - len(found)
        counts.already_used += len(found)
        for sku_id, code_ids in unused.items():
            struck, unlocked = site.db.transact(partial(_strike_from_pool, site, actor, sku_id, code_ids))
            counts.struck += struck
            counts.already_used -= struck
            counts.unlocked += unlocked
    return counts


def confirm(site: Site, actor: Actor, merchant_id: int | None, sku_ids: Collection[int] | None) -> Sequence[Record]:
    """Let held pools hand out codes again, and return them. None stands for every merchant, and for every pool."""

    def work(conn: Connection) -> Sequence[Record]:
        held = pool_holds.listing(conn, *([] if merchant_id is None else [sku.c.merchant_id == merchant_id]))
        chosen = [pool for pool in held if sku_ids is None or pool.sku_id in sku_ids]
        delete_in(conn, stock_pool_hold.c.sku_id, [pool.sku_id for pool in chosen])
        audit.record_all(conn, [_confirmation(actor, pool) for pool in chosen])
        return chosen

    return site.db.transact(work)


def _confirmation(actor: Actor, pool: Record) -> audit.AuditEntry:
    detail = {"sku": pool.code or f"#{pool.sku_id}", "unused": pool.unused}
    return audit.AuditEntry(actor.name, "pool.confirmed", detail, pool.merchant_id, spu_id=pool.spu_id)


def _record_unknown(
    site: Site, actor: Actor, merchant_id: int, batch: Sequence[str], conn: Connection
) -> list[KnownCode]:
    """Store the unknown ones among these codes as struck, and return the known ones."""
    found = codes.find_or_strike_unknown(conn, site.sealing_vault(conn), merchant_id, batch)
    detail = {"listed": len(batch), "unknown": len(batch) - len(found)}
    audit.record_all(conn, [audit.AuditEntry(actor.name, "code.struck", detail, merchant_id)])
    return found


def _strike_from_pool(site: Site, actor: Actor, sku_id: int, code_ids: list[int], conn: Connection) -> tuple[int, int]:
    target = commands.targets_by_id(conn, [sku_id])[sku_id]
    title = _("Strike codes of %(sku)s that were handed out", sku=target.label)
    task, published = pools.begin_pool_task(conn, actor, target, title)
    struck, unlocked, moved = codes.strike(conn, sku_id, code_ids, execute.sender_of(site, task))
    pools.finish_pool_task(conn, task, target, published, moved)
    return struck, unlocked
