"""The process of one job: `python -m jobs.child JOB ATTEMPT`."""

import os
import sys

import django

if __name__ == "__main__":
    os.nice(5)  # pushes and the live map come first
    django.setup()

    from jobs.running import run_as_child

    run_as_child(int(sys.argv[1]), int(sys.argv[2]))
