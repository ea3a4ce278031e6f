"""The outside lane of an RQ worker. RQ forks for each job, which is unsafe beside threads, so they get a process."""

import multiprocessing
import os
from contextlib import suppress
from multiprocessing.process import BaseProcess

from shelfgate.infra.jobs import Lane, has_jobs
from shelfgate.infra.site import Site
from shelfgate.worker import embedded
from shelfgate.worker.signals import stop_on_signal

_GRACE_SECONDS = 2


class OutsideLaneProcess:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._process: BaseProcess | None = None

    def start_if_needed(self) -> None:
        """Start the process if the lane has a job and the process is not running."""
        if self._process and self._process.is_alive():
            return
        with self._site.db.read() as conn:
            if not has_jobs(conn, lanes=[Lane.OUTSIDE]):
                return
        self._process = multiprocessing.get_context("fork").Process(target=self._work, args=(os.getpid(),), daemon=True)
        self._process.start()

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.join(_GRACE_SECONDS)
            self._process.kill()

    def _work(self, parent_id: int) -> None:
        self._site.db.after_fork()
        stop_on_signal()
        with suppress(KeyboardInterrupt):
            embedded.work(self._site, [Lane.OUTSIDE], until=lambda: os.getppid() != parent_id)
