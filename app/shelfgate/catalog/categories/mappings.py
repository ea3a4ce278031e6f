"""Value mappings, which translate a source's word into a brand, a city or a category."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.catalog.categories.list_entries import matches, validate_text
from shelfgate.catalog.categories.lookup import EVERY_MERCHANT, MasterDataKind, look_up, word_key
from shelfgate.catalog.categories.templates import current_templates
from shelfgate.errors import SetupCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Page, Record, page_of
from shelfgate.infra.db.tables import merchant, value_mapping
from shelfgate.model.keys import fold

_mapping = value_mapping.c


def listing(conn: Connection, kind: str, search: str, after: int | None) -> Page:
    query = select(value_mapping, merchant.c.name.label("merchant_name"))
    query = query.outerjoin(merchant, merchant.c.id == _mapping.merchant_id).where(matches(_mapping.word_key, search))
    return page_of(conn, query.where(_mapping.kind == kind) if kind else query, _mapping.id, after, newest_first=True)


def of_word(conn: Connection, kind: MasterDataKind, word: str, merchant_id: int) -> Sequence[Record]:
    """Return the mapping that saving this word would replace, as a list of one or none."""
    return conn.execute(select(value_mapping).filter_by(**_identity(kind, word.strip(), merchant_id))).all()


def _identity(kind: MasterDataKind, word: str, merchant_id: int) -> dict[str, object]:
    return {"kind": kind, "word_key": word_key(word), "merchant_id": merchant_id}


def save(
    conn: Connection, by: Actor, kind: MasterDataKind, word: str, target: str, merchant_id: int = EVERY_MERCHANT
) -> str:
    """Save a word's mapping, replacing any earlier one. Return the target as its list spells it."""
    word = validate_text("word", _("Word"), word)
    target = _entry(conn, kind, validate_text("target", _("Means"), target))
    identity = _identity(kind, word, merchant_id)
    conn.execute(value_mapping.delete().filter_by(**identity))
    details = {"word": word, "target": target, "created_by": by.name, "created_at": clock.now()}
    conn.execute(value_mapping.insert().values(identity | details))
    detail = {"kind": kind, "word": word, "target": target}
    audit.record_all(conn, [audit.AuditEntry(by.name, "mapping.saved", detail, merchant_id or None)])
    return target


def remove(conn: Connection, by: Actor, mapping_id: int) -> None:
    if row := conn.execute(select(value_mapping).where(_mapping.id == mapping_id)).first():
        conn.execute(value_mapping.delete().where(_mapping.id == mapping_id))
        detail = {"kind": row.kind, "word": row.word, "target": row.target}
        audit.record_all(conn, [audit.AuditEntry(by.name, "mapping.removed", detail, row.merchant_id or None)])


def check_unused(conn: Connection, kind: MasterDataKind, target: str) -> None:
    query = select(_mapping.word).where(_mapping.kind == kind, _mapping.target == target)
    if word := conn.execute(query.limit(1)).scalar():
        raise SetupCode.STILL_MAPPED.refusal(word=word, value=target)


def _entry(conn: Connection, kind: MasterDataKind, text: str) -> str:
    if kind == MasterDataKind.CATEGORY:
        templates = current_templates(conn).values()
        found = next((t.code for t in templates if fold(text) in (fold(t.code), fold(t.name))), None)
    else:
        found = look_up(conn, EVERY_MERCHANT, [(kind, text)]).entry(kind, text)
    if found is None:
        raise SetupCode.TARGET_UNKNOWN.refusal("target", value=text)
    return found
