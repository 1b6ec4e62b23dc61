"""The options of `generate`, and of the voice and the face that `run` uses too."""

from curation.core.options import Options, option


class AvatarOptions(Options):
    voice: str = option("piper", "piper, the address of an OpenAI-compatible speech server, or FILE.py:NAME.")
    voice_model: str | None = option(None, "The model's name at that server.", metavar="NAME")
    face: str = option(
        "drawn", "drawn, none, FILE.py:NAME, or a command with {portrait}, {audio}, {emotion}, and {out} or {folder}."
    )


class GenerateOptions(AvatarOptions):
    json_schema: bool = option(False, "Have the server hold each reply to its form; helps small models.")
    per_script: int = option(1, "Scenarios of a character and script.", ge=1, le=100)
    limit: int | None = option(None, "Only the first dialogues, or pairs of character and script.", ge=1)
    dry_run: bool = option(False, "Check the files, say how many requests it takes, and stop.")
