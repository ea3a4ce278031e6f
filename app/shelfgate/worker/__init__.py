"""Runs jobs. RQ, the embedded worker and the commands that wait for a task all come through here."""
