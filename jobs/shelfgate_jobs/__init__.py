"""The function that RQ calls. A message carries a job's id and nothing else."""

import os
from functools import cache

from shelfgate.infra.jobs.heartbeats import worker_id
from shelfgate.infra.site import Site, open_site
from shelfgate.worker.execute import run_job


@cache
def current_site() -> Site:
    """This process's site. The worker opens it before it forks, so that no job pays for the start-up."""
    return open_site()


def run(job_id: int) -> None:
    """Run a job in RQ's forked child, under the id of the worker that waits for it."""
    run_job(current_site(), job_id, worker_id(os.getppid()))
