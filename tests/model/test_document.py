from shelfgate.model.document import Product, Sku
from shelfgate.model.patch import fields_of


def test_the_remembered_dump_is_never_stale_and_never_shared():
    made = Product(key="k", category="GENERAL", images=["a"], attributes={"n": 1}, skus=[Sku(id=1, price="9.50")])
    plain = made.model_dump(mode="json", exclude_defaults=True)
    for product in (made, Product.from_snapshot(made.to_json())):
        product.to_json()["images"].append("b")
        product.to_json()["attributes"].clear()
        assert product.to_json() == plain
        assert product == Product.model_validate(plain)
        assert fields_of(product.model_copy(update={"title": "New"}))["title"] == "New"
        assert product.skus[0].model_copy(update={"id": 2}).own_json() == {"id": 2, "price": "9.5"}
