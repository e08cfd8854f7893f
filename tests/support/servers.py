"""Real `floortrace` processes, on a home of their own."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.support.programs import eventually, free_port

ROOT = Path(__file__).parents[2]


class Home:
    """On SQLite and the embedded broker, unless `environment` says otherwise."""

    def __init__(self, path, **environment):
        self.path = Path(path)
        own = {"FLOORTRACE_HOME": str(path), "DATABASE_URL": "", "REDIS_URL": "", "PYTHONPATH": str(ROOT)}
        self.environment = os.environ | own | environment
        self.environment.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)
        self.log = self.path.with_name(f"{self.path.name}.log")
        self.processes = []
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def attempt(self, *arguments):
        command = [sys.executable, "-m", "floortrace", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def run(self, *arguments):
        """The output of a command that must succeed."""
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def python(self, code):
        """The output of code that runs with Django set up on this home."""
        command = [sys.executable, "-c", f"from floortrace.cli import set_up; set_up()\n{code}"]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, *arguments):
        with self.log.open("a") as log:
            command = [sys.executable, "-m", "floortrace", *map(str, arguments)]
            self.processes.append(psutil.Popen(command, env=self.environment, stdout=log, stderr=log))
        return self.processes[-1]

    def serve(self, command="serve", port=None):
        process = self.start(command, "--port", port or self.port)

        def ready():
            assert process.poll() is None, self.log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port or self.port}/healthz").status_code == 200

        eventually(ready, 200)  # the demo first builds its facilities
        return process

    def link(self):
        """The last link with a secret that the server printed."""
        return eventually(lambda: re.findall(r"http://\S+/(?:welcome|enter)/\S+", self.log.read_text()))[-1]

    def stop(self):
        """Kill every process, with its children."""
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                for member in [process, *process.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.wait()
        self.processes = []
