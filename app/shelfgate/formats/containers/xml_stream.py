"""Streaming XML with no entities and in bounded memory.

This drives expat directly: defusedxml guards against entities too, but it builds elements, which is
several times slower, and it does not bound nesting or the size of a tag.
"""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar
from xml.parsers import expat

from shelfgate.errors import FileCode
from shelfgate.formats.limits import MB

T = TypeVar("T")

_MAX_TAG = 8 * MB
_MAX_NAMES = 10_000
_MAX_DEPTH = 1_000


class _LocalNames(dict[str, str]):
    def __missing__(self, name: str) -> str:
        if len(self) > _MAX_NAMES:
            raise FileCode.FILE_DAMAGED.refusal()
        local = self[name] = name.rpartition(":")[2]
        return local


class Handler(Generic[T]):
    """Receives the parser's events and appends its output to `results`.

    Subclasses update `depth` in `start` and `end`, since a wrapper would double the cost of each element.
    """

    def __init__(self) -> None:
        self.results: list[T] = []
        self.depth = 0
        self.local = _LocalNames()

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1

    def end(self, name: str) -> None:
        self.depth -= 1

    def text(self, data: str) -> None:
        """Receive character data, which is ignored by default."""


def _refuse_entities(*_: object) -> None:
    raise FileCode.XML_ENTITIES.refusal()


def parse(chunks: Iterable[bytes] | Iterable[str], handler: Handler[T]) -> Iterator[T]:
    """Parse XML and yield the handler's results after each chunk. Broken XML raises `ExpatError`."""
    names: dict[str, str] = {}
    parser = expat.ParserCreate(intern=names)
    parser.buffer_text = True
    parser.StartElementHandler = handler.start
    parser.EndElementHandler = handler.end
    parser.CharacterDataHandler = handler.text
    parser.EntityDeclHandler = _refuse_entities
    parser.SkippedEntityHandler = _refuse_entities
    position = stalled = 0
    for chunk in chunks:
        parser.Parse(chunk, False)
        stalled = stalled + len(chunk) if parser.CurrentByteIndex == position else 0
        position = parser.CurrentByteIndex
        if stalled > _MAX_TAG or len(names) > _MAX_NAMES or handler.depth > _MAX_DEPTH:
            raise FileCode.FILE_DAMAGED.refusal()
        yield from handler.results
        handler.results.clear()
    parser.Parse(b"", True)
    yield from handler.results


def parse_part(chunks: Iterable[bytes], handler: Handler[T]) -> Iterator[T]:
    """Parse a part of a workbook. Any error is reported as a damaged file, since its details would not help a user."""
    try:
        yield from parse(chunks, handler)
    except (expat.ExpatError, ValueError, LookupError, OverflowError):
        raise FileCode.FILE_DAMAGED.refusal() from None


class ElementHandler(Handler[tuple[str, dict[str, str]]]):
    """Produces every element's local name and attributes."""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        self.results.append((self.local[name], {self.local[key]: value for key, value in attributes.items()}))
