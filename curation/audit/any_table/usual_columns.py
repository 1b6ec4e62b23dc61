"""What to tell someone who has named no column of a table. The columns are suggested, and never assumed."""

import shlex
from collections.abc import Sequence

from curation.core.errors import some
from curation.core.io.user_files import column_name
from curation.core.terminal import printable

# For each option, the names that benchmarks give its column, the likeliest first.
_USUAL = {
    "--answer": "answer label labels gold target emotion sentiment",
    "--choices": "choices options label_set",
    "--prompt": "prompt question",
    "--text": "transcript transcription utterance text sentence",
    "--speaker": "speaker speaker_id actor",
    "--split": "split",
    "--media": "audio video media file path",
}


def ask_for_columns(benchmark: str, columns: Sequence[str]) -> str:
    spelling = {column_name(name): name for name in columns}
    named = {"--answer": "COLUMN"}
    for option, usual in _USUAL.items():
        if found := [spelling[name] for name in usual.split() if name in spelling]:
            named[option] = found[0]
    command = shlex.join(["mme-emotion", "audit", benchmark, *(word for pair in named.items() for word in pair)])
    known = f"Its columns: {some(columns, 20)}." if columns else "A release is a built folder, or ORG/NAME@VERSION."
    lines = [
        f"{benchmark} is not a release, so name its column of answers with --answer. For example:",
        f"  {command}",
        known,
        f"Each further column allows more checks: {', '.join(option for option in _USUAL if option != '--answer')}.",
    ]
    return "\n".join(map(printable, lines))
