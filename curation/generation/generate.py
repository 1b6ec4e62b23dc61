"""Make a source's corpus from the text in its folder, and leave a record of how."""

import shutil
from typing import TypedDict

from curation.core.errors import InputError, counted, some, suggest
from curation.core.files import write_json
from curation.core.io.outputs import OutputFolder
from curation.core.io.user_files import column_name
from curation.core.options import with_keywords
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
from curation.generation.options import GenerateOptions
from curation.measures.clients.approval import unshared
from curation.measures.clients.options import ModelOptions
from curation.measures.clients.session import connect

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


@with_keywords
def generate_source(
    workspace: Workspace, source: str, *, asking: ModelOptions, chosen: GenerateOptions, force: bool = False
) -> Generation:
    """Write the corpus into the source's folder. `cache` is relative to the workspace."""
    asking = asking.model_copy(update={"cache": workspace.resolve(str(asking.cache))})
    folder = _folder_of(workspace, source)
    withheld = unshared(workspace.settings.benchmark, {source: workspace.sources[source]}, "annotations")
    output = OutputFolder(folder.root, "generate", force=force, last=generated.FILE, remedy="Move it, or add --force.")
    _require_ours(folder, output)
    work: dialogues.Dialogues | scenarios.Scenarios
    if workspace.sources[source].reader == _OF_DIALOGUES:
        avatar = Avatar.of(chosen, asking, withheld)
        work = _dialogues(workspace, source, folder, avatar, chosen.limit)
        prompts, media = dialogues.PROMPTS, avatar.about
    else:
        scenes = scenarios.read_scenes(folder, chosen.limit)
        work = scenarios.Scenarios(scenes, chosen.per_script, _legal_actions(workspace, source))
        prompts, media = scenarios.PROMPTS, {}
    say(
        f"{work.summary}: {counted(work.requests, 'request')} to the language model, or up to "
        f"{TRIES * work.requests:,} if its replies do not fit. What is in the cache is not asked for again."
    )
    result = Generation(
        folder=str(folder.root), wanted=work.summary, requests=work.requests, made=0, forms={}, usage={}, left_out=[]
    )
    if chosen.dry_run:
        return result

    author = Author(connect(asking, withheld), chosen.json_schema)
    draft = work.make(author)
    if not draft.entries:
        first = "".join(f" The first fault: {lost.detail.rstrip('.')}." for lost in draft.left_out[:1])
        raise InputError(
            f"Nothing could be made for {source}, so its folder is as it was.{first} If the replies do not fit, try a "
            "larger model, or an endpoint with --json-schema."
        )
    about = author.session.model.about
    record = generated.Record(
        made_by=work.made_by(about["model"]),
        models={"text": {**about, "json_schema": chosen.json_schema}, **media},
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
