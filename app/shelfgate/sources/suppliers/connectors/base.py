"""The interface of a connector: its request, its pages and its temporary errors."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from shelfgate.errors import Problem, Refusal, SupplierCode

HIDDEN = "[hidden]"
Cursor = dict[str, Any]  # JSON; empty at the start


@dataclass(frozen=True)
class FetchRequest:
    """Which records to fetch: all of them, unless `since` or `codes` is set."""

    since: str | None = None  # a watermark that the same connector gave
    codes: Sequence[str] = ()
    # Filters the supplier's codes to those that are already known to have no price.
    known_unpriced: Callable[[Collection[str]], Collection[str]] = lambda codes: ()


@dataclass(frozen=True)
class Page:
    body: bytes
    records: int | None  # unknown for a file
    following: Cursor | None  # None after the last page
    watermark: str | None = None  # on the first page: a later run need not look before this
    total: int | None = None  # how many records the supplier says there are


class TransientError(Refusal):
    """A failure that is worth retrying. Any other `Refusal` needs a person."""

    def __init__(self, problem: Problem, wait: float | None = None) -> None:
        super().__init__(problem)
        self.wait = wait  # the seconds that the supplier asked for


def unreachable(host: str, cause: str, wait: float | None = None) -> TransientError:
    return TransientError(SupplierCode.SUPPLIER_UNREACHABLE.error(host=host, cause=cause), wait)


class BaseConnector:
    def fetch(self, request: FetchRequest, cursor: Cursor) -> Page:
        raise NotImplementedError

    def sample(self) -> bytes:
        """Return the first page's body, even if the settings cannot interpret it yet."""
        return self.fetch(FetchRequest(), {}).body

    def close(self) -> None:
        """Close any open connection."""


def hide(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text
