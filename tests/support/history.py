"""Undoing and rolling back, as the tests' users do it."""

from shelfgate.history import rollback, undo_requests
from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from tests.support.shop import COLLEAGUE, OPERATOR, Task


def preview_undo(task, by=OPERATOR):
    return Task(task.shop, undo_requests.start(task.site, by, task.row)).finish()


def undo(task, by=OPERATOR):
    undoing = preview_undo(task, by).confirm(by)
    task.finish()
    return undoing


def roll_back(shop, key, version, by=OPERATOR, seen=None):
    live = shop.live(key)
    return Task(shop, rollback.submit(shop.site, by, live, version, seen=seen or live.version)).finish()


def edit_sku(shop, key, by=COLLEAGUE, **fields):
    """Change the product's first SKU."""
    live = shop.live(key)
    return shop.edit(Edit(key, live.version, Patch(skus={live.product.skus[0].id: fields})), by=by)


def spared(undoing):
    """(SKU or product, field, who) for each later edit or count that the undo names."""
    named = [problem for _, problem in undoing.problems(warnings=True) if problem.code.name.endswith("_SPARED")]
    return [(problem.params["key"], problem.field, problem.params["author"]) for problem in named]


def values(shop, code, *names):
    line = shop.sku(code)
    return tuple(line[name] for name in names)
