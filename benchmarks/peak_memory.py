"""Run a command, and print its time and the peak memory of all its processes together.

python benchmarks/peak_memory.py dvc repro
"""

import sys
import time
from contextlib import suppress

import psutil


def resident_bytes(root: psutil.Process) -> int:
    """Shared libraries count once for each process, so this errs on the high side."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total


def main() -> int:
    started, peak = time.monotonic(), 0
    command = psutil.Popen(sys.argv[1:])
    while command.poll() is None:
        peak = max(peak, resident_bytes(command))
        time.sleep(0.5)
    print(f"{time.monotonic() - started:.0f} s, peak memory {peak / 1e9:.2f} GB", file=sys.stderr)
    return int(command.returncode)


if __name__ == "__main__":
    sys.exit(main())
