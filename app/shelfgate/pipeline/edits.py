"""Tasks whose rows are ready-made patches, one for each product, rather than the rows of a file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from shelfgate.errors import Problem, RowCode
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.jobs import notify_workers
from shelfgate.infra.site import Site
from shelfgate.model.keys import MAX_KEY_LENGTH, fold, key_fits
from shelfgate.model.patch import Patch
from shelfgate.model.source import Count
from shelfgate.pipeline import intake, raw_rows, tasks
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import ItemStatus
from shelfgate.pipeline.task_updates import TaskUpdates


@dataclass(frozen=True)
class Edit:
    """It succeeds or fails as a whole. To create a product, leave `base_version` empty and set `key`."""

    product_key: str
    base_version: int | None
    patch: Patch
    counts: Mapping[int, Count] = field(default_factory=dict)  # by the SKU ids of the patch
    refused: Sequence[Problem] = ()  # no patch could be made, so its item fails on arrival
    warnings: Sequence[Problem] = ()  # what its patch leaves out, and why
    by_store: Sequence[int] = ()  # in an undo, the SKUs whose count is the sum of the stores that it takes back
    restates: bool = False  # even a value that is live already replaces its author's waiting one

    def to_json(self) -> dict[str, Any]:
        names = {"product_key": self.product_key, "base_version": self.base_version}
        values = {"patch": self.patch.to_json(), "counts": list(self.counts.items())}
        return names | values | {"by_store": self.by_store, "restates": self.restates}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Edit:
        patch, counts = Patch.from_json(data["patch"]), dict(data["counts"])
        by_store, restates = data.get("by_store", ()), data.get("restates", False)
        return cls(data["product_key"], data["base_version"], patch, counts, by_store=by_store, restates=restates)


def submit(
    site: Site,
    actor: Actor,
    new: tasks.NewTask,
    edits: Sequence[Edit],
    on_created: Callable[[Connection, TaskRow], None] = lambda conn, task: None,
) -> TaskRow:
    """A task for one batch of edits at most. More go through a job that calls `add` batch by batch."""
    sound = [edit for edit in edits if not edit.refused]
    if len(edits) > BATCH or len({fold(edit.product_key) for edit in sound}) < len(sound):
        raise ValueError("one batch, with one edit for each product")
    for edit in sound:
        if not key_fits(edit.product_key):
            raise RowCode.VALUE_TOO_LONG.refusal("product", limit=MAX_KEY_LENGTH)

    def work(conn: Connection) -> TaskRow:
        task, is_new = tasks.create(conn, actor, new)
        if is_new:
            on_created(conn, task)
            # The one blob written inside a transaction: it is small, and the task must not exist without it.
            raw_rows.store(site.blobs, task, 0, [edit.to_json() for edit in edits])
            updates = TaskUpdates(conn)
            add(updates, task, 0, edits)
            updates.on_locked(task.id, intake.all_added)
            updates.close()
        return task

    task = site.db.transact(work)
    notify_workers(site)
    return task


def add(updates: TaskUpdates, task: TaskRow, first_item_no: int, edits: Sequence[Edit]) -> None:
    """Add a batch of edits whose JSON `rows.store` has stored."""
    arrivals = [
        intake.NewItem(item_no + 1, edit.product_key, "", ItemStatus.FAILED, edit.refused)
        if edit.refused
        else intake.NewItem(item_no + 1, edit.product_key, fold(edit.product_key), problems=edit.warnings)
        for item_no, edit in enumerate(edits, first_item_no)
    ]
    intake.add(updates, task.id, first_item_no, arrivals)
