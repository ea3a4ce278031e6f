"""A second process that shares the batches of a large task with the command that waits for it."""

import os
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from shelfgate.infra.site import Site
from shelfgate.worker.embedded import finish_task


@contextmanager
def assisted(task_id: int) -> Iterator[None]:
    """With one processor there is nothing to gain, and no assistant."""
    if (os.cpu_count() or 1) < 2:
        yield
        return
    # -P keeps the user's folder off the import path, where a `csv.py` of theirs would be run.
    command = [sys.executable, "-P", "-m", "shelfgate", "assist", str(task_id)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL):
        yield


def assist(site: Site, task_id: int) -> None:
    """It stops after the job in hand once its standard input closes, as that does however the command ends."""

    def stop_if_alone() -> None:
        if select.select([sys.stdin], [], [], 0)[0]:
            raise EOFError

    with suppress(EOFError, KeyboardInterrupt):
        finish_task(site, task_id, stop_if_alone)
