"""A stranger's file at every place where a command writes.

Each command runs once, to show those places. It then runs again with a file planted at each in turn, with each of its
own files changed, and with files beside its own. It may work or stop, and loses none of them.
"""

import re
import shlex
import shutil
from contextlib import chdir
from itertools import count
from pathlib import Path

import click
import pytest

from curation.cli import main
from helpers import ROOT, SAMPLE, Bench, ballots, cli, labelled_clips, write_rows
from loopback_model import serving, write_lines
from loopback_videos import video_site
from scripted_author import author
from without_models import build

EDITION, MODEL = "published/study/1.0.0", "--model m --endpoint {model}"
WRITERS = {  # each way of writing: the workspace that it starts from, and its command
    "init": ("empty", "init new"),
    "fetch": ("linked", "fetch web --pause 0"),
    "generate": ("scripted", f"generate scenarios {MODEL} --limit 1"),
    "annotate export": ("unrated", "annotate export --raters ann --out round"),
    "annotate export for the web": ("unrated", "annotate export --format web --raters ann --out round"),
    "annotate import": ("unrated", "annotate import ann.csv"),
    "stage release": ("unreleased", "stage release"),
    "stage publish": ("unpublished", "stage publish"),
    "agreement": ("published", "agreement votes.csv --labels labels.csv"),
    "audit": ("published", "audit study --out audit.html"),
    "import": ("tabled", "import questions.csv --answer answer --out questions"),
    "repair": ("tabled", "repair questions.csv --answer answer --out repaired.csv"),
    "hydrate": ("published", f"hydrate {EDITION} --source s=data/s --out copy"),
    "export": ("published", "export study out --split test"),
    "export for lmms-eval": ("published", "export study out --format lmms-eval"),
    "run": ("published", f"run study {MODEL} --limit 2 --out new.jsonl"),
    "score": ("published", "score study given.jsonl --out new.json"),
    "stress": ("published", f"stress study {MODEL} --limit 2 --condition choice_order --out new.json"),
    "judge": ("published", f"judge study given.jsonl {MODEL} --limit 2 --out new.json --rating-sheet sheet.csv"),
    "leaderboard": ("published", "leaderboard scores.json --out board.html"),
    "report": ("published", "report study scores.json --out paper"),
}
MANY_FILES = {  # of the files that have this in common, one stands for all
    "init": lambda path: (path.parent, path.suffix),
    "report": lambda path: path.parent,  # every try draws all the figures, and one call moves all the files in
}
ONLY_PRINT = {"doctor", "explain", "check", "diff", "annotate raters"}
OWN_TEST = {"cache", "baseline", "browse", "upgrade"}  # these need a build, a model, a browser or an old workspace
INPUTS = {"--cookies", "--gates", "--instruction", "--ratings", "--lock", "--function", "--rubric", "--source"}
INPUTS |= {"--people", "--voice", "--face", "--known-from", "--models-folder", "--instructions", "--published"}
INPUTS |= {"--labels", "--stress", "--wheels"}
INPUTS |= {"--eval-results"}  # an output, which needs a release on the Hub
INPUTS |= {"--rating-pages"}  # an output, which needs replies with sound: test_reply_media.py plants a file there
INPUTS |= {"--plugin", "--cache"}  # a cache gains only files that are named by their digests
ARGUMENTS = {"init": {"folder"}, "export": {"folder"}, "agreement": {"votes"}, "annotate import": {"files"}}
ARGUMENTS |= {"score": {"predictions"}, "judge": {"predictions"}}
# DVC's folder, the caches, git's own files, and our records.
NO_PLACE_FOR_A_USER = re.compile(r"^build/|(^|/)(\.cache|fetched|\.git)/|(^|/)\.mme-emotion-|\.lock$")
MARK = b"a stranger's words\n"


