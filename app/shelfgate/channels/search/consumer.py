"""The channel that keeps the search index current."""

from sqlalchemy import Connection, select

from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import Cursor, EventType
from shelfgate.catalog.outbox.log import has_any
from shelfgate.channels.base import Backlog, Channel, Commit, Result
from shelfgate.channels.search import documents, postings
from shelfgate.i18n import N_
from shelfgate.infra.db.tables import outbox_event
from shelfgate.infra.dead_letters import ErrorStage
from shelfgate.infra.site import Site

SLICE_PRODUCTS = 1000
_SLICE_EVENTS = 20_000  # the database skips those that change no word, so a slice can pass many


class SearchChannel(Channel):
    name = "search"
    job_kind = "search_index"
    title = N_("Search index")
    description = N_("Keeps the console's search current")
    stall_stage = ErrorStage.INDEX

    def prepare(self, site: Site, backlog: Backlog) -> Commit:
        with site.db.read() as conn:
            spu_ids, reached = pending(conn, backlog.consumer.watermark, backlog.head, SLICE_PRODUCTS)
            terms = documents.live_terms(conn, spu_ids)

        def commit(conn: Connection) -> Result:
            postings.write(conn, terms)
            return Result(Cursor(reached))

        return commit


SEARCH = SearchChannel()


def pending(conn: Connection, watermark: int, head: int, limit: int) -> tuple[set[int], int]:
    """Return up to `limit` products whose words may have changed, and the position up to which those are all."""
    event, end = outbox_event.c, min(head, outbox.Gaps.load(conn).shift(watermark, _SLICE_EVENTS))
    query = select(event.position, event.spu_id).where(event.position > watermark, event.position <= end)
    reworded = query.where(has_any(EventType.CONTENT))
    rows = conn.execute(reworded.order_by(event.position).limit(limit + 1)).all()
    return {row.spu_id for row in rows[:limit]}, rows[limit].position - 1 if len(rows) > limit else end
