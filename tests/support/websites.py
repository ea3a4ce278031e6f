"""Small web servers on loopback, standing in for other people's."""

import threading
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""


class _Quiet(WSGIRequestHandler):
    def log_message(self, *args):
        pass


class Website:
    """Serves `app`, which a test may replace at any time."""

    def __init__(self, app, tls=None):
        self.app, self.requests = app, []
        self._server = make_server("127.0.0.1", 0, self._answer, _Server, _Quiet)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _answer(self, environ, start_response):
        self.requests.append(dict(environ))
        return self.app(environ, start_response)

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


def answering(body, status="200 OK", **headers):
    """`body` is bytes or text, or a function that gives the chunks."""

    def app(environ, start_response):
        named = {"content_type": "text/html; charset=utf-8"} | headers
        start_response(status, [(name.replace("_", "-"), value) for name, value in named.items()])
        return body() if callable(body) else [body.encode() if isinstance(body, str) else body]

    return app
