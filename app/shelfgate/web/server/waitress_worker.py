"""A gunicorn worker that serves with Waitress. Gunicorn keeps the processes, and Waitress the connections.

Waitress receives a whole request before a thread gets it, and sends the answer after the thread has left, so a slow
client holds a socket and nothing else. Gunicorn's own workers give each client a thread for as long as it likes.
"""

import logging
import os
import resource
import time
from operator import attrgetter
from typing import Any

from gunicorn.errors import ConfigError
from gunicorn.workers.base import Worker
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server
from waitress.task import WSGITask
from waitress.utilities import BadRequest, RequestEntityTooLarge

from shelfgate.api.bounded_requests import max_upload_bytes
from shelfgate.infra.settings import load_settings
from shelfgate.infra.site import scratch_root
from shelfgate.web.server.request_body import RequestBody

_IDLE_SECONDS = 60
_MAX_HEADER_BYTES = 64 << 10
_MAX_UNFINISHED_BYTES = 2 << 30  # of all the bodies that are still arriving
_FILES_PER_CONNECTION = 3  # its socket, its body and its download
_OTHER_FILES = 256
_CHECK_SECONDS = 0.5


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = RequestBody(self.adj.scratch_root)

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        if self.chunked and len(self.body_rcv.control_line) + len(self.body_rcv.trailer) > _MAX_HEADER_BYTES:
            self.error, self.completed = BadRequest("A chunk's header or the trailer is too long"), True
        if self.error:
            self.expect_continue = False
        if isinstance(self.error, RequestEntityTooLarge):
            # The application refuses it by this length, in the format and the language of its other refusals.
            length = max(self.content_length, self.body_bytes_received)
            self.headers.update(CONTENT_LENGTH=str(length), CONNECTION="close")
            self.error = None
        return consumed


class _Task(WSGITask):  # type: ignore[misc]
    def start(self) -> None:
        super().start()
        if self.channel.total_outbufs_len:  # the client sends requests without reading the answers
            self.request.headers["CONNECTION"] = "close"

    def set_close_on_finish(self) -> None:
        """Keep the connection open after a 304. Waitress would close it, because it has no Content-Length."""
        if self.has_body or self.version == "1.0" or self.request.headers.get("CONNECTION", "").lower() == "close":
            super().set_close_on_finish()

    def get_environment(self) -> dict[str, Any]:
        """Trust `X-Forwarded-Proto` from the allowed proxies, as gunicorn's own workers do."""
        environ: dict[str, Any] = super().get_environment()
        trusted = {*self.channel.adj.forwarded_allow_ips, "localhost"}  # which Waitress calls a Unix socket's peer
        if environ.get("HTTP_X_FORWARDED_PROTO") == "https" and trusted & {"*", environ["REMOTE_ADDR"]}:
            environ["wsgi.url_scheme"] = "https"
        return environ


class _Channel(HTTPChannel):  # type: ignore[misc]
    parser_class = _Parser
    task_class = _Task


class WaitressWorker(Worker):  # type: ignore[misc]
    @classmethod
    def check_config(cls, cfg: Any, _log: Any) -> None:
        if cfg.is_ssl:
            raise ConfigError("This worker has no TLS. Let a proxy add HTTPS.")

    def run(self) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every request that waits its turn
        limit, sockets = _connection_limit(self.cfg.worker_connections), dict[int, Any]()
        created = create_server(
            self.wsgi,
            map=sockets,
            sockets=[listener.sock for listener in self.sockets],
            threads=self.cfg.threads,
            backlog=self.cfg.backlog,
            connection_limit=limit,
            max_request_header_size=_MAX_HEADER_BYTES,
            max_request_body_size=max_upload_bytes() + 1,
            recv_bytes=64 << 10,
            outbuf_overflow=16 << 20,  # so that pages are served while the disk is full
            outbuf_high_watermark=1 << 62,  # at this mark a thread would wait for the client
            clear_untrusted_proxy_headers=False,  # SHELFGATE_PROXY_COUNT decides that
            log_socket_errors=False,
        )
        created.adj.scratch_root = scratch_root(load_settings())
        created.adj.forwarded_allow_ips = self.cfg.forwarded_allow_ips
        servers = [server for server in sockets.values() if isinstance(server, BaseWSGIServer)]
        for server in servers:
            server.channel_class = _Channel
        while self.alive and self.ppid == os.getppid():
            self.notify()
            _serve_for(sockets, _CHECK_SECONDS)
            _close_stalled(_channels(sockets), limit)
        for server in servers:
            server.accepting = False
        deadline = time.monotonic() + self.cfg.graceful_timeout
        while time.monotonic() < deadline and any(map(_is_in_use, _channels(sockets))):
            self.notify()
            _serve_for(sockets, 0.05)


def _connection_limit(wanted: int) -> int:
    """Raise the limit on open files as far as `wanted` connections need. Return how many connections fit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = wanted * _FILES_PER_CONNECTION + _OTHER_FILES
    allowed = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return max(allowed - _OTHER_FILES, _OTHER_FILES) // _FILES_PER_CONNECTION


def _serve_for(sockets: dict[int, Any], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        wasyncore.loop(timeout=left + 0.001, use_poll=True, map=sockets, count=1)


def _channels(sockets: dict[int, Any]) -> list[_Channel]:
    return [channel for channel in list(sockets.values()) if isinstance(channel, _Channel)]


def _is_in_use(channel: _Channel) -> bool:
    """Return whether a connection is answering a request or receiving an upload."""
    is_receiving = channel.request is not None and time.time() - channel.last_activity < 1
    return bool(channel.requests or channel.total_outbufs_len or is_receiving)


def _close_stalled(channels: list[_Channel], limit: int) -> None:
    """Close waiting connections, longest silent first, if they are idle or exceed the connection or byte limit."""
    waiting = sorted((channel for channel in channels if not channel.requests), key=attrgetter("last_activity"))
    surplus = len(channels) - limit * 3 // 4
    unfinished = sum(map(_bytes_received, waiting))
    for position, channel in enumerate(waiting):
        is_idle = time.time() - channel.last_activity > _IDLE_SECONDS
        received = _bytes_received(channel)
        if is_idle or position < surplus or (received and unfinished > _MAX_UNFINISHED_BYTES):
            unfinished -= received
            if channel.request is not None:
                channel.request.close()
            channel.handle_close()


def _bytes_received(channel: _Channel) -> int:
    return channel.request.body_bytes_received if channel.request is not None else 0
