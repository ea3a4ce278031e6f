"""The WSGI application, for `gunicorn shelfgate.web.wsgi:app`."""

import sys

from shelfgate.errors import Refusal
from shelfgate.infra import disk
from shelfgate.infra.blobs import StoreUnavailable
from shelfgate.web import create_app

_APP_LOAD_ERROR = 4  # at this status gunicorn stops, instead of starting the worker again and again

try:
    app = create_app()
except Exception as error:
    cause = disk.find_disk_full(error) or error
    if not isinstance(cause, Refusal | StoreUnavailable | disk.DiskFull):
        raise
    print(f"{cause.problem.code.name}: {cause.problem.message} {cause.problem.remedy}", file=sys.stderr)
    sys.exit(_APP_LOAD_ERROR)
