"""A list of the codes that were handed out since a backup. It is read in memory, like a file of new codes."""

from dataclasses import dataclass
from itertools import islice
from typing import IO

from shelfgate.errors import FileCode
from shelfgate.formats import limits
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor
from shelfgate.infra.site import Site
from shelfgate.sources.stock import code_files, pool_confirmation
from shelfgate.sources.stock.code_rows import mentioned_codes
from shelfgate.sources.stock.pool_confirmation import StrikeCounts

_ROWS_NAMED = 20


@dataclass(frozen=True)
class StrikeReport:
    counts: StrikeCounts
    unread_rows: list[int]

    @property
    def summary(self) -> str:
        figures = {name: f"{count:,}" for name, count in vars(self.counts).items() if name != "unlocked"}
        return _("Struck: %(struck)s. Used already: %(already_used)s. In no pool: %(unknown)s.", **figures)

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.unread_rows:
            rows = ", ".join(map(str, self.unread_rows[:_ROWS_NAMED])) + " …" * (len(self.unread_rows) > _ROWS_NAMED)
            found.append(_("These rows hold no code that can be read, and struck nothing: %(rows)s.", rows=rows))
        if self.counts.unknown:
            found.append(
                _(
                    "A code that is in no pool was added after the backup, or is written differently. "
                    "It cannot be imported from now on. Check the list before you confirm."
                )
            )
        if count := self.counts.unlocked:
            found.append(_("Locks released, because no code is left for them: %(count)s.", count=f"{count:,}"))
        return found


def strike_file(site: Site, actor: Actor, merchant_id: int, stream: IO[bytes]) -> StrikeReport:
    rows = list(islice(mentioned_codes(code_files.read_upload(stream)), limits.MAX_ROWS + 1))
    if len(rows) > limits.MAX_ROWS:
        raise limits.too_many_rows()
    if not rows:
        raise FileCode.FILE_NO_ROWS.refusal("file")
    counts = pool_confirmation.strike(site, actor, merchant_id, (row.code for row in rows if not row.problem))
    return StrikeReport(counts, [row.row_no for row in rows if row.problem])
