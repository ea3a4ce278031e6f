"""People who use the console at random. Each opens a page, and sends its form then or much later."""

from dataclasses import dataclass, field
from datetime import timedelta
from html.parser import HTMLParser

from shelfgate import clock
from shelfgate.infra.db import tables
from tests.support.console import words
from tests.support.editing import OpenForm, post_bulk

KEYS = ("a", "b")
NEW_KEY = "k"
_CHANGE = tables.change_request.c


@dataclass
class OpenPage:
    """A form that someone has in front of them."""

    user: object
    does: str
    url: str
    fields: dict
    html: str
    task_id: int | None = None  # the task that the form is about
    typed: dict = field(default_factory=dict)  # by (product key, field), what the user typed

    def send(self):
        return self.user.post(self.url, **self.fields)


class _Forms(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.forms = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag == "form":
            self.forms.append((found.get("action", "").partition("?")[0], {}))
        elif tag == "input" and self.forms and found.get("type") in ("hidden", "radio"):
            self.forms[-1][1].setdefault(found["name"], found.get("value", ""))


class Users:
    """Two users of one merchant, an operator and a reviewer. Every `open_*` returns an OpenPage, or None."""

    def __init__(self, console, shop, dice):
        self.shop, self.dice, self._serial = shop, dice, 0
        self.ann, self.bob = (console.sign_in(name, "merchant", shop=shop) for name in ("ann", "bob"))
        self.operator, self.reviewer = console.sign_in("operator"), console.sign_in("reviewer")

    def open_form(self):
        if not (live := self.shop.live(self.dice.choice(KEYS))):
            return None
        user, typed, sku = self._sender(), self._values(), f"s{live.product.skus[0].id}"
        form = OpenForm(user, f"/products/{live.id}/edit")
        form.press("diff", {"p.title" if name == "title" else f"{sku}.{name}": text for name, text in typed.items()})
        later = {"run_at": self._in_hours(self.dice.choice([2, 30]))} if self.dice.random() < 0.2 else {}
        typed = {(live.key, name): text for name, text in typed.items()}
        return self._page(user, "submit", form.response, "/submit", later, typed=typed)

    def open_upload(self):
        user, keys = self._sender(), self.dice.sample([*KEYS, NEW_KEY], self.dice.randint(1, 2))
        names = ["title", "price", "stock"] if NEW_KEY in keys else list(self._values())
        rows = {key: self._values(names) for key in keys}
        if NEW_KEY in rows and not self.shop.live(NEW_KEY):
            rows[NEW_KEY]["title"] = self.dice.choice(["Red kite", "Green yoyo"])
        lines = [",".join(["sku", *names]), *(",".join([key, *row.values()]) for key, row in rows.items())]
        task = self.shop.upload("\n".join(lines), by=user.actor, confirmed=False)
        typed = {(key, name): text for key, row in rows.items() for name, text in row.items()}
        return self._plan(user, task.public_id, typed)

    def open_bulk_edit(self):
        terms = {"direction": self.dice.choice(["raise", "lower"]), "size": self.dice.choice(["5", "30"])}
        return self._bulk(operation="price", unit="percent", **terms)

    def open_sale(self):
        start = self.dice.choice([1, 24, 48, 200])
        window = {"starts_at": self._in_hours(start), "ends_at": self._in_hours(start + 40)}
        return self._bulk(operation="sale", percent=self.dice.choice(["10", "40"]), **window)

    def open_end_now(self):
        user = self._sender()
        page = self._page(user, "end sale", user.get("/sales"), "/end")
        if page:
            page.task_id = self._tasks(tables.task.c.public_id == page.url.split("/")[-2])[0].id
        return page

    def open_review(self):
        if not (waiting := self.shop.rows(tables.change_request, _CHANGE.status == "PENDING")):
            return None
        change, verdict = self.dice.choice(waiting), self.dice.choice(["approve", "approve", "reject", "send_back"])
        url = f"/review/{self._tasks(tables.task.c.id == change.task_id)[0].public_id}/{change.item_no}"
        chosen = {"verdict": verdict, "note": f"Reason {self._next()}"}
        return self._page(self.reviewer, "decide", self.reviewer.get(url), "", chosen, needs="seen")

    def open_cancel(self):
        task, user = self._pick(tables.task.c.status.in_(("DRAFT", "REVIEWING", "SCHEDULED"))), self._sender()
        return task and self._page(user, "cancel", user.get(f"/tasks/{task.public_id}"), "/cancel", task_id=task.id)

    def open_undo(self):
        task, user = self._pick(tables.task.c.id > 1, tables.task.c.success_count > 0), self._sender()
        page = task and self._page(user, "undo", user.get(f"/tasks/{task.public_id}"), f"{task.public_id}/undo")
        return page and self._started(user, page.send())

    def open_rollback(self):
        live, user = self.shop.live(self.dice.choice(KEYS)), self._sender()
        url = f"/products/{live.id}/versions/{self.dice.randint(1, live.version)}/rollback"
        return self._page(user, "submit", user.get(url), "/rollback")

    def open_conflict(self):
        if not (
            found := self.shop.rows(tables.validation_result, tables.validation_result.c.code == "VERSION_CONFLICT")
        ):
            return None
        row, user = self.dice.choice(found), self._sender()
        url = f"/tasks/{self._tasks(tables.task.c.id == row.task_id)[0].public_id}/conflicts/{row.item_no}"
        page = self._page(user, "submit", user.get(url), "", needs="seen")
        for name, value in page.fields.items() if page else ():
            page.fields[name] = self.dice.choice(["live", "proposed"]) if value == "live" else value
        return page

    def _bulk(self, **fields):
        user, live = self._sender(), self.shop.live(self.dice.choice(KEYS))
        return self._started(user, post_bulk(user, self.dice.choice(["", f"product={live.id}"]), **fields))

    def _started(self, user, response):
        assert response.status_code == 303, words(response)
        self.shop.finish_tasks()
        return self._plan(user, response.location.removeprefix("/tasks/"))

    def _plan(self, user, public_id, typed=None):
        task_id = self._tasks(tables.task.c.public_id == public_id)[0].id
        return self._page(
            user, "confirm", user.get(f"/tasks/{public_id}"), "/confirm", task_id=task_id, typed=typed or {}
        )

    def _page(self, user, does, response, action, fields=None, needs="csrf_token", **details):
        """One of the response's forms that posts to an address ending in `action`, and has the input `needs`."""
        assert response.status_code == 200, words(response)
        forms = [(url, found) for url, found in _Forms(response.text).forms if url.endswith(action) and needs in found]
        if not forms:
            return None
        url, hidden = self.dice.choice(forms)
        return OpenPage(user, does, url or response.request.path, hidden | (fields or {}), response.text, **details)

    def _values(self, names=None):
        """Each value is typed once only, so that it can be traced. Half of the prices are far from 100."""
        serial = self._next()
        values = {
            "title": f"Mug {serial}",
            "price": f"{self.dice.choice([50, 100]) + serial // 49}.{2 * (serial % 49) + 1:02}".rstrip("0"),
            "stock": str(10 + serial),
        }
        chosen = [["price"], ["price"], ["title", "price"], ["price", "stock"], ["title"], ["title", "price", "stock"]]
        return {name: values[name] for name in names or self.dice.choice(chosen)}

    def _next(self):
        self._serial += 1
        return self._serial

    def _sender(self):
        return self.dice.choice([self.ann, self.ann, self.ann, self.bob, self.operator])

    def _tasks(self, *conditions):
        return self.shop.rows(tables.task, *conditions)

    def _pick(self, *conditions):
        found = self._tasks(*conditions)[-4:]
        return self.dice.choice(found) if found else None

    @staticmethod
    def _in_hours(hours):
        return (clock.now() + timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M")
