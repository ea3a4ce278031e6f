"""Routes for stock commands, balances, the ledger, stores and code pools."""

import csv
import io
from datetime import date, datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from shelfgate import stock
from shelfgate.api.access import actor, find_merchant, site
from shelfgate.api.base_models import (
    Finding,
    JsonRequest,
    JsonResponse,
    Key,
    Listing,
    MerchantCode,
    PageQuery,
    Parameters,
    Upload,
)
from shelfgate.api.spec import Routes
from shelfgate.api.tasks import Task, load_task
from shelfgate.errors import DeploymentCode, Refusal, StockCode
from shelfgate.infra.accounts import Permission
from shelfgate.model.document import StockKind
from shelfgate.pipeline.stock import commands, execute
from shelfgate.pipeline.stock.commands import MAX_DAYS, MAX_ID, MAX_QUANTITY, MAX_REASON, Command, StockSku
from shelfgate.sources.stock import code_files, pools, single_command, stock_files
from shelfgate.sources.stock.repeated_rows import Repeats
from shelfgate.stock import Balance, queries as stock_queries, slots, stores
from shelfgate.stock.movements import Operation

routes = Routes("Stock", "Commands for a warehouse and an order system. Stock makes no version of a product.")

OperationId = Annotated[
    str,
    Field(min_length=1, max_length=MAX_ID, description="Yours, unique within the merchant. A repeat changes nothing."),
]
SkuName = Annotated[Key, Field(description="The SKU's code, or its id after a `#`.")]
Shortfall = Annotated[int | None, Field(description="The units that are locked or sold, and not on hand.")]
_REUSED = [StockCode.OPERATION_ID_REUSED]
_INSUFFICIENT = [StockCode.STOCK_INSUFFICIENT, StockCode.STOCK_NOT_LOCKED]


class StockCommand(JsonRequest):
    merchant: MerchantCode = None
    sku: SkuName
    operation: Literal["set", "restock", "adjust", "lock", "unlock", "consume"]
    quantity: int = Field(ge=-MAX_QUANTITY, le=MAX_QUANTITY, description="For each date. Only `adjust` takes a minus.")
    operation_id: OperationId
    store: str | None = Field(None, max_length=32, description="For stock by store.")
    first_day: date | None = Field(None, alias="date", description="For stock by date.")
    until: date | None = Field(None, description="The last date of a range, which succeeds or fails as a whole.")
    reason: str = Field("", max_length=MAX_REASON, description="Needed for `adjust`.")
    direct: bool = Field(False, description="For a `consume` that no `lock` came before.")


class StockResult(JsonResponse):
    task_id: str
    trace_id: str
    operation_id: str
    outcome: Literal["applied", "unchanged", "in_review"]
    sku_id: int
    stock: int | None = Field(description="On hand in the whole SKU after the command; `null` if it is not counted.")
    locked: int | None
    available: int | None
    shortfall: Shortfall
    warning: Finding | None
    codes: list[str] | None = Field(description="What a `consume` took from a pool. Only its sender is told.")


class MerchantQuery(Parameters):
    merchant: MerchantCode = None


class SkuQuery(MerchantQuery):
    sku: SkuName


class BalanceQuery(SkuQuery):
    first_day: date | None = Field(None, alias="date", description="The first date to list; today if left out.")


class SlotBalance(JsonResponse):
    slot: str = Field(description="The store's code, or the date.")
    stock: int
    locked: int
    available: int
    shortfall: Shortfall


class SkuStock(JsonResponse):
    sku_id: int
    kind: Literal["quantity", "per_store", "per_date", "code_pool"]
    stock: int | None = Field(description="In all stores, or on all dates from today; `null` if it is not counted.")
    locked: int | None = Field(description="`null` if the stock is not counted and none is locked.")
    available: int | None
    shortfall: Shortfall
    slots: list[SlotBalance] = Field(description=f"Each store, or each date of {MAX_DAYS} days.")


class LedgerQuery(SkuQuery, PageQuery):
    pass


class LedgerLine(JsonResponse):
    operation: str
    slot: str | None = Field(description="The store's code, or the date.")
    stock_change: int
    locked_change: int
    stock_after: int
    operation_id: str | None
    reason: str | None
    task_id: str
    created_by: str
    created_at: datetime


class Ledger(Listing):
    data: list[LedgerLine]


class StockFile(Parameters):
    file: Upload
    merchant: MerchantCode = None
    operation_id: OperationId


class NewStore(JsonRequest):
    merchant: MerchantCode = None
    code: str = Field(max_length=32)
    name: str = Field("", max_length=255)


class Store(JsonResponse):
    code: str
    name: str


class Stores(JsonResponse):
    data: list[Store]


class NewCodes(JsonRequest):
    merchant: MerchantCode = None
    sku: SkuName
    operation_id: OperationId


class GivenCodes(NewCodes):
    codes: list[Annotated[str, Field(max_length=1000)]] = Field(min_length=1, max_length=100_000, fail_fast=True)


class GeneratedCodes(NewCodes):
    quantity: int = Field(ge=1, le=pools.MAX_GENERATED)
    prefix: str = Field("", max_length=12)


