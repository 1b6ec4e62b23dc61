"""Make a source's corpus from the text in its folder, and leave a record of how."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypedDict

from curation.core.engine.cache import Cache
from curation.core.errors import InputError, counted, some, suggest
from curation.core.files import write_json
from curation.core.io.outputs import OutputFolder
from curation.core.io.user_files import column_name
from curation.core.progress import say
from curation.core.workspace.layout import Workspace
from curation.corpora import generated
from curation.corpora.folder import Folder
from curation.generation import dialogues, scenarios
from curation.generation.author import AGAIN, TRIES, Author
from curation.generation.avatar.avatar import Avatar
from curation.generation.avatar.person import read_cast
from curation.generation.avatar.voices import PiperVoice
from curation.generation.dialogue_table import read_dialogues
from curation.generation.draft import Draft
from curation.measures.clients.model import Model
from curation.measures.clients.session import Session, forget_replies
from curation.measures.clients.settings import generation_options, require_in_range

_OF_DIALOGUES, _OF_SCENARIOS = "avamerg", "empathyagent"  # the readers whose forms we write
_READ_AS_ITEMS = ["train*.json", "val*.json", "dev*.json", "test*.json", "sample*.json", generated.FILE]


class Generation(TypedDict):
    folder: str
    wanted: str  # such as "10 dialogues"
    requests: int  # if every reply fits at once
    made: int  # of those wanted
    forms: dict[str, int]  # `asked`, those that fit `at_once` or `later`, and the `echoes` among these
    usage: dict[str, int]
    left_out: list[dict[str, str]]  # `clip_id`, `reason` and `detail`, as in the ledger


def generate_source(
    workspace: Workspace,
    source: str,
    *,
    model: str | None = None,
    endpoint: str | None = None,
    local: bool = False,
    function: str | Callable[..., str] | None = None,
    json_schema: bool = False,
    voice: str = "piper",
    voice_model: str | None = None,
    face: str = "drawn",
    per_script: int = 1,
    limit: int | None = None,
    dry_run: bool = False,
    max_tokens: int = 1024,
    options: Mapping[str, Any] | None = None,
    key_variable: str = "OPENAI_API_KEY",
    concurrency: int | None = None,
    timeout: float = 300,
    retries: int = 5,
    cache: str | Path = ".cache",
    fresh: bool = False,
    force: bool = False,
) -> Generation:
    """Write the corpus into the source's folder. `cache` is relative to the workspace."""
    store = Cache(workspace.resolve(str(cache)))
    where = None if dry_run else Model(model, endpoint, local, function)
    require_in_range(limit=limit, max_tokens=max_tokens, concurrency=concurrency, timeout=timeout, retries=retries)
    folder = _folder_of(workspace, source)
    output = OutputFolder(folder.root, "generate", force=force, last=generated.FILE, remedy="Move it, or add --force.")
    _require_ours(folder, output)
    work: dialogues.Dialogues | scenarios.Scenarios
    if workspace.sources[source].reader == _OF_DIALOGUES:
        avatar = Avatar.of(voice, voice_model, face, timeout, retries, store)
        work, prompts, media = _dialogues(workspace, source, folder, avatar, limit), dialogues.PROMPTS, avatar.about
    else:
        work = scenarios.Scenarios(scenarios.read_scenes(folder, limit), per_script, _legal_actions(workspace, source))
        prompts, media = scenarios.PROMPTS, {}
    say(
        f"{work.summary}: {counted(work.requests, 'request')} to the language model, or up to "
        f"{TRIES * work.requests:,} if its replies do not fit. What is in the cache is not asked for again."
    )
    result = Generation(
        folder=str(folder.root), wanted=work.summary, requests=work.requests, made=0, forms={}, usage={}, left_out=[]
    )
    if where is None:
        return result

    client = where.client(generation_options(max_tokens, options), key_variable, timeout, retries, store)
    if fresh or callable(function):
        forget_replies(client, store)
    author = Author(Session(client, store), json_schema, where.at_once(concurrency))
    draft = work.make(author)
    if not draft.entries:
        first = "".join(f" The first fault: {lost.detail.rstrip('.')}." for lost in draft.left_out[:1])
        raise InputError(
            f"Nothing could be made for {source}, so its folder is as it was.{first} If the replies do not fit, try a "
            "larger model, or an endpoint with --json-schema."
        )
    record = generated.Record(
        made_by=work.made_by(client.about["model"]),
        models={"text": {**client.about, "json_schema": json_schema}, **media},
        prompts={**prompts, "again": AGAIN},
        left_out=draft.left_out,
    )
    _write(output, draft, record)
    return result | {
        "made": sum(map(len, draft.entries.values())),
        "forms": author.tally,
        "usage": dict(author.session.usage),
        "left_out": [lost.model_dump() for lost in draft.left_out],
    }


