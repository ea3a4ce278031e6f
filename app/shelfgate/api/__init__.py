"""The REST API. It is an application of its own that reads no cookie, so it has no need of CSRF tokens."""

from functools import cache
from typing import Any

from flask import Flask, Response, request
from werkzeug.routing import IntegerConverter

from shelfgate import i18n
from shelfgate.api import (
    batches,
    bounded_requests,
    dead_letters,
    events,
    heat,
    imports,
    openapi,
    pools,
    problems,
    products,
    request_parser,
    reviews,
    stock,
    tasks,
)
from shelfgate.infra.site import Site

PREFIX = "/api/v1"
# In the order of the reference. `routing` says how a route is declared.
SECTIONS = (
    imports.routes,
    batches.routes,
    tasks.routes,
    products.routes,
    reviews.routes,
    dead_letters.routes,
    events.routes,
    stock.routes,
    pools.routes,
    heat.routes,
)  # fmt: skip


class _Number(IntegerConverter):
    regex = r"[0-9]{1,18}"


def create_api(site: Site) -> Flask:
    """To be mounted at PREFIX."""
    app = bounded_requests.Application(__name__, static_folder=None)
    app.extensions["site"] = site
    app.config["MAX_CONTENT_LENGTH"] = request_parser.MAX_JSON_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.url_map.converters["int"] = _Number
    app.url_map.merge_slashes = False
    app.before_request(_choose_language)
    app.teardown_request(_forget_language)
    app.after_request(_add_headers)
    problems.install(app)
    app.add_url_rule("/openapi.json", view_func=document)
    for route in (route for section in SECTIONS for route in section.declared):
        app.add_url_rule(route.rule, route.name, route.handle, methods=[route.method])
    return app


@cache
def document() -> dict[str, Any]:
    """It holds nothing of any site's, so it needs no token."""
    with i18n.speaking(i18n.ENGLISH):
        return openapi.build(SECTIONS, PREFIX)


def _choose_language() -> None:
    i18n.language.set(i18n.best_of(request.accept_languages) or i18n.ENGLISH)


def _forget_language(_error: BaseException | None) -> None:
    i18n.language.set(i18n.ENGLISH)


def _add_headers(response: Response) -> Response:
    response.headers["Cache-Control"] = "private, no-store"
    response.headers["Content-Language"] = i18n.language.get()
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
