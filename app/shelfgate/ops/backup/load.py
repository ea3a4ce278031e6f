"""Restoring a backup into a site that has nothing to lose."""

import secrets
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import orjson
from pydantic import ValidationError
from sqlalchemy import inspect, select, table

from shelfgate.errors import DeploymentCode, Refusal
from shelfgate.infra.blobs import RESTORED, open_store
from shelfgate.infra.db import insert_many, tables
from shelfgate.infra.db.migrate import revision_of, revisions, upgrade
from shelfgate.infra.settings import Settings
from shelfgate.infra.site import (
    BLOBS_FOLDER,
    DATA_KEY,
    UNFINISHED_RESTORE,
    Site,
    store_setting,
    stored_setting,
    unmigrated_site,
)
from shelfgate.infra.vault import Vault
from shelfgate.ops.backup import after_restore, row_encoding
from shelfgate.ops.backup.manifest import FORMAT, MANIFEST, Manifest, ManifestHeader, SavedTable

# A database that has only been migrated has no row in these. A worker's row means that Shelfgate is running.
_SIGNS_OF_USE = (tables.user, tables.merchant, tables.task, tables.audit_log, tables.worker)
_UNREADABLE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, RuntimeError)
_BLOCK = 1 << 20


def restore(settings: Settings, path: Path) -> Manifest:
    """Restore a backup, after checking it and the target. An interrupted restore can be run again."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            manifest = _read_manifest(archive)
        except (*_UNREADABLE, OSError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error).strip("\"'")
            raise _damaged(path, cause or "it ends too early") from None
        keys: dict[str, str] = {name: archive.read(f"keys/{name}").decode() for name in manifest.keys}
        site = unmigrated_site(settings)
        if not _is_loaded(site, manifest):
            _check_target(site, manifest)
            _check_key(site, manifest, keys.get(DATA_KEY))
            upgrade(site.db, manifest.revision)
            _check_tables(site, manifest, path)
            for name, key in keys.items():
                if not site.known_key(name):
                    site.keep_key(name, key)
            _load(site, archive, manifest, _copy_blobs(site, archive, manifest))
    upgrade(site.db)
    after_restore.finish(site, manifest.made_at)
    site.db.engine.dispose()
    return manifest


def _is_loaded(site: Site, manifest: Manifest) -> bool:
    """Return True if an interrupted restore of this backup has already written its rows."""
    with site.db.read() as conn:
        return bool(revision_of(conn)) and stored_setting(conn, UNFINISHED_RESTORE) == manifest.made_at.isoformat()


def _copy_blobs(site: Site, archive: ZipFile, manifest: Manifest) -> str:
    """Copy the blobs into a folder of the store that no other site uses, and return its name.

    The store may be that of a site which still runs. The name is stored first, so that a second try reuses the folder.
    """
    with site.db.write() as conn:
        folder: str = stored_setting(conn, BLOBS_FOLDER) or f"{RESTORED}{secrets.token_hex(8)}"
        store_setting(conn, BLOBS_FOLDER, folder)
    store = open_store(site.settings, folder)
    for key in manifest.blobs:
        if not key.startswith(RESTORED):  # an older version also saved the files of copies that shared its store
            with archive.open(f"blobs/{key}") as member, store.create(key) as blob:
                shutil.copyfileobj(member, blob, _BLOCK)
    return folder


def _damaged(path: Path, cause: str) -> Refusal:
    return DeploymentCode.BACKUP_DAMAGED.refusal(path=str(path), cause=cause[:200])


def _read_manifest(archive: ZipFile) -> Manifest:
    text = archive.read(MANIFEST)
    header = ManifestHeader.model_validate_json(text)
    if header.format > FORMAT or header.revision not in revisions():
        raise DeploymentCode.BACKUP_TOO_NEW.refusal(version=header.version[:40])
    manifest = Manifest.model_validate_json(text)
    rows = {saved.member: saved.rows for saved in manifest.tables}
    for name in manifest.members:
        with archive.open(name) as member:  # reading it to the end tests its checksum
            lines = sum(block.count(b"\n") for block in iter(lambda: member.read(_BLOCK), b""))
        if lines != rows.get(name, lines):
            raise ValueError(f"{name} has {lines} rows instead of {rows[name]}")
    return manifest


def _check_target(site: Site, manifest: Manifest) -> None:
    with site.db.read() as conn:
        revision, existing = revision_of(conn), inspect(conn).get_table_names()
        for name in (sign.name for sign in _SIGNS_OF_USE if sign.name in existing):
            if conn.execute(select(1).select_from(table(name)).limit(1)).first():
                raise DeploymentCode.RESTORE_OVERWRITES.refusal(table=name)
    if revision and revision > manifest.revision:
        raise DeploymentCode.RESTORE_NEEDS_EMPTY.refusal()


def _check_key(site: Site, manifest: Manifest, saved: str | None) -> None:
    own = site.known_key(DATA_KEY)
    key = own or saved
    if manifest.data_key_mark and not (key and Vault(key).mark == manifest.data_key_mark):
        if not own:
            raise DeploymentCode.RESTORE_KEY_MISSING.refusal()
        source = "SHELFGATE_DATA_KEY" if site.settings.data_key else str(site.settings.home / DATA_KEY)
        raise DeploymentCode.RESTORE_KEY_DIFFERS.refusal(source=source)


def _check_tables(site: Site, manifest: Manifest, path: Path) -> None:
    with site.db.read() as conn:
        found = inspect(conn)
        existing = found.get_table_names()
        for saved in manifest.tables:
            if saved.name not in existing or {c["name"] for c in found.get_columns(saved.name)} != set(saved.columns):
                raise _damaged(path, f"its table {saved.name} is not that of revision {manifest.revision}")


def _load(site: Site, archive: ZipFile, manifest: Manifest, blobs_folder: str) -> None:
    with site.db.write() as conn:
        for saved in manifest.tables:
            if saved.last_id:
                row_encoding.set_last_id(conn, saved.name, saved.last_id)
    with site.db.write() as conn:
        for saved in reversed(manifest.tables):  # deletes the initial rows, which the migration has put there
            conn.execute(table(saved.name).delete())
        for saved in manifest.tables:
            bare = row_encoding.bare_table(saved.name, saved.columns)
            for rows in _rows(archive, saved):
                insert_many(conn, bare, rows)
        store_setting(conn, BLOBS_FOLDER, blobs_folder)
        store_setting(conn, UNFINISHED_RESTORE, manifest.made_at.isoformat())


def _rows(archive: ZipFile, saved: SavedTable) -> Iterator[list[dict[str, Any]]]:
    readers = [(name, row_encoding.FROM_JSON[kind]) for name, kind in saved.columns.items()]
    with archive.open(saved.member) as member:
        while lines := member.readlines(_BLOCK):
            yield [
                {name: None if v is None else read(v) for (name, read), v in zip(readers, row, strict=True)}
                for row in map(orjson.loads, lines)
            ]
