import pytest
from sqlalchemy import text

from shelfgate.ops.verify import run_checks
from tests.support.stock import Stock


@pytest.mark.damages
@pytest.mark.parametrize(
    ("damage", "promise"),
    [
        ("UPDATE product_offer_tab SET price = price + 1", "live tables"),
        ("UPDATE product_spu_tab SET title = 'Other'", "live tables"),
        ("DELETE FROM product_offer_tab", "live tables"),
        ("DELETE FROM product_publish_snapshot WHERE version = 1", "its snapshot"),
        ("UPDATE product_change_log SET changes = X'5B5D'", "its snapshot"),
        ("UPDATE product_change_request SET reviewer_id = NULL", "approved change"),
        ("UPDATE stock_balance SET on_hand = 99", "ledger"),
        ("UPDATE stock_ledger SET on_hand_after = -1 WHERE operation = 'CONSUME'", "more than was there"),
        ("UPDATE stock_ledger SET item_no = NULL", "stock command"),
        ("DELETE FROM product_outbox_event WHERE position = 1", "outbox"),
        ("DELETE FROM product_supply_task_item WHERE item_no = 1", "accounted for"),
        ("DELETE FROM product_validation_result", "its reason"),
        ("DELETE FROM job", "Unfinished work"),
    ],
)
def test_verify_finds_damage(shop, damage, promise):
    shop.upload("sku,title,price,stock\nA1,Mug,10,4\nA2,Cup,0,1\n")
    shop.upload("sku,price\nA1,50\n").approve()
    Stock(shop).send("consume", "A1", 1, direct="yes")
    shop.start("sku,price\nA1,51\n")
    assert not any(run_checks(shop.site).values())
    with shop.site.db.write() as conn:
        conn.execute(text(damage))
    assert any(faults for name, faults in run_checks(shop.site).items() if promise in name)
