"""The function that RQ calls. A message carries a job's id and nothing else."""

from functools import cache

from shelfgate.runner.execute import run_job
from shelfgate.site import Site, open_site


@cache
def current_site() -> Site:
    """The worker opens it before it forks, so that no job pays for the start-up."""
    return open_site()


def run(job_id: int) -> None:
    run_job(current_site(), job_id)
