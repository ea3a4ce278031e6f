"""What each kind of job does."""

from collections.abc import Callable
from dataclasses import dataclass

from shelfgate.cache import consumer as product_cache
from shelfgate.deadletters import actions as letter_actions
from shelfgate.editing import bulk, sales
from shelfgate.errors import Problem
from shelfgate.inspections import consumer as quality
from shelfgate.inspections import rechecking, runs, taking_down
from shelfgate.jsonld import consumer, mirror
from shelfgate.reports import alerts, census, tally
from shelfgate.retention import rounds as retention
from shelfgate.runner import retrying, stalls
from shelfgate.search import consumer as search_index
from shelfgate.sheets import code_files, downloads, parsing, stock_files, stock_resending
from shelfgate.suppliers import fetching, loading
from shelfgate.suppliers.pages import prune as prune_supplier_pages
from shelfgate.suppliers.runs import retry_by_letter
from shelfgate.suppliers.schedule import start_due
from shelfgate.supply import endings, scheduling
from shelfgate.supply.applying.job import apply_batch, publish_batch
from shelfgate.supply.group_decisions import decide_slice
from shelfgate.supply.letters import mapped, posting, settling
from shelfgate.supply.ownership import handing_back
from shelfgate.supply.planning.job import plan_batch
from shelfgate.supply.stock import batches as stock_batches
from shelfgate.supply.stock import pools
from shelfgate.supply.undo.job import gather
from shelfgate.supply.undo.state import update_original
from shelfgate.webhooks import delivery as webhook_delivery
from shelfgate.webhooks import pruning as webhook_pruning
from shelfgate.webhooks.resending import send_once
from shelfgate.webhooks.trouble import retry_letter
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
    "resend_held": Handler(mapped.release_slice),
    "retry_letters": Handler(retrying.retry_slice, retrying.give_up),
    "find_stalls": Handler(stalls.look),
    "nudge_consumer": Handler(stalls.nudge),
    "settle_letters": Handler(settling.settle_range),
    "stock_letter": Handler(posting.post_for_stock),
    "end_undo": Handler(update_original),
    "end_retry": Handler(settling.end_retry),
    "letters_action": Handler(letter_actions.act_on_slice),
    "hand_back": Handler(handing_back.inspect),
    "read_stock": Handler(stock_files.read, stock_files.give_up),
    "resend_stock": Handler(stock_resending.start, stock_resending.give_up),
    "reread_stock": Handler(stock_resending.read, stock_files.give_up),
    "apply_stock": Handler(stock_batches.apply_slice, stock_batches.give_up_slice),
    "read_codes": Handler(code_files.read, stock_files.give_up),
    "generate_codes": Handler(pools.generate_slice, stock_files.give_up),
    "discard_upload": Handler(stock_files.discard_upload),
    "cancel": Handler(endings.cancel_slice),
    "tally": Handler(tally.run),
    "census": Handler(census.run),
    "alerts": Handler(alerts.run),
    "jsonld": Handler(consumer.deliver),
    "jsonld_mirror": Handler(mirror.update),
    "search_index": Handler(search_index.deliver),
    "product_cache": Handler(product_cache.deliver),
    "webhook": Handler(webhook_delivery.deliver),
    "webhook_letter": Handler(retry_letter),
    "webhook_once": Handler(send_once),
    "prune": Handler(retention.run),
    "prune_webhooks": Handler(webhook_pruning.prune),
    "quality": Handler(quality.deliver),
    "inspect": Handler(runs.inspect_slice),
    "recheck_issues": Handler(rechecking.recheck_slice),
    "take_down": Handler(taking_down.take_down_slice),
    "supplier_schedule": Handler(start_due),
    "supplier_fetch": Handler(fetching.fetch, fetching.give_up),
    "supplier_load": Handler(loading.load, loading.give_up),
    "supplier_retry": Handler(retry_by_letter),
    "prune_supplier_pages": Handler(prune_supplier_pages),
    "download": Handler(downloads.write, downloads.give_up),
}
