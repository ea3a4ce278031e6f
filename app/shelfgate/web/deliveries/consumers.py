"""The Deliveries page: every consumer's watermark and lag, with pause, resume and replay."""

from datetime import datetime, timedelta

from flask import abort, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import ngettext
from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import consumers, log
from shelfgate.channels.jsonld import progress
from shelfgate.channels.status import ConsumerStatus, consumer_status
from shelfgate.channels.webhooks.subscription import host_of
from shelfgate.errors import DeliveryCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.infra.jobs.heartbeats import live_workers
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, go_to, is_htmx, page_conn, read, site, transact
from shelfgate.web.deliveries.states import ConsumerState, consumer_states

views = Views("deliveries", __name__, url_prefix="/deliveries")
views.add_app_template_filter(host_of, "host")


class ConsumerForm(forms.Form):
    consumer = forms.Text()
    endpoint_id = forms.Number()  # of the endpoint's page, if the request came from there


class ReplayForm(forms.PostForm):
    """The start of a replay: a time or a position."""

    since = forms.Moment()
    position = forms.Number()

    def start(self, conn: Connection) -> int | datetime:
        if self.since.raw_data:
            self.check()
            return self.since.data
        if self.position.data is None:
            raise DeliveryCode.POSITION_INVALID.refusal(
                "position", value=self.position.text[:30], last=outbox.head(conn)
            )
        return self.position.data


@views.get("", Permission.OPERATE)
def index() -> str:
    states = consumer_states(site(), page_conn())
    groups: dict[str, list[ConsumerState]] = {}  # by heading
    for state in states:
        if state.consumer and not state.endpoint:
            channel = state.consumer.channel
            groups.setdefault(_(channel.title) if channel.has_instances else _("Inside Shelfgate"), []).append(state)
    return render_template(
        "deliveries/_consumers.html" if is_htmx() else "deliveries/index.html",
        groups=groups,
        hooks=[state for state in states if state.endpoint],
        head=outbox.head(page_conn()),
        soon=clock.now() + timedelta(seconds=2),
        is_moving=any(state.is_moving for state in states),
        is_unattended=not live_workers(page_conn()),
    )


@views.post("/pause", Permission.OPERATE)
def pause() -> ResponseReturnValue:
    consumer = _load_consumer()
    transact(consumers.pause, actor(), consumer.name)
    if consumer.name == progress.CONSUMER:
        return _done(_("JSON-LD is paused. It resumes by itself after %(n)s minutes.", n=progress.PAUSE_MINUTES))
    return _done(_("“%(name)s” is paused. Its events wait until it is resumed.", name=consumer.title))


@views.post("/resume", Permission.OPERATE)
def resume() -> ResponseReturnValue:
    consumer = _load_consumer()
    transact(consumers.resume, actor(), consumer.name)
    return _done(_("“%(name)s” is resumed.", name=consumer.title))


@views.form("/replay", Permission.OPERATE)
def replay() -> ResponseReturnValue:
    consumer, form = _load_consumer(), ReplayForm()
    if form.is_submitted():
        with form.catch_refusal():
            count = transact(lambda conn: consumers.replay(conn, actor(), consumer.name, form.start(conn)))
            name = consumer.title
            if not count:
                return _done(_("“%(name)s” has had nothing since then, so nothing is replayed.", name=name))
            return _done(
                ngettext(
                    "“%(name)s” gets %(num)s change again.", "“%(name)s” gets %(num)s changes again.", count, name=name
                )
            )
    oldest = log.oldest(page_conn())
    return form.render(
        "deliveries/replay.html", consumer=consumer, oldest=oldest, oldest_at=outbox.time_of(page_conn(), oldest)
    )


def _load_consumer() -> ConsumerStatus:
    return read(consumer_status, ConsumerForm().consumer.data) or abort(404)


def _done(message: str) -> ResponseReturnValue:
    """Flash the message, and go back to the endpoint's page if the request came from there, else to the list."""
    endpoint_id = ConsumerForm().endpoint_id.data
    return go_to(url_for("webhooks.show", endpoint_id=endpoint_id) if endpoint_id else url_for(".index"), message)
