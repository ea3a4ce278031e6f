"""The sample site's sale, scheduled change, draft and undo."""

from datetime import timedelta
from decimal import Decimal

from shelfgate import clock
from shelfgate.channels import search
from shelfgate.demo.steps import confirm_task, import_sheet
from shelfgate.history import undo_requests
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import MerchantRow
from shelfgate.infra.site import Site
from shelfgate.sources.bulk_edits import bulk
from shelfgate.sources.bulk_edits.operations import Reprice, RunSale
from shelfgate.sources.forms import drafts


def add(site: Site, actor: Actor, merchant: MerchantRow) -> None:
    now = clock.now().replace(minute=0, second=0, microsecond=0)
    sale = RunSale(percent=Decimal(15), starts_at=now, ends_at=now + timedelta(days=14))
    for word, operation, run_at in (("towels", sale, None), ("board", Reprice(by=Decimal(5)), now + timedelta(days=7))):
        selection = bulk.Selection(search.ProductFilters(word, merchant.id))
        confirm_task(site, actor, bulk.start(site, actor, selection, operation, word, run_at))

    draft = drafts.for_new_product(site, merchant.id, "VOUCHER")
    draft.form.store_posted({"p.title": "Hearth gift card", "s-1.code": "GIFT-50", "s-1.price": "50.00"})
    drafts.save(site, actor, draft, seen=0, window="", closing=True)


# Wrong titles, wrong counts, and a product that the merchant does not sell.
_WRONG_LIST = """sku,title,price,stock
TOWEL-3,Dish cloths (old stock),14.50,600
BOWL-26,Mixing bowl,24.00,320
SAMPLE-1,Sample - do not sell,1.00,1
"""
_CORRECTION = "sku,price\nTOWEL-3,16.50\n"


def add_undone_import(site: Site, merchant: MerchantRow, owner: Actor, operator: Actor) -> None:
    """Add a wrong import, a later edit, and an undo of the import that keeps the edit."""
    wrong = import_sheet(site, owner, merchant, "wrong-list.csv", _WRONG_LIST)
    import_sheet(site, operator, merchant, "towel-price.csv", _CORRECTION)
    confirm_task(site, operator, undo_requests.start(site, operator, wrong))
