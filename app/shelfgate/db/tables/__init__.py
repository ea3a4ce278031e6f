"""Every table. Alembic owns the schema: a change here needs a migration, and a test holds the two alike."""

from shelfgate.db.tables.accounts import *  # noqa: F403
from shelfgate.db.tables.base import metadata as metadata
from shelfgate.db.tables.catalog import *  # noqa: F403
from shelfgate.db.tables.editing import *  # noqa: F403
from shelfgate.db.tables.jsonld import *  # noqa: F403
from shelfgate.db.tables.letters import *  # noqa: F403
from shelfgate.db.tables.master_data import *  # noqa: F403
from shelfgate.db.tables.ownership import *  # noqa: F403
from shelfgate.db.tables.quality import *  # noqa: F403
from shelfgate.db.tables.reports import *  # noqa: F403
from shelfgate.db.tables.review import *  # noqa: F403
from shelfgate.db.tables.search import *  # noqa: F403
from shelfgate.db.tables.sheets import *  # noqa: F403
from shelfgate.db.tables.stock import *  # noqa: F403
from shelfgate.db.tables.suppliers import *  # noqa: F403
from shelfgate.db.tables.supply import *  # noqa: F403
from shelfgate.db.tables.system import *  # noqa: F403
from shelfgate.db.tables.tokens import *  # noqa: F403
from shelfgate.db.tables.webhooks import *  # noqa: F403
