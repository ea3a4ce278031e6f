"""The sidebar."""

from typing import NamedTuple

from flask import request

from shelfgate.accounts import Actor
from shelfgate.i18n import N_
from shelfgate.web.access import permission_of


class Link(NamedTuple):
    label: str
    icon: str
    endpoint: str
    also: tuple[str, ...] = ()  # other blueprints whose pages belong under it

    @property
    def is_current(self) -> bool:
        return request.blueprint in (self.endpoint.partition(".")[0], *self.also)


_SECTIONS = {
    "": (
        Link(N_("Home"), "home", "home.show"),
        Link(N_("Upload"), "upload", "uploads.new"),
        Link(N_("Tasks"), "list-check", "tasks.index", ("rows", "conflicts", "undo")),
        Link(N_("Review"), "git-pull-request", "review.queue", ("review_groups",)),
        Link(N_("Products"), "package", "products.index", ("bulk", "history")),
        Link(N_("Stock"), "building-warehouse", "stock.index", ("stock_skus", "stock_codes")),
        Link(N_("Drafts"), "file-pencil", "drafts.index"),
        Link(N_("Sales"), "discount", "sales.index"),
        Link(N_("Quality"), "gauge", "quality.index"),
        Link(N_("JSON-LD preview"), "code", "jsonld_preview.find"),
        Link(N_("Exports"), "download", "downloads.exports"),
        Link(N_("API"), "api", "api_reference.show"),
    ),
    N_("Operations"): (
        Link(N_("Dashboard"), "chart-bar", "dashboard.show", ("figure_rows", "alerts", "workers")),
        Link(N_("Suppliers"), "truck-delivery", "suppliers.index", ("supplier_runs", "supplier_setup")),
        Link(N_("Dead letters"), "mail-exclamation", "dead_letters.index"),
        Link(N_("Clashes"), "git-compare", "clashes.index"),
        Link(N_("Deliveries"), "webhook", "deliveries.index", ("events", "webhooks", "webhook_setup")),
        Link(N_("Master data"), "database", "mappings.waiting", ("master_lists", "rule_templates")),
        Link(N_("JSON-LD releases"), "versions", "jsonld_releases.index"),
        Link(N_("Product heat"), "flame", "heat.index"),
        Link(N_("Audit log"), "history", "audit.index"),
    ),
    N_("Admin"): (
        Link(N_("Site"), "world", "site_details.edit"),
        Link(N_("Users"), "users", "users.index", ("tokens",)),
        Link(N_("Merchants"), "building-store", "merchants.index"),
        Link(N_("Categories"), "category", "categories.index"),
        Link(N_("Risk settings"), "shield-check", "risk_settings.edit"),
        Link(N_("JSON-LD settings"), "adjustments", "jsonld_settings.show"),
    ),
}  # fmt: skip


def sections(actor: Actor) -> dict[str, list[Link]]:
    """Only the links that the user may follow."""
    allowed = {
        title: [link for link in links if actor.can(permission_of(link.endpoint))] for title, links in _SECTIONS.items()
    }
    return {title: links for title, links in allowed.items() if links}
