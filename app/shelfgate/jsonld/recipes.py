"""Loading the recipe, and noticing that it has changed."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary
from zoneinfo import ZoneInfo

import orjson
from sqlalchemy import Connection, select

from shelfgate.categories import current_templates
from shelfgate.db import Database
from shelfgate.db.tables import merchant
from shelfgate.jsonld import rendering
from shelfgate.jsonld.mapping import Options, Recipe, Shop
from shelfgate.model.template import CategoryTemplate
from shelfgate.site import Site, store_setting, stored_setting

# A digest for each part of a recipe.
Parts = dict[str, str]

OPTIONS = "jsonld_options"
_WHEREABOUTS = "jsonld_whereabouts"
_CODE = ("jsonld/mapping/*.py", "jsonld/rendering.py", "jsonld/structure.py", "jsonld/vocabulary.py", "model/offer.py")

_announced: WeakKeyDictionary[Database, list[str]] = WeakKeyDictionary()


def options(conn: Connection) -> Options:
    return Options.model_validate(stored_setting(conn, OPTIONS, {}))


def load(site: Site, conn: Connection) -> Recipe:
    address, zone = stored_setting(conn, _WHEREABOUTS) or _whereabouts(site, conn)
    shops = conn.execute(select(merchant.c.id, merchant.c.code, merchant.c.name))
    by_id = {merchant_id: Shop(code, name) for merchant_id, code, name in shops}
    return Recipe(address, ZoneInfo(zone), options(conn), current_templates(conn), by_id)


def announce(site: Site, *, insist: bool = False) -> None:
    """Make this process's address and time zone those of the documents, unless it has said so already.

    They come from the environment, where processes can differ. If each insisted on its own, they would rebuild
    the catalog in turns for ever; so the one that started last decides.
    """
    with site.db.read() as conn:
        mine = _whereabouts(site, conn)
        if _announced.get(site.db) == mine and not insist:
            return
        is_news = stored_setting(conn, _WHEREABOUTS) != mine
    if is_news:
        site.db.transact(lambda conn: store_setting(conn, _WHEREABOUTS, mine))
    _announced[site.db] = mine


def parts_of(recipe: Recipe) -> Parts:
    return {
        "style:code": _code_digest(),
        "style:templates": _digest(rendering.template_sources()),
        "style:options": _digest(recipe.options.model_dump()),
        **{f"style:category:{code}": _digest(_mapped_part(t)) for code, t in recipe.templates.items()},
        "address": recipe.address,
        "zone": recipe.zone.key,
        **{f"shop:{merchant_id}": shop.name for merchant_id, shop in recipe.shops.items()},
    }


def style_of(parts: Mapping[str, str]) -> Parts:
    """The parts whose effect an operator sees before it goes out. The others are facts, like a price."""
    return {name: digest for name, digest in parts.items() if name.startswith("style:")}


def differs(before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    """A part that is new, such as another merchant, changes no document that exists."""
    return any(after.get(name, digest) != digest for name, digest in before.items())


def _whereabouts(site: Site, conn: Connection) -> list[str]:
    return [site.url(conn), site.settings.time_zone.key]


def _mapped_part(template: CategoryTemplate) -> list[object]:
    fields = [(f.name, f.label, f.type, f.scope, f.unit, f.jsonld) for f in template.fields if f.jsonld]
    return [template.jsonld_type, fields]


@cache
def _code_digest() -> str:
    package = Path(__file__).resolve().parents[1]
    return _digest([path.read_text("utf-8") for pattern in _CODE for path in sorted(package.glob(pattern))])


def _digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:12]
