"""The generator that Shelfgate's is measured against: Jinja2, pydantic, jsonschema, and one file for each SKU.

It reads one flat table, knows no variants, escapes nothing, and keeps no releases.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field, field_validator
from sqlalchemy import Column, Date, Engine, Integer, MetaData, Numeric, RowMapping, Table, Text, select

TEMPLATE = Environment(trim_blocks=True, lstrip_blocks=True).from_string("""{
  "@context": "https://schema.org", "@type": "Product",
  "name": "{{ name }}", "image": ["{{ image }}"], "sku": "{{ sku_id }}",
  {% if description %}"description": "{{ description }}",{% endif %}
  {% if gtin13 %}"gtin13": "{{ gtin13 }}",{% endif %}
  {% if mpn %}"mpn": "{{ mpn }}",{% endif %}
  "brand": {"@type": "Brand", "name": "{{ brand }}"},
  "offers": {"@type": "Offer", "price": "{{ price }}", "priceCurrency": "{{ currency }}",
    "priceValidUntil": "{{ valid_until }}", "availability": "{{ availability }}", "url": "{{ url }}"}
}""")
STATES = [f"https://schema.org/{name}" for name in ("InStock", "OutOfStock", "PreOrder", "BackOrder")]
VOCABULARY = Draft202012Validator(
    {
        "type": "object",
        "required": ["@context", "@type", "name", "image", "offers"],
        "properties": {
            "@type": {"const": "Product"},
            "offers": {"type": "object", "properties": {"availability": {"enum": STATES}}},
        },
    }
)


class Offer(BaseModel):
    price: str = Field(pattern=r"^\d+(\.\d{1,2})?$")
    priceCurrency: str = Field(min_length=3, max_length=3)
    priceValidUntil: str | None = None
    availability: str
    url: str

    @field_validator("priceCurrency")
    @classmethod
    def _in_capitals(cls, code: str) -> str:
        return code.upper()


class Product(BaseModel):
    name: str = Field(min_length=2, max_length=255)
    image: list[str] = Field(min_length=1)
    description: str | None = None
    sku: str
    gtin13: str | None = Field(default=None, pattern=r"^\d{13}$")
    mpn: str | None = None
    brand: dict[str, str] | None = None
    offers: Offer


SOURCE = Table(
    "baseline_sku",
    MetaData(),
    Column("sku_id", Integer, primary_key=True),
    *(Column(name, Text) for name in ("title", "description", "images", "gtin", "mpn", "brand", "currency")),
    Column("price", Numeric(12, 2)),
    Column("price_valid_until", Date),
    Column("stock", Integer),
)
BATCH = 5000


def load(engine: Engine, rows: Iterable[dict[str, Any]]) -> None:
    SOURCE.create(engine)
    with engine.begin() as conn:
        conn.execute(SOURCE.insert(), [{name: row[name] for name in SOURCE.c.keys()[1:]} for row in rows])


def read(engine: Engine) -> Iterator[RowMapping]:
    batch, after = select(SOURCE).order_by(SOURCE.c.sku_id).limit(BATCH), 0
    with engine.connect() as conn:
        while rows := conn.execute(batch.where(SOURCE.c.sku_id > after)).mappings().all():
            yield from rows
            after = rows[-1]["sku_id"]


def generate(engine: Engine, folder: Path) -> None:
    folder.mkdir()
    for row in read(engine):
        sku_id = row["sku_id"]
        text = TEMPLATE.render(
            sku_id=sku_id,
            name=row["title"].strip(),
            image=row["images"],
            description=re.sub(r"\s+", " ", re.sub(r"<[^>]+>", " ", row["description"])).strip(),
            gtin13=row["gtin"],
            mpn=row["mpn"],
            brand=row["brand"],
            price=f"{row['price']:.2f}",
            currency=row["currency"],
            valid_until=row["price_valid_until"].isoformat(),
            availability=STATES[row["stock"] <= 0],
            url=f"https://shop.example.com/p/{sku_id}.html",
        )
        document = json.loads(text)
        Product.model_validate(document)
        VOCABULARY.validate(document)
        (folder / f"{sku_id}.jsonld").write_text(text, "utf-8")
