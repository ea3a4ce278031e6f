"""What a connector is asked, and what it answers."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from shelfgate.errors import Problem, Refusal

HIDDEN = "[hidden]"
Cursor = dict[str, Any]  # JSON; empty at the start


@dataclass(frozen=True)
class Ask:
    """Everything, unless one of these narrows it."""

    since: str | None = None  # a watermark that the same connector gave
    codes: Sequence[str] = ()
    # Of some of the supplier's codes, those that are already known to have no price.
    known_unpriced: Callable[[Collection[str]], Collection[str]] = lambda codes: ()


@dataclass(frozen=True)
class Page:
    body: bytes
    records: int | None  # unknown for a file
    following: Cursor | None  # None after the last page
    watermark: str | None = None  # on the first page: a later run need not look before this
    total: int | None = None  # how many records the supplier says there are


class Setback(Refusal):
    """A failure that may pass. Any other `Refusal` needs a person."""

    def __init__(self, problem: Problem, wait: float | None = None) -> None:
        super().__init__(problem)
        self.wait = wait  # the seconds that the supplier asked for


class Source:
    def fetch(self, ask: Ask, cursor: Cursor) -> Page:
        raise NotImplementedError

    def sample(self) -> bytes:
        """The first page, even if the settings cannot make sense of it yet."""
        return self.fetch(Ask(), {}).body

    def close(self) -> None:
        """Let go of any connection."""


def hide(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text
