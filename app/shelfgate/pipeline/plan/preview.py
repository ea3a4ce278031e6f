"""Planning one edit without storing anything, for the pages that show it before it is submitted."""

from shelfgate import catalog
from shelfgate.catalog.categories import GENERAL
from shelfgate.infra.db.rows import MerchantRow
from shelfgate.infra.site import Site
from shelfgate.model.keys import fold
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.plan.edit_rows import plan_edits
from shelfgate.pipeline.product_plan import ProductPlan
from shelfgate.pipeline.statuses import ImportMode


def preview_edit(site: Site, merchant: MerchantRow, edit: Edit, category: str = GENERAL) -> ProductPlan:
    """Return the plan that a task would make of an edit now."""
    key = fold(edit.product_key)
    published = site.db.fetch(catalog.by_key, merchant.id, [key])
    return plan_edits(site, merchant.id, category, ImportMode.UPSERT, {key: (0, edit)}, published)[key]
