"""`./run bench [NAME [OPTION...]]` runs one benchmark, or each in turn, on an empty temporary home."""

import os
import pkgutil
import subprocess
import sys
import tempfile
from importlib import import_module

import benchmarks
from floortrace.cli import set_up

NAMES = [found.name for found in pkgutil.iter_modules(benchmarks.__path__) if not found.name.startswith("_")]

if len(sys.argv) == 1:
    sys.exit(
        max([subprocess.run([sys.executable, "-P", "-m", "benchmarks", name]).returncode for name in NAMES])
    )
if sys.argv[1] not in NAMES:
    sys.exit(f"Choose a benchmark from: {', '.join(NAMES)}")
with tempfile.TemporaryDirectory(prefix="floortrace-bench-") as home:
    # Never the operator's own data.
    os.environ.update(FLOORTRACE_HOME=home, DATABASE_URL="", REDIS_URL="", FLOORTRACE_FILES=f"{home}/files")
    set_up()
    benchmark = import_module(f"benchmarks.{sys.argv[1]}")
    print(f"\n== {sys.argv[1]}: {(benchmark.__doc__ or '').splitlines()[0]}", flush=True)
    benchmark.main(sys.argv[2:])
