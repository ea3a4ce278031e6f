"""Two webhook endpoints at the demo's own receivers: one that accepts everything, and one that is down."""

from datetime import UTC, datetime

from shelfgate.catalog.outbox import EventType, consumers
from shelfgate.channels.webhooks import endpoints
from shelfgate.channels.webhooks.subscription import Subscription
from shelfgate.infra.accounts import SYSTEM
from shelfgate.infra.site import Site, stored_setting

_PATH = "/demo/receivers/"


def add(site: Site) -> None:
    address = site.db.fetch(stored_setting, "console_address")
    if address and site.settings.allow_private_addresses:
        prices = (EventType.OFFER, EventType.RATE_PLAN)
        subscription = Subscription("Data warehouse", f"{address}{_PATH}up", alerts=True)
        warehouse, _secret = endpoints.add(site, SYSTEM, subscription)
        with site.db.write() as conn:
            consumers.replay(conn, SYSTEM, warehouse.consumer, datetime.min.replace(tzinfo=UTC))
        endpoints.add(site, SYSTEM, Subscription("Pricing", f"{address}{_PATH}down", prices))


def update_urls(site: Site) -> None:
    """Point the sample endpoints at the console's current port, since another program may have the old one now."""
    with site.db.write() as conn:
        for endpoint in endpoints.listing(conn):
            if _PATH in endpoint.url:
                path = endpoint.url[endpoint.url.index(_PATH) :]
                endpoints.write(conn, endpoint.id, url=stored_setting(conn, "console_address") + path)
