"""Read a folder as a source, with no workspace."""

from curation.core.workspace.sources import Source
from curation.corpora.sources import read_corpus


def write(folder, files):
    """A file with no content holds its own name, so that no two are the same."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content or name, encoding="utf-8")
    return folder


class Read:
    def __init__(self, folder, **keys):
        source = Source.model_validate(keys)
        self.corpus = read_corpus("lab", source, folder, source.questions, folder / "no imported votes")
        frames = {table.name: frame for table, frame in self.corpus.annotations()}
        self.spans = {row["clip_id"]: row for row in frames["spans"].to_dicts()}
        self.labels = {(row["clip_id"], row["question"]): row["answer"] for row in frames["labels"].to_dicts()}
        self.votes, self.problems = frames["votes"], frames["problems"]
        self.files = sorted(frames["recordings"]["path"])
        self.cases = dict(frames["refusals"].select("clip_id", "case").rows())

    def column(self, name):
        return {clip_id: span[name] for clip_id, span in self.spans.items()}
