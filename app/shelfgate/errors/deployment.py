"""Error codes for a misconfigured process, for backup and restore, and for code pools after a restore."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class DeploymentCode(Code, layer=Layer.SYSTEM):
    BLOBS_UNAVAILABLE = (
        N_("The store of files cannot be reached"),
        N_("%(cause)s."),
        N_("Check SHELFGATE_BLOBS and the SHELFGATE_S3_ settings, and that the bucket exists."),
    )
    BLOBS_NOT_SHARED = (
        N_("This is not the site's store of files"),
        N_("The site's other processes keep their files elsewhere: %(store)s has no “%(mark)s”."),
        N_(
            "Give every process the same SHELFGATE_BLOBS. If the files are lost for good, "
            "put an empty file of that name there."
        ),
    )
    KEY_NEEDED = (
        N_("A key is not set"),
        N_("%(variable)s is not set, and a key made on this host would be unknown to the others."),
        N_("Set it on every host, to the site's key or, for a new site, to the output of “openssl rand -hex 32”."),
    )
    TABLE_NAME_TAKEN = (
        N_("The database has another program's table"),
        N_("Shelfgate needs a table named “%(table)s”, and the database has one with other columns."),
        N_("Give Shelfgate a database of its own."),
    )
    NO_SITE = (
        N_("There is no site"),
        N_("The database that the settings name has none of Shelfgate's tables."),
        N_("Check SHELFGATE_HOME and SHELFGATE_DATABASE_URL."),
    )
    BACKUP_EXISTS = (
        N_("The file exists"),
        N_("“%(path)s” exists, and a backup overwrites nothing."),
        N_("Choose another name."),
    )
    BACKUP_DAMAGED = (
        N_("The backup cannot be read"),
        N_("“%(path)s” is damaged, or is no backup of Shelfgate: %(cause)s."),
        N_("Nothing was restored. Copy the file again, or use another backup."),
        Layer.FILE,
    )
    BACKUP_TOO_NEW = (
        N_("The backup is newer than the program"),
        N_("The backup was made by Shelfgate %(version)s, in a form that this version does not know."),
        N_("Upgrade Shelfgate, and restore it then."),
        Layer.FILE,
    )
    RESTORE_OVERWRITES = (
        N_("The database is in use"),
        N_("The database has rows in %(table)s, and a restore overwrites nothing."),
        N_("Stop Shelfgate, and point SHELFGATE_HOME or SHELFGATE_DATABASE_URL at an empty one."),
    )
    RESTORE_NEEDS_EMPTY = (
        N_("The database has newer tables"),
        N_("The backup is of an older version, and this version has already made its tables in the database."),
        N_("Restore into a database without tables. The data is then brought up to date."),
    )
    RESTORE_KEY_MISSING = (
        N_("The data key is missing"),
        N_("The backup was made without its keys, and its codes and credentials need the data key."),
        N_("Set SHELFGATE_DATA_KEY to the key of the site that was backed up."),
    )
    RESTORE_KEY_DIFFERS = (
        N_("The data key does not fit the backup"),
        N_("The backup's codes and credentials need another data key than %(source)s."),
        N_("Set SHELFGATE_DATA_KEY to that site's key, which a backup with keys holds as keys/data-key."),
    )
    RESTORE_UNFINISHED = (
        N_("A restore has not finished"),
        N_("The restore of the backup of %(time)s was interrupted, or is still running."),
        N_("Let it finish, or run “shelfgate restore” again with the same file."),
    )
    RESTORE_CLOCK_BEHIND = (
        N_("This host's clock is behind"),
        N_("A restore takes new ids from the clock, and at %(time)s they would repeat those in the backup."),
        N_("Set the clock, and run “shelfgate restore” again with the same file."),
    )
    POOL_UNCONFIRMED = (
        N_("The pool waits to be confirmed"),
        N_("The site was restored from a backup of %(time)s, and codes of %(sku)s may have been handed out since."),
        N_(
            "Strike those codes and confirm the pool, from Home or with “shelfgate stock strike-codes” and "
            "“confirm-pools”. Then send this command again, with the same operation id."
        ),
    )
    POOL_CODE_STRUCK = (
        N_("The code was handed out"),
        N_("This code was struck after a restore, because a buyer has it."),
        N_("Leave it out."),
    )
