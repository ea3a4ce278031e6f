"""The console through Flask's test client, with real sign-ins and CSRF tokens."""

import re
import threading
from contextlib import contextmanager
from functools import cache
from html.parser import HTMLParser

from jinja2 import BytecodeCache
from werkzeug.routing import Rule
from werkzeug.security import generate_password_hash
from werkzeug.serving import make_server

from shelfgate.infra.accounts import COMMAND_LINE, Role, users
from shelfgate.web import create_app
from shelfgate.worker import embedded

PASSWORD = "a long password"


@cache
def _quick_hash():
    return generate_password_hash(PASSWORD, "pbkdf2:sha256:1")


def add_user(site, name, *roles, shop=None):
    """Without roles, the user has the role that they are named after."""
    with site.db.write() as conn:
        chosen = [Role(role) for role in roles or [name]]
        return users.as_actor(users.add(conn, COMMAND_LINE, name, _quick_hash(), chosen, shop and shop.merchant.id))


class _CompiledTemplates(BytecodeCache):
    """Shared by the tests' applications, so that each template is compiled once."""

    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self._code[bucket.key, bucket.checksum] = bucket.code


_TEMPLATES = _CompiledTemplates()


def compile_each_route_once(patch):
    """Werkzeug writes and compiles two functions for each route of each application."""
    compiled, compile_builder = {}, Rule._compile_builder

    def remembered(rule, append_unknown=True):
        key = rule.rule, repr(rule.defaults), append_unknown
        if key not in compiled:
            compiled[key] = compile_builder(rule, append_unknown)
        return compiled[key]

    patch.setattr(Rule, "_compile_builder", remembered)


class Console:
    def __init__(self, site):
        self.site = site
        self.app = create_app(site)
        self.app.testing = True
        self.app.jinja_env.bytecode_cache = _TEMPLATES

    @contextmanager
    def served(self, *, embedded_worker=True):
        """Yields its address. Threads start sooner than the five processes of `shelfgate serve`."""
        server, stop = make_server("127.0.0.1", 0, self.app, threaded=True), threading.Event()
        threads = [threading.Thread(target=server.serve_forever, args=[0.05])]
        if embedded_worker:
            threads.append(threading.Thread(target=embedded.work, args=[self.site], kwargs={"until": stop.is_set}))
        for thread in threads:
            thread.start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            stop.set()
            server.shutdown()
            for thread in threads:
                thread.join()

    def visitor(self):
        return Visitor(self.app)

    def sign_in(self, name, *roles, shop=None):
        """Add the user, and sign in as them."""
        visitor = self.visitor()
        visitor.actor = add_user(self.site, name, *roles, shop=shop)
        assert visitor.post("/sign-in", name=name, password=PASSWORD).status_code == 303
        return visitor


class Visitor:
    def __init__(self, app):
        self.client = app.test_client()
        self.get = self.client.get
        self._tokens = {}  # CSRF tokens, by the session's secret

    @property
    def csrf_token(self):
        """From the sign-in page, which also takes away unread messages. It is fetched only if either is needed."""
        session = self._session()
        if "_flashes" in session or session.get("csrf_token") not in self._tokens:
            token = re.search(r'name="csrf_token" value="([^"]+)"', self.get("/sign-in").text)[1]
            session = self._session()
            self._tokens[session["csrf_token"]] = token
        return self._tokens[session["csrf_token"]]

    def _session(self):
        app = self.client.application
        cookie = self.client.get_cookie(app.config["SESSION_COOKIE_NAME"])
        return app.session_interface.get_signing_serializer(app).loads(cookie.value) if cookie else {}

    def post(self, url, /, headers=None, **fields):
        return self.client.post(url, data={"csrf_token": self.csrf_token} | fields, headers=headers)

    def read(self, url):
        """The words of a page that must exist."""
        response = self.get(url, follow_redirects=True)
        assert response.status_code == 200, (url, response.status_code)
        return words(response)


class _Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.links, self.fields, self._select = [], [], [], None
        self.feed(html)

    def handle_data(self, data):
        self.texts.append(data)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag == "a":
            self.links.append(found["href"])
        elif tag == "input" and "name" in found and (found.get("type") != "checkbox" or "checked" in found):
            self.fields.append([found["name"], found.get("value", "")])
        elif tag == "select":
            self._select = [found["name"], None]
            self.fields.append(self._select)
        elif tag == "option" and (self._select[1] is None or "selected" in found):
            self._select[1] = found["value"]


def words(response):
    return " ".join("".join(_Page(response.text).texts).split())


def links(response):
    return _Page(response.text).links


def form_values(response):
    """What a browser would send for the page's inputs and drop-downs, as a list for each name."""
    values = {}
    for name, value in _Page(response.text).fields:
        values.setdefault(name, []).append(value)
    return values
