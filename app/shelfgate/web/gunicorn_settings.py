"""How `shelfgate serve` and the files in `deploy/` run gunicorn."""

workers = 2
worker_class = "shelfgate.web.server.waitress_worker.WaitressWorker"
worker_connections = 1000
threads = 8
preload_app = True
graceful_timeout = 2
loglevel = "warning"
control_socket_disable = True
