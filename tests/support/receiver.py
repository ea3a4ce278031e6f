"""Another system's webhook receiver, on loopback."""

import json
import threading
from typing import NamedTuple

from standardwebhooks import Webhook

from shelfgate.channels.webhooks import endpoints
from shelfgate.channels.webhooks.subscription import Subscription
from shelfgate.infra.accounts import COMMAND_LINE
from tests.support.websites import Website, answering

OK = answering("thanks")
DOWN = answering("down for repairs", "503 Service Unavailable")


class Request(NamedTuple):
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def events(self):
        return json.loads(self.body)["data"].get("events", [])


class Receiver(Website):
    """Answers with the applications in `script`, one for each request, and then with `usual`."""

    def __init__(self, *script, usual=OK):
        self.script, self.usual = list(script), usual
        self.got, self.accepted, self.released = [], [], threading.Event()
        super().__init__(self._receive)

    def subscribe(self, site, name="Pricing", **choices):
        asked = Subscription(name, f"{self.url}/hook?token=hush", **{"per_minute": 6000} | choices)
        self.endpoint, self.secret = endpoints.add(site, COMMAND_LINE, asked)
        return self

    def hang(self, environ, start_response):
        self.released.wait()
        return OK(environ, start_response)

    @property
    def events(self):
        return [event for request in self.accepted for event in request.events]

    def verify(self, request, secret=None):
        return Webhook(secret or self.secret).verify(request.body, request.headers)

    def stop(self):
        self.released.set()
        super().stop()

    def _receive(self, environ, start_response):
        headers = {name[5:].lower().replace("_", "-"): value for name, value in environ.items() if name[:5] == "HTTP_"}
        request = Request(headers, environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        app = self.script.pop(0) if self.script else self.usual
        if app is OK:
            self.accepted.append(request)
        self.got.append(request)
        return app(environ, start_response)
