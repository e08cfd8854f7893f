"""Reviews a 24-hour track in a process that holds nothing else: `python -m benchmarks._day FILE`."""

import sys
import time
from pathlib import Path

import numpy as np

from localization.engine.tracker.model import Tracker

if __name__ == "__main__":
    arrays = dict(np.load(sys.argv[1]))
    started = time.process_time()
    positions = Tracker.from_arrays(arrays).review(arrays["day"])
    # Not getrusage, whose peak is inherited from the parent.
    peak_kb = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(
        f"{len(positions):,} s of one track: {time.process_time() - started:.0f} s, peak {peak_kb // 1024} MB"
    )
