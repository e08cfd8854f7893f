"""Finds the programs that some tests need, and waits for things to happen."""

import shutil
import socket
import time
from pathlib import Path

import pytest


def find_program(name):
    folders = [None, "/usr/sbin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    return next(filter(None, (shutil.which(name, path=folder) for folder in folders)), None)


def need(name):
    return find_program(name) or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, timeout_s=90, every_s=0.1):
    """What `check` returns once that is true."""
    until = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < until, f"still not so after {timeout_s} s"
        time.sleep(every_s)
    return result
