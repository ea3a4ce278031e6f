"""What each kind of job does."""

from collections.abc import Callable
from dataclasses import dataclass

from shelfgate.editing import bulk, sales
from shelfgate.errors import Problem
from shelfgate.jsonld import consumer, mirror
from shelfgate.sheets import downloads, parsing, resending
from shelfgate.supply import endings, scheduling
from shelfgate.supply.applying.job import apply_batch, publish_batch
from shelfgate.supply.group_decisions import decide_slice
from shelfgate.supply.planning.job import plan_batch
from shelfgate.supply.undo.job import gather
from shelfgate.work import Lease


@dataclass(frozen=True)
class Handler:
    """`run` ends by finishing or releasing its lease, in the transaction that holds its last write."""

    run: Callable[[Lease], None]
    give_up: Callable[[Lease, Problem], None] | None = None  # without one, it is tried until it works
    splits: bool = False  # its arguments are a range of items


HANDLERS = {
    "parse": Handler(parsing.parse, endings.give_up_reading),
    "plan": Handler(plan_batch, endings.give_up_batch, splits=True),
    "apply": Handler(apply_batch, endings.give_up_batch, splits=True),
    "publish": Handler(publish_batch, endings.give_up_batch, splits=True),
    "undo": Handler(gather, endings.give_up_reading),
    "decide_group": Handler(decide_slice),
    "start": Handler(scheduling.start),
    "bulk_edit": Handler(bulk.build_slice, endings.give_up_reading),
    "end_sale": Handler(sales.end_slice, endings.give_up_reading),
    "resend_held": Handler(resending.resend_slice),
    "cancel": Handler(endings.cancel_slice),
    "jsonld": Handler(consumer.deliver),
    "jsonld_mirror": Handler(mirror.update),
    "download": Handler(downloads.write, downloads.give_up),
}
