"""Sample history: a wrong import, a later edit, and an undo of the import that keeps the edit."""

from shelfgate.demo.steps import confirm_task, import_sheet
from shelfgate.history import undo_requests
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db.rows import MerchantRow
from shelfgate.infra.site import Site

# Wrong titles, wrong counts, and a product that the merchant does not sell.
_WRONG_LIST = """sku,title,price,stock
TOWEL-3,Dish cloths (old stock),14.50,600
BOWL-26,Mixing bowl,24.00,320
SAMPLE-1,Sample - do not sell,1.00,1
"""
_CORRECTION = "sku,price\nTOWEL-3,16.50\n"


def add(site: Site, merchant: MerchantRow, owner: Actor, operator: Actor) -> None:
    wrong = import_sheet(site, owner, merchant, "wrong-list.csv", _WRONG_LIST)
    import_sheet(site, operator, merchant, "towel-price.csv", _CORRECTION)
    confirm_task(site, operator, undo_requests.start(site, operator, wrong))
