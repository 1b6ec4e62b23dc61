"""Run a command, and print its time and the peak memory of all its processes together.

python benchmarks/peak_memory.py dvc repro
"""

import os
import sys
import time
from contextlib import suppress

import psutil


def resident_bytes(mark: str) -> int:
    """Of the processes that have inherited the mark. The stages' server outlives its parent, so it is nobody's child.

    Shared libraries count once for each process, so this errs on the high side.
    """
    total = 0
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if mark in process.environ():
                total += process.memory_info().rss
    return total


def main() -> int:
    started, peak = time.monotonic(), 0
    mark = f"PEAK_MEMORY_{os.getpid()}"
    command = psutil.Popen(sys.argv[1:], env={**os.environ, mark: "1"})
    while command.poll() is None:
        peak = max(peak, resident_bytes(mark))
        time.sleep(0.5)
    print(f"{time.monotonic() - started:.0f} s, peak memory {peak / 1e9:.2f} GB", file=sys.stderr)
    return int(command.returncode)


if __name__ == "__main__":
    sys.exit(main())
