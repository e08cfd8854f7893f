"""A PostgreSQL and a Redis on loopback, for as long as a block runs.

`python -m tests.support.services COMMAND...` runs a command with both.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile

import psycopg
import redis

from tests.support.programs import eventually, free_port, need


class Service:
    user = None
    crash_signal = signal.SIGKILL

    def __enter__(self):
        self.port, self.folder = free_port(), tempfile.mkdtemp(prefix="floortrace-service-")
        self.prepare()
        self.start()
        return self

    def __exit__(self, *error):
        self.crash()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, **quiet)
        eventually(self.ready)

    def crash(self):
        self.process.send_signal(self.crash_signal)
        self.process.wait()


class Postgres(Service):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    crash_signal = signal.SIGQUIT  # stops all its processes at once, with no checkpoint

    def __init__(self, *settings):
        self.settings = [word for setting in settings for word in ("-c", setting)]

    @property
    def url(self):
        return f"postgres://floortrace@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        options = [
            "--username=floortrace",
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        ]
        subprocess.run(
            [need("initdb"), *options, "."], cwd=self.folder, user=self.user, check=True, capture_output=True
        )

    def command(self):
        program = os.path.realpath(need("initdb")).replace("initdb", "postgres")
        return [program, "-D", ".", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", *self.settings]

    def ready(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Service):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [need("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def ready(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


if __name__ == "__main__":
    with Postgres("fsync=off") as database, Redis() as broker:
        urls = {"DATABASE_URL": database.url, "REDIS_URL": broker.url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | urls).returncode)
