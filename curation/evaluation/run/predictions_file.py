"""The file that `run` writes. The same run may add tasks and items to it, and no other may replace it."""

import json
from collections.abc import Collection
from pathlib import Path

from curation.core.errors import InputError
from curation.core.io.outputs import OutputFile
from curation.core.io.table_formats import TABLE_SUFFIXES
from curation.core.tables import Row
from curation.evaluation.run.spoken import MediaFolder


class PredictionsFile:
    def __init__(self, path: Path, force: bool) -> None:
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise InputError(f"--out {path}: predictions are written as JSON Lines. Name the file {path.stem}.jsonl.")
        self._output = OutputFile(path, "run", force=force)
        self._output.check()
        self._media = MediaFolder(path, force)
        self._media.check()

    def earlier(self, run: Row, afresh: Collection[str] | None) -> dict[str, Row]:
        """The predictions to keep, by id. `afresh` has the ids of a run that keeps none."""
        path, found = self._output.path, _predictions_in(self._output.path)
        if any(line["run"] != run for line in found.values()):
            why = "holds another model's, checkpoint's, release's or setting's predictions"
        elif afresh is None:
            return found
        elif lost := found.keys() - set(afresh):
            why = f"holds {len(lost):,} predictions that --fresh would not ask for again"
        else:
            return {}
        if not self._output.force:
            raise InputError(f"{path} {why}. Choose another --out, or add --force.")
        return {}

    def write(self, predictions: Collection[Row]) -> None:
        self._media.receive(predictions)
        self._output.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in predictions))


def _predictions_in(path: Path) -> dict[str, Row]:
    """By id. Empty unless `run` wrote every line."""
    try:
        lines = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        return {line["id"]: line for line in lines} if all("model" in line["run"] for line in lines) else {}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}
