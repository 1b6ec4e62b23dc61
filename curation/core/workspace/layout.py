"""A workspace: its files, read once, and the places where a build writes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from curation.core.engine.cache import Cache
from curation.core.engine.capacity import Cluster, Workers
from curation.core.engine.models import Checkpoint, find_model
from curation.core.errors import InputError, suggest
from curation.core.io.user_files import column_name
from curation.core.io.yaml_files import read_yaml
from curation.core.plugins import load_files
from curation.core.registry import registry
from curation.core.workspace.gates import ClipGate, ClipGates, Gates
from curation.core.workspace.manifest import Manifest, Task
from curation.core.workspace.merged_questions import with_merged_questions
from curation.core.workspace.settings import PluginSettings, Settings
from curation.core.workspace.sources import Level, Question, Source


def questions_of(name: str, source: Source, tasks: Collection[Task]) -> dict[str, Question]:
    """The questions that a source's file declares or a task asks of it."""
    asked = {
        column_name(question): Question(level=_level_for(task))
        for task in tasks
        if name in task.entries
        for question in task.entry(name).questions
    }
    declared = {column_name(question): spec for question, spec in source.questions.items()}
    return with_merged_questions(asked | declared, name, tasks)


def _level_for(task: Task) -> Level:
    kind = registry("task kind")[task.kind]
    return "open" if kind.open_vocabulary else "multi" if kind.several_labels else "nominal"


def with_sources(tasks: Mapping[str, Task], wanted: Callable[[str, str], bool]) -> dict[str, Task]:
    """Each task with only the sources that it is `wanted` with. A task that has none left is gone."""
    narrowed = {}
    for name, task in tasks.items():
        if entries := {source: entry for source, entry in task.entries.items() if wanted(name, source)}:
            narrowed[name] = task.model_copy(update={"entries": entries})
    return narrowed


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Workspace":
        """The workspace that `folder` is, or lies in."""
        for candidate in [folder, *folder.absolute().parents]:
            if (candidate / "params.yaml").is_file():
                return cls(candidate)
        raise InputError(
            f"There is no params.yaml in {folder.absolute()} or above it. "
            "Change to a workspace, or make one with `mme-emotion init DIR`."
        )

    @cached_property
    def settings(self) -> Settings:
        path = self.root / "params.yaml"
        load_files(map(self.resolve, read_yaml(path, PluginSettings).plugins), f"{path}, plugins")
        return read_yaml(path, Settings)

    @cached_property
    def sources(self) -> dict[str, Source]:
        """The enabled sources, by name."""
        return {name: read_yaml(self._named("sources", name), Source) for name in sorted(self.settings.sources)}

    @cached_property
    def manifest(self) -> Manifest:
        return read_yaml(self.manifest_file, Manifest)

    @cached_property
    def gates(self) -> Gates:
        return self._read_gates(Gates)

    @cached_property
    def clip_gates(self) -> dict[str, ClipGate]:
        return self._read_gates(ClipGates).clip

    def _read_gates(self, model: type[Gates]) -> Gates:
        _ = self.settings  # which loads the plug-ins
        path = self.root / "quality" / "gates.yaml"
        return read_yaml(path, model) if path.exists() else model()

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The tasks that an enabled source feeds, each without its other sources."""
        described = [path.stem for path in (self.root / "sources").glob("*.yaml")]
        for name, task in self.manifest.tasks.items():
            if unknown := min(task.entries.keys() - described, default=None):
                raise InputError(
                    f"{self.manifest_file}, tasks.{name}.from: there is no sources/{unknown}.yaml. "
                    + suggest(unknown, described)
                )
        tasks = with_sources(self.manifest.tasks, lambda _, source: source in self.sources)
        if not tasks:
            raise InputError(
                f"No task in {self.manifest_file} takes clips from an enabled source ({', '.join(self.sources)}). "
                "Add the source under a task's `from`, or change `benchmark` or `sources` in params.yaml."
            )
        return tasks

    def questions(self, source: str) -> dict[str, Question]:
        return questions_of(source, self.sources[source], self.tasks.values())

    @cached_property
    def all_questions(self) -> dict[tuple[str, str], Question]:
        return {(source, name): spec for source in self.sources for name, spec in self.questions(source).items()}

    def resolve(self, setting: str) -> Path:
        """A path from params.yaml, which is relative to the workspace."""
        return self.root / Path(setting).expanduser()

    def source_folder(self, name: str) -> Path:
        folder = self.resolve(self.settings.sources[name])
        if not folder.is_dir():
            raise InputError(f"params.yaml, sources.{name}: {folder} is not a folder. Point it at the unpacked corpus.")
        return folder

    def find_model(self, name: str) -> Checkpoint:
        return find_model(name, self.root.absolute(), self.models_folder, self.cache)

    def lock_file(self, version: str) -> Path:
        return self.root / "manifests" / self.settings.benchmark / f"{version}.json"

    def votes_file(self, source: str) -> Path:
        return self.root / "votes" / f"{source}.csv"

    @property
    def codes_file(self) -> Path:
        return self.root / "votes" / "_handed-out.csv"  # no source can have this name

    @property
    def manifest_file(self) -> Path:
        return self._named("manifests", self.settings.benchmark)

    @property
    def decisions_file(self) -> Path:
        return self.root / "quality" / "decisions.csv"

    @property
    def build(self) -> Path:
        return self.root / "build"

    @property
    def agreement_file(self) -> Path:
        return self.build / "agree" / "agreement.json"

    @property
    def screening_file(self) -> Path:
        return self.build / "filter" / "summary.json"

    @property
    def task_agreement_file(self) -> Path:
        return self.build / "split" / "agreement.json"

    @property
    def waiting_file(self) -> Path:
        return self.build / "split" / "waiting.json"

    @property
    def check_file(self) -> Path:
        return self.build / "audit" / "check.json"

    @property
    def release(self) -> Path:
        return self.root / self.settings.benchmark

    @property
    def quality(self) -> Path:
        return self.root / "quality" / self.settings.benchmark

    @property
    def cache(self) -> Cache:
        return Cache(self.resolve(self.settings.cache.folder).absolute())

    @property
    def workers(self) -> Workers:
        count, cluster = self.settings.workers, self.settings.cluster
        return Cluster(cluster.address, count, cluster.gpus_per_worker) if cluster.address else count

    @property
    def models_folder(self) -> Path | None:
        folder = self.settings.models.folder
        return self.resolve(folder).absolute() if folder else None

    def _named(self, folder: str, name: str) -> Path:
        path = self.root / folder / f"{name}.yaml"
        if not path.is_file():
            hint = suggest(name, (other.stem for other in path.parent.glob("*.yaml")))
            raise InputError(f"params.yaml names '{name}', but there is no {path}. {hint}")
        return path
