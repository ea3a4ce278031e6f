"""The three ways of asking a supplier for its records, a page at a time."""

from shelfgate.site import Site
from shelfgate.suppliers.connectors.api import Api
from shelfgate.suppliers.connectors.feed import Feed
from shelfgate.suppliers.connectors.source import Ask, Page, Setback, Source
from shelfgate.suppliers.connectors.sql import Tables
from shelfgate.suppliers.connectors.web import Web
from shelfgate.suppliers.setup import Connector, Setup

__all__ = ["Ask", "Page", "Setback", "Source", "connect"]


def connect(site: Site, setup: Setup, credential: str) -> Source:
    if setup.connector == Connector.SQL:
        return Tables(setup, credential, site.settings.time_zone)
    web = Web(setup, credential, allow_private=site.settings.allow_private_addresses)
    return Feed(web) if setup.connector == Connector.FEED else Api(setup, web)
