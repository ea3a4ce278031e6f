"""Loads the master data for the words of one batch, so that looking them up needs no I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from sqlalchemy import Connection, select

from shelfgate.catalog.categories.rule_templates import patch_values
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.tables import brand, city, value_mapping
from shelfgate.model.document import Product
from shelfgate.model.keys import MAX_KEY_LENGTH, fold
from shelfgate.model.source import Fields

EVERY_MERCHANT = 0


class MasterDataKind(StrEnum):
    BRAND = "brand"
    CITY = "city"
    CATEGORY = "category"


Word = tuple[MasterDataKind, str]


@dataclass(frozen=True)
class MasterDataLookup:
    mapped: Mapping[Word, str] = field(default_factory=dict)  # by folded word
    brands: Mapping[str, str] = field(default_factory=dict)  # folded name -> name
    cities: Mapping[str, str] = field(default_factory=dict)  # folded code or name -> code
    rules: Mapping[str, Mapping[str, Fields]] = field(default_factory=dict)  # by a document's field, then by code

    def target(self, kind: MasterDataKind, word: str) -> str | None:
        return self.mapped.get((kind, word_key(word)))

    def entry(self, kind: MasterDataKind, word: str) -> str | None:
        """Return the brand name or the city code that a word names without any mapping."""
        return (self.brands if kind == MasterDataKind.BRAND else self.cities).get(word_key(word))

    def meaning(self, kind: MasterDataKind, word: str) -> str | None:
        """Resolve a word by its mapping, or else by its list. An exact entry wins, so exports reimport unchanged."""
        entry = self.entry(kind, word)
        return entry if entry == word else self.target(kind, word) or entry

    def rule(self, name: str, code: str) -> Fields | None:
        return self.rules.get(name, {}).get(code.strip().upper())


def word_key(word: str) -> str:
    return fold(word)[:MAX_KEY_LENGTH]


def words_in(fields: Fields, live: Product | None = None) -> list[Word]:
    """Return the brand, city and category in a row or a patch, and the live ones that it may have to recheck."""
    place = fields.get("resource.city_code")
    words = list(zip(MasterDataKind, (fields.get("brand"), place, fields.get("category")), strict=True))
    if live and (live.resource or "category" in fields):
        words += [(MasterDataKind.BRAND, live.brand), (MasterDataKind.CITY, live.resource and live.resource.city_code)]
    return [(kind, word) for kind, word in words if word and isinstance(word, str)]


def look_up(conn: Connection, merchant_id: int, words: Iterable[Word]) -> MasterDataLookup:
    keys: dict[MasterDataKind, set[str]] = defaultdict(set)
    for kind, word in set(words):
        keys[kind].add(word_key(word))
    columns = value_mapping.c
    query = select(value_mapping).where(
        columns.kind.in_(list(keys)), columns.merchant_id.in_((EVERY_MERCHANT, merchant_id))
    )
    found = fetch_in(conn, query, columns.word_key, set().union(*keys.values()))
    found.sort(key=lambda row: row.merchant_id)  # a merchant's own mapping comes last, and so wins
    mapped = {(MasterDataKind(row.kind), row.word_key): row.target for row in found}
    for (kind, _), target in mapped.items():
        keys[kind].add(word_key(target))
    brand_rows = fetch_in(conn, select(brand), brand.c.name_key, keys[MasterDataKind.BRAND])
    brands = {row.name_key: row.name for row in brand_rows}
    return MasterDataLookup(mapped, brands, _cities(conn, keys[MasterDataKind.CITY]), patch_values(conn))


def _cities(conn: Connection, keys: set[str]) -> dict[str, str]:
    """Return city codes by folded code and name. A name that several cities share is left out."""
    named = fetch_in(conn, select(city), city.c.name_key, keys)
    uses = Counter(row.name_key for row in named)
    coded = fetch_in(conn, select(city), city.c.code, (key.upper() for key in keys if key.isascii()))
    by_name = {row.name_key: row.code for row in named if uses[row.name_key] == 1}
    return by_name | {fold(row.code): row.code for row in (*named, *coded)}
