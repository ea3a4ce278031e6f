"""A hotel with a calendar and bookings, a gift card with a pool of codes, and an adjustment that waits for review."""

from datetime import timedelta
from itertools import count

from shelfgate.infra.accounts import Actor, merchants
from shelfgate.infra.site import Site
from shelfgate.pipeline.stock import commands, execute
from shelfgate.pipeline.stock.commands import Command
from shelfgate.sources.stock import pools, single_command
from shelfgate.stock.movements import Operation
from shelfgate.worker.embedded import finish_task


def add(site: Site, operator: Actor) -> None:
    with site.db.read() as conn:
        travel, kitchen = merchants.named(conn, "wayfare"), merchants.named(conn, "hearth")
        gift_card = commands.target_named(conn, travel.id, "GIFT-50")
    today, numbers = execute.today(site), count(1001)

    def send(merchant_id: int, operation: Operation, sku: str, quantity: int, *span: int, reason: str = "") -> None:
        first, last = (today + timedelta(days=days) for days in span) if span else (None, None)
        command = Command(operation, sku, quantity, f"demo-{next(numbers)}", None, first, last, reason=reason)
        single_command.send(site, operator, merchant_id, command)

    send(travel.id, Operation.SET, "TEJO-S", 2, 0, 45)
    send(travel.id, Operation.SET, "TEJO-D", 8, 0, 60)
    send(travel.id, Operation.LOCK, "TEJO-D", 8, 5, 6)
    send(travel.id, Operation.CONSUME, "TEJO-D", 6, 5, 6)
    send(travel.id, Operation.LOCK, "TEJO-D", 3, 12, 15)
    finish_task(site, pools.generate(site, operator, gift_card, 200, "demo-codes", "GIFT").id)
    send(travel.id, Operation.LOCK, "GIFT-50", 3)
    send(travel.id, Operation.CONSUME, "GIFT-50", 2)
    send(kitchen.id, Operation.ADJUST, "TOWEL-3", 240, reason="A pallet was found at the stocktake")
