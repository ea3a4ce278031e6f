"""The console. Views are thin: they authorise, call a service and render."""

import os

from flask import Flask
from htmx_flask import Htmx
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.middleware.proxy_fix import ProxyFix

from shelfgate import api
from shelfgate.api import bounded_requests
from shelfgate.infra import host_check, logs, resources
from shelfgate.infra.site import Site, open_site
from shelfgate.web import (
    api_reference,
    downloads,
    health,
    home,
    ownership,
    products,
    quality,
    request_log,
    search,
    security,
)
from shelfgate.web.accounts import auth, merchants, tokens, users
from shelfgate.web.categories import categories, lists, mappings, rule_templates, site_details
from shelfgate.web.common import access, error_pages, languages, repeated_requests, template_helpers
from shelfgate.web.dead_letters import views
from shelfgate.web.deliveries import consumers, demo_receivers, endpoints, events, messages
from shelfgate.web.editing import bulk, drafts, sales
from shelfgate.web.history import audit, product_history, undo
from shelfgate.web.jsonld import preview, public, releases, settings, storefront
from shelfgate.web.monitoring import alerts, dashboard, figure_rows, metrics, workers
from shelfgate.web.review import comments, conflicts, groups, heat, queue, risk_settings
from shelfgate.web.stock import codes as stock_codes
from shelfgate.web.stock import overview as stock
from shelfgate.web.stock import skus as stock_skus
from shelfgate.web.stock import waiting_pools
from shelfgate.web.suppliers import admin as supplier_setup
from shelfgate.web.suppliers import overview as suppliers
from shelfgate.web.suppliers import push as supplier_push
from shelfgate.web.suppliers import run_pages as supplier_runs
from shelfgate.web.tasks import rows, tasks
from shelfgate.web.uploads import wizard

_VIEWS = (
    *(api_reference, views, health, home, products),
    *(search, quality),
    *(consumers, demo_receivers, endpoints, events, messages),
    *(bulk, drafts, ownership, sales),
    *(stock, stock_codes, stock_skus, waiting_pools),
    *(suppliers, supplier_push, supplier_runs, supplier_setup),
    *(downloads, rows, tasks, wizard),
    *(preview, releases, settings, storefront),
    *(alerts, dashboard, figure_rows, metrics, workers, site_details),
    *(audit, product_history, undo),
    *(auth, languages, merchants, tokens, users),
    *(comments, conflicts, groups, heat, risk_settings, queue),
    *(categories, lists, mappings, rule_templates),
)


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
    for module in _VIEWS:
        app.register_blueprint(module.views)
    app.wsgi_app = public.PublicRoutes(site, app.wsgi_app)  # type: ignore[method-assign]
    return app
