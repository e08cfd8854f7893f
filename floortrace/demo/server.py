"""Runs the server, with the simulator pushing to it."""

from floortrace.commands.web import address_of, listen, serve_on
from floortrace.demo.entry import entry_path
from floortrace.demo.feeding import feeding
from floortrace.demo.sites import open_sites
from floortrace.processes import supervising


def serve(host: str, port: int) -> None:
    listener = listen(host, port)
    address = address_of(listener)
    with supervising("worker", "track"):
        sites = open_sites()
        print(f"Sign in with this link:\n  {address}{entry_path()}")
        print(
            "All of it is simulated. A week of history fills in, newest first. Ctrl-C stops it.", flush=True
        )
        with feeding(sites, address):
            serve_on(listener)
