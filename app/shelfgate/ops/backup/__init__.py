"""A whole site in one file, which can be restored into either kind of database and of blob store."""

from shelfgate.ops.backup.dump import make
from shelfgate.ops.backup.load import restore
from shelfgate.ops.backup.manifest import Manifest
