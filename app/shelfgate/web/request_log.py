"""A line in the log for each request to the console or the API."""

import logging
import re
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, g, request

from shelfgate.infra import logs

log = logging.getLogger("shelfgate.request")

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")
_ROUTINE = ("/static/", "/healthz", "/readyz", "/metrics")


class RequestLog:
    """WSGI middleware that logs each request's path without its secrets, and never its query or headers."""

    def __init__(self, application: WSGIApplication, *apps: Flask) -> None:
        self._application = application
        for app in apps:
            app.after_request(_log_endpoint_and_user)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began, path = time.perf_counter(), environ.get("PATH_INFO", "")
        parent = _TRACEPARENT.fullmatch(environ.get("HTTP_TRACEPARENT", ""))
        shown = logs.without_secrets(path[:300])
        with logs.context(parent[1] if parent else None, method=environ["REQUEST_METHOD"], path=shown) as fields:

            def start(status: str, headers: list[tuple[str, str]], *rest: Any) -> Any:
                code = int(status[:3])
                level = logging.DEBUG if code < 400 and path.startswith(_ROUTINE) else logging.INFO
                log.log(level, "request", extra={"fields": {"status": code, "duration_ms": logs.elapsed_ms(began)}})
                return start_response(status, [*headers, ("X-Trace-Id", fields["trace_id"])], *rest)

            return self._application(environ, start)


def _log_endpoint_and_user(response: Response) -> Response:
    logs.add(endpoint=request.endpoint, user=g.actor.name if g.get("actor") else None)
    return response
