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
    """Run an assistant process for the task during the block, unless the machine has only one processor."""
    if (os.cpu_count() or 1) < 2:
        yield
        return
    # -P keeps the user's folder off the import path, where a `csv.py` of theirs would be run.
    command = [sys.executable, "-P", "-m", "shelfgate", "assist", str(task_id)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL):
        yield


def assist(site: Site, task_id: int) -> None:
    """Run the task's jobs until standard input closes, as it does however the command ends. The last job finishes."""

    def stop_if_alone() -> None:
        if select.select([sys.stdin], [], [], 0)[0]:
            raise EOFError

    with suppress(EOFError, KeyboardInterrupt):
        finish_task(site, task_id, stop_if_alone)
