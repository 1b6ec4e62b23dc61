"""Media whose paths say what they hold, read by the named parts of a regular expression."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from curation.core.errors import InputError, some
from curation.core.io.user_files import column_name
from curation.corpora.consent import require_no_misspelling
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File, best_first
from curation.corpora.rows import OUR_COLUMNS, WHERE_NAMED, ClipRow
from curation.corpora.table import add_table_of_votes


def read(corpus: Corpus) -> None:
    rows: dict[str, ClipRow] = {}
    copies: dict[str, list[File]] = defaultdict(list)
    remedy = f"Make the `pattern` in sources/{corpus.name}.yaml tell them apart, or `exclude` one of them."
    for file, name, parts in matches(corpus.source.pattern, corpus.folder.media):
        row = ClipRow.of(parts, str(corpus.folder.root / file), OUR_COLUMNS | WHERE_NAMED)
        clip_id = parts.get("id") or name
        rows.setdefault(clip_id, row).merge(row, f"Both would be the clip '{clip_id}'. {remedy}")
        twin = next((other for other in copies[clip_id] if other.suffix == file.suffix), None)
        if twin and "id" not in parts and not filecmp.cmp(corpus.folder.root / twin, corpus.folder.root / file, False):
            raise InputError(f"{corpus.folder.root}: {twin} and {file} would both be the clip '{clip_id}'. {remedy}")
        copies[clip_id].append(file)
    if not rows:
        examples = some(map(str, corpus.folder.media), 2)
        wanted = f"media whose path fits {corpus.source.pattern[0]}"
        raise corpus.folder.mismatch(f"{wanted} (these do not: {examples})" if examples else wanted)
    named = {column_name(name) for pattern in corpus.source.pattern for name in re.compile(pattern).groupindex}
    require_no_misspelling(f"sources/{corpus.name}.yaml, pattern", named)
    corpus.set_aside(corpus.folder.media, "its path does not fit the source's `pattern`", "no_row")
    for clip_id, row in rows.items():
        row.add_to(corpus, clip_id, copies[clip_id])
    add_table_of_votes(corpus)


def matches(patterns: Iterable[str], media: Iterable[File]) -> Iterator[tuple[File, str, dict[str, str | None]]]:
    """Each file that fits, best first, with the part of its path that does, and the named parts of that.

    The folders that wrap a download vary, so a pattern need not name them. Nor need it name the suffix.
    """
    left = best_first(media)
    for pattern in map(re.compile, patterns):
        unmatched = []
        for file in left:
            endings = (File(*file.parts[depth:]) for depth in range(len(file.parts)))
            found = ((end, pattern.fullmatch(str(form))) for end in endings for form in (end.with_suffix(""), end))
            ending, match = next((pair for pair in found if pair[1]), (file, None))
            if match:
                named = {name: part for name, part in match.groupdict().items() if not name.startswith("_")}
                yield file, str(ending.with_suffix("")), {column_name(name): part for name, part in named.items()}
            else:
                unmatched.append(file)
        left = unmatched
