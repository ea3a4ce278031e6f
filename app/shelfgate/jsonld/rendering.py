"""From a product to checked documents: mapping, template, structure, vocabulary."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import orjson
from jinja2 import DictLoader, Environment, StrictUndefined, Template, Undefined

from shelfgate import resources
from shelfgate.catalog import Live
from shelfgate.errors import MarkupCode, Problem
from shelfgate.jsonld.mapping import Document, Item, Recipe, map_product
from shelfgate.jsonld.structure import structure_problem
from shelfgate.jsonld.vocabulary import vocabulary_problem

TEMPLATES = resources.TEMPLATES / "jsonld" / "documents"


class Artifact(NamedTuple):
    """A valid document, and the SKUs that it is served for."""

    body: bytes
    etag: str
    items: list[Item]


@dataclass(slots=True)
class Rendered:
    artifacts: list[Artifact] = field(default_factory=list)
    problem: Problem | None = None  # a warning is only a reason; an error becomes a dead letter
    next_change_at: datetime | None = None


def render(live: Live, available: Mapping[int, int], recipe: Recipe, now: datetime) -> Rendered:
    """Never raises: whatever goes wrong with one product must not stop the others."""
    try:
        mapped = map_product(live, available, recipe, now)
        rendered = Rendered([], mapped.problem, mapped.next_change_at)
        for values in mapped.documents:
            document = _fill(values)
            if problem := check(document):
                rendered.problem = rendered.problem or problem
            else:
                body = serialise(document)
                rendered.artifacts.append(Artifact(body, etag_of(body), values.items))
    except Exception as error:
        if type(error).__module__.startswith("rq."):
            raise  # the job's time is up, which is not the product's fault
        return Rendered(problem=MarkupCode.MARKUP_NOT_RENDERED.error(cause=f"{type(error).__name__}: {error}"[:300]))
    return rendered


def check(document: Any) -> Problem | None:
    return structure_problem(document) or vocabulary_problem(document)


def serialise(document: dict[str, Any]) -> bytes:
    """One line, safe inside a script element. These three characters can only stand inside strings."""
    body = orjson.dumps(document).replace(b"<", b"\\u003c").replace(b">", b"\\u003e").replace(b"&", b"\\u0026")
    if body.isascii():
        return body
    # Some readers take these for the end of a line.
    return (
        body.replace(b"\xe2\x80\xa8", b"\\u2028").replace(b"\xe2\x80\xa9", b"\\u2029").replace(b"\xc2\x85", b"\\u0085")
    )


def etag_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:32]


@cache
def template_sources() -> dict[str, str]:
    """Read once, so that a process renders with the very templates that its releases are stamped with."""
    return {path.name: path.read_text("utf-8") for path in sorted(TEMPLATES.glob("*.j2"))}


def _fill(values: Document) -> Any:
    template = _template("group.jsonld.j2" if values.is_group else "product.jsonld.j2")
    variables = {"item": values.items[0], "items": values.items, "group": values.group, "is_group": values.is_group}
    return orjson.loads(template.render(variables))


def _as_json(value: object) -> str:
    if isinstance(value, Undefined):
        return str(value)  # raises, naming the variable
    return orjson.dumps(value).decode()


@cache
def _template(name: str) -> Template:
    environment = Environment(
        loader=DictLoader(template_sources()),
        finalize=_as_json,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.clear()  # they would be copied for every document
    return environment.get_template(name)
