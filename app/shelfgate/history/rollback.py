"""Rolling a product back: an ordinary edit that makes it as it was, and so becomes a new version."""

from shelfgate import catalog
from shelfgate.catalog import PublishedProduct
from shelfgate.errors import ActionCode, HistoryCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.site import Site
from shelfgate.model.diff import diff
from shelfgate.model.document import Product, Status
from shelfgate.model.patch import Patch
from shelfgate.pipeline import edits, tasks
from shelfgate.pipeline.statuses import TaskType


def patch_back(now: Product, then: Product) -> Patch:
    """Orders may refer to a SKU that was added since, so it goes offline and not away."""
    known = {None, *(sku.id for sku in then.skus)}
    patch = Patch()
    for change in diff(now, then):
        if change.sku_id in known:
            patch.set(change.sku_id, change.field, change.after)
    for sku in now.skus:
        if sku.id not in known and sku.status != Status.OFFLINE:
            patch.set(sku.id, "status", Status.OFFLINE.value)
    return patch


def edit_for(site: Site, live: PublishedProduct, version: int, base_version: int) -> edits.Edit:
    with site.db.read() as conn:
        found = catalog.documents(conn, [(live.id, version), (live.id, base_version)])
    for number in (version, base_version):
        if (live.id, number) not in found:
            raise ActionCode.NOT_FOUND.refusal(kind=_("version"), name=str(number))
    return edits.Edit.of(live, patch_back(found[live.id, base_version], found[live.id, version]), base_version)


def submit(
    site: Site, actor: Actor, live: PublishedProduct, version: int, *, seen: int, token: str | None = None
) -> TaskRow:
    """`seen` is the version that the user compared with. What was edited after it is kept, or is a conflict."""
    edit = edit_for(site, live, version, seen)
    if not edit.patch:
        raise HistoryCode.NOTHING_TO_ROLL_BACK.refusal(version=version)
    new = tasks.NewTask(
        TaskType.ROLLBACK,
        live.merchant_id,
        _("Rollback of %(key)s to version %(number)s", key=live.product.key[:150], number=version),
        live.product.category,
        trigger_id=f"{live.id}/{version}/{seen}/{token[:32]}" if token else None,
    )
    return edits.submit(site, actor, new, [edit])
