"""The `shelfgate` command in processes of its own."""

import os
import signal
import subprocess
import sys

from tests.support.servers import free_port, is_listening, wait_until


class Commands:
    def __init__(self, settings, folder):
        chosen = {"HOME": settings.home, "DATABASE_URL": settings.database_url, "REDIS_URL": settings.redis_url}
        self.env = dict(os.environ) | {f"SHELFGATE_{name}": str(value) for name, value in chosen.items() if value}
        self.folder = folder
        self._started = []

    def run(self, *args, stdin=None):
        command = [sys.executable, "-P", "-m", "shelfgate", *map(str, args)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, input=stdin, capture_output=True, text=True, timeout=240
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *args, module="shelfgate"):
        """Its output goes to the file `process.log`."""
        log = self.folder / f"{args[0]}-{len(self._started)}.log"
        with log.open("wb") as out:
            command = [sys.executable, "-m", module, *map(str, args)]
            process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=out, stderr=out, start_new_session=True
            )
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
