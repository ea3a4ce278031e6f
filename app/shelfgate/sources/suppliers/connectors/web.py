"""The HTTP client for a supplier's server. The credential is sent only to the supplier's own origin."""

import base64
import logging
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from urllib.parse import quote, quote_plus, unquote_plus, urljoin, urlsplit

from shelfgate import clock
from shelfgate.errors import JsonLdCode, Problem, Refusal, SupplierCode
from shelfgate.i18n import _
from shelfgate.infra import outbound
from shelfgate.sources.suppliers.connectors.base import HIDDEN, TransientError, hide, unreachable
from shelfgate.sources.suppliers.setup import Auth, Setup, origin

_REDIRECTS = (301, 302, 303, 307, 308)
_NEXT_LINK = re.compile(r"<([^>]*)>[^,<]*;\s*rel=\"?(?:[\w ]* )?next\b", re.IGNORECASE)
_MAX_HOPS = 5
_LONGEST_WAIT = 86_400
_MIN_HIDDEN_LENGTH = 8  # characters; a shorter secret could match a word of a product's text

logging.getLogger("httpx").setLevel(logging.WARNING)  # it would log each address, and a key may be part of one


class HttpClient:
    def __init__(self, setup: Setup, credential: str, *, allow_private: bool) -> None:
        self.address, self.host = setup.address, urlsplit(setup.address).netloc
        self._setup, self._allow_private = setup, allow_private
        encoded = base64.b64encode(credential.encode()).decode()
        self._headers = {
            Auth.BEARER: {"Authorization": f"Bearer {credential}"},
            Auth.BASIC: {"Authorization": f"Basic {encoded}"},
            Auth.HEADER: {setup.auth_name: credential},
        }.get(setup.auth, {})
        self._query = {setup.auth_name: credential} if setup.auth == Auth.QUERY else {}
        spellings = (credential, quote(credential, safe=""), quote_plus(credential), credential.replace("/", "\\/"))
        self._secrets = {*spellings, encoded, credential.partition(":")[2] if setup.auth == Auth.BASIC else ""}

    def get(self, url: str, accept: str, max_bytes: int, *, may_be_missing: bool = False) -> outbound.Reply:
        """GET a URL, following redirects. Return a 200 reply, or a 404 if allowed, whose URL has no credential."""
        policy = outbound.OutboundPolicy(allow_private=self._allow_private, max_bytes=max_bytes)
        deadline = time.monotonic() + self._setup.seconds
        for _hop in range(_MAX_HOPS):
            url = self.without_credential(url)
            reply = self._send(url, accept, replace(policy, seconds=max(deadline - time.monotonic(), 0.001)))
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                break
            url = self.resolve_link(url, reply.headers["location"])
        if reply.status == 200 or (may_be_missing and reply.status == 404):
            return replace(reply, url=url)
        wait = retry_after(reply.headers.get("retry-after"))
        if reply.status == 429 or (reply.status == 503 and wait is not None):
            raise TransientError(SupplierCode.SUPPLIER_THROTTLES.error(host=self.host, status=reply.status), wait)
        cause = f"HTTP {reply.status}"
        if reply.status >= 500 or reply.status == 408:
            raise unreachable(self.host, cause, wait)
        raise SupplierCode.SUPPLIER_REFUSES.refusal(host=self.host, cause=cause)

    def _send(self, url: str, accept: str, policy: outbound.OutboundPolicy) -> outbound.Reply:
        headers = {"Accept": accept}
        if self.is_own(url):
            url, headers = with_query(url, self._query), headers | self._headers
        try:
            return outbound.send("GET", url, policy, headers)
        except Refusal as refusal:
            code = refusal.problem.code
            params = {name: hide(str(value), self._secrets) for name, value in refusal.problem.params.items()}
        if code is JsonLdCode.FETCH_FAILED:
            raise unreachable(self.host, params["cause"])
        raise Refusal(Problem(code, "address", params))

    def is_own(self, url: str) -> bool:
        return origin(url) == origin(self.address)

    def resolve_link(self, url: str, link: str) -> str:
        try:
            return urljoin(url, link)
        except ValueError:
            raise SupplierCode.SUPPLIER_REFUSES.refusal(host=self.host, cause=_("a broken link")) from None

    def without_credential(self, url: str) -> str:
        return with_query(url, dict.fromkeys(self._query))

    def hide_credential(self, body: bytes) -> bytes:
        """Hide the credential in a body. Some servers repeat it in their links, and operators can read raw pages."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= _MIN_HIDDEN_LENGTH:
                body = body.replace(secret.encode(), HIDDEN.encode())
        return body


def next_link(reply: outbound.Reply) -> str | None:
    """Return the next page's address, if the `Link` header names one."""
    found = _NEXT_LINK.search(reply.headers.get("link", ""))
    return found[1] if found else None


def with_query(url: str, parameters: Mapping[str, object]) -> str:
    """Set query parameters, and drop those that are None. The others keep their spelling, as they may be signed."""
    if not parameters:
        return url
    parts = urlsplit(url)
    kept = [pair for pair in parts.query.split("&") if pair and unquote_plus(pair.partition("=")[0]) not in parameters]
    added = [f"{quote_plus(name)}={quote_plus(str(value))}" for name, value in parameters.items() if value is not None]
    return parts._replace(query="&".join(kept + added)).geturl()


def retry_after(header: str | None) -> float | None:
    """Parse a `Retry-After` header, a number or a date, into seconds."""
    if not header:
        return None
    try:
        if header.strip().isdecimal():
            return min(int(header), _LONGEST_WAIT)
        moment = parsedate_to_datetime(header)
    except ValueError:
        return None
    seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - clock.now()).total_seconds()
    return min(max(seconds, 0), _LONGEST_WAIT)