def _folder_of(workspace: Workspace, source: str) -> Folder:
    if source not in workspace.sources:
        raise InputError(
            f"params.yaml does not enable the source '{source}'. Add a line `{source}: FOLDER` under `sources`. "
            + suggest(source, workspace.sources)
        )
    if workspace.sources[source].reader not in (_OF_DIALOGUES, _OF_SCENARIOS):
        raise InputError(
            f"sources/{source}.yaml: to be generated, a source needs `reader: {_OF_DIALOGUES}` for dialogues, or "
            f"`reader: {_OF_SCENARIOS}` for scenarios."
        )
    return Folder(workspace.source_folder(source))


def _require_ours(folder: Folder, output: OutputFolder) -> None:
    """Before any request. Another's items beside ours would be read with them, and said to be generated."""
    written = output.written()
    output.check(written)
    found = (path.relative_to(folder.root).as_posix() for name in _READ_AS_ITEMS for path in folder.matching(name))
    if others := [name for name in found if name not in written]:
        raise InputError(
            f"{folder.root} holds {some(others)}, which `generate` did not write. Give the generated corpus a folder "
            "of its own."
        )


def _dialogues(
    workspace: Workspace, source: str, folder: Folder, avatar: Avatar, limit: int | None
) -> dialogues.Dialogues:
    if not (table := folder.find_table("dialogues")):
        raise folder.mismatch("dialogues.csv")
    about, people, found = workspace.sources[source], folder.find_table("people"), read_dialogues(table)
    cast = read_cast(people, about.consent, f"under `consent` in sources/{source}.yaml") if people else {}
    names = {line.person for dialogue in found for line in dialogue.lines}
    if unknown := min(cast.keys() - names, default=None):
        raise InputError(f"{people}: nobody in {table.name} is called '{unknown}'. {suggest(unknown, names)}")
    voiceless = sorted(name for name in names if "voice" not in cast.get(name, {}))
    if isinstance(avatar.voice, PiperVoice) and voiceless and not (about.language or "en").startswith("en"):
        raise InputError(
            f"Piper's stock voices speak English, and {source} is in '{about.language}'. In people.csv, give a `voice` "
            f"to {some(voiceless)}; or choose another --voice."
        )
    avatar.require_fit(cast)
    return dialogues.Dialogues(found[:limit], cast, avatar)


def _legal_actions(workspace: Workspace, source: str) -> list[str]:
    """Those of the task that will ask for them, so that they are listed once."""
    for entry in (task.entry(source) for task in workspace.tasks.values() if source in task.entries):
        for question, labels in entry.questions.items():
            if column_name(question) == "actions" and labels:
                return list(labels)
    raise InputError(
        f"{workspace.manifest_file} has no task that asks {source} the question `actions`. Add one, with the legal "
        "actions as its `labels`, as in manifests/scenarios.yaml."
    )


def _write(output: OutputFolder, draft: Draft, record: generated.Record) -> None:
    with output.replacing() as new:
        for name, entries in draft.entries.items():
            write_json(new / name, entries)
        for name, stored in draft.media.items():
            (new / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(stored, new / name)
        write_json(new / generated.FILE, record.model_dump())
