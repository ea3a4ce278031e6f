"""The three ways of asking a supplier for its records, a page at a time."""

from shelfgate.infra.site import Site
from shelfgate.sources.suppliers.connectors.api import Api
from shelfgate.sources.suppliers.connectors.feed import Feed
from shelfgate.sources.suppliers.connectors.source import Ask, Page, Setback, Source
from shelfgate.sources.suppliers.connectors.sql import Tables
from shelfgate.sources.suppliers.connectors.web import Web
from shelfgate.sources.suppliers.setup import Connector, Setup

__all__ = ["Ask", "Page", "Setback", "Source", "connect"]


def connect(site: Site, setup: Setup, credential: str) -> Source:
    if setup.connector == Connector.SQL:
        return Tables(setup, credential, site.settings.time_zone)
    web = Web(setup, credential, allow_private=site.settings.allow_private_addresses)
    return Feed(web) if setup.connector == Connector.FEED else Api(setup, web)
