"""The REST API. It is an application of its own that reads no cookie, so it has no need of CSRF tokens."""

from flask import Flask

from shelfgate.api import access, heat, problems
from shelfgate.site import Site

PREFIX = "/api/v1"
_VIEWS = (heat,)


def create_api(site: Site) -> Flask:
    """To be mounted at PREFIX."""
    app = Flask(__name__, static_folder=None)
    app.extensions["site"] = site
    app.config["MAX_CONTENT_LENGTH"] = 10 << 20
    access.install(app)
    problems.install(app)
    for module in _VIEWS:
        app.register_blueprint(module.views)
    return app
