"""A rebuild is many short processes, which spend most of their time starting and ending."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Libraries make millions of lasting objects as they load; searching those takes a fifth of a short stage."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
