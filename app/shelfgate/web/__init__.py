"""The console. Each module's `views` blueprint is registered. Views only authorise, call a service and render."""

import os
from importlib import import_module

from flask import Flask
from htmx_flask import Htmx
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.utils import find_modules

from shelfgate import api
from shelfgate.api import bounded_requests
from shelfgate.infra import host_check, logs, resources
from shelfgate.infra.site import Site, open_site
from shelfgate.web import request_log, security
from shelfgate.web.common import access, error_pages, languages, repeated_requests, template_helpers
from shelfgate.web.jsonld import public

# Importing these would create a second application, or load gunicorn.
_SERVER_MODULES = ("shelfgate.web.wsgi", "shelfgate.web.server.")


def create_app(site: Site | None = None) -> Flask:
    if site is None:
        site = open_site()
        logs.configure(site.settings)
        host_check.check_process(site, signs_sessions=True)
        os.register_at_fork(after_in_child=site.db.after_fork)
    app = bounded_requests.LimitedFlask(__name__, template_folder=resources.TEMPLATES, static_folder=resources.STATIC)
    app.extensions["site"] = site
    app.config.update(MAX_CONTENT_LENGTH=bounded_requests.max_upload_bytes(), SEND_FILE_MAX_AGE_DEFAULT=600)
    app.extensions["api"] = api.create_api(site)
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {api.PREFIX: app.extensions["api"]})  # type: ignore[method-assign]
    app.wsgi_app = request_log.RequestLog(app.wsgi_app, app, app.extensions["api"])  # type: ignore[method-assign]
    if proxies := site.settings.proxy_count:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=proxies, x_proto=proxies, x_host=proxies)  # type: ignore[method-assign]
    Htmx(app)
    languages.install(app, site)
    template_helpers.install(app)
    access.install(app)  # before the CSRF check, which would read an anonymous client's whole upload
    security.install(app, site)
    repeated_requests.install(app)
    error_pages.install(app)
    for name in find_modules(__name__, recursive=True):
        if not name.startswith(_SERVER_MODULES) and hasattr(module := import_module(name), "views"):
            app.register_blueprint(module.views)
    app.wsgi_app = public.PublicRoutes(site, app.wsgi_app)  # type: ignore[method-assign]
    return app
