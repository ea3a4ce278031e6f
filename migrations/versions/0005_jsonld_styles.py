"""Store how each JSON-LD release was made, and the storefront's address and time zone.

Earlier releases kept only digests of their settings. Those are found again in the audit log and the categories'
versions. Documents that a hold or a rollback kept back are discarded, and everything is rendered again.
"""

import hashlib
from datetime import timedelta
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0005"
down_revision = "0004"

MYSQL = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
DEFAULT_OPTIONS = {"sku_source": "id", "image_hosts": [], "url_patterns": {}}
FIELD_DEFAULTS = {"name": None, "label": None, "type": "text", "scope": "product", "unit": None, "jsonld": None}
CATEGORY = "style:category:"


def _table(name: str, *plain: str, **typed: Any) -> sa.TableClause:
    return sa.table(name, *map(sa.column, plain), *(sa.column(column, kind) for column, kind in typed.items()))


setting = _table("site_setting", "name", value=columns.Packed())
audit = _table("product_audit_log", "action", detail=columns.Packed())
category = _table("category_template", "code", "version", definition=columns.Packed())
artifact = _table("jsonld_artifact", "first_release", "end_release")
style = _table("jsonld_style", "digest", definition=columns.Packed())
release = _table(
    "jsonld_release",
    *("number", "cause", "sku_count", "style_digest"),
    style=columns.Packed(),
    created_at=columns.Time(),
    served_at=columns.Time(),
)
pointer = _table(
    "jsonld_pointer",
    *("current_release", "newest_release", "rolled_back_by", "rolled_back_to", "release_before_rollback"),
    *("served_style", "held_style", "style_before_rollback"),
    hold=columns.Packed(),
)


def upgrade() -> None:
    op.create_table(
        "jsonld_style",
        sa.Column("digest", sa.String(length=32), autoincrement=False, nullable=False),
        sa.Column("definition", columns.Packed(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
        **MYSQL,
    )
    op.create_table(
        "jsonld_difference",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    for name in ("served_style", "held_style", "style_before_rollback"):
        op.add_column("jsonld_pointer", sa.Column(name, sa.String(length=32)))
    for name in ("rolled_back_to", "release_before_rollback"):
        op.add_column("jsonld_pointer", sa.Column(name, sa.BigInteger()))
    op.add_column("jsonld_release", sa.Column("style_digest", sa.String(length=32)))
    conn = op.get_bind()
    _keep_address_and_zone(conn)
    # The data moves in one transaction, which an interrupted run on MySQL may have committed already.
    if "restyled_total" in (progress := _setting(conn, "jsonld_progress") or {}):
        _convert_releases(conn, progress)
    for table, column in (
        ("jsonld_release", "style"),
        ("jsonld_release", "restyled_total"),
        ("jsonld_pointer", "accepted_release"),
        ("jsonld_product", "stock_mark"),
    ):
        with op.batch_alter_table(table) as batch:
            batch.drop_column(column)


def _keep_address_and_zone(conn: sa.Connection) -> None:
    """The documents' address was a variable's if it was neither a guess nor one that an admin gave."""
    if used := _setting(conn, "jsonld_whereabouts"):
        address, zone = used
        given = [detail["site_address"] for detail in _audited(conn, "site.changed")]
        if address not in ("http://127.0.0.1:8000", _setting(conn, "console_address"), *given):
            _store(conn, "site_address", address)
        _store(conn, "site_time_zone", zone)
        conn.execute(setting.delete().where(setting.c.name == "jsonld_whereabouts"))


def _convert_releases(conn: sa.Connection, progress: dict[str, Any]) -> None:
    del progress["restyled_total"]
    releases = {row.number: row for row in conn.execute(sa.select(release))}
    digests = _store_styles(conn, {number: row.style for number, row in releases.items()})
    state = conn.execute(sa.select(pointer)).one()
    current = state.current_release
    values: dict[str, Any] = {"served_style": digests.get(current), "hold": None}
    if state.rolled_back_by:
        left = max(number for number, row in releases.items() if row.served_at)
        values |= {"rolled_back_to": current, "release_before_rollback": left, "style_before_rollback": digests[left]}
    elif state.hold and digests[current] != digests[state.newest_release]:
        params = state.hold["params"] | {"number": state.newest_release}
        values |= {"hold": state.hold | {"params": params}, "held_style": digests[state.newest_release]}
    conn.execute(pointer.update().values(values))

    conn.execute(artifact.delete().where(artifact.c.first_release > current))
    conn.execute(artifact.update().where(artifact.c.end_release > current).values(end_release=None))
    for row in (row for number, row in releases.items() if number > current):
        # With another time of creation, a folder of the mirror that shows this release is written anew.
        emptied = {"cause": "held", "created_at": row.created_at + timedelta(microseconds=1)}
        conn.execute(release.update().where(release.c.number == row.number).values(emptied))
    served_count = releases[current].sku_count if current else 0
    _store(conn, "jsonld_progress", progress | {"cursor": 0, "sku_count": served_count, "changed_count": 0})


def _store_styles(conn: sa.Connection, parts_by_release: dict[int, dict[str, str]]) -> dict[int, str]:
    """Returns each release's digest. A setting that cannot be found again is taken as it is today."""
    today = _setting(conn, "jsonld_options") or DEFAULT_OPTIONS
    options = {_digest(one, 12): one for one in (DEFAULT_OPTIONS, today, *_audited(conn, "jsonld.options_changed"))}
    mappings = {}
    for definition in conn.scalars(sa.select(category.c.definition)):
        kind = definition.get("jsonld_type", "Product")
        mapped = [spec for spec in definition.get("fields", ()) if spec.get("jsonld")]
        fields = [{name: spec.get(name, default) for name, default in FIELD_DEFAULTS.items()} for spec in mapped]
        mappings[_digest([kind, [list(spec.values()) for spec in fields]], 12)] = {
            "jsonld_type": kind,
            "fields": fields,
        }
    definitions, digests = {}, {}
    for number, parts in parts_by_release.items():
        categories = {
            name.removeprefix(CATEGORY): mappings[digest]
            for name, digest in parts.items()
            if name.startswith(CATEGORY) and digest in mappings
        }
        chosen = options.get(parts["style:options"], today)
        definition = {"code": "", "templates": {}, "categories": categories, "options": chosen, "address": None}
        digests[number] = _digest(definition, 32)
        definitions[digests[number]] = definition
    if digests:
        conn.execute(style.insert(), [{"digest": digest, "definition": one} for digest, one in definitions.items()])
        stamp = release.update().where(release.c.number == sa.bindparam("which"))
        conn.execute(stamp, [{"which": number, "style_digest": digest} for number, digest in digests.items()])
    return digests


def _audited(conn: sa.Connection, action: str) -> list[dict[str, Any]]:
    return list(conn.scalars(sa.select(audit.c.detail).where(audit.c.action == action)))


def _setting(conn: sa.Connection, name: str) -> Any:
    stored = conn.scalar(sa.select(setting.c.value).where(setting.c.name == name))
    return stored and stored["value"]


def _store(conn: sa.Connection, name: str, value: Any) -> None:
    conn.execute(setting.delete().where(setting.c.name == name))
    conn.execute(setting.insert().values(name=name, value={"value": value}))


def _digest(value: object, length: int) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:length]
