"""Let a stage's folder change whenever a table changes that later stages read past it.

So dvc.yaml gives each stage only the stage before it as a dependency, and `dvc dag` can be read.
"""

from pathlib import Path

from curation.core.digests import digest, file_digest
from curation.core.files import write_json

# Paths below build/. `shortlist` passes on no votes, so that new votes run none of the stages that touch media.
PASSED_ON = {
    "agree": ["gather"],
    "shortlist": ["gather/recordings.parquet", "gather/spans.parquet"],
    "segment": ["shortlist"],
    "transcribe": ["segment"],
    "cues": ["transcribe"],
    "match": ["cues"],
    "filter": ["agree", "match"],
    "split": ["filter"],
}


def record_inputs(build: Path, stage: str) -> None:
    if stage in PASSED_ON:
        write_json(build / stage / "inputs.json", {name: _content(build / name) for name in PASSED_ON[stage]})


def _content(path: Path) -> str:
    files = [path] if path.is_file() else sorted(path.glob("[!.]*"))
    return digest([(file.name, file_digest(file)) for file in files])
