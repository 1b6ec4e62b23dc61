"""A task for inspect-ai."""

from shutil import copyfile

from curation.core.tables import Row
from curation.evaluation.harness.items import COPIED, TaskExport
from curation.measures.clients.exchange import Request

COMMAND = "inspect eval {folder} --model PROVIDER/MODEL --no-log-images"  # or each log would hold the media


def write_task(export: TaskExport) -> int:
    export.write_items(f"inspect_{export.name}.jsonl", _media)
    copyfile(COPIED / "inspect_task.py", export.folder / f"inspect_{export.name}.py")
    return len(export.items)


def _media(export: TaskExport, request: Request) -> Row:
    return {
        "frames": [export.save(frame, "image") for frame in request.frames()],
        "video": export.save(request.video_file(), "video"),
        "audio": export.save(None if request.sound_is_in_video else request.audio, "audio"),
    }
