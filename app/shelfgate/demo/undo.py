"""A little history: a wrong import, a later edit, and the undo that spared it."""

import io

from shelfgate.history import undo_requests
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db.rows import MerchantRow, TaskRow
from shelfgate.infra.site import Site
from shelfgate.pipeline import tasks
from shelfgate.sources.sheets import uploads
from shelfgate.worker.embedded import finish_task

# Wrong titles, wrong counts, and a product that is not ours.
_WRONG_LIST = """sku,title,price,stock
TOWEL-3,Dish cloths (old stock),14.50,600
BOWL-26,Mixing bowl,24.00,320
SAMPLE-1,Sample - do not sell,1.00,1
"""
_CORRECTION = "sku,price\nTOWEL-3,16.50\n"


def add(site: Site, merchant: MerchantRow, owner: Actor, operator: Actor) -> None:
    wrong = _import(site, owner, merchant, "wrong-list.csv", _WRONG_LIST)
    _import(site, operator, merchant, "towel-price.csv", _CORRECTION)
    undo = undo_requests.start(site, operator, wrong)
    finish_task(site, undo.id)
    tasks.confirm(site, operator, undo)
    finish_task(site, undo.id)


def _import(site: Site, actor: Actor, merchant: MerchantRow, name: str, sheet: str) -> TaskRow:
    upload = uploads.receive(site, actor, merchant.id, name, io.BytesIO(sheet.encode()))
    task = uploads.start_import(site, actor, upload, uploads.ImportOptions(), confirmed=True)
    finish_task(site, task.id)
    return task
