"""`shelfgate serve` and clients that are slow, or that send more than it takes."""

import json
import socket
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse
from types import SimpleNamespace

import pytest

from shelfgate.infra.settings import Settings
from shelfgate.infra.site import open_site
from shelfgate.web.server import waitress_worker
from shelfgate.web.server.request_body import RequestBody
from tests.support.api import token_for
from tests.support.processes import Commands, living_in_session
from tests.support.servers import wait_until

FORM = b"POST /sign-in HTTP/1.1\r\nHost: x\r\nContent-Type: application/x-www-form-urlencoded\r\n"
LARGE_FILE = "/static/vendor/tabler/tabler.min.css"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    site = open_site(Settings(home=folder / "home"))
    commands, token = Commands(site.settings, folder), token_for(site, "admin")
    try:
        process = commands.serve()
        process.port, process.token = int(process.url.rpartition(":")[2]), token
        yield process
        with connect(process, FORM):
            process.terminate()
            process.wait(30)
            wait_until(lambda: not living_in_session(process), "the processes to end")
        assert "Traceback" not in process.log.read_text()
    finally:
        commands.stop_all()
        site.db.engine.dispose()


def connect(server, sent):
    client = socket.socket()
    client.settimeout(60)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.connect(("127.0.0.1", server.port))
    client.sendall(sent)
    return client


def answer(client):
    response = HTTPResponse(client)
    response.begin()
    return response.status, response.read()


def request(server, method, path, body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response, response.read()


@pytest.mark.parametrize(
    ("sent", "clients"),
    [
        (b"GET /healthz HTTP/1.1\r\nHost: x\r\nX-Half", 400),
        (FORM + b"Content-Length: 100\r\n\r\nname=", 400),
        (FORM + b"Transfer-Encoding: chunked\r\n\r\n5\r\nna", 400),
        (f"GET {LARGE_FILE} HTTP/1.1\r\nHost: x\r\n\r\n".encode() * 60, 40),
    ],
    ids=["headers", "body", "chunks", "reader"],
)
def test_slow_clients_do_not_stop_it_from_answering(server, sent, clients):
    assert len(request(server, "GET", LARGE_FILE)[1]) > 300_000
    with ExitStack() as held:
        for _ in range(clients):
            held.enter_context(connect(server, sent))
        assert [request(server, "GET", "/sign-in")[0].status for _ in range(4)] == [200] * 4


def test_a_body_that_arrives_in_pieces_is_read_whole(server):
    pieces = [b'{"merchant": "nobody", "items": [', *[b" " * 50_000] * 10, b"]}"]
    response, body = request(server, "POST", "/api/v1/heat", iter(pieces), Authorization=f"Bearer {server.token}")
    assert (response.status, json.loads(body)["code"]) == (404, "NOT_FOUND")


def test_a_body_over_the_limit_is_refused_by_the_application_before_it_is_sent(server):
    head = (
        f"POST /api/v1/imports HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.token}\r\nExpect: 100-continue\r\n"
        f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {300 << 20}\r\n\r\n"
    )
    with connect(server, head.encode()) as client:
        status, body = answer(client)
        assert (status, json.loads(body)["code"], client.recv(1)) == (413, "BODY_TOO_LARGE", b"")


def test_an_endless_chunk_header_is_refused(server):
    with connect(server, FORM + b"Transfer-Encoding: chunked\r\n\r\n" + b"1" * ((64 << 10) + 1)) as client:
        assert answer(client)[0] == 400


def test_the_connection_is_kept_after_a_304(server):
    etag = request(server, "GET", LARGE_FILE)[0].headers["ETag"]
    asked = f"GET {LARGE_FILE} HTTP/1.1\r\nHost: x\r\nIf-None-Match: {etag}\r\n\r\n".encode()
    with connect(server, asked) as client:
        assert answer(client)[0] == 304
        client.sendall(asked)
        assert answer(client)[0] == 304


def test_the_cookie_is_secure_when_a_proxy_on_this_host_reports_https(server):
    assert "Secure" in request(server, "GET", "/sign-in", X_Forwarded_Proto="https")[0].headers["Set-Cookie"]
    assert "Secure" not in request(server, "GET", "/sign-in")[0].headers["Set-Cookie"]


def test_a_buffered_body_is_not_on_the_disk_in_the_clear(tmp_path):
    body, sent = RequestBody(tmp_path), b"GIFT-1234\n" * 50_000
    body.append(sent)
    body._file.seek(0)
    assert b"GIFT-1234" not in body._file.read()
    assert body.getfile().read() == sent


def test_idle_and_crowding_connections_are_closed_and_those_being_answered_are_not():
    def closed(limit, *states):
        found = []
        channels = [
            SimpleNamespace(
                last_activity=time.time() - silent,
                requests=["running"] * is_answered,
                request=SimpleNamespace(body_bytes_received=received, close=lambda: None),
                handle_close=lambda number=number: found.append(number),
            )
            for number, (silent, received, is_answered) in enumerate(states)
        ]
        waitress_worker._close_stalled(channels, limit)
        return found

    assert closed(100, (70, 0, False), (70, 0, True), (50, 0, False)) == [0]
    assert closed(4, (1, 0, False), (9, 0, True), (5, 0, False), (2, 0, False)) == [2]
    assert closed(100, (9, 0, False), (1, 1 << 30, False), (5, 1 << 30, False), (2, 1 << 30, False)) == [2]
