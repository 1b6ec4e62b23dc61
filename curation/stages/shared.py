"""What several stages need."""

from curation.media.clips import ClipStore
from curation.steps.transcription import transcriber

clip_store = ClipStore.of
__all__ = ["clip_store", "transcriber"]
