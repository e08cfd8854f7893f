"""A real MQTT broker on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import time

import pytest
from paho.mqtt import publish

PROGRAM = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
USER, PASSWORD = "floortrace", "broker password"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Mosquitto:
    def __init__(self, folder):
        if not (PROGRAM and shutil.which("openssl")):
            pytest.skip("needs mosquitto and openssl")
        self.folder, self.port, self.tls_port = folder, free_port(), free_port()
        self._run(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
            " -subj /CN=broker -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
        )
        self._run("mosquitto_passwd -c -b passwords", USER, PASSWORD)
        self.certificate = (folder / "certificate.pem").read_text()
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\npassword_file passwords\nlistener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile certificate.pem\nkeyfile key.pem\n"
        )

    def _run(self, command, *arguments):
        subprocess.run([*command.split(), *arguments], cwd=self.folder, check=True, capture_output=True)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.tls_port)) == 0

    def start(self):
        self.process = subprocess.Popen(
            [PROGRAM, "-c", "mosquitto.conf"], cwd=self.folder, stderr=subprocess.DEVNULL
        )
        eventually(self._listens)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def publish(self, topic, payload, retain=False):
        auth = {"username": USER, "password": PASSWORD}
        publish.single(topic, payload, qos=1, retain=retain, hostname="127.0.0.1", port=self.port, auth=auth)
