"""Making a backup of a site that goes on working."""

import os
import shutil
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

import orjson
from sqlalchemy import Connection, MetaData, Table, select

from shelfgate import clock
from shelfgate.errors import ActionCode, DeploymentCode
from shelfgate.i18n import _
from shelfgate.infra import host_check
from shelfgate.infra.db.migrate import revision_of, revisions
from shelfgate.infra.db.tables import metadata
from shelfgate.infra.site import DATA_KEY, DATA_KEY_MARK, SECRET_KEY, Site, stored_setting, with_own_blobs
from shelfgate.ops.backup import row_encoding
from shelfgate.ops.backup.manifest import FORMAT, MANIFEST, Manifest, SavedTable

_ROWS_AT_ONCE = 500


def make(site: Site, path: Path, *, with_keys: bool = True) -> Manifest:
    """Write a backup. The file appears whole or not at all, and only its owner can read it."""
    if path.exists():
        raise DeploymentCode.BACKUP_EXISTS.refusal(path=str(path))
    if not path.parent.is_dir():
        raise ActionCode.NOT_FOUND.refusal(kind=_("folder"), name=str(path.parent))
    if site.db.fetch(revision_of) is None:
        raise DeploymentCode.NO_SITE.refusal()
    site = with_own_blobs(site)
    # With another store or key than the site's, the backup would look fine and be worthless.
    host_check.check_blobs(site)
    if with_keys:
        host_check.check_data_key(site)
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _write(site, archive, with_keys)
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    return manifest


def _write(site: Site, archive: ZipFile, with_keys: bool) -> Manifest:
    # A blob is written before a row points at it, and deleted after the last one has ceased to. So the snapshot's
    # rows need those that exist as it begins: nearly all are copied before then, and the rest at once after.
    blobs: set[str] = set()
    for _round in range(2):  # the second round is short, and takes what was written during the first
        _copy_new_blobs(site, archive, blobs)
    with site.db.snapshot() as conn:
        revision, made_at = revision_of(conn), clock.now()
        _copy_new_blobs(site, archive, blobs)
        tables = [_copy_table(conn, archive, table) for table in _schema(conn, revision).sorted_tables]
        mark = stored_setting(conn, DATA_KEY_MARK)
    keys = {name: key for name in (SECRET_KEY, DATA_KEY) if with_keys and (key := site.known_key(name))}
    for name, key in keys.items():
        archive.writestr(f"keys/{name}", key)
    header = {"format": FORMAT, "version": version("shelfgate"), "revision": revision, "made_at": made_at}
    listed = {"tables": tables, "blobs": sorted(blobs), "keys": list(keys), "data_key_mark": mark}
    manifest = Manifest.model_validate(header | listed)
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _schema(conn: Connection, revision: str | None) -> MetaData:
    """Return the tables as the database has them. A backup migrates nothing, since it is made before an upgrade."""
    if revision == revisions()[-1]:
        return metadata
    older = MetaData()
    older.reflect(conn, only=lambda name, _: name != "alembic_version")
    return older


def _copy_new_blobs(site: Site, archive: ZipFile, copied: set[str]) -> None:
    for key in set(site.blobs.keys()) - copied:
        with suppress(FileNotFoundError), site.blobs.open(key) as blob:
            with archive.open(f"blobs/{key}", "w", force_zip64=True) as member:
                shutil.copyfileobj(blob, member, 1 << 20)
            copied.add(key)


def _copy_table(conn: Connection, archive: ZipFile, table: Table) -> SavedTable:
    saved = SavedTable(name=table.name, columns=row_encoding.kinds_of(table), rows=0, last_id=None)
    bare = row_encoding.bare_table(saved.name, saved.columns)
    query = select(bare).order_by(*(bare.c[column.name] for column in table.primary_key))
    with archive.open(saved.member, "w", force_zip64=True) as member:
        for rows in conn.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
            member.write(b"".join(orjson.dumps(tuple(row), row_encoding.to_json) + b"\n" for row in rows))
            saved.rows += len(rows)
    saved.last_id = row_encoding.last_id(conn, table.name)
    return saved
