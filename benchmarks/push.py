"""Readings stored a second over HTTP, beside a DRF serializer that writes a row for each."""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import uvloop
from django.conf import settings

from benchmarks import _office
from benchmarks._client import hammer, json_request
from tests.support.programs import eventually, free_port
from tests.support.servers import Home

SECONDS = 4


def _messages(token: str, size: int) -> list[bytes]:
    gateways, rssi = _office.heard(100)
    start = datetime.now(UTC) - timedelta(hours=2)
    rows = [
        reading
        for second in range(_office.LAP_S)
        for subject in range(100)
        for reading in _office.readings(
            (start + timedelta(seconds=second, milliseconds=subject)).isoformat(timespec="milliseconds"),
            subject,
            gateways[second, subject],
            rssi[second, subject],
        )
    ]
    return [
        json_request("/api/v1/readings", token, {"readings": rows[at : at + size]})
        for at in range(0, len(rows), size)
    ]


def _rate(port: int, messages: list[bytes], clients: int) -> float:
    uvloop.run(hammer(port, messages, clients, 0.5))
    began = time.perf_counter()
    answers = uvloop.run(hammer(port, messages, clients, SECONDS))
    return sum(status == 200 for status, _ in answers) / (time.perf_counter() - began)


def _listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def main(argv: list[str]) -> None:
    home, plain_port = Home(settings.HOME / "server"), free_port()
    token = _office.set_up_office(home)
    plain = subprocess.Popen(
        [sys.executable, "-m", "benchmarks._plain", settings.HOME / "plain.sqlite3", str(plain_port)]
    )
    try:
        home.serve("web")
        eventually(lambda: _listening(plain_port))
        print(f"{'A push':>7} {'Clients':>8} {'Floortrace':>11} {'Baseline':>9} {'Ratio':>6}")
        for size in (20, 1000):
            messages = _messages(token, size)
            rates = {
                str(clients): [size * _rate(port, messages, clients) for port in (home.port, plain_port)]
                for clients in (1, 4, 32)
            }
            rates["best"] = [max(column) for column in zip(*rates.values(), strict=True)]
            for clients, (ours, theirs) in rates.items():
                print(f"{size:7} {clients:>8} {ours:11,.0f} {theirs:9,.0f} {ours / theirs:6.1f}", flush=True)
    finally:
        plain.kill()
        home.stop()
