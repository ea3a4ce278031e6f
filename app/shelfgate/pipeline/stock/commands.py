"""A stock command: parsing and checking one, finding its SKU and its slots, and recognising a repeat."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, NamedTuple, Protocol, Self

from sqlalchemy import Connection, func, select

from shelfgate.errors import Refusal, RowCode, StockCode
from shelfgate.formats.values.dates import parse_date
from shelfgate.i18n import N_, _
from shelfgate.infra.db import Record, StockCommandRow, fetch_in
from shelfgate.infra.db.tables import sku, spu, stock_command, stock_config, task
from shelfgate.model.document import StockKind
from shelfgate.model.keys import fold
from shelfgate.stock import slots
from shelfgate.stock.movements import ORDER_OPERATIONS, Operation

MAX_QUANTITY = 1_000_000_000
MAX_CODES = 1000  # the most codes that one command may name
MAX_DAYS = 731
MAX_ID = 128
MAX_REASON = 500

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,12}")
_SKU_NUMBER = re.compile(r"#[0-9]{1,18}")
LAST_DAY = date(2999, 12, 31)
_OTHER_NAMES = dict.fromkeys(("initialise", "initialize", "count"), Operation.SET)
_DIRECT = dict.fromkeys(("yes", "true", "1"), True) | dict.fromkeys(("", "no", "false", "0"), False)
_TITLES = {
    Operation.SET: N_("Set %(place)s to %(quantity)s"),
    Operation.RESTOCK: N_("Restock %(quantity)s of %(place)s"),
    Operation.ADJUST: N_("Adjust %(place)s by %(quantity)s"),
    Operation.LOCK: N_("Lock %(quantity)s of %(place)s"),
    Operation.UNLOCK: N_("Unlock %(quantity)s of %(place)s"),
    Operation.CONSUME: N_("Consume %(quantity)s of %(place)s"),
}


@dataclass(frozen=True)
class Command:
    operation: Operation
    sku: str  # its code, or its number after a #
    quantity: int  # for each date of a range
    operation_id: str | None = None
    store: str | None = None
    first_day: date | None = None
    last_day: date | None = None
    weekdays: tuple[int, ...] = ()  # from 0 for Monday; empty for all
    reason: str = ""
    direct: bool = False

    def __post_init__(self) -> None:
        lowest = {Operation.SET: 0, Operation.ADJUST: -MAX_QUANTITY}.get(self.operation, 1)
        if not lowest <= self.quantity <= MAX_QUANTITY or (lowest and not self.quantity):
            raise bad_quantity(str(self.quantity), lowest)
        if self.operation_id is not None:
            check_operation_id(self.operation_id)
        if self.operation == Operation.ADJUST and not self.reason.strip():
            raise StockCode.STOCK_REASON_NEEDED.refusal("reason")
        if len(self.reason) > MAX_REASON:
            raise RowCode.VALUE_TOO_LONG.refusal("reason", limit=MAX_REASON)
        if self.first_day is None and (self.last_day or self.weekdays):
            raise StockCode.STOCK_DATE_NEEDED.refusal("date")
        if self.first_day and not self.days:
            raise StockCode.STOCK_DATES_INVALID.refusal("until", limit=MAX_DAYS)

    @property
    def days(self) -> list[date]:
        """The dates that the command covers. Empty if it has none, or if its range cannot be used."""
        if self.first_day is None:
            return []
        last = self.last_day or self.first_day
        count = (last - self.first_day).days + 1
        if count > MAX_DAYS or last > LAST_DAY:
            return []
        days = (self.first_day + timedelta(days=n) for n in range(count))
        return [day for day in days if not self.weekdays or day.weekday() in self.weekdays]

    @property
    def is_order(self) -> bool:
        return self.operation in ORDER_OPERATIONS

    @property
    def units(self) -> int:
        return abs(self.quantity) * max(len(self.days), 1)

    @property
    def place(self) -> str:
        days = self.days
        when = days and (f"{days[0]} – {days[-1]}" if len(days) > 1 else str(days[0]))
        return f"{self.sku} ({where})" if (where := when or self.store) else self.sku

    @property
    def title(self) -> str:
        quantity = f"{self.quantity:+,}" if self.operation == Operation.ADJUST else f"{self.quantity:,}"
        return _(_TITLES[self.operation], place=self.place, quantity=quantity)

    @property
    def content(self) -> tuple[object, ...]:
        """The values that a repeat of the command shares, however its SKU and its dates are spelled."""
        direct = self.direct and self.operation == Operation.CONSUME
        return self.operation, self.quantity, (self.store or "").upper(), self.days, self.reason.strip(), direct

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value or name in ("sku", "quantity")}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        days = {name: date.fromisoformat(data[name]) for name in ("first_day", "last_day") if name in data}
        typed = {"operation": Operation(data["operation"]), "weekdays": tuple(data.get("weekdays", ()))}
        return cls(**{**data, **days, **typed})


def read(cells: Mapping[str, str], *, weekdays: Iterable[int] = ()) -> Command:
    """Parse a command from a form, a row or options, whose values are named like the columns of a stock file."""

    def text(name: str) -> str:
        return cells.get(name, "").strip().encode(errors="replace").decode()

    word = fold(text("operation"))
    if word not in _OTHER_NAMES and word not in tuple(Operation):
        raise StockCode.STOCK_OPERATION_UNKNOWN.refusal("operation", value=word[:40])
    if not _WHOLE_NUMBER.fullmatch(text("quantity")):
        raise bad_quantity(text("quantity"), -MAX_QUANTITY if word == Operation.ADJUST else 0)
    if (direct := fold(text("direct"))) not in _DIRECT:
        raise RowCode.VALUE_INVALID.refusal("direct", value=direct[:40])
    return Command(
        _OTHER_NAMES.get(word) or Operation(word),
        text("sku")[:300],
        int(text("quantity")),
        text("operation_id") or None,
        text("store").upper()[:40] or None,
        _day("date", text("date")),
        _day("until", text("until")),
        tuple(weekdays),
        text("reason"),
        _DIRECT[direct],
    )


def check_operation_id(text: str) -> None:
    if not (text.strip() and len(text) <= MAX_ID and text.isprintable()):
        raise StockCode.OPERATION_ID_INVALID.refusal("operation_id", limit=MAX_ID)


def bad_quantity(text: str, lowest: int, highest: int = MAX_QUANTITY) -> Refusal:
    limits = {"lowest": f"{lowest:,}", "highest": f"{highest:,}"}
    return StockCode.STOCK_QUANTITY_INVALID.refusal("quantity", value=text[:40], **limits)


def _day(name: str, text: str) -> date | None:
    written = parse_date(text) if text else None
    day = written.day(None) if written else None
    if text and day is None:
        raise StockCode.STOCK_DATE_INVALID.refusal(name, value=text[:40])
    return day


class StockSku(NamedTuple):
    """A live SKU, as far as its stock is concerned."""

    id: int
    code: str | None
    merchant_id: int
    kind: StockKind
    spu_id: int
    product_key: str
    version: int
    title: str
    category: str

    @property
    def label(self) -> str:
        return self.code or f"#{self.id}"


_TARGETS = (
    select(sku.c.id, sku.c.code, sku.c.merchant_id, func.coalesce(stock_config.c.stock_kind, StockKind.QUANTITY.value))
    .add_columns(spu.c.id.label("spu_id"), spu.c.product_key, spu.c.version, spu.c.title, spu.c.category_code)
    .select_from(sku)
    .join(spu)
    .outerjoin(stock_config)
)


def _target(row: Record) -> StockSku:
    return StockSku(*row)._replace(kind=StockKind(row[3]))


def targets_by_id(conn: Connection, sku_ids: Iterable[int]) -> dict[int, StockSku]:
    return {row[0]: _target(row) for row in fetch_in(conn, _TARGETS, sku.c.id, sku_ids)}


@dataclass
class SkuFinder:
    """The SKUs that some commands name, read with two statements at most."""

    _found: dict[str, list[StockSku]] = field(default_factory=dict)

    @classmethod
    def load(cls, conn: Connection, merchant_id: int, names: Iterable[str]) -> Self:
        keys, finder = {fold(name) for name in names}, cls()
        numbers = {int(key[1:]): key for key in keys if _SKU_NUMBER.fullmatch(key)}
        of_merchant = _TARGETS.where(sku.c.merchant_id == merchant_id, ~sku.c.archived)
        for row in fetch_in(conn, of_merchant, sku.c.code_key, keys):
            finder._found.setdefault(fold(row.code), []).append(_target(row))
        for number, target in targets_by_id(conn, numbers).items():
            if target.merchant_id == merchant_id:
                finder._found.setdefault(numbers[number], [target])  # a code that looks like a number comes first
        return finder

    def named(self, name: str) -> StockSku:
        found = self._found.get(fold(name), [])
        if not found:
            raise StockCode.STOCK_SKU_UNKNOWN.refusal("sku", value=name[:255])
        if len(found) > 1:
            numbers = ", ".join(f"#{target.id}" for target in sorted(found)[:10])
            raise StockCode.STOCK_SKU_AMBIGUOUS.refusal("sku", value=name, numbers=numbers)
        return found[0]


def target_named(conn: Connection, merchant_id: int, name: str) -> StockSku:
    return SkuFinder.load(conn, merchant_id, [name]).named(name)


def slots_for(command: Command, kind: StockKind, stores: Collection[str], today: date) -> tuple[str, ...]:
    if command.store and kind != StockKind.PER_STORE:
        raise StockCode.STOCK_PLACE_UNWANTED.refusal("store")
    if command.first_day and kind != StockKind.PER_DATE:
        raise StockCode.STOCK_PLACE_UNWANTED.refusal("date")
    if kind == StockKind.PER_STORE:
        if not command.store:
            raise StockCode.STORE_NEEDED.refusal("store")
        if command.store.upper() not in stores:
            raise StockCode.STORE_UNKNOWN.refusal("store", value=command.store)
        return (slots.of_store(command.store.upper()),)
    if kind == StockKind.PER_DATE:
        if not (days := command.days):
            raise StockCode.STOCK_DATE_NEEDED.refusal("date")
        # An order may be settled after its date.
        settles = command.is_order and command.operation != Operation.LOCK and not command.direct
        if days[0] < today and not settles:
            raise StockCode.STOCK_DATE_PAST.refusal("date", value=days[0].isoformat())
        return tuple(map(slots.of_day, days))
    if kind == StockKind.CODE_POOL and not command.is_order:
        raise StockCode.POOL_COUNTS_CODES.refusal("operation")
    if kind == StockKind.CODE_POOL and command.quantity > MAX_CODES:
        raise bad_quantity(str(command.quantity), 1, MAX_CODES)
    return (slots.PREFIXES[kind],)


class EarlierCommand(StockCommandRow, Protocol):
    public_id: str  # of its task


def find_earlier(conn: Connection, merchant_id: int, sent: Iterable[Command]) -> dict[str, EarlierCommand]:
    """By operation id, the stored commands that have the same id as one in `sent`."""
    query = (
        select(stock_command, task.c.public_id)
        .join(task, task.c.id == stock_command.c.task_id)
        .where(stock_command.c.merchant_id == merchant_id)
    )
    ids = (command.operation_id for command in sent if command.operation_id)
    return {row.operation_id: row for row in fetch_in(conn, query, stock_command.c.operation_id, ids)}


def check_repeat(first: EarlierCommand, command: Command, target: StockSku) -> None:
    if (first.sku_id, Command.from_json(first.command).content) != (target.id, command.content):
        raise StockCode.OPERATION_ID_REUSED.refusal("operation_id", value=command.operation_id, task=first.public_id)
