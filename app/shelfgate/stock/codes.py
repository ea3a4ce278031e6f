"""Pools of codes. A pool's balance is the number of its unused codes, and its row's lock guards them."""

import secrets
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, update

from shelfgate import clock
from shelfgate.infra.db import Query, fetch_in, insert_many
from shelfgate.infra.db.tables import stock_balance, stock_code, stock_code_batch
from shelfgate.infra.vault import Vault
from shelfgate.stock.counts import Sender
from shelfgate.stock.movements import Movement, MovementResult, Operation, move_all
from shelfgate.stock.slots import POOL

_ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"  # 32 characters, without 0, 1, I and O
_PURPOSE = "pool code"
PIN_SEPARATOR = " | PIN: "  # between a code and the PIN that is handed out with it
NO_POOL = 0  # the `sku_id` of a struck code that was in no pool


class CodeState(StrEnum):
    UNUSED = "UNUSED"
    HANDED_OUT = "HANDED_OUT"
    WITHDRAWN = "WITHDRAWN"
    STRUCK = "STRUCK"  # handed out after the backup that this site was restored from


class KnownCode(NamedTuple):
    id: int
    sku_id: int
    state: CodeState


def new_code(prefix: str = "") -> str:
    """Make a code of 80 random bits, in groups of four characters."""
    characters = "".join(_ALPHABET[byte % 32] for byte in secrets.token_bytes(16))
    return "-".join(filter(None, [prefix, *(characters[at : at + 4] for at in range(0, 16, 4))]))


def add(
    conn: Connection, vault: Vault, merchant_id: int, sku_id: int, codes: Sequence[str], by: Sender, item_no: int
) -> list[int | None]:
    """Add codes to a pool under the product's lock. Return for each None if it was added, else the SKU that has it."""
    digests = [_digest(vault, merchant_id, code) for code in codes]
    columns = stock_code.c
    known = fetch_in(conn, select(columns.digest, columns.sku_id), columns.digest, digests)
    holders = {row.digest: row.sku_id for row in known}
    shared = {"sku_id": sku_id, "state": CodeState.UNUSED.value, "task_id": by.task_id}
    found, rows = [], []
    for code, digest in zip(codes, digests, strict=True):
        found.append(holders.get(digest))
        if digest not in holders:
            holders[digest] = sku_id
            rows.append(shared | {"digest": digest, "sealed": vault.seal(code.encode(), _PURPOSE)})
    if rows:
        move_all(conn, [Movement(sku_id, (POOL,), Operation.RESTOCK, len(rows), item_no=item_no)], by)
        insert_many(conn, stock_code, rows)
        _increment_batch(conn, by.task_id, "added", len(rows))
    return found


def hand_out(conn: Connection, sku_id: int, quantity: int, task_id: int) -> None:
    """Hand out a pool's oldest codes. Call it after the consume that lowered the balance, and so locked the pool."""
    unused = (stock_code.c.sku_id == sku_id) & (stock_code.c.state == CodeState.UNUSED)
    ids = conn.scalars(select(stock_code.c.id).where(unused).order_by(stock_code.c.id).limit(quantity)).all()
    if _end_unused(conn, stock_code.c.id.in_(ids), CodeState.HANDED_OUT, task_id) != quantity:
        raise RuntimeError(f"the pool of SKU {sku_id} has fewer codes than its balance says")


def withdraw(conn: Connection, sku_id: int, batch_id: int, by: Sender, label: str) -> MovementResult:
    """Take a batch's unused codes out of the pool, unless orders have locked more than would be left."""
    conn.execute(_pool_for_update(sku_id))
    its_codes = stock_code.c.task_id == batch_id
    count = conn.execute(select(func.count()).where(its_codes, stock_code.c.state == CodeState.UNUSED)).scalar_one()
    if not count:
        return MovementResult(False)
    (moved,) = move_all(conn, [Movement(sku_id, (POOL,), Operation.ADJUST, -count, label=label)], by)
    if moved.changed:
        _end_unused(conn, its_codes, CodeState.WITHDRAWN, by.task_id)
        _increment_batch(conn, batch_id, "withdrawn", count)
    return moved


def find_or_strike_unknown(conn: Connection, vault: Vault, merchant_id: int, codes: Iterable[str]) -> list[KnownCode]:
    """Return the known ones among these codes. Store the others as struck, so that no import can add them."""
    by_digest, columns = {_digest(vault, merchant_id, code): code for code in codes}, stock_code.c
    found = fetch_in(conn, select(columns.id, columns.sku_id, columns.state, columns.digest), columns.digest, by_digest)
    struck = {"sku_id": NO_POOL, "state": CodeState.STRUCK.value, "task_id": 0, "ended_at": clock.now()}
    rows = [
        struck | {"digest": digest, "sealed": vault.seal(by_digest[digest].encode(), _PURPOSE)}
        for digest in sorted(by_digest.keys() - {row.digest for row in found})
    ]
    insert_many(conn, stock_code, rows)
    return [KnownCode(row.id, row.sku_id, CodeState(row.state)) for row in found]


def strike(conn: Connection, sku_id: int, code_ids: list[int], by: Sender) -> tuple[int, int, MovementResult]:
    """Strike those of a pool's codes that are unused, and release the locks for which no code is left.

    Returns how many codes were struck, how many locks were released, and the effect on the balance.
    """
    balance = conn.execute(_pool_for_update(sku_id)).one()
    struck = _end_unused(conn, stock_code.c.id.in_(code_ids), CodeState.STRUCK, by.task_id)
    unlocked = max(balance.locked - (balance.on_hand - struck), 0)
    steps = ((Operation.UNLOCK, unlocked), (Operation.ADJUST, -struck))
    moves = move_all(conn, [Movement(sku_id, (POOL,), operation, units) for operation, units in steps if units], by)
    if not all(moved.changed for moved in moves):
        raise RuntimeError(f"the balance of the pool of SKU {sku_id} is not the number of its unused codes")
    availability_changed = any(moved.availability_changed for moved in moves)
    return struck, unlocked, MovementResult(bool(struck), availability_changed=availability_changed)


def handed_out_by(conn: Connection, vault: Vault, task_id: int) -> list[str]:
    query = select(stock_code.c.sealed).where(stock_code.c.ended_by == task_id).order_by(stock_code.c.id)
    return [unseal(vault, sealed) for sealed in conn.scalars(query)]


def unseal(vault: Vault, sealed: bytes) -> str:
    return vault.unseal(sealed, _PURPOSE).decode()


def _pool_for_update(sku_id: int) -> Query:
    return select(stock_balance).where(stock_balance.c.sku_id == sku_id, stock_balance.c.slot == POOL).with_for_update()


def _digest(vault: Vault, merchant_id: int, code: str) -> str:
    """The keyed hash that identifies a merchant's code, whatever its PIN."""
    return vault.digest(f"{merchant_id}:{code.partition(PIN_SEPARATOR)[0]}".encode(), _PURPOSE)[:16].hex()


def _end_unused(conn: Connection, which: ColumnElement[bool], state: CodeState, task_id: int) -> int:
    unused = update(stock_code).where(which, stock_code.c.state == CodeState.UNUSED)
    return conn.execute(unused.values(state=state, ended_by=task_id, ended_at=clock.now())).rowcount


def _increment_batch(conn: Connection, task_id: int, name: str, count: int) -> None:
    columns = stock_code_batch.c
    conn.execute(update(stock_code_batch).where(columns.task_id == task_id).values({name: columns[name] + count}))
