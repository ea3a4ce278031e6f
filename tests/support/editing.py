"""The product form and the bulk edit form, filled in through Flask's test client."""

import re
import secrets
from html import unescape

from shelfgate.pipeline import tasks
from tests.support.console import form_values, words
from tests.support.shop import Task


class OpenForm:
    """A browser window with the product form in it. It sends back all that the page holds."""

    def __init__(self, visitor, url):
        self.visitor = visitor
        self._load(visitor.get(url, follow_redirects=True))

    def _load(self, response):
        assert response.status_code == 200, response.text
        self.response, self.words = response, words(response)
        self.values = {name: values[-1] for name, values in form_values(response).items()}
        for name, text in re.findall(r'<textarea[^>]* name="([^"]+)"[^>]*>(.*?)</textarea>', response.text, re.DOTALL):
            self.values[name] = unescape(text).replace("\r\n", "\n").replace("\n", "\r\n")
        self.draft_id = self.values.get("draft") or self.draft_id
        return self

    def send(self, values, headers=None):
        assert not values.keys() - self.values.keys() - {"action"}, "the page has no such input"
        self.values |= values
        return self.visitor.post("/drafts", headers=headers, **self.values)

    def type(self, values):
        """The notes that then stand beside inputs, by the input's name."""
        response = self.send(values, {"HX-Request": "true"})
        assert response.status_code == 200, response.text
        found = re.findall(r'data-note-for="([^"]+)".*?class="note [^>]*>([^<]*)', response.text, re.DOTALL)
        return {name: unescape(text) for name, text in found}

    def press(self, action, values=None):
        response = self.send((values or {}) | {"action": action})
        assert response.status_code == 303, response.text
        return self._load(self.visitor.get(response.location, follow_redirects=True))

    def submit(self, shop, **fields):
        if "draft" in self.values:
            self.press("diff")
            assert "draft" not in self.values, self.words
        response = self.visitor.post(f"/drafts/{self.draft_id}/submit", revision=self.values["revision"], **fields)
        return task_at(shop, response)


def task_at(shop, response):
    """The task that a response leads to, with its jobs run."""
    assert response.status_code == 303, words(response)
    with shop.site.db.read() as conn:
        return Task(shop, tasks.named(conn, response.location.removeprefix("/tasks/"))).finish()


def post_bulk(visitor, query="", **fields):
    return visitor.post(f"/products/bulk?{query}", **({"token": secrets.token_hex(8)} | fields))


def bulk_edit(visitor, shop, query="", **fields):
    """Up to the preview."""
    return task_at(shop, post_bulk(visitor, query, **fields))
