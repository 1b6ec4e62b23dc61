"""Apply a manifest's `variant` to a clip that was cut plainly."""

from dataclasses import replace

from curation.core.errors import ClipError
from curation.core.workspace.variant import Variant
from curation.media.conditions.declaration import CONDITIONS, Stimulus
from curation.media.conditions.filters import with_soundtrack


def variant_identity(variant: Variant) -> list[object]:
    """What decides the changed clip's bytes, besides the variant's own keys."""
    plugins = CONDITIONS.plugin_of
    return [[name, CONDITIONS[name].version, name in plugins and plugins[name].code] for name in variant.conditions]


def with_variant(plain: Stimulus, variant: Variant) -> Stimulus:
    """Its video has the changed sound as its own."""
    clip = replace(plain, **{variant.drop: None}) if variant.drop else plain  # type: ignore[arg-type]
    if not clip.audio and not clip.video:
        raise ClipError("nothing_left", f"the clip has nothing but {variant.drop}")
    for name, level in variant.conditions.items():
        if (changed := CONDITIONS[name].apply(clip, level)) is None:
            raise ClipError("variant_impossible", f"{name} does not apply to the clip")
        clip = changed
    return replace(clip, video=with_soundtrack(clip.video, clip.audio)) if clip.video else clip
