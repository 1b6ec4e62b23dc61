"""Who speaks when, and what they say: the only code that knows WhisperX and pyannote."""
