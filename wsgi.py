"""For `gunicorn wsgi:app`."""

from shelfgate.web import create_app

app = create_app()
