"""Run background jobs: training, review, uploads."""

import warnings
from argparse import ArgumentParser, Namespace

from celery.exceptions import SecurityWarning

from floortrace.celery import app
from floortrace.processes import present_as


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=int, choices=range(1, 65), default=4, metavar="1..64", help="at once (default: 4)"
    )


def run(args: Namespace) -> None:
    warnings.simplefilter("ignore", SecurityWarning)  # about pickles run as root; this app takes only JSON
    with present_as("worker"):
        # Threads are enough, as each job gets a process of its own.
        worker = app.Worker(
            pool_cls="threads",
            concurrency=args.jobs,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        worker.start()
