"""From a clip's recipe to its files. They live in the cache, and are cut again when they are gone."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from curation.core import plugins
from curation.core.digests import digest, file_digest
from curation.core.engine.cache import Cache
from curation.core.engine.capacity import Workers
from curation.core.engine.claims import claim
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.files import replacing
from curation.core.workspace.layout import Workspace
from curation.core.workspace.settings import SegmentSettings
from curation.core.workspace.variant import Variant
from curation.media.conditions.declaration import Stimulus
from curation.media.conditions.variants import variant_identity, with_variant
from curation.media.cut import Cut, cut
from curation.media.originals import as_ingested
from curation.media.probe import probe
from curation.media.programs import ffmpeg_version
from curation.media.sound import SPEECH_RATE, read_wav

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
        variant = Variant.stored(row["variant"]) if row.get("variant") else None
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

    @property
    def duration(self) -> float:
        if self.audio:
            return len(read_wav(self.audio)) / SPEECH_RATE
        return probe(self.video).duration if self.video else 0


@dataclass(frozen=True)
class ClipStore:
    cache: Cache
    folders: Mapping[str, Path]  # of each source
    settings: SegmentSettings
    models_folder: Path | None = None
    plugin_files: list[Path] = field(default_factory=lambda: list(plugins.loaded_files))  # a variant may need them

    @classmethod
    def of(cls, workspace: Workspace) -> "ClipStore":
        folders = {name: workspace.source_folder(name).absolute() for name in workspace.sources}
        return cls(workspace.cache, folders, workspace.settings.segment, workspace.models_folder)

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
        if not recipe.variant:
            return digest(self._identity, recipe.content)
        plugins.load_in_worker(self.plugin_files)
        return digest(self._identity, recipe.content, variant_identity(recipe.variant))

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
        if recipe.variant:
            made = self._vary(recipe, recipe.variant, mp4, wav)
        else:
            with as_ingested(self.folders[recipe.source] / recipe.path, recipe.sha256) as original:
                made = cut(original, (recipe.start, recipe.end), mp4, wav, self.settings, recipe.crop, recipe.channel)
        written = [path for path, wanted in ((mp4, made.has_video), (wav, made.has_audio)) if wanted]
        self.cache.put("clips", self.key(recipe), {path.suffix: file_digest(path) for path in written})
        return asdict(made)

    def _vary(self, recipe: Recipe, variant: Variant, mp4: Path, wav: Path) -> Cut:
        plain = self.files(replace(recipe, variant=None))
        clip = Stimulus(
            audio=plain.audio.read_bytes() if plain.audio else None,
            video=plain.video.read_bytes() if plain.video else None,
            duration=plain.duration,
            seed=int(digest(recipe.content)[:8], 16),
            models_folder=self.models_folder,
        )
        clip = with_variant(clip, variant)
        for path, content in ((mp4, clip.video), (wav, clip.audio)):
            if content:
                with replacing(path) as scratch:
                    scratch.write_bytes(content)
        return Cut(round(clip.duration, 3), bool(clip.video), bool(clip.audio), copied=False)

    def make_all(self, recipes: list[Recipe], workers: Workers) -> list[StepResult | ClipError]:
        """What each clip turned out to hold. Only clips that the cache does not know are cut."""
        claim("clips", map(self.key, recipes))
        return self._run(self.segment_step, recipes, self.cache, workers) if recipes else []

    def restore(self, recipes: list[Recipe], workers: Workers) -> None:
        """Cut, side by side, the clips whose files are not in the cache. `files` would cut them one by one."""
        plain = [replace(recipe, variant=None) for recipe in recipes if recipe.variant]
        claim("clips", map(self.key, [*recipes, *plain]))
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
