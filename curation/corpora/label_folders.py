"""Media sorted into folders that are named after their labels, as in train/happy/001.mp4."""

from curation.core.errors import InputError, some
from curation.core.io.user_files import column_name
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File
from curation.corpora.rows import ClipRow
from curation.corpora.values import SPLIT_NAMES

_DETAILS = {"speaker", "group", "language", "sex", "corpus", "split", "consent"}


def read(corpus: Corpus) -> None:
    def clip_id(file: File) -> str | None:
        named = _named_folders(corpus, file)
        return "/".join([*(folder for _, folder in named), file.stem]) if named else None

    clips = corpus.folder.media_by(clip_id)
    if not clips:
        layout = "/".join(f"<{name}>" for name in corpus.source.folders or ["emotion"])
        raise corpus.folder.mismatch(f"media in folders, as in {layout}/001.mp4")
    for name, files in clips.items():
        if len({file.parent for file in files}) > 1:
            raise InputError(
                f"{corpus.folder.root}: {some(map(str, files), 3)} would all be the clip '{name}'. Say what the "
                f"folders above them name in sources/{corpus.name}.yaml, as in `folders: [speaker, emotion]`."
            )
        values = {key: folder.lower() for key, folder in _named_folders(corpus, files[0]) if key}
        sets = {key: value.replace("+", ";") for key, value in values.items() if key in corpus.multi_label}
        ClipRow.of(values | sets, str(corpus.folder.root / files[0]), _DETAILS).add_to(corpus, name, files)


def _named_folders(corpus: Corpus, file: File) -> list[tuple[str, str]]:
    """The folders just above a file, each after what it names. Empty for a file that lies too near the top."""
    folders, meanings = file.parent.parts, corpus.source.folders
    if meanings is None:
        is_split = [folder.lower() in SPLIT_NAMES for folder in ("", "", *folders)[-2:]]
        meanings = ["emotion", "split"] if is_split[1] else ["split", "emotion"] if is_split[0] else ["emotion"]
    if len(folders) < len(meanings):
        return []
    return list(zip(map(column_name, meanings), folders[-len(meanings) :], strict=True))
