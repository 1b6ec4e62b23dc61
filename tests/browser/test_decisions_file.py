"""decisions.csv stays the curator's file."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from curation.core.errors import InputError
from curation.review.browser.decisions_file import Decision, DecisionsFile, undone, with_decisions
from curation.tasks.screening.decisions import read_decisions


def drop(clip, reason="noisy"):
    return Decision("s", clip, None, "drop", None, None, reason)


def relabel(clip, label):
    return Decision("s", clip, None, "relabel", "emotion", label, "heard it")


@pytest.fixture
def file(tmp_path):
    return DecisionsFile(tmp_path / "decisions.csv", tmp_path / "lock")


def decide(file, *decisions):
    steps = []

    def plan(records):
        records, steps[:] = with_decisions(records, decisions)
        return records

    file.change(plan)
    return steps


def test_own_columns_rows_and_order_stay_and_undo_restores_every_byte(file):
    before = (
        "\ufeffMy decisions\r\nWho;Reason;Source;Clip ID;Action;Question;Label\r\n"
        'ann;"two\r\nlines";S;a;Keep;;\r\nbo;old;s;b;relabel;emotion;sad\r\n\r\ncy; é ;s;c;drop;;\r\n'
    ).encode()
    file.path.write_bytes(before)
    steps = decide(file, relabel("b", "happy"), drop("a", "=x; y"))
    assert file.path.read_bytes().decode().split("\r\n")[2:] == [
        "bo;heard it;s;b;relabel;emotion;happy",
        "cy; é ;s;c;drop;;",
        ';"\'=x; y";s;a;drop;;',
        "",
    ]
    file.change(lambda records: undone(records, steps)[0])
    assert file.path.read_bytes() == before
    assert min(file.path.parent.glob("decisions-history/*.csv")).read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_short_header_gains_the_columns_that_a_row_needs(file, encoding):
    file.path.write_bytes("source,speaker,action,reason\ns,ann,drop,a été retiré".encode(encoding))
    decide(file, relabel("-b", "悲しい"))
    rows = read_decisions(file.path).select("speaker", "clip_id", "label", "reason").rows()
    assert rows == [("ann", None, None, "a été retiré"), (None, "-b", "悲しい", "heard it")]


def test_writers_at_the_same_time_lose_nothing(file):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: decide(file, drop(f"c{n}")), range(12)))
    assert read_decisions(file.path)["clip_id"].n_unique() == 12


def test_what_an_editor_saves_during_a_write_is_kept(file):
    def plan(records):
        if not records:
            file.path.write_text("source,clip_id,action,reason\ns,theirs,drop,by hand\n")
        return with_decisions(records, [drop("ours")])[0]

    file.change(plan)
    assert read_decisions(file.path)["clip_id"].to_list() == ["theirs", "ours"]


@pytest.mark.parametrize(("row", "message"), [("s,a,dorp,x", "line 2: 'dorp'"), ("s,a,drop,x", "decides otherwise")])
def test_a_file_that_would_stop_the_build_is_not_written(file, row, message):
    file.path.write_text(before := f"source,clip_id,action,reason\n{row}\n")
    with pytest.raises(InputError, match=message):
        decide(file, relabel("a", "sad"))
    assert file.path.read_text() == before


def test_a_linked_file_stays_a_link(file, tmp_path):
    file.path.symlink_to(tmp_path / "shared.csv")
    decide(file, drop("a"))
    assert file.path.is_symlink() and len(read_decisions(tmp_path / "shared.csv")) == 1
