"""An endpoint's messages and their attempts, with the ways to send one again."""

from flask import abort, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from shelfgate.catalog.outbox import consumers
from shelfgate.channels import failures
from shelfgate.channels.status import consumer_status
from shelfgate.channels.webhooks import actions, endpoints, history, messages, signing
from shelfgate.channels.webhooks.messages import MessageStatus
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import EndpointRow, MessageRow
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, go_to, is_htmx, page_conn, read, transact
from shelfgate.web.deliveries.states import state_of

views = Views("webhooks", __name__, url_prefix="/deliveries/endpoints/<int:endpoint_id>")


class MessagesQuery(forms.PageQuery):
    status = forms.Lenient(MessageStatus)
    seen = forms.Number()  # in a poll: the failures or attempts that the page shows


def load_endpoint(endpoint_id: int) -> EndpointRow:
    return read(endpoints.get, endpoint_id) or abort(404)


@views.get("", Permission.OPERATE)
def show(endpoint_id: int) -> ResponseReturnValue:
    endpoint = load_endpoint(endpoint_id)
    consumer = consumer_status(page_conn(), endpoint.consumer)
    failure_count = consumer.failures if consumer else 0
    if is_htmx():
        return _reload_unless(failure_count)
    query = MessagesQuery()
    blocking = messages.first_waiting(page_conn(), endpoint_id)
    attempts = history.attempts_of(page_conn(), blocking.id, size=1).rows if blocking and failure_count else []
    page = history.messages_of(page_conn(), endpoint_id, query.status.data, query.after.data)
    return render_template(
        "deliveries/endpoint.html",
        endpoint=endpoint,
        consumer=consumer,
        state=state_of(consumer),
        last_failure=next(iter(attempts), None),
        letter_id=failures.open_stall_id(page_conn(), endpoint.consumer),
        merchant=merchants.get(page_conn(), endpoint.merchant_id) if endpoint.merchant_id else None,
        old_secrets=signing.old_secrets(endpoint),
        page=page,
        latest=history.latest_attempts(page_conn(), page.rows),
    )


@views.get("/messages/<int:message_id>", Permission.OPERATE)
def message(endpoint_id: int, message_id: int) -> ResponseReturnValue:
    endpoint, row = _load_message(endpoint_id, message_id)
    if is_htmx():
        return _reload_unless(row.attempts)
    return render_template(
        "deliveries/message.html",
        endpoint=endpoint,
        message=row,
        consumer=consumers.find(page_conn(), endpoint.consumer),
        is_asked_for=actions.is_send_queued(page_conn(), message_id),
        page=history.attempts_of(page_conn(), message_id, MessagesQuery().after.data),
    )


@views.post("/ping", Permission.OPERATE)
def ping(endpoint_id: int) -> ResponseReturnValue:
    message_id = transact(actions.ping, actor(), load_endpoint(endpoint_id))
    return go_to(url_for(".message", endpoint_id=endpoint_id, message_id=message_id))


@views.post("/retry", Permission.OPERATE)
def retry(endpoint_id: int) -> ResponseReturnValue:
    transact(actions.retry_now, actor(), load_endpoint(endpoint_id))
    return go_to(url_for(".show", endpoint_id=endpoint_id))


@views.post("/messages/<int:message_id>/resend", Permission.OPERATE)
def resend(endpoint_id: int, message_id: int) -> ResponseReturnValue:
    transact(actions.resend, actor(), *_load_message(endpoint_id, message_id))
    return go_to(url_for(".message", endpoint_id=endpoint_id, message_id=message_id))


@views.post("/messages/<int:message_id>/skip", Permission.OPERATE)
def skip(endpoint_id: int, message_id: int) -> ResponseReturnValue:
    transact(actions.skip, actor(), *_load_message(endpoint_id, message_id))
    flash(_("The message is skipped, and those behind it are sent."))
    return go_to(url_for(".message", endpoint_id=endpoint_id, message_id=message_id))


def _load_message(endpoint_id: int, message_id: int) -> tuple[EndpointRow, MessageRow]:
    row = read(messages.get, message_id)
    if row is None or row.endpoint_id != endpoint_id:
        abort(404)
    return load_endpoint(endpoint_id), row


def _reload_unless(count: int) -> ResponseReturnValue:
    """Answer the poll of a page that waits for an attempt: reload the whole page once its count is outdated."""
    return ("", 204) if MessagesQuery().seen.data == count else ("", 204, {"HX-Refresh": "true"})
