"""The counters, the categories that Shelfgate ships with, and some master data to start from."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0002"
down_revision = "0001"

GENERAL = {
    "name": "General goods",
    "options": ["Color", "Size"],
    "fields": [
        {
            "name": "condition",
            "label": "Condition",
            "type": "choice",
            "scope": "sku",
            "choices": ["new", "used", "refurbished"],
            "jsonld": "itemCondition",
        },
        {
            "name": "weight",
            "label": "Weight",
            "type": "decimal",
            "scope": "sku",
            "unit": "GRM",
            "help": "In grams.",
            "jsonld": "weight",
        },
        {"name": "material", "label": "Material", "jsonld": "material"},
    ],
}

APPAREL = {
    "name": "Apparel",
    "options": ["Color", "Size"],
    "fields": [
        {
            "name": "material",
            "label": "Material",
            "required": True,
            "help": "Such as 100% linen.",
            "jsonld": "material",
        },
        {
            "name": "audience",
            "label": "Made for",
            "type": "choice",
            "choices": ["female", "male", "unisex"],
            "jsonld": "suggestedGender",
        },
        {"name": "care", "label": "Care instructions", "jsonld": "additionalProperty"},
        GENERAL["fields"][1],
    ],
    "risk_weight": 5,
    "creates_brands": False,
}

HOTEL = {
    "name": "Hotel",
    "options": ["Room"],
    "fields": [
        {
            "name": "star_rating",
            "label": "Stars",
            "type": "integer",
            "minimum": "1",
            "maximum": "5",
            "owner": "OPS",
            "jsonld": "starRating",
        },
        {"name": "amenities", "label": "Amenities", "help": "Separated by commas.", "jsonld": "amenityFeature"},
        {"name": "bed", "label": "Beds", "scope": "sku", "help": "Such as 1 king bed.", "jsonld": "bed"},
        {
            "name": "max_guests",
            "label": "Guests at most",
            "type": "integer",
            "scope": "sku",
            "minimum": "1",
            "jsonld": "occupancy",
        },
    ],
    "required_objects": ["resource", "rate_plans", "refund_rule"],
    "risk_weight": 10,
    "creates_brands": False,
    "stock_kind": "per_date",
    "jsonld_type": "Hotel",
    "resource_kind": "hotel",
    "default_fulfilment": "BOOKING",
}

VOUCHER = {
    "name": "Voucher or gift card",
    "options": ["Value"],
    "fields": [
        {
            "name": "face_value",
            "label": "Face value",
            "type": "decimal",
            "scope": "sku",
            "required": True,
            "minimum": "0",
            "help": "What it is worth, in the price's currency.",
            "jsonld": "additionalProperty",
        },
        {
            "name": "valid_days",
            "label": "Days valid",
            "type": "integer",
            "required": True,
            "minimum": "1",
            "unit": "DAY",
            "help": "Counted from the purchase.",
            "jsonld": "additionalProperty",
        },
        {"name": "redeem_by", "label": "Last day to redeem", "type": "date", "help": "If every code ends on one day."},
        {"name": "how_to_redeem", "label": "How to redeem"},
    ],
    "required_objects": ["fulfilment_rule", "refund_rule"],
    "risk_weight": 15,
    "creates_brands": False,
    "counts_stock": True,
    "stock_kind": "code_pool",
    "default_fulfilment": "CODE",
    "default_refund": "NO_REFUND",
}

TOP_UP = {
    "name": "Mobile top-up",
    "options": ["Amount"],
    "fields": [
        {
            "name": "carrier",
            "label": "Carrier",
            "required": True,
            "help": "The mobile network.",
            "jsonld": "additionalProperty",
        },
        VOUCHER["fields"][0],
    ],
    "required_objects": ["input_schema", "fulfilment_rule", "refund_rule"],
    "risk_weight": 15,
    "creates_brands": False,
    "default_fulfilment": "TOP_UP",
    "default_refund": "NO_REFUND",
    "default_input_schema": [{"name": "phone", "label": "Mobile number", "kind": "phone"}],
}

CATEGORIES = {"GENERAL": GENERAL, "APPAREL": APPAREL, "HOTEL": HOTEL, "VOUCHER": VOUCHER, "TOP_UP": TOP_UP}

CITIES = [
    ("BER", "Berlin", "DE"),
    ("BJS", "Beijing", "CN"),
    ("BKK", "Bangkok", "TH"),
    ("LIS", "Lisbon", "PT"),
    ("LON", "London", "GB"),
    ("NYC", "New York", "US"),
    ("PAR", "Paris", "FR"),
    ("SHA", "Shanghai", "CN"),
    ("SIN", "Singapore", "SG"),
    ("TYO", "Tokyo", "JP"),
]

RULES = [
    (
        "fulfilment",
        "STANDARD",
        "Standard shipping",
        {"method": "shipping", "handling_days": [0, 1], "transit_days": [2, 5]},
    ),
    ("fulfilment", "PICKUP", "Pick up in the store", {"method": "pickup"}),
    ("fulfilment", "CODE", "A code, sent at once", {"method": "code"}),
    ("fulfilment", "TOP_UP", "Direct top-up", {"method": "top_up"}),
    ("fulfilment", "BOOKING", "Booking confirmation", {"method": "booking"}),
    ("refund", "NO_REFUND", "No refund", {"policy": "none"}),
    ("refund", "DAYS_14", "Refund within 14 days", {"policy": "window", "days": 14}),
    ("refund", "DAYS_30", "Free returns within 30 days", {"policy": "window", "days": 30, "free_returns": True}),
    ("refund", "FLEXIBLE", "Refund at any time", {"policy": "unlimited"}),
]


def upgrade() -> None:
    author, now = "Shelfgate itself", datetime.now(UTC)
    counter = sa.table("counter", sa.column("name"), sa.column("value"))
    op.bulk_insert(counter, [{"name": name, "value": 0} for name in ("outbox", "review_queue", "spu", "sku")])

    template = sa.table(
        "category_template",
        *map(sa.column, ("code", "version", "created_by")),
        sa.column("definition", columns.Packed()),
        sa.column("created_at", columns.Time()),
    )
    shipped = {"version": 1, "created_by": author, "created_at": now}
    op.bulk_insert(template, [shipped | {"code": code, "definition": body} for code, body in CATEGORIES.items()])

    city = sa.table("city", *map(sa.column, ("code", "name", "country")), sa.column("name_key", columns.Key()))
    op.bulk_insert(
        city, [{"code": code, "name": name, "name_key": name.lower(), "country": land} for code, name, land in CITIES]
    )

    rule = sa.table(
        "rule_template",
        *map(sa.column, ("kind", "code", "name", "revision", "updated_by")),
        sa.column("definition", columns.Packed()),
        sa.column("updated_at", columns.Time()),
    )
    first = {"revision": 1, "updated_by": author, "updated_at": now}
    op.bulk_insert(
        rule,
        [first | {"kind": kind, "code": code, "name": name, "definition": body} for kind, code, name, body in RULES],
    )
