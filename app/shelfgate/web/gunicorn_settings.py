"""How `shelfgate serve` runs gunicorn."""

workers = 2
worker_class = "gthread"
threads = 8
preload_app = True
graceful_timeout = 2
loglevel = "warning"
control_socket_disable = True
