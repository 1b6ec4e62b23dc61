"""Set up a process before its libraries load: no telemetry, no chatter, and few searches for garbage."""

import atexit
import gc
import logging
import os
import warnings

NO_TELEMETRY = {
    "PYANNOTE_METRICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DVC_NO_ANALYTICS": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "ORT_DISABLE_TELEMETRY": "1",
}
NO_CHATTER = {
    "TRANSFORMERS_VERBOSITY": "error",
    "DATASETS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONWARNINGS": "ignore:resource_tracker",  # a process of its own, which remarks on every worker that is ended
}

# Under `uv run`, Ray would upload the whole workspace, footage included, and start its workers in that copy.
_NO_UPLOAD = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}


def quiet_libraries() -> None:
    """Keep libraries from reporting to their makers, and their warnings off the screen."""
    os.environ.update(NO_TELEMETRY)
    for name, value in (NO_CHATTER | _NO_UPLOAD).items():
        os.environ.setdefault(name, value)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)


def collect_garbage_rarely() -> None:
    """Libraries make millions of lasting objects as they load; searching those takes a fifth of a short stage."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
