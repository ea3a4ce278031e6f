"""What of a supplier's patch applies."""

import pytest

from shelfgate.model.document import Product, Sku
from shelfgate.model.patch import Patch
from shelfgate.model.template import CategoryTemplate, FieldSpec
from shelfgate.pipeline.ownership.rules import split_by_owner

FIELDS = (FieldSpec(name="stars", label="Stars", owner="OPS"), FieldSpec(name="rank", label="Rank", owner="SYSTEM"))
TEMPLATE = CategoryTemplate(code="C", version=1, name="C", fields=FIELDS, ops_fields=("brand",), system_fields=("url",))
LIVE = Product(key="a", category="C", title="Mug", brand="Oka", skus=(Sku(id=1, price="5", currency="EUR"), Sku(id=2)))


@pytest.mark.parametrize(
    ("patch", "protected", "rest"),
    [
        (Patch({"title": "A", "description": "B"}), [(None, "title")], Patch({"description": "B"})),
        (Patch({"brand": "Set already", "attributes.stars": "4"}), [], Patch({"attributes.stars": "4"})),
        (Patch({"url": "https://a.example", "attributes.rank": "1"}), [], Patch()),
        (Patch(skus={1: {"price": "6"}, 2: {"price": "6"}}), [(1, "price")], Patch(skus={2: {"price": "6"}})),
        # An amount and its currency, the parts of a sale, and a product's and its SKUs' statuses go together.
        (
            Patch(skus={1: {"price": "700", "currency": "JPY", "mpn": "M"}}),
            [(1, "price")],
            Patch(skus={1: {"mpn": "M"}}),
        ),
        (Patch(skus={1: {"sale_price": "1", "sale_until": None}}), [(1, "sale_until")], Patch()),
        (Patch({"status": None}, {2: {"status": "offline"}}), [(None, "status")], Patch()),
        (Patch({"category": "D"}, {1: {"attributes.size": None}}), [(None, "category")], Patch()),
        # A new SKU brings its core fields, and none of the system's own.
        (Patch(skus={-1: {"url": "u", "attributes.rank": "1"}}), [], Patch(skus={-1: {"url": "u"}})),
    ],
)
def test_what_is_left(patch, protected, rest):
    assert split_by_owner(LIVE, patch, TEMPLATE, protected).allowed == rest
