"""The sample site's sale, scheduled change and draft."""

from datetime import timedelta
from decimal import Decimal

from shelfgate import clock
from shelfgate.channels import search
from shelfgate.demo.steps import confirm_task
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db.rows import MerchantRow
from shelfgate.infra.site import Site
from shelfgate.sources.bulk_edits import bulk
from shelfgate.sources.bulk_edits.operations import Reprice, RunSale
from shelfgate.sources.forms import drafts


def add(site: Site, actor: Actor, merchant: MerchantRow) -> None:
    now = clock.now().replace(minute=0, second=0, microsecond=0)
    sale = RunSale(percent=Decimal(15), starts_at=now, ends_at=now + timedelta(days=14))
    for word, operation, run_at in (("towels", sale, None), ("board", Reprice(by=Decimal(5)), now + timedelta(days=7))):
        selection = bulk.Selection(search.ProductFilters(word, merchant.id))
        confirm_task(site, actor, bulk.start(site, actor, selection, operation, word, run_at))

    draft = drafts.for_new_product(site, merchant.id, "VOUCHER")
    draft.form.take({"p.title": "Hearth gift card", "s-1.code": "GIFT-50", "s-1.price": "50.00"})
    drafts.save(site, actor, draft, seen=0, window="", closing=True)
