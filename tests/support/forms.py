"""The forms of a page, as a browser without scripts sends them."""

import io
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

from werkzeug.datastructures import MultiDict


@dataclass
class Form:
    action: str
    values: MultiDict = field(default_factory=MultiDict)
    hidden: set = field(default_factory=set)
    buttons: list = field(default_factory=list)  # (name, value) of those that have a name
    prefilled: set = field(default_factory=set)  # the names of the controls that are shown with a value
    required_radios: dict = field(default_factory=dict)  # the first value of each group

    def send(self, visitor, headers=None, /, **changes):
        """A change is a text, a list of them, None to leave the input out, or (name, bytes) for a file."""
        data = self.values.copy()
        for name, value in changes.items():
            if isinstance(value, tuple):
                data[name] = (io.BytesIO(value[1]), value[0])
            else:
                data.setlist(name, value if isinstance(value, list) else [] if value is None else [value])
        return visitor.client.post(self.action, data=data, headers=headers)


class _Parser(HTMLParser):
    def __init__(self, url):
        super().__init__()
        self.url, self.forms, self._form, self._control = url, [], None, None

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        name, kind = found.get("name"), found.get("type")
        if tag == "form" and found.get("method") == "post":
            self._form = Form(urljoin(self.url, found.get("action") or found.get("hx-post") or "").partition("#")[0])
            self.forms.append(self._form)
        elif self._form is None or "disabled" in found:
            return
        elif tag == "option" and self._control and (self._control[2] is None or "selected" in found):
            self._control[2] = found["value"]
            if "selected" in found and found["value"]:
                self._form.prefilled.add(self._control[1])
        elif name is None:
            return
        elif tag == "button":
            self._form.buttons.append((name, found.get("value", "")))
        elif kind == "radio" and "required" in found and "checked" not in found:
            self._form.required_radios.setdefault(name, found["value"])
        elif tag in ("select", "textarea"):
            self._control = [tag, name, None]
        elif tag == "input" and kind != "file" and (kind not in ("checkbox", "radio") or "checked" in found):
            value = found.get("value", "on" if kind == "checkbox" else "")
            self._form.values.add(name, value)
            if kind == "hidden":
                self._form.hidden.add(name)
            elif value:
                self._form.prefilled.add(name)

    def handle_data(self, data):
        if self._control and self._control[0] == "textarea":
            self._control[2] = data.replace("\n", "\r\n")
            self._form.prefilled.add(self._control[1])

    def handle_endtag(self, tag):
        if tag == "form":
            self._form = None
        elif self._control and tag == self._control[0]:
            self._form.values.add(self._control[1], self._control[2] or "")
            self._control = None


def forms_of(response):
    parser = _Parser(response.request.full_path.removesuffix("?"))
    parser.feed(response.text)
    return parser.forms


def form_on(response, action=None, **values):
    """The first form with these values that posts to a path ending with `action`, or else to its own page."""
    for form in forms_of(response):
        offered = [*form.values.items(multi=True), *form.buttons]
        path = form.action.partition("?")[0]
        if path.endswith(action or response.request.path) and all(pair in offered for pair in values.items()):
            return form
    raise AssertionError(f"{response.request.path} ({response.status}) has no form for {action} {values}")


def save(visitor, page, action=None, /, **changes):
    """Open a page, and send its form with these changes."""
    return form_on(visitor.get(page), action).send(visitor, **changes)
