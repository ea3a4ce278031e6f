"""Chromium, driven by Playwright."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.console import PASSWORD
from tests.support.servers import program

# Nothing but the test's own servers can be reached.
_FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]
_PATIENCE_MS = 40_000


class Browser:
    def __init__(self, chromium):
        self._chromium = chromium
        self.complaints = []  # script errors, and whatever the CSP refused

    def page(self, url=None, **options):
        """A page with cookies of its own."""
        page = self._chromium.new_context(base_url=url, **options).new_page()
        page.set_default_timeout(_PATIENCE_MS)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.complaints.append(line.text))
        return page

    def sign_in(self, url, name, password=PASSWORD, **options):
        page = self.page(url, **options)
        page.goto("/sign-in")
        sign_in_again(page, name, password)
        expect(page.get_by_role("heading", name="Home")).to_be_visible()
        return page

    def close(self):
        for context in self._chromium.contexts:
            context.close()


def sign_in_again(page, name, password=PASSWORD):
    """Fill in the sign-in page, once the browser has got there."""
    page.wait_for_url(re.compile("/sign-in"))
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


@contextmanager
def launch_chromium():
    path = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield chromium
        chromium.close()
