"""Fulfilment and refund templates. A product holds a copy, so editing a template changes no live product."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.catalog.categories.list_entries import validate_text
from shelfgate.catalog.categories.templates import current_templates
from shelfgate.errors import ActionCode, SetupCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Record
from shelfgate.infra.db.tables import rule_template
from shelfgate.model.document import FulfilmentRule, RefundRule
from shelfgate.model.source import Fields

Rule = FulfilmentRule | RefundRule
TYPES: dict[str, type[Rule]] = {"fulfilment": FulfilmentRule, "refund": RefundRule}


def of_kind(conn: Connection, kind: str) -> Sequence[Record]:
    return conn.execute(select(rule_template).where(rule_template.c.kind == kind).order_by(rule_template.c.name)).all()


def find(conn: Connection, kind: str, code: str) -> Record | None:
    return conn.execute(select(rule_template).filter_by(kind=kind, code=code)).first()


def patch_values(conn: Connection) -> dict[str, dict[str, Fields]]:
    """Return each template as a patch value, by the document's field and then by code."""
    found: dict[str, dict[str, Fields]] = {f"{kind}_rule": {} for kind in TYPES}
    for row in conn.execute(select(rule_template).order_by(rule_template.c.code)):
        found[f"{row.kind}_rule"][row.code] = {"code": row.code} | row.definition
    return found


def save(conn: Connection, by: Actor, kind: str, name: str, rule: Rule, revision: int) -> None:
    """Save a template. `revision` is the one that was edited, or 0 for a new template."""
    definition = rule.model_dump(mode="json", exclude_defaults=True, exclude={"code"})
    values: dict[str, Any] = {
        "name": validate_text("name", _("Name"), name),
        "definition": definition,
        "revision": revision + 1,
        "updated_by": by.name,
        "updated_at": clock.now(),
    }
    same_revision = update(rule_template).filter_by(kind=kind, code=rule.code, revision=revision)
    if not conn.execute(same_revision.values(values)).rowcount:
        if stored := find(conn, kind, rule.code):
            if revision:
                raise SetupCode.SAVED_MEANWHILE.refusal(author=stored.updated_by)
            raise ActionCode.NAME_TAKEN.refusal("code", value=rule.code)
        conn.execute(rule_template.insert().values(kind=kind, code=rule.code, **values))
    audit.record(conn, by.name, "rule_template.saved", kind=kind, code=rule.code, name=values["name"], **definition)


def remove(conn: Connection, by: Actor, kind: str, code: str) -> None:
    for template in current_templates(conn).values():
        if getattr(template, f"default_{kind}") == code:
            raise SetupCode.STILL_A_DEFAULT.refusal(category=template.name, value=code)
    if conn.execute(rule_template.delete().filter_by(kind=kind, code=code)).rowcount:
        audit.record(conn, by.name, "rule_template.removed", kind=kind, code=code)
