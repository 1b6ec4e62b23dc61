"""From a clip's recipe to its files. They live in the cache, and are cut again when they are gone."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from curation.core.digests import digest, file_digest
from curation.core.engine.cache import Cache
from curation.core.engine.capacity import Workers
from curation.core.engine.claims import claim
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import Variant
from curation.core.workspace.settings import SegmentSettings
from curation.media.cut import cut
from curation.media.originals import as_ingested
from curation.media.programs import ffmpeg_version

VERSION = 3


@dataclass(frozen=True)
class Recipe:
    source: str
    path: str  # within the source
    sha256: str
    start: float | None
    end: float | None
    variant: Variant | None = None
    crop: str | None = None
    channel: int | None = None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Recipe":
        variant = Variant.model_validate_json(row["variant"]) if row.get("variant") else None
        framing = row.get("crop"), row.get("channel")
        return cls(row["source"], row["path"], row["sha256"], row["start"], row["end"], variant, *framing)

    @property
    def content(self) -> list[object]:
        """What the clip holds, wherever its file lies and whatever it is called."""
        variant = self.variant and self.variant.model_dump(exclude_defaults=True)
        framing = [self.crop, self.channel] if self.crop or self.channel else []
        return [self.sha256, self.start, self.end, variant, *framing]


@dataclass(frozen=True)
class ClipFiles:
    video: Path | None
    audio: Path | None
    sha256: Mapping[str, str]  # by suffix


@dataclass(frozen=True)
class ClipStore:
    cache: Cache
    folders: Mapping[str, Path]  # of each source
    settings: SegmentSettings

    @classmethod
    def of(cls, workspace: Workspace) -> "ClipStore":
        folders = {name: workspace.source_folder(name).absolute() for name in workspace.sources}
        return cls(workspace.cache, folders, workspace.settings.segment)

    @property
    def step(self) -> Step:
        """What decides a clip's bytes. Every step that reads them needs this one."""
        return Step(
            "cut", {"max_height": self.settings.max_height, "ffmpeg": ffmpeg_version()}, self.make, version=VERSION
        )

    @property
    def segment_step(self) -> Step:
        """The limit on length decides whether a clip is cut, but not how."""
        return Step("segment", {"max_seconds": self.settings.max_seconds}, self.make, needs=[self.step])

    @cached_property
    def _identity(self) -> str:
        """Found before any job is sent, so that a node with another ffmpeg puts its files where they are expected."""
        return digest(self.step.identity)

    def key(self, recipe: Recipe) -> str:
        return digest(self._identity, recipe.content)

    def files(self, recipe: Recipe) -> ClipFiles:
        """The clip's files, cut again if they are missing or not as they were written."""
        if not self._intact(recipe):
            self.make(recipe)
        written = self.cache.get("clips", self.key(recipe))
        video, audio = (self._path(recipe, suffix) if suffix in written else None for suffix in (".mp4", ".wav"))
        return ClipFiles(video, audio, written)

    def video(self, recipe: Recipe) -> Path:
        self.files(recipe)
        return self._path(recipe, ".mp4")

    def sound(self, recipe: Recipe) -> Path:
        self.files(recipe)
        return self._path(recipe, ".wav")

    def make(self, recipe: Recipe) -> StepResult:
        mp4, wav = self._path(recipe, ".mp4"), self._path(recipe, ".wav")
        seed = int(digest(recipe.content)[:8], 16)
        span = recipe.start, recipe.end
        with as_ingested(self.folders[recipe.source] / recipe.path, recipe.sha256) as original:
            made = cut(original, span, mp4, wav, self.settings, recipe.variant, seed, recipe.crop, recipe.channel)
        written = [path for path, wanted in ((mp4, made.has_video), (wav, made.has_audio)) if wanted]
        self.cache.put("clips", self.key(recipe), {path.suffix: file_digest(path) for path in written})
        return asdict(made)

    def make_all(self, recipes: list[Recipe], workers: Workers) -> list[StepResult | ClipError]:
        """What each clip turned out to hold. Only clips that the cache does not know are cut."""
        claim("clips", map(self.key, recipes))
        return self._run(self.segment_step, recipes, self.cache, workers) if recipes else []

    def restore(self, recipes: list[Recipe], workers: Workers) -> None:
        """Cut, side by side, the clips whose files are not in the cache. `files` would cut them one by one."""
        claim("clips", map(self.key, recipes))
        if gone := [recipe for recipe in recipes if not self._intact(recipe)]:
            # The cache may know how each cut turned out, and would then spare it. It is the files that are wanted.
            self.cache.folder.mkdir(parents=True, exist_ok=True)  # a cluster must see it
            with TemporaryDirectory(prefix=".", dir=self.cache.folder) as forgetful:
                self._run(self.step, gone, Cache(Path(forgetful)), workers)

    def _run(self, step: Step, recipes: list[Recipe], results: Cache, workers: Workers) -> list[StepResult | ClipError]:
        timeout = 120 + 10 * self.settings.max_seconds
        return run_step(step, [Job(r.path, r.content, (r,), timeout) for r in recipes], results, workers)

    def _path(self, recipe: Recipe, suffix: str) -> Path:
        return self.cache.path("clips", self.key(recipe), suffix)

    def _intact(self, recipe: Recipe) -> bool:
        written = self.cache.get("clips", self.key(recipe)) or {}
        paths = {self._path(recipe, suffix): sha256 for suffix, sha256 in written.items()}
        return bool(paths) and all(path.is_file() and file_digest(path) == sha256 for path, sha256 in paths.items())
