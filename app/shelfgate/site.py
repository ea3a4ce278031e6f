"""One installation: its settings, its database and its blobs."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from shelfgate.blobs import BlobStore, FolderStore
from shelfgate.db import Database, upsert_many
from shelfgate.db.migrate import upgrade
from shelfgate.db.tables import site_setting
from shelfgate.errors import ActionCode
from shelfgate.settings import Settings, load_settings
from shelfgate.vault import Vault

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
# Stored settings that an admin gives in the console.
ADDRESS = "site_address"
CURRENCY = "site_currency"


@dataclass(frozen=True)
class Site:
    settings: Settings
    db: Database
    blobs: BlobStore

    def url(self, conn: Connection) -> str:
        """The address that product URLs are built on: the setting, else the admin's, else the console's own."""
        given = self.settings.site_url or stored_setting(conn, ADDRESS)
        return str(given or stored_setting(conn, "console_address", DEFAULT_ADDRESS))

    def secret_key(self) -> str:
        """The setting, else a key generated once and kept in the home folder."""
        return self.settings.secret_key or self._generated("secret-key")

    def vault(self) -> Vault:
        """For reading what is sealed. Its key is the setting, else generated like the secret key."""
        return Vault(self.settings.data_key or self._generated("data-key"))

    def sealing_vault(self, conn: Connection) -> Vault:
        """For sealing, in a transaction. The first use pins the key, so that a host with another one is refused."""
        vault = self.vault()
        mark = vault.digest(b"", "key mark").hex()
        pinned = stored_setting(conn, "data_key_mark")
        if pinned is None:
            conn.execute(site_setting.insert().values(name="data_key_mark", value={"value": mark}))
        elif pinned != mark:
            raise ActionCode.DATA_KEY_WRONG.refusal()
        return vault

    def _generated(self, name: str) -> str:
        path = self.settings.home / name
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=self.settings.home) as draft:  # readable by us alone
                draft.write(secrets.token_hex(32))
                draft.flush()
                with suppress(FileExistsError):  # another process was first; both use its key
                    path.hardlink_to(draft.name)
        return path.read_text().strip()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for large temporary files. The system's own is often held in memory."""
        parent = self.settings.home / "scratch"
        parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as folder:
            yield Path(folder)


def open_site(settings: Settings | None = None) -> Site:
    """Create the home folder and migrate the database, if that is still to do."""
    settings = settings or load_settings()
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ActionCode.SETTING_INVALID.refusal("home", cause=str(error)) from None
    db = Database(settings)
    try:
        upgrade(db)
    except DBAPIError as error:
        raise ActionCode.DATABASE_UNAVAILABLE.refusal(cause=str(error.orig)) from None
    return Site(settings, db, FolderStore(settings.home.resolve() / "blobs"))


def stored_setting(conn: Connection, name: str, default: Any = None) -> Any:
    """A setting that is kept in the database, so that every host sees the same."""
    stored = conn.execute(select(site_setting.c.value).where(site_setting.c.name == name)).scalar()
    return default if stored is None else stored["value"]


def store_setting(conn: Connection, name: str, value: Any) -> None:
    upsert_many(conn, site_setting, [{"name": name, "value": {"value": value}}])
