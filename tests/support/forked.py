"""The `shelfgate` command, forked from a process that has imported it already. That saves a second or two a call."""

import multiprocessing
import os
import signal
import subprocess
import sys

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "pytest", "shelfgate.cli", "shelfgate_jobs.worker", "alembic.command"])


def _become_the_command(args, env, folder, paths):
    from shelfgate.cli import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(paths):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin = os.fdopen(0)
    main(args, prog_name="shelfgate")


class Forked:
    """As much of `subprocess.Popen` as the tests use. The three streams are paths."""

    def __init__(self, args, env, folder, stdin, stdout, stderr):
        stdout.touch()
        stderr.touch()
        self._process = _FORKS.Process(target=_become_the_command, args=(args, env, folder, (stdin, stdout, stderr)))
        self._process.start()
        self.args, self.pid = args, self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
