"""The steps that the samples share. Each task is run to its end in this process."""

import io

from shelfgate.catalog.categories import GENERAL
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import MerchantRow, TaskRow
from shelfgate.infra.site import Site
from shelfgate.pipeline import tasks
from shelfgate.sources.sheets import uploads
from shelfgate.worker.embedded import finish_task


def import_sheet(
    site: Site,
    actor: Actor,
    merchant: MerchantRow,
    name: str,
    *lines: str,
    category: str = GENERAL,
    confirmed: bool = True,
    approve: bool = False,
) -> TaskRow:
    """Upload the lines as a CSV file and import it."""
    text = "".join(line.rstrip("\n") + "\n" for line in lines)
    upload = uploads.receive(site, actor, merchant.id, name, io.BytesIO(text.encode()))
    options = uploads.ImportOptions(category=category)
    return run_task(site, uploads.start_import(site, actor, upload, options, confirmed=confirmed, approve_all=approve))


def run_task(site: Site, task: TaskRow) -> TaskRow:
    """Run the task's jobs, and return its updated row."""
    finish_task(site, task.id)
    return site.db.fetch(tasks.get, task.id)


def confirm_task(site: Site, actor: Actor, task: TaskRow) -> TaskRow:
    """Plan the task, confirm the plan and apply it."""
    tasks.confirm(site, actor, run_task(site, task))
    return run_task(site, task)


def pictures_url(site: Site) -> str:
    return f"{site.db.fetch(site.url)}/static/demo"
