"""The state and the limits that the pruning steps share."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from shelfgate.infra.jobs import Lease
from shelfgate.infra.site import Site

ROWS = 5000  # the most that one statement deletes
BLOBS = 100  # the most tasks, uploads or downloads in one slice; each costs calls to the blob store


@dataclass
class PruningState:
    """The progress of a pruning run. Each step takes it, does a bounded piece of work, and returns True when done."""

    lease: Lease
    before: datetime  # whatever ended up to this time is pruned
    step: int = 0
    position: dict[str, Any] = field(default_factory=dict)  # how far the step has come
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def site(self) -> Site:
        return self.lease.site

    @classmethod
    def resume(cls, lease: Lease, before: datetime) -> "PruningState":
        if not (saved := lease.checkpoint):
            return cls(lease, before)
        before = datetime.fromisoformat(saved["before"])
        return cls(lease, before, saved["step"], dict(saved["place"]), Counter(saved["counts"]))

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A fenced transaction that also saves the progress, so that it commits with what the step wrote."""
        with self.lease.transaction() as conn:
            yield conn
            self.save(conn)

    def save(self, conn: Connection) -> None:
        self.lease.save(conn, {"before": self.before, "step": self.step, "place": self.position, "counts": self.counts})
