"""Checks, as a process starts, that it has the same files and keys as the site's other processes.

Without them the first sign of a wrong setting would be dead letters, or secrets that nobody can read.
"""

import hmac
import logging
import secrets

from sqlalchemy import Connection

from shelfgate.errors import ActionCode, DeploymentCode
from shelfgate.infra.db.tables import site_setting
from shelfgate.infra.site import DATA_KEY, DATA_KEY_MARK, SECRET_KEY, Site, store_setting, stored_setting
from shelfgate.infra.vault import Vault

log = logging.getLogger(__name__)

_BLOBS_MARK = "blobs_mark"
MARKS = "marks/"
_SECRET_KEY_MARK = "secret_key_mark"


def check_process(site: Site, *, signs_sessions: bool = False) -> None:
    """Check a long-running process's files and keys. The site's first process leaves the marks for that."""
    check_data_key(site)
    if site.settings.blobs:  # a sign of several hosts, so a wrong key is caught before anything is sealed with it
        site.db.transact(site.sealing_vault)
    if signs_sessions:
        _note_secret_key(site)
    if not check_blobs(site):
        mark = f"{MARKS}{secrets.token_hex(8)}"
        with site.blobs.create(mark):
            pass

        def leave(conn: Connection) -> str | None:
            if blobs_mark(conn) is None:
                conn.execute(site_setting.insert().values(name=_BLOBS_MARK, value={"value": mark}))
            return blobs_mark(conn)

        if site.db.transact(leave) != mark:  # another process was first
            site.blobs.delete(mark)
            check_blobs(site)


def blobs_mark(conn: Connection) -> str | None:
    """The key of the blob by which this site recognises its store."""
    mark: str | None = stored_setting(conn, _BLOBS_MARK)
    return mark


def check_blobs(site: Site) -> bool:
    """Refuse a blob store that lacks the site's mark. Return False if no process has left a mark yet."""
    if mark := site.db.fetch(blobs_mark):
        try:
            site.blobs.open(mark).close()
        except FileNotFoundError:
            raise DeploymentCode.BLOBS_NOT_SHARED.refusal(store=str(site.blobs), mark=mark) from None
    return bool(mark)


def check_data_key(site: Site) -> None:
    pinned = site.db.fetch(stored_setting, DATA_KEY_MARK)
    key = site.known_key(DATA_KEY)
    if pinned and not (key and Vault(key).mark == pinned):
        raise ActionCode.DATA_KEY_WRONG.refusal()


def _note_secret_key(site: Site) -> None:
    """Warn if the secret key has changed. That is not refused, since it is the way to end every session."""
    mark = hmac.digest(site.secret_key().encode(), SECRET_KEY.encode(), "sha256").hex()
    if (last := site.db.fetch(stored_setting, _SECRET_KEY_MARK)) == mark:
        return
    site.db.transact(store_setting, _SECRET_KEY_MARK, mark)
    if last:
        log.warning(
            "SHELFGATE_SECRET_KEY differs from that of the web process which started before this one. "
            "Unless every web process has the same, users are signed out as they pass from one to another."
        )
