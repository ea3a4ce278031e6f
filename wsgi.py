"""For `gunicorn wsgi:app`."""

from shelfgate.web.wsgi import app as app