@routes.post(
    "/stock/commands",
    Permission.SUBMIT,
    conflicts=[*_REUSED, *_INSUFFICIENT, StockCode.STOCK_NOT_COUNTED, DeploymentCode.POOL_UNCONFIRMED],
)
def send_stock_command(json: StockCommand) -> StockResult:
    """Send a stock command.

    It applies before the answer, unless it is an adjustment large enough to wait for review. A command that the stock
    cannot bear is a 409. A repeat is answered as the first was, be that with codes or with a 409, so a new try needs a
    new `operation_id`. Only `POOL_UNCONFIRMED` does not use up the id.
    """
    where = (json.store and json.store.upper(), json.first_day, json.until)
    command = Command(
        Operation(json.operation), json.sku, json.quantity, json.operation_id, *where, (), json.reason, json.direct
    )
    answer = single_command.send(site(), actor(), find_merchant(json.merchant).id, command)
    if answer.problem and answer.outcome == "failed":
        raise Refusal(answer.problem)
    warning = answer.problem and Finding.of(answer.problem)
    return StockResult.model_validate(single_command.answer_json(site(), actor(), answer) | {"warning": warning})


@routes.get("/stock", Permission.VIEW)
def get_stock(query: BalanceQuery) -> SkuStock:
    """Get the stock of a SKU."""
    target, first = _find_sku(query), min(query.first_day or execute.today(site()), commands.LAST_DAY)
    with site().db.read() as conn:
        total = stock.balances(conn, [target.id]).get(target.id)
        figures = _balance_members(total)
        if total is None:
            figures["locked"] = stock.locked_units(conn, [target.id])[target.id] or None
        parts = stock_queries.by_store(conn, target.id) if target.kind == StockKind.PER_STORE else {}
        if target.kind == StockKind.PER_DATE:
            days = stock_queries.by_day(conn, target.id, first, first + timedelta(days=MAX_DAYS - 1))
            parts = {day.isoformat(): balance for day, balance in days.items()}
    slot_members = [{"slot": name} | _balance_members(balance) for name, balance in parts.items()]
    return SkuStock.model_validate({"sku_id": target.id, "kind": target.kind.value, "slots": slot_members} | figures)


@routes.get("/stock/ledger", Permission.VIEW)
def list_stock_ledger(query: LedgerQuery) -> Ledger:
    """List a SKU's ledger, newest first."""
    target = _find_sku(query)
    page = site().db.fetch(stock_queries.ledger, target.id, query.after, query.limit)
    lines = [
        LedgerLine.from_row(
            row,
            slot=slots.name_of(row.slot) or None,
            stock_change=row.on_hand_change,
            stock_after=row.on_hand_after,
            reason=(row.command or {}).get("reason"),
            task_id=row.public_id,
            created_by=row.actor,
        )
        for row in page.rows
    ]
    return Ledger.of(page, data=lines)


@routes.post("/stock/imports", Permission.SUBMIT, status=202, conflicts=_REUSED)
def import_stock_file(form: StockFile) -> Task:
    """Carry out a sheet of stock commands.

    Its columns are `sku`, `operation` and `quantity`, and any other member of a single command. The `operation_id` says
    whether it is the same delivery: a repeated id changes nothing, and a new one applies the sheet again.
    """
    owner, name = find_merchant(form.merchant), form.file.filename or ""
    task = stock_files.start(site(), actor(), owner.id, name, form.file.stream, form.operation_id, Repeats.APPLY)
    return load_task(task.id)


@routes.get("/stock/stores", Permission.VIEW)
def list_stores(query: MerchantQuery) -> Stores:
    """List a merchant's stores."""
    owner = find_merchant(query.merchant)
    with site().db.read() as conn:
        return Stores(data=[Store(code=code, name=name) for code, name in stores.of_merchant(conn, owner.id).items()])


@routes.post("/stock/stores", Permission.SUBMIT)
def save_store(json: NewStore) -> Store:
    """Add a store, or rename one."""
    owner = find_merchant(json.merchant)
    code = site().db.transact(lambda conn: stores.save(conn, actor(), owner.id, json.code, json.name))
    return Store(code=code, name=json.name or code)


@routes.post("/stock/codes", Permission.SUBMIT, status=202, conflicts=_REUSED)
def import_codes(json: GivenCodes) -> Task:
    """Add codes to a SKU's pool.

    A bad code fails alone. The task's items count the codes from row 2, as under a heading.
    """
    text = io.StringIO()
    # A line break would make two rows of one code. As a control character it fails its own row.
    csv.writer(text).writerows([code.replace("\r", "\t").replace("\n", "\t") or "?"] for code in ["code", *json.codes])
    stream = io.BytesIO(text.getvalue().encode())
    task = code_files.start(site(), actor(), _find_sku(json), "API", stream, json.operation_id, literal=True)
    return load_task(task.id)


@routes.post("/stock/codes/generate", Permission.SUBMIT, status=202, conflicts=_REUSED)
def generate_codes(json: GeneratedCodes) -> Task:
    """Add random codes to a SKU's pool.

    Each item of the task stands for up to 1,000 codes.
    """
    task = pools.generate(site(), actor(), _find_sku(json), json.quantity, json.operation_id, json.prefix)
    return load_task(task.id)


def _find_sku(request: SkuQuery | NewCodes) -> StockSku:
    owner = find_merchant(request.merchant)
    return site().db.fetch(commands.target_named, owner.id, request.sku)


def _balance_members(balance: Balance | None) -> dict[str, object]:
    names = {"stock": "on_hand", "locked": "locked", "available": "available", "shortfall": "shortfall"}
    return {name: getattr(balance, attribute) if balance else None for name, attribute in names.items()}
