"""List the location methods, one a line."""

from argparse import ArgumentParser, Namespace

from localization.engine.registry import METHODS, SAMPLERS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--samplers", action="store_true", help="list the samplers instead")


def run(args: Namespace) -> None:
    summaries = SAMPLERS if args.samplers else {name: method.summary for name, method in METHODS.items()}
    for name, summary in summaries.items():
        print(f"{name:16} {summary}")
