import os
from pathlib import Path

from tests.support.programs import eventually


def wait_for_file(facility, progress, path):
    """A job that runs for as long as a test wants, and says which process it is."""
    Path(path).with_suffix(".pid").write_text(str(os.getpid()))
    eventually(Path(path).exists)
