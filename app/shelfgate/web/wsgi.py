"""For `gunicorn shelfgate.web.wsgi:app`."""

import sys

from shelfgate.blobs import StoreUnavailable
from shelfgate.errors import Refusal
from shelfgate.web import create_app

_APP_LOAD_ERROR = 4  # at this status gunicorn stops, instead of starting the worker again and again

try:
    app = create_app()
except (Refusal, StoreUnavailable) as error:
    print(f"{error.problem.code.name}: {error.problem.message} {error.problem.remedy}", file=sys.stderr)
    sys.exit(_APP_LOAD_ERROR)