def commands(group=main, path=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield " ".join([*path, name]), command


def may_name_a_file(parameter):
    return isinstance(parameter.type, click.Path | click.File) or re.search(
        r"FILE|DIR|FOLDER|PATH|--out", f"{parameter.metavar} {parameter.opts}"
    )


CHECKED = {name: command for name, command in commands() if name not in OWN_TEST}


@pytest.mark.parametrize(("name", "command"), CHECKED.items(), ids=list(CHECKED))
def test_every_command_and_every_option_that_names_a_file_is_known_here(name, command):
    lines = [line for _, line in WRITERS.values() if line.startswith(f"{name} ")]
    assert lines or name in ONLY_PRINT, f"Add `{name}` to WRITERS or to ONLY_PRINT."
    known = {word for line in lines for word in line.split()} | INPUTS | ARGUMENTS.get(name, set())
    unknown = [parameter.opts[0] for parameter in command.params if may_name_a_file(parameter)]
    assert not set(unknown) - known, "Use an output's option in WRITERS, or add an input's to INPUTS."


class Workspaces:
    """Each method fills a folder that a command then starts in."""

    def __init__(self, factory, cache, model, site):
        self.factory, self.cache, self.model, self.site, self.made = factory, cache, model, site, {}

    def __getitem__(self, name):
        if name not in self.made:
            self.made[name] = self.factory.mktemp(name) / "w"
            getattr(self, name)(self.made[name])
        return self.made[name]

    def continued(self, name, root):
        return Bench.existing(shutil.copytree(self[name], root))

    def empty(self, root):
        root.mkdir()

    def tabled(self, root):
        root.mkdir()
        shutil.copy(ROOT / "examples/questions.csv", root)

    def linked(self, root):
        self.site.pages = {"/a.mp4": (SAMPLE / "media/clip-01.mp4").read_bytes()}
        write_rows(root / "data/web/links.csv", [{"url": self.site.url("/a.mp4")}])
        bench = Bench(root, self.cache).edit("sources/web.yaml", reader="links", language="en", faces=False)
        self.lighten(bench.set(sources={"web": "data/web"}).add_tasks(t={"media": "required"}))

    def scripted(self, root):
        bench = Bench(root, self.cache).set(benchmark="scenarios", sources={"scenarios": "data/scenarios"})
        shutil.copytree(ROOT / "examples/scenarios", root / "data/scenarios")
        self.lighten(bench)

    def unrated(self, root):
        bench = Bench(root, self.cache).add_source("s", [{"id": "a", "file": "a.mp4"}], ballots(a="sad"))
        shutil.copy(SAMPLE / "media/clip-01.mp4", root / "data/s/a.mp4")
        write_rows(root / "ann.csv", [{"clip": "a", "emotion": "sad"}])
        self.lighten(build(bench.add_tasks(t={"media": "required"}), "filter"))

    def unreleased(self, root):
        bench = Bench(root, self.cache).add_source("s", labelled_clips(12, 4), license={"name": "mit", "share": "ids"})
        bench.add_tasks(t={}).set(release={"version": "1.0.0", "publish_to": "published"})
        self.lighten(bench.run("cues"))

    def unpublished(self, root):
        self.continued("unreleased", root).run("release", start="release").publish()
        for name in ("published", "manifests/study"):
            shutil.rmtree(root / name)

    def published(self, root):
        bench = self.continued("unpublished", root).run("publish", start="publish")
        write_lines(root / "given.jsonl", [{"id": item, "response": "sad"} for item in bench.items["id"]])
        write_rows(root / "votes.csv", ballots(a="sad sad sad", b="happy happy sad"))
        assert cli("score", root / "study", root / "given.jsonl", "--out", root / "scores.json").exit_code == 0

    @staticmethod
    def lighten(bench):
        """Each try copies the workspace."""
        for name in (".git", "sources/sample"):
            shutil.rmtree(bench.root / name)


def judge_or_answer(asked):
    if "one JSON object that has these keys" in asked.text:
        return author(asked)
    if "verdict_" not in asked.text:
        return "sad"
    return asked.verdict([1] if re.search(r'(?m)^1\. "', asked.text) else ["sad"])


@pytest.fixture(scope="module")
def workspaces(tmp_path_factory, cache):
    with serving(judge_or_answer) as model, video_site() as site:
        yield Workspaces(tmp_path_factory, cache, model, site)


def contents(root):
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in sorted(files.items()) if not NO_PLACE_FOR_A_USER.search(name)}


@pytest.mark.parametrize("writer", WRITERS)
def test_no_file_is_lost_that_we_did_not_write_or_that_was_changed_since(writer, workspaces, tmp_path):
    start, line = WRITERS[writer]
    arguments, numbers = shlex.split(line.format(model=workspaces.model.url)), count()

    def run(origin, planted):
        root = shutil.copytree(origin, tmp_path / str(next(numbers)))
        for name, content in planted.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        with chdir(root):
            result = cli(*arguments)
        after = contents(root)
        # Votes are a store that commands add to, so only the stranger's words must still be there.
        lost = [name for name in planted if MARK.strip() not in after.get(name, b"")]
        lost += [name for name in planted if after.get(name) != planted[name] and not name.startswith("votes/")]
        faults.extend(f"{name} was lost" for name in set(lost))
        where = {part for name in planted for part in Path(name).parts} | {"is not empty"}
        if result.exit_code and not any(part in result.stderr for part in where):
            faults.append(f"with {list(planted)} it stops, and does not say where: {result.stderr}")
        return root

    faults, before = [], contents(workspaces[start])
    done = run(workspaces[start], {})
    written = {name: content for name, content in contents(done).items() if before.get(name) != content}
    assert written, faults
    places = {MANY_FILES.get(writer, Path)(Path(name)): name for name in written}.values()
    for name in places:
        run(workspaces[start], {name: MARK})
        run(done, {name: written[name] + MARK})
    run(done, {Path(name).with_stem("mine").as_posix(): MARK for name in places})
    assert not faults
