"""A catalog in a few dictionaries: what each task asked for, and what may therefore be live.

It knows nothing of risk. It is told when a task publishes, and says what that may write.
"""

from collections import defaultdict
from dataclasses import dataclass, field

BACK_ON_SALE = {"status": "online", "archived": False}


@dataclass(eq=False)
class Proposal:
    """One task's wish for one product."""

    task_id: int
    source: str
    key: str
    base: dict  # the values that its author saw; empty if there was no product
    wanted: dict  # those that it changes
    mentioned: set = field(default_factory=set)  # also those that it repeats
    count: int | None = None
    counts_on_publishing: bool = False  # the count of a SKU that does not exist yet
    undoes: "Proposal | None" = None
    is_sent: bool = False
    replaceable: set = field(default_factory=set)  # fields that came true, or that its source has spoken of again
    replaced: dict | None = None  # once it is published, the values that it overwrote
    order: int = 0  # and the version that it made
    created: bool = False
    taken_back: set = field(default_factory=set)
    settled: bool = False


class Model:
    def __init__(self):
        self.versions = defaultdict(list)
        self.writers = defaultdict(list)  # by (key, field), the proposals whose writes stand, oldest first
        self.counts = defaultdict(list)  # by key, the (task id, count) that stand, oldest first

    def live(self, key):
        return self.versions[key][-1] if self.versions[key] else {}

    def stock(self, key):
        return self.counts[key][-1][1] if self.counts[key] else None

    def is_new(self, key):
        return self.live(key).get("archived", True)

    def count(self, proposal):
        counts = self.counts[proposal.key]
        if proposal.count is not None and (not counts or counts[-1][0] < proposal.task_id):
            counts.append((proposal.task_id, proposal.count))

    def can_reverse_count(self, original):
        """Only the latest count, and only if it changed something."""
        *_, (_, earlier), (task_id, latest) = [(0, None), (0, None), *self.counts[original.key]]
        return task_id == original.task_id and latest != earlier

    def way_back(self, original):
        """What an undo may write now: nothing that anyone has written since."""
        live = self.live(original.key)
        if original.replaced is None or (original.created and original.taken_back):
            return {}

        def untouched(name):
            return self.writers[original.key, name][-1:] == [original]

        def none_since(name):
            return all(w.order <= original.order for w in self.writers[original.key, name])

        if original.created:
            return (
                {"status": "offline", "archived": True} if none_since("status") or live["status"] == "offline" else {}
            )
        # Undoing the product's creation was a later decision about its status.
        decided = (
            not none_since("archived")
            or live["archived"] != self.versions[original.key][original.order - 1]["archived"]
        )
        return {n: value for n, value in original.replaced.items() if untouched(n) and not (n == "status" and decided)}

    def clashes(self, proposal):
        """The fields that someone has set another way since the proposal's author looked."""
        live = self.live(proposal.key)
        return {n for n, value in proposal.wanted.items() if live and live[n] not in (value, proposal.base.get(n))}

    def publish(self, proposal, written):
        """`written` are the fields that the catalog says the task has changed."""
        key, live = proposal.key, self.live(proposal.key)
        after = (live or BACK_ON_SALE) | proposal.wanted
        after["archived"] &= after["status"] == "offline"
        due = {name for name in after if after[name] != live.get(name)}
        if not live:
            written = due
        assert written <= due, f"{proposal} wrote {written - due}, which nobody asked for"
        assert due - written <= proposal.replaceable, f"{proposal} dropped {due - written}"
        assert proposal.undoes or not written & self.clashes(proposal), f"{proposal} overwrote an edit in {live}"
        was_new = self.is_new(key)
        self.versions[key].append(live | {name: after[name] for name in written})
        proposal.replaced = {name: live.get(name) for name in written}
        proposal.created, proposal.order = was_new and not self.is_new(key), len(self.versions[key])
        for name in written:
            writers = self.writers[key, name]
            if proposal.undoes and writers[-1:] == [proposal.undoes]:
                writers.pop()
            else:
                writers.append(proposal)
        if proposal.undoes:
            proposal.undoes.taken_back |= written
