"""The manual names only pages, headings, commands, settings and error codes that exist."""

import re
from pathlib import Path

from click.testing import CliRunner

from shelfgate.cli import main
from shelfgate.infra.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())]
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((page.name, link))
    assert links and not broken


def test_every_command_and_setting_is_described():
    commands, settings = (ROOT / "docs/running.md").read_text(), (ROOT / "docs/settings.md").read_text()
    assert not [name for name, one in main.commands.items() if not one.hidden and f"`{name}" not in commands]
    assert not [name for name in Settings.model_fields if name.upper().removeprefix("S3") not in settings]


def test_the_error_codes_are_explained():
    def explain(*args):
        return CliRunner().invoke(main.commands["explain"], args)

    named = set(re.findall(r"`([A-Z_]{6,})`", (ROOT / "docs/errors.md").read_text()))
    assert "PRICE_TOO_LOW" in named and named <= set(explain().output.split())
    assert explain("title_missing").exit_code == 0
    assert "Close to it: PRICE_TOO_LOW" in explain("PRICE_TO_LOW").output
