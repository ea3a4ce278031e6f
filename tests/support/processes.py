"""The `shelfgate` command in processes of its own."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.forked import Forked
from tests.support.servers import free_port, is_listening, wait_until


class Commands:
    def __init__(self, settings, folder):
        chosen = {"HOME": settings.home, "DATABASE_URL": settings.database_url, "REDIS_URL": settings.redis_url}
        self.env = dict(os.environ) | {f"SHELFGATE_{name}": str(value) for name, value in chosen.items() if value}
        self.folder = folder
        self._started = []

    def run(self, *args, stdin=None):
        with tempfile.TemporaryDirectory() as folder:
            given, out, err = (Path(folder, name) for name in ("in", "out", "err"))
            given.write_text(stdin or "")
            process = Forked([*map(str, args)], self.env, self.folder, given, out, err)
            self._started.append(process)
            done = subprocess.CompletedProcess(args, process.wait(240), out.read_text(), err.read_text())
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *args, module=None):
        """Its output goes to the file `process.log`. With `module`, it runs in a new interpreter."""
        log, words = self.folder / f"{args[0]}-{len(self._started)}.log", [*map(str, args)]
        if module:
            with log.open("wb") as out:
                command = [sys.executable, "-P", "-m", module, *words]
                process = subprocess.Popen(
                    command, env=self.env, cwd=self.folder, stdout=out, stderr=out, start_new_session=True
                )
        else:
            process = Forked(words, self.env, self.folder, os.devnull, log, log)
        process.log = log
        self._started.append(process)
        return process

    def serve(self, command="serve"):
        port = free_port()
        process = self.start(command, "--port", port)
        wait_until(lambda: process.poll() is not None or "Shelfgate is at" in process.log.read_text(), "the server")
        assert is_listening(port), process.log.read_text()
        process.url = f"http://127.0.0.1:{port}"
        return process

    def stop_all(self):
        for process in self._started:
            process.send_signal(signal.SIGCONT)
            process.terminate()
        for process in self._started:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def living_in_session(process):
    """Without the dead that init has yet to reap, which a slow machine leaves of gunicorn's workers for a moment."""
    listed = subprocess.run(["ps", "-s", str(process.pid), "-o", "stat=,args="], capture_output=True, text=True)
    return [line for line in listed.stdout.splitlines() if not line.startswith("Z")]
