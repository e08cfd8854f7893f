"""Copy the data, the stored files and the secret key to one file. The server may be running."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from facilities.errors import Refusal
from floortrace.backups.writing import write_backup
from floortrace.terminal import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path)


def run(args: Namespace) -> None:
    if args.file.is_dir() or not args.file.parent.is_dir():
        raise Refusal(f"{args.file} must name a file in a folder that exists.")
    with progress_bar() as progress:
        write_backup(args.file, progress)
    print(f"Wrote {args.file}. It holds people's movements and the secret key: keep it private.")
