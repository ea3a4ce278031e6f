"""The production web server: Waitress inside gunicorn's workers."""
