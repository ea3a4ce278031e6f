"""The Prometheus endpoint, which takes a bearer token instead of a session."""

import hmac

from flask import Response, request

from shelfgate.infra.accounts import Permission, tokens
from shelfgate.ops.reports import daily_counts
from shelfgate.web.common.access import Views, site

views = Views("metrics", __name__)

_REFUSAL = "Send SHELFGATE_METRICS_TOKEN, or an operator's API token, as `Authorization: Bearer TOKEN`.\n"


@views.get("/metrics", Permission.PUBLIC)
def scrape() -> Response:
    given = request.authorization
    if not (given and given.type == "bearer" and given.token and _may_scrape(given.token)):
        return Response(_REFUSAL, 401, {"WWW-Authenticate": "Bearer"}, mimetype="text/plain")
    from shelfgate.ops.reports import metrics  # few sites need prometheus-client loaded

    daily_counts.catch_up(site())
    body, content_type = metrics.exposition(site(), request.headers.get("Accept", ""))
    return Response(body, content_type=content_type, headers={"Cache-Control": "no-store"})


def _may_scrape(token: str) -> bool:
    own = site().settings.metrics_token
    if own and hmac.compare_digest(own.encode(), token.encode(errors="replace")):
        return True
    bearer = tokens.authenticate(site().db, token)
    return bearer is not None and bearer.can(Permission.OPERATE)
