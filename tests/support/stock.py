"""Stock commands, stock files and codes, as their users send them."""

import io
import secrets
from datetime import timedelta

from shelfgate import stock
from shelfgate.model.patch import Patch
from shelfgate.pipeline import tasks
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.stock import commands, execute
from shelfgate.sources.stock import code_files, pools, single_command, stock_files
from shelfgate.stock import stores
from tests.support.shop import OPERATOR, Task

PICTURE = "https://cdn.example.com/a.jpg"
MUG = f"sku,title,price,stock,images\nMUG,Mug,10,10,{PICTURE}\n"
HOTEL = (
    "product,sku,title,option:Room,price,rate_plans,city,latitude,longitude,refund_rule,images\n"
    f"tejo,ROOM,Tejo,Double,140,Flexible; 140,LIS,38.707,-9.1355,FLEXIBLE,{PICTURE}\n"
)
VOUCHER = (
    "product,sku,title,option:Value,price,face_value,valid_days,images\n"
    f"gift,GIFT,Gift card,50,50,50,365,{PICTURE}\ngift,GIFT-2,,100,100,100,,\n"
)


class Stock:
    def __init__(self, shop):
        self.shop, self.site = shop, shop.site

    def send(self, operation, sku, quantity, operation_id=None, *, by=OPERATOR, weekdays=(), **cells):
        """What a script is told."""
        cells |= {"operation": operation, "sku": sku, "quantity": str(quantity)}
        command = commands.read(cells | {"operation_id": operation_id or secrets.token_hex(8)}, weekdays=weekdays)
        return single_command.answer_json(
            self.site, by, single_command.send(self.site, by, self.shop.merchant.id, command)
        )

    def task(self, told):
        with self.site.db.read() as conn:
            return Task(self.shop, tasks.named(conn, told["task_id"]))

    def target(self, sku):
        with self.site.db.read() as conn:
            return commands.target_named(conn, self.shop.merchant.id, sku)

    def of(self, sku):
        """On hand and locked."""
        sku_id = self.target(sku).id
        with self.site.db.read() as conn:
            balance = stock.balances(conn, [sku_id]).get(sku_id)
        return balance and (balance.on_hand, balance.locked)

    def day(self, days):
        return (execute.today(self.site) + timedelta(days=days)).isoformat()

    def keep_by_store(self, sku, *codes):
        target = self.target(sku)
        self.shop.edit(Edit(target.product_key, target.version, Patch(skus={target.id: {"stock_kind": "per_store"}})))
        for code in codes:
            self.site.db.transact(lambda conn, code=code: stores.save(conn, OPERATOR, target.merchant_id, code, ""))

    def start_file(self, content):
        stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
        row = stock_files.start(self.site, OPERATOR, self.shop.merchant.id, "stock.csv", stream, secrets.token_hex(8))
        return Task(self.shop, row)

    def start_codes(self, sku, text):
        stream = io.BytesIO(text.encode())
        return Task(
            self.shop, code_files.start(self.site, OPERATOR, self.target(sku), "c", stream, secrets.token_hex(8))
        )

    def start_generating(self, sku, count, operation_id="codes", prefix=""):
        return Task(self.shop, pools.generate(self.site, OPERATOR, self.target(sku), count, operation_id, prefix))


def failure(told):
    assert (told["outcome"], told["status"], told["failed"]) == ("failed", "FAILED", 1)
    return told["problem"]["code"]
