"""Train a model and make it active."""

from argparse import ArgumentParser, Namespace

from facilities.access import facility_named
from floortrace.terminal import progress_bar
from localization.engine.contract import Options
from localization.engine.registry import DEFAULT_METHOD
from localization.training import activate, train


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the facility")
    parser.add_argument("--method", default=DEFAULT_METHOD)
    parser.add_argument("--sampler", default="none")


def run(args: Namespace) -> None:
    facility = facility_named(args.name)
    with progress_bar() as progress:
        trained = train(facility, args.method, Options(args.sampler), progress)
    activate(trained)
    print(f"{trained} is now the active model of {facility}.")
