"""The sample site of `shelfgate demo`. Its sheets go through the real pipeline, and leave work for every role."""

import io
from pathlib import Path

from sqlalchemy import Connection

from shelfgate.channels.jsonld import settings
from shelfgate.demo import categories, dead_letters, earlier_imports, review, stock, suppliers, undo
from shelfgate.demo import webhooks as sample_webhooks
from shelfgate.demo.editing import add_edits
from shelfgate.infra.accounts import SYSTEM, Actor, Role, merchants, users
from shelfgate.infra.db.rows import MerchantRow
from shelfgate.infra.site import ADDRESS, Site, store_setting, stored_setting
from shelfgate.sources.sheets import uploads
from shelfgate.worker.embedded import finish_task
from shelfgate.worker.inspections import inspect_now
from shelfgate.worker.jsonld import build_now

USERS = tuple(role.value for role in Role)
PASSWORD = "shelfgate-demo"


def prepare(site: Site, address: str) -> None:
    """Fill an empty site; one that is filled already is left as its user left it. `address` is the console's."""
    site.db.transact(lambda conn: _store_address(conn, address))
    with site.db.read() as conn:
        is_filled = stored_setting(conn, "demo")
    if is_filled:
        sample_webhooks.follow_port(site)
        site.db.transact(list_own_storefront)
        return
    password_hash = users.hash_password(PASSWORD)
    kitchen, outdoor, people = site.db.transact(lambda conn: _add_accounts(conn, password_hash))
    earlier_imports.add(site, people)
    sample_webhooks.add(site)
    categories.add_samples(site, people[Role.OPERATOR])
    _import(site, people[Role.MERCHANT], kitchen, "kitchen-catalog.csv")
    _import(site, people[Role.OPERATOR], outdoor, "outdoor-export.csv")
    undo.add(site, kitchen, people[Role.MERCHANT], people[Role.OPERATOR])
    build_now(site)  # so that there is an earlier release, and a price that was served before
    _import(site, people[Role.MERCHANT], kitchen, "spring-prices.csv")
    _import(site, people[Role.MERCHANT], kitchen, "new-arrivals.csv", confirmed=False)
    review.add(site, people)
    suppliers.add(site, kitchen, people[Role.OPERATOR])
    stock.add(site, people[Role.OPERATOR])
    add_edits(site, people[Role.MERCHANT], kitchen)
    site.db.transact(lambda conn: dead_letters.add(conn, people[Role.OPERATOR]))
    inspect_now(site, SYSTEM)


def _store_address(conn: Connection, address: str) -> None:
    """The demo's console also plays the storefront, unless an admin has given the shop another address."""
    if (stored_setting(conn, ADDRESS) or None) in (None, stored_setting(conn, "console_address")):
        store_setting(conn, ADDRESS, address)
    store_setting(conn, "console_address", address)


def list_own_storefront(conn: Connection) -> None:
    """Its sample storefront is on the port of this start. The other hosts that an admin has listed stay."""
    own, earlier = stored_setting(conn, "console_address", "").partition("//")[2], stored_setting(conn, "demo_host")
    if own != earlier:
        listed = settings.storefronts(conn)
        hosts = " ".join({*listed.hosts, own} - {earlier})
        settings.save_storefronts(conn, SYSTEM, hosts, allow_private=earlier is None or listed.allow_private)
        store_setting(conn, "demo_host", own)


def _add_accounts(conn: Connection, password_hash: str) -> tuple[MerchantRow, MerchantRow, dict[Role, Actor]]:
    kitchen = merchants.add(conn, SYSTEM, "hearth", name="Hearth Kitchenware", trusted=True, currency="EUR")
    outdoor = merchants.add(conn, SYSTEM, "northfell", name="Northfell Outdoor", trusted=False, currency="USD")
    people = {role: users.as_actor(users.add(conn, SYSTEM, role, password_hash, [role], kitchen.id)) for role in Role}
    list_own_storefront(conn)
    store_setting(conn, "demo", {"users": USERS, "password": PASSWORD})
    return kitchen, outdoor, people


def _import(site: Site, actor: Actor, merchant: MerchantRow, name: str, *, confirmed: bool = True) -> None:
    with site.db.read() as conn:
        sheet = Path(__file__).with_name(name).read_text("utf-8").replace("{pictures}", f"{site.url(conn)}/static/demo")
    upload = uploads.receive(site, actor, merchant.id, name, io.BytesIO(sheet.encode()))
    finish_task(site, uploads.start_import(site, actor, upload, uploads.ImportOptions(), confirmed=confirmed).id)
